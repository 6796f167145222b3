package transport

import (
	"context"
	"net/http"

	"mcpry/internal/mcp/jsonrpc"
)

// Manual builds the requests that an HTTP connection would send, and leaves
// it to the caller to alter them and to read the responses.
type Manual struct{ conn *httpConn }

// Endpoint returns the server that the requests go to.
func (m *Manual) Endpoint() *Endpoint { return m.conn.endpoint }

// Binding returns the binding that the connection settled on.
func (m *Manual) Binding() Binding {
	if m.conn.postURL.Load() != nil {
		return LegacySSE
	}
	return Streamable
}

// Post returns the request that carries a message.
func (m *Manual) Post(ctx context.Context, message *jsonrpc.Message) *http.Request {
	return m.conn.newPost(ctx, message)
}

// Bodiless returns a GET or DELETE.
func (m *Manual) Bodiless(ctx context.Context, method string) *http.Request {
	return m.conn.newRequest(ctx, method, MediaEvents, true)
}

// Do sends a request with the user's headers and login.
func (m *Manual) Do(request *http.Request) (*http.Response, error) { return m.conn.do(request) }
