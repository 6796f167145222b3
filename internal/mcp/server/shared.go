package server

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
)

// Shared is a server whose clients all use one connection to another. A client of its own, the host, does the
// handshake. When the connection ends, so do those of all clients, and the next Dial starts the server again.
//
// The Receiver and the Tap of a client must not wait, or they hold up the others: see Queue.
type Shared struct {
	hosted  hosted
	options client.Options

	mu     sync.Mutex // held through a restart
	host   *client.Client
	closed error
}

// Share starts a server. The options are those of the host, and their Meta is added to every client's requests.
func Share(ctx context.Context, server transport.Dialer, options client.Options) (*Shared, error) {
	s := ShareOnDemand(server, options)
	var err error
	s.host, err = client.Connect(ctx, &s.hosted, options)
	return s, err
}

// ShareOnDemand is Share for a server that starts at the first Dial.
func ShareOnDemand(server transport.Dialer, options client.Options) *Shared {
	return &Shared{hosted: hosted{server: server}, options: options}
}

// Server returns what the server said of itself. It must have started.
func (s *Shared) Server() mcp.Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.host.Server()
}

// Dial adds a client.
func (s *Shared) Dial(ctx context.Context, link transport.Link) (transport.Transport, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmp.Or(s.closed, ctx.Err()); err != nil {
		return nil, err
	}
	if s.host == nil {
		host, err := client.Connect(ctx, &s.hosted, s.options)
		if err != nil {
			return nil, err
		}
		s.host = host
	}
	if died := s.host.Err(); died != nil {
		s.host.Close()
		host, err := client.Connect(ctx, &s.hosted, s.options)
		if err != nil {
			return nil, fault.KindOf(err).Errorf("the server had died, and cannot be started again: %w", err)
		}
		s.host = host
		link.Tap.Warnf("the server had died and was started again, so its state is lost: %v", died)
	}
	self := s.host.Server()
	conn, err := s.hosted.hub.join(link, func(r *Request) *jsonrpc.Message { return s.screen(r, self) })
	if err != nil {
		return nil, err
	}
	return conn, nil
}

// screen answers the handshakes, which must not reach a server that has had one, and adds Meta to the rest.
// It refuses one that the running server does not fit, which has a group.Bridge translate.
func (s *Shared) screen(r *Request, self mcp.Server) *jsonrpc.Message {
	isStateless := self.Revision.Stateless()
	wanted := mcp.Revision(r.Params.Get("protocolVersion").Text())
	isOlder := wanted.Known() && wanted < self.Revision
	switch {
	case r.Method == mcp.MethodInitialize && !isStateless && !isOlder:
		r.Reply(self.InitializeResult())
		return nil
	case r.Method == mcp.MethodInitialize, r.Method == mcp.MethodDiscover && !isStateless:
		r.Refuse(jsonrpc.CodeMethodNotFound, fmt.Sprintf("this shared server runs on revision %s", self.Revision))
		return nil
	}
	m := r.Message
	for _, member := range s.options.Meta.Members() {
		if !m.Params.Get("_meta", member.Name).Exists() {
			m = m.With("params", mcp.WithMeta(m.Params, member.Name, member.Value))
		}
	}
	return m
}

// Close ends the server, and gives every client the reason.
func (s *Shared) Close(reason error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = reason
	if s.host != nil {
		s.hosted.hub.End(reason)
		s.host.Close()
	}
}

// hosted is what the host dials: a new connection to the server, with a hub in between.
type hosted struct {
	server transport.Dialer
	hub    *hub // of the latest connection
}

func (d *hosted) Dial(ctx context.Context, link transport.Link) (transport.Transport, error) {
	h := newHub()
	d.hub = h
	h.host = Handler{
		Answer:   func(r *Request) { h.forward(r, r.Message) },
		Notified: h.tell,
		Closed:   func() { h.server.Close() },
	}.Accept(transport.Link{Receiver: link.Receiver})

	link.Receiver = h
	link.Tap = wire.Join(link.Tap, func(e wire.Event) {
		if e.Kind == wire.Warning {
			h.warn(e.Text)
		}
	})
	server, err := d.server.Dial(ctx, link)
	if err != nil {
		return nil, err
	}
	h.attach(server)
	return h.host, nil
}
