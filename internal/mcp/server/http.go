package server

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/frame"
)

const (
	// maxClients bounds the server processes that clients can have us start.
	maxClients = 256
	// idleClient is how long a client that has not said goodbye keeps its connection.
	idleClient = 30 * time.Minute
)

// gateway is the proxy's Streamable HTTP side. A client is a session where the
// revision has them, and otherwise a TCP connection, since nothing else tells
// stateless clients apart.
type gateway struct {
	proxy  *Proxy
	report func(error)
	ending sync.WaitGroup

	mu      sync.Mutex
	clients map[any]*httpClient // by session id or net.Conn
}

type connKey struct{}

// HTTP serves clients until ctx ends. It tells report of each server that fails.
func (p *Proxy) HTTP(ctx context.Context, listener *Listener, report func(error)) error {
	g := &gateway{proxy: p, report: report, clients: map[any]*httpClient{}}
	err := listener.serve(ctx, &http.Server{
		Handler:     g,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		},
		ConnState: func(conn net.Conn, state http.ConnState) {
			if c := g.find(conn); c != nil && state == http.StateClosed {
				c.end(transport.ErrClosed)
			}
		},
	})
	g.mu.Lock()
	for _, c := range g.clients {
		c.end(transport.ErrClosed)
	}
	g.clients = nil
	g.mu.Unlock()
	g.ending.Wait()
	return err
}

// httpError is a refusal with its status.
type httpError struct {
	status  int
	code    int64
	message string
}

func badRequest(status int, message string) *httpError {
	return &httpError{status, jsonrpc.CodeInvalidRequest, message}
}

func (e *httpError) write(w http.ResponseWriter, id rawjson.Value) {
	respond(w, e.status, refusal(id, e.code, e.message))
}

func respond(w http.ResponseWriter, status int, m *jsonrpc.Message) {
	w.Header().Set("Content-Type", transport.MediaJSON)
	w.Header().Set("Content-Length", strconv.Itoa(len(m.JSON.Raw())))
	w.WriteHeader(status)
	_, _ = io.WriteString(w, m.JSON.Raw())
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost {
		g.post(w, r)
		return
	}
	if r.Method != http.MethodGet && r.Method != http.MethodDelete || r.Header.Get(mcp.HeaderSession) == "" {
		w.Header().Set("Allow", "POST")
		badRequest(http.StatusMethodNotAllowed, "send MCP messages with POST").write(w, rawjson.Null)
		return
	}
	switch c, err := g.session(r); {
	case err != nil:
		err.write(w, rawjson.Null)
	case r.Method == http.MethodGet:
		c.serveStanding(w, r)
	default:
		c.end(transport.ErrClosed)
		w.WriteHeader(http.StatusNoContent)
	}
}

func (g *gateway) post(w http.ResponseWriter, r *http.Request) {
	if media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); media != transport.MediaJSON {
		badRequest(http.StatusUnsupportedMediaType, "the content type must be "+transport.MediaJSON).write(w, rawjson.Null)
		return
	}
	body, err := frame.All(r.Body, r.ContentLength, g.proxy.MaxMessage)
	if err != nil {
		badRequest(http.StatusRequestEntityTooLarge, err.Error()).write(w, rawjson.Null)
		return
	}
	messages, err := transport.Decode(body)
	if err != nil {
		respond(w, http.StatusBadRequest, malformed(body))
		return
	}
	c, refused := g.clientFor(w, r, messages[0])
	if refused != nil {
		refused.write(w, messages[0].ID)
		return
	}
	c.servePost(w, r, messages)
}

