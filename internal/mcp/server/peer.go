// Package server offers a server to other clients: as a proxy, with a connection
// of its own for each client, or warm, with one connection that all share.
package server

import (
	"context"
	"errors"
	"io"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// peer is a client that speaks one message a line, on stdio or a socket.
type peer struct {
	*transport.Stream
	handle func(*jsonrpc.Message)
}

func newPeer(w io.WriteCloser) *peer { return &peer{Stream: transport.NewStream(w, nil)} }

// read passes each of the peer's messages to handle, until its input ends.
func (p *peer) read(r io.Reader, maxMessage int64, handle func(*jsonrpc.Message)) error {
	p.handle = handle
	return transport.Link{Receiver: p, MaxMessage: maxMessage}.ReadLines(r)
}

func (p *peer) Receive(m *jsonrpc.Message, _ rawjson.Value) { p.handle(m) }

func (p *peer) Stray(text string) {
	if strings.TrimSpace(text) != "" {
		_ = p.Send(context.Background(), malformed([]byte(text)))
	}
}

// Reading lines fails no single request, and its caller sees it end.
func (*peer) Fail(rawjson.Value, error) {}
func (*peer) End(error)                 {}

// malformed returns the reply to text that is not a message.
func malformed(text []byte) *jsonrpc.Message {
	if _, err := rawjson.ParseBytes(text); err != nil {
		return refusal(rawjson.Null, jsonrpc.CodeParseError, err.Error())
	}
	return refusal(rawjson.Null, jsonrpc.CodeInvalidRequest, "not a JSON-RPC message")
}

func refusal(id rawjson.Value, code int64, message string) *jsonrpc.Message {
	return jsonrpc.NewError(id, &jsonrpc.Error{Code: code, Message: message})
}

// failure returns the reply to a request that the server will never answer.
func failure(id rawjson.Value, err error) *jsonrpc.Message {
	if withheld, ok := errors.AsType[*filter.Withheld](err); ok { // the client need not learn that it exists
		return refusal(id, jsonrpc.CodeInvalidParams, "Unknown tool: "+withheld.Tool)
	}
	message := "mcpry: " + err.Error()
	if _, hint := fault.Explain(err); hint != "" {
		message += "; " + hint
	}
	return refusal(id, jsonrpc.CodeInternalError, message)
}
