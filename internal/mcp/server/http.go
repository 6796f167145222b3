package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"sync"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/frame"
)

// HTTP serves clients until ctx ends. Each session gets a connection of its own. Nothing tells stateless clients
// apart, so they share one. report is told of each connection that fails.
func (p Proxy) HTTP(ctx context.Context, listener *Listener, report func(error)) error {
	ctx, stop := context.WithCancel(ctx)
	g := &gateway{pool: pool{proxy: p, ctx: ctx, report: report, slots: make(chan struct{}, maxConnections)}}
	err := listener.serve(ctx, g)
	stop()
	g.pool.wait()
	return err
}

// gateway is the proxy's Streamable HTTP side.
type gateway struct {
	pool     pool
	sessions sync.Map // id to *session

	mu     sync.Mutex // held while the stateless clients' connection is dialled
	hub    *hub
	shared *pooledConn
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
	switch s, refused := g.findSession(r); {
	case refused != nil:
		refused.write(w, rawjson.Null)
	case r.Method == http.MethodGet:
		s.serveStanding(w, r)
	default:
		s.close()
		w.WriteHeader(http.StatusNoContent)
	}
}

func (g *gateway) post(w http.ResponseWriter, r *http.Request) {
	if media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); media != transport.MediaJSON {
		refused := badRequest(http.StatusUnsupportedMediaType, "the content type must be "+transport.MediaJSON)
		refused.write(w, rawjson.Null)
		return
	}
	body, err := frame.All(r.Body, r.ContentLength, transport.Link{MaxMessage: g.pool.proxy.Limits.MaxMessage}.Limit())
	if err != nil {
		badRequest(http.StatusRequestEntityTooLarge, err.Error()).write(w, rawjson.Null)
		return
	}
	messages, err := transport.Decode(body)
	if err != nil {
		respond(w, http.StatusBadRequest, malformed(body))
		return
	}
	serve := g.postInSession
	if isStateless(r.Header, messages[0]) {
		serve = g.postStateless
	}
	if refused := serve(w, r, newPost(messages)); refused != nil {
		refused.write(w, messages[0].ID)
	}
}

func isStateless(header http.Header, m *jsonrpc.Message) bool {
	byHeader := header.Get(mcp.HeaderSession) == "" && mcp.Revision(header.Get(mcp.HeaderRevision)).Stateless()
	return m.Method != mcp.MethodInitialize && (byHeader || mcp.RevisionOf(m.Params) != "")
}

func (g *gateway) postStateless(w http.ResponseWriter, r *http.Request, p *post) *httpError {
	for _, request := range p.owed {
		if refused := checkMirrored(r.Header, request); refused != nil {
			return refused
		}
	}
	conn, err := g.join(r.Context(), p)
	if err != nil {
		return unavailable(err)
	}
	defer conn.Close() // which cancels the request of a client that has hung up
	p.sendTo(r.Context(), conn)
	p.respond(w, r)
	return nil
}

// checkMirrored holds a stateless request's headers against its body.
func checkMirrored(header http.Header, m *jsonrpc.Message) *httpError {
	if mcp.RevisionOf(m.Params) == "" {
		return &httpError{http.StatusBadRequest, jsonrpc.CodeInvalidParams, "_meta lacks " + mcp.MetaRevision}
	}
	for name, want := range mcp.MirroredHeaders(m.Method, m.Params) {
		if got := header.Get(name); got != mcp.HeaderValue(want) && got != mcp.EncodedHeaderValue(want) {
			message := fmt.Sprintf("the %s header must be %q, as in the body", name, want)
			return &httpError{http.StatusBadRequest, mcp.CodeHeaderMismatch, message}
		}
	}
	return nil
}

// join makes a POST a guest of the shared connection, which it dials if there is none or that has ended.
func (g *gateway) join(ctx context.Context, p *post) (*Conn, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	link, unchanged := transport.Link{Receiver: p}, func(r *Request) *jsonrpc.Message { return r.Message }
	if g.hub != nil {
		if conn, ended := g.hub.join(link, unchanged); ended == nil {
			return conn, nil
		}
	}
	h := newHub()
	shared, err := g.pool.dial(ctx, h)
	if err != nil {
		return nil, err
	}
	h.attach(shared)
	g.hub, g.shared = h, shared
	return h.join(link, unchanged)
}

func (g *gateway) postInSession(w http.ResponseWriter, r *http.Request, p *post) *httpError {
	if p.messages[0].Method != mcp.MethodInitialize {
		s, refused := g.findSession(r)
		if refused == nil {
			s.servePost(w, r, p)
		}
		return refused
	}
	s := newSession()
	server, err := g.dialFor(r.Context(), s)
	if err != nil {
		return unavailable(err)
	}
	id := rand.Text()
	s.server = server
	g.sessions.Store(id, s)
	context.AfterFunc(server.ctx, func() { g.sessions.Delete(id) })
	w.Header().Set(mcp.HeaderSession, id)
	if succeeded := s.servePost(w, r, p); !succeeded {
		s.close()
	}
	return nil
}

// dialFor gives a new session the server that has just refused a stateless probe, which saves starting it twice.
func (g *gateway) dialFor(ctx context.Context, s *session) (*pooledConn, error) {
	g.mu.Lock()
	var unused *pooledConn
	if g.hub != nil && g.hub.isUnused() {
		unused = g.shared
		g.hub, g.shared = nil, nil
	}
	g.mu.Unlock()
	if unused == nil {
		return g.pool.dial(ctx, s)
	}
	unused.handTo(s)
	return unused, nil
}

func (g *gateway) findSession(r *http.Request) (*session, *httpError) {
	id, revision := r.Header.Get(mcp.HeaderSession), mcp.Revision(r.Header.Get(mcp.HeaderRevision))
	found, _ := g.sessions.Load(id)
	switch s, _ := found.(*session); {
	case id == "":
		const reason = "the " + mcp.HeaderSession + " header is missing; start with initialize"
		return nil, badRequest(http.StatusBadRequest, reason)
	case s == nil || s.server.ctx.Err() != nil:
		return nil, badRequest(http.StatusNotFound, "this session has ended")
	case revision != "" && !revision.Known():
		return nil, badRequest(http.StatusBadRequest, fmt.Sprintf("unknown revision %q", revision))
	default:
		return s, nil
	}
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

// unavailable words the failure to get a connection to the server.
func unavailable(err error) *httpError {
	if errors.Is(err, errFull) {
		return badRequest(http.StatusServiceUnavailable, err.Error())
	}
	return &httpError{http.StatusBadGateway, jsonrpc.CodeInternalError, explain(err)}
}

func (e *httpError) write(w http.ResponseWriter, id rawjson.Value) {
	respond(w, e.status, refusal(id, e.code, e.message))
}