func (g *gateway) clientFor(w http.ResponseWriter, r *http.Request, m *jsonrpc.Message) (*httpClient, *httpError) {
	conn := r.Context().Value(connKey{})
	isStateless := mcp.RevisionOf(m.Params) != "" ||
		r.Header.Get(mcp.HeaderSession) == "" && mcp.Revision(r.Header.Get(mcp.HeaderRevision)).Stateless()
	switch {
	case m.Method == mcp.MethodInitialize:
		id := rand.Text()
		w.Header().Set(mcp.HeaderSession, id)
		if c := g.adopt(conn, id); c != nil {
			return c, nil
		}
		return g.start(r.Context(), id)
	case !isStateless:
		return g.session(r)
	}
	if err := checkMirrored(r.Header, m); err != nil {
		return nil, err
	}
	if c := g.find(conn); c != nil {
		return c, nil
	}
	return g.start(r.Context(), conn)
}

// checkMirrored holds a stateless request's headers against its body.
func checkMirrored(header http.Header, m *jsonrpc.Message) *httpError {
	if !m.IsRequest() {
		return nil
	}
	if mcp.RevisionOf(m.Params) == "" {
		return &httpError{http.StatusBadRequest, jsonrpc.CodeInvalidParams, "_meta lacks " + mcp.MetaRevision}
	}
	for name, want := range mcp.MirroredHeaders(m.Method, m.Params) {
		if got := header.Get(name); got != mcp.HeaderValue(want) && got != mcp.EncodedHeaderValue(want) {
			return &httpError{http.StatusBadRequest, mcp.CodeHeaderMismatch, fmt.Sprintf("the %s header must be %q, as in the body", name, want)}
		}
	}
	return nil
}

func (g *gateway) session(r *http.Request) (*httpClient, *httpError) {
	id, revision := r.Header.Get(mcp.HeaderSession), mcp.Revision(r.Header.Get(mcp.HeaderRevision))
	switch c := g.find(id); {
	case id == "":
		return nil, badRequest(http.StatusBadRequest, "the "+mcp.HeaderSession+" header is missing; start with initialize")
	case c == nil:
		return nil, badRequest(http.StatusNotFound, "this session has ended")
	case revision != "" && !revision.Known():
		return nil, badRequest(http.StatusBadRequest, fmt.Sprintf("unknown revision %q", revision))
	default:
		return c, nil
	}
}

func (g *gateway) find(key any) *httpClient {
	g.mu.Lock()
	defer g.mu.Unlock()
	if c := g.clients[key]; c != nil && c.ctx.Err() == nil {
		return c
	}
	return nil
}

// adopt gives a new session the server that just refused the same client's
// probe, which saves starting it twice.
func (g *gateway) adopt(conn any, id string) *httpClient {
	c := g.find(conn)
	g.mu.Lock()
	defer g.mu.Unlock()
	if c == nil || c.succeeded.Load() || g.clients == nil {
		return nil
	}
	delete(g.clients, conn)
	g.clients[id], c.key = c, id
	return c
}

func (g *gateway) start(ctx context.Context, key any) (*httpClient, *httpError) {
	g.mu.Lock()
	full := g.clients == nil || len(g.clients) >= maxClients
	if !full {
		g.ending.Add(1)
	}
	g.mu.Unlock()
	if full {
		return nil, badRequest(http.StatusServiceUnavailable, fmt.Sprintf("the proxy serves at most %d clients at once", maxClients))
	}
	c, err := newHTTPClient(ctx, g.proxy, key)
	if err != nil {
		g.ending.Done()
		g.report(err)
		return nil, &httpError{http.StatusBadGateway, jsonrpc.CodeInternalError, "mcpry: " + err.Error()}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.clients == nil {
		c.end(transport.ErrClosed)
	} else {
		g.clients[key] = c
	}
	context.AfterFunc(c.ctx, func() { g.retire(c) })
	return c, nil
}

func (g *gateway) retire(c *httpClient) {
	defer g.ending.Done()
	g.mu.Lock()
	if g.clients[c.key] == c {
		delete(g.clients, c.key)
	}
	g.mu.Unlock()
	if cause := context.Cause(c.ctx); cause != transport.ErrClosed { //nolint:errorlint // our own goodbye is never wrapped
		g.report(cause)
	}
	c.idle.Stop()
	c.close()
}
