// Package demo is the built-in server. It works offline, and is built on the official SDK so that mcpry's client
// is always shown against another's server.
//
// It speaks on stdio alone. The name demo starts `mcpry serve demo` as a child process, like any other server,
// and `serve demo --http` puts the proxy in front of that.
package demo

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpry/internal/sys/version"
)

func newServer(ctx context.Context) *sdk.Server {
	clock := &clock{ctx: ctx}
	identity := &sdk.Implementation{Name: "mcp-demo-server", Version: version.String()}
	server := sdk.NewServer(identity, &sdk.ServerOptions{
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

func text(s string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: s}}}
}
