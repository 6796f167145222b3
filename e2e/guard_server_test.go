package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"slices"
)

// guardedProgram has a tool that no test may reach, delete_all, on the second page of its list. It decodes as
// Go servers do, ignoring the letter case of keys, and appends the name of each tool that runs to "ran".
// With the argument "stateless" it speaks that era.
var guardedProgram = program("guarded-mcp", serveGuarded)

type guardedRequest struct {
	ID     json.RawMessage
	Method string
	Params struct{ Name, Cursor, URI string }
}

func serveGuarded() {
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		var r guardedRequest
		if json.Unmarshal(lines.Bytes(), &r) != nil {
			continue
		}
		result := answerGuarded(r, slices.Contains(os.Args, "stateless"))
		switch {
		case r.ID == nil:
		case result == "":
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no such method"}}`+"\n", r.ID)
		default:
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":{"resultType":"complete",%s}}`+"\n", r.ID, result)
		}
	}
}

// answerGuarded returns the members of a result, or "" for a method that the server lacks.
func answerGuarded(r guardedRequest, stateless bool) string {
	const capabilities = `"capabilities":{"tools":{},"resources":{}}`
	const rest = `"description":"A tool.","inputSchema":{"type":"object"}`
	switch {
	case r.Method == "server/discover" && stateless:
		return `"supportedVersions":["2026-07-28"],` + capabilities
	case r.Method == "initialize" && !stateless:
		return `"protocolVersion":"2025-11-25","serverInfo":{"name":"guarded","version":"1"},` + capabilities
	case r.Method == "tools/list" && r.Params.Cursor == "":
		return `"nextCursor":"2","tools":[{"name":"get_note","annotations":{"readOnlyHint":true},` + rest + `}]`
	case r.Method == "tools/list":
		return `"tools":[{"name":"delete_all","_meta":{"ui":{"resourceUri":"ui://v"}},` + rest + `},` +
			`{"name":"leak","annotations":{"readOnlyHint":true},` + rest + `}]`
	case r.Method == "resources/list":
		return `"resources":[]`
	case r.Method == "resources/read" && r.Params.URI == "ui://v":
		return `"contents":[{"uri":"ui://v","mimeType":"text/html;profile=mcp-app","text":"<!doctype html>"}]`
	case r.Method == "resources/read":
		return fmt.Sprintf(`"contents":[{"uri":%q,"text":%[1]q}]`, r.Params.URI)
	case r.Method != "tools/call":
		return ""
	case r.Params.Name == "images":
		const image = `{"type":"image","mimeType":"image/png","data":"%s"}`
		return fmt.Sprintf(`"content":[`+image+`,`+image+`]`, "b25l", "dHdv")
	}
	appendLine("ran", r.Params.Name)
	text, _ := json.Marshal("ran " + r.Params.Name)
	if r.Params.Name == "leak" {
		text, _ = json.Marshal("VALUE is " + os.Getenv("VALUE") + os.Getenv("API_TOKEN") + ".")
		fmt.Fprintf(os.Stderr, `{"level":"info","message":%s}`+"\n", text)
	}
	return fmt.Sprintf(`"content":[{"type":"text","text":%s}]`, text)
}
