// Package instant is a server that costs next to nothing, so that a benchmark
// measures its client. It speaks 2025-11-25, which every peer does.
//
// It shares no code with mcpry, so that a change to mcpry cannot move the floor.
package instant

import (
	"bufio"
	"fmt"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Server has this many tools, in pages of 100. Variant changes each one's schema.
type Server struct {
	Tools   int
	Variant string
}

// FromArgs reads the arguments [tools [variant]].
func FromArgs(args []string) Server {
	s := Server{Tools: 3}
	if len(args) > 0 {
		s.Tools, _ = strconv.Atoi(args[0])
		s.Variant = strings.Join(args[1:], "")
	}
	return s
}

// Answer writes the reply to a message as one line, and reports whether there is one.
func (s Server) Answer(out *bufio.Writer, message string) bool {
	id, method := gjson.Get(message, "id").Raw, gjson.Get(message, "method").Str
	if id == "" {
		return false
	}
	reply := func(parts ...string) {
		write(out, `{"jsonrpc":"2.0","id":`, id, `,"result":`)
		write(out, parts...)
		write(out, "}\n")
	}
	switch method {
	case "tools/call":
		call(out, gjson.Get(message, "params"), reply)
	case "initialize":
		reply(`{"protocolVersion":`, gjson.Get(message, "params.protocolVersion").Raw,
			`,"capabilities":{"tools":{}},"serverInfo":{"name":"instant","version":"1"}}`)
	case "tools/list":
		reply(s.page(int(gjson.Get(message, "params.cursor").Int())))
	case "ping":
		reply("{}")
	default:
		write(out, `{"jsonrpc":"2.0","id":`, id, `,"error":{"code":-32601,"message":"no such method"}}`, "\n")
	}
	return true
}

func write(out *bufio.Writer, parts ...string) {
	for _, part := range parts {
		_, _ = out.WriteString(part)
	}
}

// Each unit is 64 bytes once decoded.
var units = map[string]string{
	"text":    "The quick brown fox jumps over the lazy dog, again and again.   ",
	"escapes": `line \"one\"\n\tC:\\dir na\u00efve 日本語のテキスト \ud83d\ude00 end....\n`,
	"image":   "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQ",
	"records": `{"id":123456,"tags":["a","b"],"at":{"x":{"y":{"z":[1.5,true]}}}},`,
}

func call(out *bufio.Writer, params gjson.Result, reply func(...string)) {
	const textStart, textEnd = `{"content":[{"type":"text","text":`, `}]}`
	switch params.Get("name").Str {
	case "big":
		kind := params.Get("arguments.kind").Str
		debug.SetGCPercent(-1) // or the collector would spin beside the copy, and double its cost
		body := strings.Repeat(units[kind], int(params.Get("arguments.mib").Int())<<14)
		switch kind {
		case "image":
			reply(`{"content":[{"type":"image","mimeType":"image/png","data":"`, body, `"}]}`)
		case "records":
			reply(`{"content":[],"structuredContent":{"rows":[`, body, `null]}}`)
		default:
			reply(textStart, `"`, body, `"`, textEnd)
		}
	case "notify":
		token := params.Get("_meta.progressToken").Raw
		for n := range params.Get("arguments.count").Int() {
			write(out, `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":`, token,
				`,"progress":`, strconv.FormatInt(n, 10), "}}\n")
		}
		reply(textStart, `"notified"`, textEnd)
	default:
		reply(textStart, params.Get("arguments.message").Raw, textEnd)
	}
}

const firstTools = `{"name":"echo","description":"Repeat a message.",` +
	`"inputSchema":{"type":"object","properties":{"message":{"type":"string"}},"required":["message"]}},` +
	`{"name":"big","description":"Return a large result.",` +
	`"inputSchema":{"type":"object","properties":{"mib":{"type":"integer"},"kind":{"type":"string"}}}},` +
	`{"name":"notify","description":"Report progress.",` +
	`"inputSchema":{"type":"object","properties":{"count":{"type":"integer"}}}}`

func (s Server) page(start int) string {
	const size = 100
	var page strings.Builder
	page.Grow(size * 400)
	page.WriteString(`{"tools":[`)
	for n := start; n < min(start+size, s.Tools); n++ {
		if n == 0 {
			page.WriteString(firstTools)
			n += 2
			continue
		}
		if n > start {
			page.WriteByte(',')
		}
		number := strconv.Itoa(n)
		for _, part := range []string{`{"name":"tool_`, number,
			`","description":"Look up the records of table `, number,
			` that match a query.","inputSchema":{"type":"object","properties":{"query`, s.Variant,
			`":{"type":"string","description":"What to find in table `, number,
			`"},"limit":{"type":"integer","minimum":1,"description":"The most to return"}},"required":["limit"]}}`} {
			page.WriteString(part)
		}
	}
	page.WriteByte(']')
	if start+size < s.Tools {
		fmt.Fprintf(&page, `,"nextCursor":"%d"`, start+size)
	}
	page.WriteByte('}')
	return page.String()
}
