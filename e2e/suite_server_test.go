package e2e

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"os"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

const suiteTools = `{"tools":[
{"name":"mirror","inputSchema":{"type":"object","additionalProperties":true,"properties":{"text":{"type":"string"},"n":{"type":"integer"},"on":{"type":"boolean"}}}},
{"name":"strict","inputSchema":{"type":"object","required":["count"],"properties":{"count":{"type":"integer"}}}},
{"name":"typed","inputSchema":{"type":"object"},"outputSchema":{"type":"object","required":["n"],"properties":{"n":{"type":"integer"},"mail":{"type":"string","pattern":"^(?!\\.)"}}}},
{"name":"create"},{"name":"announce"},{"name":"fetch"},{"name":"getenv"},{"name":"cat"},{"name":"meet"},{"name":"crash"},{"name":"hang"}]}`

// suiteServer is what test files are run against. Its ids differ on every run.
var suiteServer = program("suite-mcp", func() {
	made := map[string]bool{}
	lines := bufio.NewScanner(os.Stdin)
	for lines.Buffer(nil, 1<<24); lines.Scan(); {
		m, _ := jsonrpc.FromJSON(rawjson.MustParse(lines.Text()))
		reply := jsonrpc.NewError(m.ID, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "no such method"})
		switch {
		case !m.IsRequest(), m.Params.Get("name").Text() == "hang":
			continue
		case m.Method == mcp.MethodInitialize:
			reply = jsonrpc.NewResult(m.ID, rawjson.MustParse(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"suite"}}`))
		case m.Method == mcp.MethodListTools:
			reply = jsonrpc.NewResult(m.ID, rawjson.MustParse(suiteTools))
		case m.Method == mcp.MethodCallTool:
			reply = jsonrpc.NewResult(m.ID, suiteCall(m.Params.Get("name").Text(), m.Params.Get("arguments"), made))
		}
		fmt.Println(reply.JSON.OneLine())
	}
})

func suiteCall(tool string, arguments rawjson.Value, made map[string]bool) rawjson.Value {
	text, structured, failed := arguments.Raw(), rawjson.Value{}, false
	switch id := "n1" + rand.Text()[:8]; tool {
	case "mirror":
		structured = arguments
	case "typed":
		structured = arguments.Get("give")
	case "strict":
		failed = arguments.Get("count").Kind() != rawjson.KindNumber
	case "create":
		made[id], structured = true, rawjson.Object(rawjson.Field("note", rawjson.Object(rawjson.Field("id", rawjson.String(id)))))
	case "announce":
		made[id], text = true, "Made a note: "+id+"."
	case "fetch":
		failed = !made[arguments.Get("id").Text()]
	case "getenv":
		text = os.Getenv(arguments.Get("name").Text())
		failed = text == ""
	case "cat":
		data, err := os.ReadFile(arguments.Get("path").Text())
		text, failed = string(data), err != nil
	case "meet": // answers only once another process has come too
		_ = os.WriteFile(arguments.Get("me").Text(), nil, 0o600)
		for _, err := os.Stat(arguments.Get("other").Text()); err != nil; _, err = os.Stat(arguments.Get("other").Text()) {
			time.Sleep(5 * time.Millisecond)
		}
	case "crash":
		fmt.Fprintln(os.Stderr, "dying with", os.Getenv("API_TOKEN"))
		os.Exit(7)
	default:
		failed = true
	}
	block := rawjson.Object(rawjson.Field("type", rawjson.String("text")), rawjson.Field("text", rawjson.String(text)))
	return rawjson.Object(rawjson.Field("content", rawjson.Array(block)), rawjson.Field("structuredContent", structured), rawjson.Field("isError", rawjson.From(failed)))
}
