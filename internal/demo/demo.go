// Package demo is the built-in server. It works offline, and is built on the
// official SDK so that mcpry's client is always shown against another's server.
package demo

import (
	"context"
	"net/http"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpry/internal/mcp"
	"mcpry/internal/sys/version"
)

func newServer(ctx context.Context) *sdk.Server {
	clock := &clock{ctx: ctx}
	server := sdk.NewServer(&sdk.Implementation{Name: "mcp-demo-server", Version: version.String()}, &sdk.ServerOptions{
		Instructions:       "A small server for trying out MCP. Its weather is sample data, not a forecast.",
		CompletionHandler:  completeName,
		SubscribeHandler:   clock.subscribe,
		UnsubscribeHandler: func(context.Context, *sdk.UnsubscribeRequest) error { return nil },
	})
	clock.server = server
	addBasicTools(server)
	addWeather(server)
	addProtocolTools(server)
	addGreetings(server)
	clock.add()
	return server
}

// ServeStdio serves one client on standard input and output, until the input ends.
func ServeStdio(ctx context.Context) error { return newServer(ctx).Run(ctx, &sdk.StdioTransport{}) }

// Handler serves Streamable HTTP in both eras, which the SDK does through one handler each.
func Handler(ctx context.Context) http.Handler {
	server := newServer(ctx)
	pick := func(*http.Request) *sdk.Server { return server }
	stateful := refuseUnknownMethods(sdk.NewStreamableHTTPHandler(pick, &sdk.StreamableHTTPOptions{SessionTimeout: time.Hour}))
	stateless := decodeName(sdk.NewStreamableHTTPHandler(pick, &sdk.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if mcp.Revision(r.Header.Get(mcp.HeaderRevision)).Stateless() {
			stateless.ServeHTTP(w, r)
		} else {
			stateful.ServeHTTP(w, r)
		}
	})
}

func text(s string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: s}}}
}

var readOnly = &sdk.ToolAnnotations{ReadOnlyHint: true}
