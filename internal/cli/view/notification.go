package view

import (
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
	"mcpry/internal/term"
)

// Notification is a message that a server sent unasked.
type Notification struct{ Message *jsonrpc.Message }

// JSON returns the message as it came.
func (n Notification) JSON() rawjson.Value { return n.Message.JSON }

// Show writes one line, with the time.
func (n Notification) Show(out, _ *term.Stream) {
	m := n.Message
	at := term.Dim.Of(time.Now().Format(time.TimeOnly))
	switch m.Method {
	case mcp.NotifyLog:
		logger := m.Params.Get("logger").Text()
		if logger != "" {
			logger += ": "
		}
		level := term.Yellow.Of("[" + m.Params.Get("level").Text() + "]")
		out.Printf("%s %s %s%s\n", at, level, logger, m.Params.Get("data").Text())
	case mcp.NotifyResourceUpdated:
		out.Printf("%s resource updated: %s\n", at, term.Cyan.Of(m.Params.Get("uri").Text()))
	case mcp.NotifyToolsChanged:
		out.Printf("%s the list of tools changed\n", at)
	case mcp.NotifyPromptsChanged:
		out.Printf("%s the list of prompts changed\n", at)
	case mcp.NotifyResourcesChanged:
		out.Printf("%s the list of resources changed\n", at)
	default:
		out.Printf("%s %s\n", at, term.Summary(m))
	}
}
