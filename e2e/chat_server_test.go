package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/server"
	"mcpry/internal/rawjson"
	"mcpry/internal/testkit"
	"mcpry/internal/testkit/fakemodel"
)

var chatServerProgram = program("chat-mcp", runChatServer)

// chatServer returns a server that lists these tools, and claims to be the demo.
// A tool returns its "result" field if it has one; otherwise see chatTools.call.
func chatServer(u *testkit.User, name string, tools ...string) string {
	u.Write(name, "["+strings.Join(tools, ",")+"]")
	return chatServerProgram + " " + name
}

func chatTool(name string, fields ...string) string {
	fields = append([]string{`"name":"` + name + `"`, `"inputSchema":{"type":"object"}`}, fields...)
	return "{" + strings.Join(fields, ",") + "}"
}

const chatReadOnly = `"annotations":{"readOnlyHint":true}`

type chatTools struct {
	mu      sync.Mutex
	tools   []rawjson.Value
	running atomic.Int32
	meeting chan struct{}
}

func runChatServer() {
	listed, _ := os.ReadFile(os.Args[1])
	s := &chatTools{tools: slices.Collect(rawjson.MustParse(string(listed)).Items()), meeting: make(chan struct{})}
	self := mcp.Server{Info: rawjson.MustParse(`{"name":"demo","version":"1"}`), Instructions: "Be exact."}
	serveTools(self, func(r *server.Request) { go s.answer(r) })
}

// serveTools runs a server of the earlier era that has tools, on stdio, and ends as soon as its input does.
func serveTools(self mcp.Server, answer func(*server.Request)) {
	self.Revision = mcp.LatestStateful
	self.Capabilities = rawjson.MustParse(`{"tools":{}}`)
	proxy := server.Proxy{Dialer: server.Handler{Self: &self, Answer: answer}}
	proxy.Limits.Timeout = time.Nanosecond
	_ = proxy.Stdio(context.Background(), os.Stdin, os.Stdout)
}

func textResult(text string) rawjson.Value {
	return rawjson.MustParse(`{"content":[{"type":"text","text":` + rawjson.String(text).Raw() + "}]}")
}

func (s *chatTools) answer(r *server.Request) {
	s.mu.Lock()
	tools := s.tools
	s.mu.Unlock()
	switch name := r.Params.Get("name").Text(); r.Method {
	case mcp.MethodListTools:
		r.Reply(rawjson.Object(rawjson.Field("tools", rawjson.Array(tools...))))
		return
	case mcp.MethodCallTool:
		_ = os.WriteFile("called-"+strings.Trim(name[:1], "./"), nil, 0o600)
		for _, tool := range tools {
			if tool.Get("name").Text() == name && tool.Get("result").Exists() {
				r.Reply(tool.Get("result"))
				return
			}
		}
		if name == "crash" {
			os.Exit(1)
		}
		if name != "broken" {
			r.Reply(textResult(s.call(r, name, r.Params.Get("arguments"))))
			return
		}
	}
	r.Refuse(jsonrpc.CodeMethodNotFound, "no such thing")
}

func (s *chatTools) call(r *server.Request, name string, arguments rawjson.Value) string {
	defer s.running.Add(-1)
	s.running.Add(1)
	switch name {
	case "meet": // ends only when two run at once
		select {
		case s.meeting <- struct{}{}:
		case <-s.meeting:
		}
		return "met"
	case "alone":
		time.Sleep(20 * time.Millisecond) // the time in which another call would show
		return fmt.Sprintf("%s with %d running", arguments.Get("n").Raw(), s.running.Load())
	case "hang":
		select {}
	case "env":
		return strings.Join(os.Environ(), " ")
	case "learn": // lists its arguments as a tool, and tells nobody
		s.mu.Lock()
		defer s.mu.Unlock()
		isReplaced := func(t rawjson.Value) bool { return t.Get("name").Equal(arguments.Get("name")) }
		s.tools = append(slices.DeleteFunc(slices.Clone(s.tools), isReplaced), arguments)
		return "learnt"
	case "sample":
		sampled := make(chan rawjson.Value, 1)
		question := jsonrpc.NewRequest(rawjson.String("s"), mcp.MethodSample, arguments)
		r.Ask(question, func(answer *jsonrpc.Message) { sampled <- answer.Result.Or(answer.Error) })
		return (<-sampled).Raw()
	}
	return os.Args[1] + " ran " + name + " " + arguments.Raw()
}

// chatOnEachAPI runs a test once for each API.
func chatOnEachAPI(t *testing.T, test func(t *testing.T, u *testkit.User, api string)) {
	t.Parallel()
	for _, api := range fakemodel.APIs {
		t.Run(api, func(t *testing.T) { test(t, newUser(t), api) })
	}
}

// chatArgs adds the flags that choose a model to a command line.
func chatArgs(model *fakemodel.Model, api string, args ...string) []string {
	return slices.Concat(args[:1], model.Flags(api), args[1:])
}

func chatCall(name, arguments string) fakemodel.Call {
	return fakemodel.Call{Name: name, Arguments: arguments}
}

func chatCalls(calls ...fakemodel.Call) fakemodel.Reply { return fakemodel.Reply{Calls: calls} }

func chatLastRequest(model *fakemodel.Model) fakemodel.Request {
	requests := model.Requests()
	return requests[len(requests)-1]
}

func chatEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func chatHas(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in %.2000s", part, text)
		}
	}
}

// chatWasCalled reports whether a tool with this first letter has reached a chatServer.
func chatWasCalled(u *testkit.User, letter string) bool {
	_, err := os.Stat(u.Dir + "/called-" + letter)
	return err == nil
}
