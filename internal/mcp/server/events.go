package server

import (
	"io"
	"net/http"

	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
)

// eventWriter writes a response as server-sent events.
type eventWriter struct{ w http.ResponseWriter }

func newEventWriter(w http.ResponseWriter) *eventWriter {
	w.Header().Set("Content-Type", transport.MediaEvents)
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("X-Accel-Buffering", "no")
	events := &eventWriter{w}
	events.send()
	return events
}

func (e *eventWriter) write(m *jsonrpc.Message) {
	e.send("event: message\ndata: ", m.JSON.OneLine(), "\n\n")
}

// send ignores errors: a client that has gone ends its request's context.
func (e *eventWriter) send(parts ...string) {
	for _, part := range parts {
		_, _ = io.WriteString(e.w, part)
	}
	_ = http.NewResponseController(e.w).Flush()
}
