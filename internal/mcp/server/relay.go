package server

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
)

// Proxy offers a server with its messages unchanged, but for hidden tools.
type Proxy struct {
	Dialer       transport.Dialer
	NewTap       func() wire.Tap // called for each connection
	MaxMessage   int64
	StartTimeout time.Duration
	Timeout      time.Duration // for the replies still owed when a client's input ends
}

// relay is one client's own connection to the server.
type relay struct {
	proxy    *Proxy
	server   transport.Transport
	toClient func(m *jsonrpc.Message, during rawjson.Value)
	ctx      context.Context // ends with the connection, and its cause says why
	end      context.CancelCauseFunc
	settled  chan struct{} // signalled whenever a request is answered

	mu   sync.Mutex
	open map[string]*jsonrpc.Message // the client's requests, by id
	lost error                       // why the server's side ended, known before its open requests are failed
}

func (p *Proxy) connect(ctx context.Context, toClient func(*jsonrpc.Message, rawjson.Value)) (*relay, error) {
	r := &relay{proxy: p, toClient: toClient, settled: make(chan struct{}, 1), open: map[string]*jsonrpc.Message{}}
	r.ctx, r.end = context.WithCancelCause(context.Background())
	ctx, cancel := context.WithTimeout(ctx, p.StartTimeout)
	defer cancel()
	var err error
	r.server, err = p.Dialer.Dial(ctx, transport.Link{Receiver: r, Tap: p.NewTap(), MaxMessage: p.MaxMessage})
	return r, err
}

// forward passes on a message from the client.
func (r *relay) forward(m *jsonrpc.Message) {
	if m.IsRequest() {
		r.mu.Lock()
		r.open[m.ID.Raw()] = m
		r.mu.Unlock()
	} else if m.Method == mcp.NotifyCancelled {
		r.settle(m.Params.Get("requestId"))
	}
	err := context.Cause(r.ctx)
	if err == nil {
		err = r.server.Send(r.ctx, m)
	}
	if err != nil && m.IsRequest() {
		r.Fail(m.ID, err)
	}
}

// settle forgets a request.
func (r *relay) settle(id rawjson.Value) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.open, id.Raw())
	select {
	case r.settled <- struct{}{}:
	default:
	}
}

func (r *relay) Receive(m *jsonrpc.Message, during rawjson.Value) {
	if !m.IsResponse() {
		r.toClient(m, during)
		return
	}
	r.toClient(m, during)
	r.settle(m.ID.Or(during))
}

// Stray text is for the tap: a client would choke on it.
func (*relay) Stray(string) {}

func (r *relay) Fail(id rawjson.Value, err error) {
	r.mu.Lock()
	_, isOpen := r.open[id.Raw()]
	r.mu.Unlock()
	if isOpen {
		r.Receive(failure(id, err), id)
	}
}

func (r *relay) End(err error) {
	r.mu.Lock()
	unanswered := slices.Collect(maps.Values(r.open))
	r.lost = err
	r.mu.Unlock()
	for _, request := range unanswered {
		r.Fail(request.ID, err)
	}
	r.end(err)
}

func (r *relay) close() {
	r.end(&fault.Error{Kind: fault.Unreachable, Err: transport.ErrClosed})
	r.server.Close()
}
