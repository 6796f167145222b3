package e2e

import (
	"bufio"
	"fmt"
	"os"
	"slices"

	"mcpry/internal/rawjson"
)

// changingProgram offers what "offer.json" holds at each request, and announces no change. The file has
// "instructions", "prompts", "tools", and "more" for a second page of tools. With the argument "stateless" it speaks
// that era too, in which "statelessTools" takes the place of "tools". It appends each name that is used to "ran".
var changingProgram = program("changing-mcp", serveChanging)

func serveChanging() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		request, _ := rawjson.Parse(lines.Text())
		id, result := request.Get("id").Raw(), answerChanging(request.Get("method").Text(), request.Get("params"))
		switch {
		case id == "":
		case result == "":
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no such method"}}`+"\n", id)
		default:
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":{"resultType":"complete",%s}}`+"\n", id, result)
		}
	}
}

func answerChanging(method string, params rawjson.Value) string {
	data, _ := os.ReadFile("offer.json")
	offer, _ := rawjson.ParseBytes(data)
	list := func(name string) string { return offer.Get(name).Or(rawjson.Array()).OneLine() }
	self := `"capabilities":{"tools":{},"prompts":{}},"instructions":` +
		rawjson.String(offer.Get("instructions").Text()).Raw()
	isStateless := params.Get("_meta", "io.modelcontextprotocol/protocolVersion").Exists()
	switch {
	case method == "server/discover" && slices.Contains(os.Args, "stateless"):
		return `"supportedVersions":["2026-07-28"],` + self
	case method == "initialize":
		return `"protocolVersion":` + params.Get("protocolVersion").Raw() +
			`,"serverInfo":{"name":"changing","version":"1"},` + self
	case method == "prompts/list":
		return `"prompts":` + list("prompts")
	case method == "tools/list" && params.Get("cursor").Exists():
		return `"tools":` + list("more")
	case method == "tools/list" && isStateless && offer.Get("statelessTools").Exists():
		return `"tools":` + list("statelessTools")
	case method == "tools/list":
		return `"nextCursor":"2","tools":` + list("tools") + offer.Get("trailer").Text()
	case method == "tools/call", method == "prompts/get":
		appendLine("ran", params.Get("name").Text())
		return `"messages":[],"content":[{"type":"text","text":"done"}]`
	}
	return ""
}
