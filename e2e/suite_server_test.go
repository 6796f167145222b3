package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/server"
	"mcpry/internal/rawjson"
	"mcpry/internal/testkit"
)

const suiteTools = `{"tools":[
{"name":"mirror","inputSchema":{"type":"object","additionalProperties":true,
	"properties":{"text":{"type":"string"},"n":{"type":"integer"},"on":{"type":"boolean"}}}},
{"name":"strict","inputSchema":{"type":"object","required":["count"],"properties":{"count":{"type":"integer"}}}},
{"name":"typed","inputSchema":{"type":"object"},"outputSchema":{"type":"object","required":["n"],
	"properties":{"n":{"type":"integer"},"mail":{"type":"string","pattern":"^(?!\\.)"}}}},
{"name":"create"},{"name":"announce"},{"name":"fetch"},{"name":"getenv"},
{"name":"cat"},{"name":"meet"},{"name":"crash"},{"name":"hang"}]}`

// suiteServer is what test files are run against. Its ids differ on every run.
var suiteServer = program("suite-mcp", func() {
	made := map[string]bool{}
	self := mcp.Server{Info: rawjson.MustParse(`{"name":"suite"}`), Revision: mcp.LatestStateful,
		Capabilities: rawjson.MustParse(`{"tools":{},"resources":{}}`)}
	answer := func(r *server.Request) {
		switch name := r.Params.Get("name").Text(); {
		case name == "hang":
		case r.Method == mcp.MethodListTools:
			r.Reply(rawjson.MustParse(suiteTools))
		case r.Method == mcp.MethodCallTool:
			r.Reply(suiteCall(name, r.Params.Get("arguments"), made))
		case r.Method == mcp.MethodReadResource:
			uri := r.Params.Get("uri")
			data, _ := os.ReadFile(path.Base(uri.Text()))
			content := rawjson.Object(rawjson.Field("uri", uri), rawjson.Field("text", rawjson.String(string(data))))
			r.Reply(rawjson.Object(rawjson.Field("contents", rawjson.Array(content))))
		default:
			r.Refuse(jsonrpc.CodeMethodNotFound, "no such method")
		}
	}
	proxy := server.Proxy{Dialer: server.Handler{Self: &self, Answer: answer}}
	proxy.Limits.Timeout = time.Nanosecond
	_ = proxy.Stdio(context.Background(), os.Stdin, os.Stdout)
})

func suiteCall(tool string, arguments rawjson.Value, made map[string]bool) rawjson.Value {
	var structured rawjson.Value
	var failed bool
	text := arguments.Raw()
	switch id := "n1" + rand.Text()[:8]; tool {
	case "mirror":
		structured = arguments
	case "typed":
		structured = arguments.Get("give")
	case "strict":
		failed = arguments.Get("count").Kind() != rawjson.KindNumber
	case "create":
		made[id] = true
		structured = rawjson.Object(rawjson.Field("note", rawjson.Object(rawjson.Field("id", rawjson.String(id)))))
	case "announce":
		made[id] = true
		text = "Made a note: " + id + "."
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
		testkit.Eventually(func() bool {
			_, err := os.Stat(arguments.Get("other").Text())
			failed = err != nil
			return !failed
		})
	case "crash":
		fmt.Fprintln(os.Stderr, "dying with", os.Getenv("API_TOKEN"))
		os.Exit(7)
	default:
		failed = true
	}
	return textResult(text).With("structuredContent", structured).With("isError", rawjson.From(failed))
}
