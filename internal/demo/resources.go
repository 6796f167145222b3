package demo

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func addGreetings(server *mcp.Server) {
	server.AddPrompt(&mcp.Prompt{Name: "greeting_prompt", Description: "Ask a model to greet someone.",
		Arguments: []*mcp.PromptArgument{{Name: "name", Description: "Who to greet", Required: true}}}, greetingPrompt)
	server.AddResource(&mcp.Resource{Name: "greeting_file", URI: "file:///greeting.txt", MIMEType: "text/plain",
		Description: "A short text file."},
		readText(func(string) string { return "Hello from the demo server!" }))
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "greeting", URITemplate: "greeting://{name}",
		MIMEType:    "text/plain",
		Description: "A greeting for any name."}, readText(greetingAt))
}

func greetingPrompt(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	name, given := request.Params.Arguments["name"]
	if !given {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "the argument name is required"}
	}
	return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{
		{Role: "user", Content: &mcp.TextContent{Text: "Write a warm, short greeting for " + name + "."}},
	}}, nil
}

func greetingAt(uri string) string {
	name := strings.TrimPrefix(uri, "greeting://")
	if decoded, err := url.PathUnescape(name); err == nil {
		name = decoded
	}
	return "Hello, " + name + "!"
}

func readText(at func(uri string) string) mcp.ResourceHandler {
	return func(_ context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		uri := request.Params.URI
		contents := []*mcp.ResourceContents{{URI: uri, MIMEType: "text/plain", Text: at(uri)}}
		return &mcp.ReadResourceResult{Contents: contents}, nil
	}
}

func completeName(_ context.Context, request *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
	typed := strings.ToLower(request.Params.Argument.Value)
	names := slices.DeleteFunc([]string{"Ada", "Alan", "Grace", "World"},
		func(name string) bool { return !strings.HasPrefix(strings.ToLower(name), typed) })
	return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: names}}, nil
}

const clockURI = "clock://now"

// clock is the resource that changes. It ticks from the first subscription on.
type clock struct {
	ctx     context.Context
	server  *mcp.Server
	ticking sync.Once
}

func (c *clock) add() {
	c.server.AddResource(&mcp.Resource{Name: "clock", URI: clockURI, MIMEType: "text/plain",
		Description: "The time, which changes every second."},
		readText(func(string) string { return now() }))
}

func (c *clock) subscribe(context.Context, *mcp.SubscribeRequest) error {
	c.ticking.Do(func() { go c.tick() })
	return nil
}

func (c *clock) tick() {
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ticks:
			_ = c.server.ResourceUpdated(c.ctx, &mcp.ResourceUpdatedNotificationParams{URI: clockURI})
		case <-c.ctx.Done():
			return
		}
	}
}
