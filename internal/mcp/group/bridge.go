package group

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// Bridge is a server that any client can use, whatever its revision. Where the client opens in an era that the
// server speaks, it stands aside, and messages pass unchanged. Otherwise it translates, as a group does.
type Bridge struct {
	Server Member
	// ManyClients is that of Group. Stateless clients then share the server, so one that only asks whether it
	// is stateless hears its answer, and can open a session of its own instead.
	ManyClients bool
}

// Dial opens a connection to the server.
func (b Bridge) Dial(ctx context.Context, link transport.Link) (transport.Transport, error) {
	c := &bridgeConn{Bridge: b, ctx: ctx, link: link}
	if b.Server.Options.Revision != "" { // only our own client can hold the server to one
		c.destination = c.translator(b.Server.Dialer)
		return c, nil
	}
	c.receiver.Store(&c.link.Receiver)
	link.Receiver = c
	var err error
	if c.server, err = b.Server.Dialer.Dial(ctx, link); err != nil {
		return nil, err
	}
	return c, nil
}

// Translating returns a bridge that never stands aside, so each call is made in the way that its tool demands.
func (b Bridge) Translating() transport.Dialer {
	return &Group{Members: []Member{b.Server}, ManyClients: b.ManyClients, isBridge: true}
}

// bridgeConn watches how the server takes the client's first request, and holds the later ones meanwhile.
type bridgeConn struct {
	Bridge
	ctx      context.Context
	link     transport.Link
	server   transport.Transport
	receiver atomic.Pointer[transport.Receiver] // the client's, or the translator's
	opening  atomic.Pointer[jsonrpc.Message]    // the request whose reply decides

	mu          sync.Mutex
	held        []*jsonrpc.Message
	destination transport.Transport // nil until it is decided
}

// probeID is that of our own server/discover, for a stateless client that does not start with one.
var probeID = rawjson.String("mcpry-bridge")

// silence is how long a server may ignore an opening before it is taken to be of the other era.
const silence = 10 * time.Second

func (c *bridgeConn) Send(ctx context.Context, m *jsonrpc.Message) error {
	c.mu.Lock()
	destination, isOpening := c.route(m)
	c.mu.Unlock()
	if opening := c.opening.Load(); isOpening && opening != nil {
		m = opening
	}
	if destination == nil {
		return nil
	}
	return destination.Send(ctx, m)
}

// route returns where a message goes, or nil if it is held.
func (c *bridgeConn) route(m *jsonrpc.Message) (destination transport.Transport, isOpening bool) {
	isStateless := mcp.RevisionOf(m.Params) != ""
	switch opening := c.opening.Load(); {
	case c.destination != nil:
		return c.destination, false
	case m.IsResponse(), opening == nil && c.held == nil && !m.IsRequest():
		return c.server, false
	case opening != nil && m.Method == mcp.MethodInitialize && c.held == nil, // the client tries both eras
		opening == nil && c.held == nil && !isStateless && m.Method != mcp.MethodInitialize:
		c.opening.Store(nil)
		c.destination = c.server
		return c.server, false
	case opening != nil || c.held != nil:
		c.held = append(c.held, m)
		return nil, false
	}
	opening := m
	if isStateless && m.Method != mcp.MethodDiscover { // a server of the earlier era might carry it out
		params := rawjson.Object(rawjson.Field("_meta", m.Params.Get("_meta")))
		opening = jsonrpc.NewRequest(probeID, mcp.MethodDiscover, params)
		c.held = []*jsonrpc.Message{m}
	}
	c.opening.Store(opening)
	if isStateless {
		time.AfterFunc(silence, func() { c.decide(opening, c.reused()) })
	}
	return c.server, true
}

// decide ends the wait for an opening, and reports whether it was still waited for. With a dialer it translates,
// and without one it stands aside.
func (c *bridgeConn) decide(opening *jsonrpc.Message, translated transport.Dialer) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.opening.CompareAndSwap(opening, nil) {
		return false
	}
	destination := c.server
	if translated != nil {
		destination = c.translator(translated)
		if !opening.ID.Equal(probeID) {
			c.held = slices.Insert(c.held, 0, opening)
		}
	}
	if c.held == nil {
		c.destination = destination
	} else {
		go c.release(destination)
	}
	return true
}

// release sends on the held messages, in order.
func (c *bridgeConn) release(destination transport.Transport) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.held {
		if err := destination.Send(context.Background(), m); err != nil && m.IsRequest() {
			c.link.Receiver.Fail(m.ID, err)
		}
	}
	c.held, c.destination = nil, destination
}

func (c *bridgeConn) translator(dialer transport.Dialer) transport.Transport {
	only := c.Server
	only.Dialer = dialer
	g := &Group{Members: []Member{only}, ManyClients: c.ManyClients, isBridge: true}
	return g.accept(c.ctx, c.link)
}

// reused returns a dialer whose first connection is the one that is open, which saves starting the server again.
func (c *bridgeConn) reused() transport.Dialer {
	var isTaken atomic.Bool
	return transport.DialFunc(func(ctx context.Context, link transport.Link) (transport.Transport, error) {
		if isTaken.Swap(true) {
			return c.Server.Dialer.Dial(ctx, link)
		}
		c.receiver.Store(&link.Receiver)
		return c.server, nil
	})
}

// settles takes the outcome of a request, and reports whether the client must not get it.
func (c *bridgeConn) settles(id rawjson.Value, isOtherEra bool) bool {
	opening := c.opening.Load()
	if opening == nil || id.IsSet() && !jsonrpc.Answers(id, opening.ID) {
		return id.Equal(probeID)
	}
	isOurs := opening.ID.Equal(probeID)
	switch {
	case isOtherEra && c.ManyClients && opening.Method == mcp.MethodDiscover && !isOurs:
		c.reopen()
		return false
	case isOtherEra:
		return c.decide(opening, c.reused())
	}
	c.decide(opening, nil)
	return isOurs
}

// reopen waits for another opening, which may be among the held messages.
func (c *bridgeConn) reopen() {
	c.mu.Lock()
	held := c.held
	c.held = nil
	c.opening.Store(nil)
	c.mu.Unlock()
	go func() {
		for _, m := range held {
			_ = c.Send(context.Background(), m) // a connection that fails says so by itself
		}
	}()
}

func (c *bridgeConn) current() transport.Receiver { return *c.receiver.Load() }

func (c *bridgeConn) Receive(m *jsonrpc.Message, during rawjson.Value) {
	if opening := c.opening.Load(); m.IsResponse() && opening != nil {
		isRefusal := m.Error.IsSet() && (opening.Method == mcp.MethodInitialize ||
			!mcp.IsStatelessCode(m.Error.Get("code").Int()))
		isOtherEra := isRefusal || opening.Method == mcp.MethodDiscover && m.Result.IsSet() &&
			!slices.Contains(m.Result.Get("supportedVersions").Texts(), string(mcp.Latest))
		if c.settles(m.ID.Or(during), isOtherEra) {
			return
		}
	}
	c.current().Receive(m, during)
}

func (c *bridgeConn) Fail(id rawjson.Value, err error) {
	status, isStatus := errors.AsType[*transport.StatusError](err)
	if !c.settles(id, isStatus && !status.DeniesAccess()) {
		c.current().Fail(id, err)
	}
}

func (c *bridgeConn) Stray(text string) { c.current().Stray(text) }

// End starts the server again if it may have died of server/discover, as some of the earlier era do.
func (c *bridgeConn) End(err error) {
	opening := c.opening.Load()
	mayBeAllergic := opening != nil && opening.Method == mcp.MethodDiscover && errors.Is(err, transport.ErrExited)
	if !mayBeAllergic || c.ManyClients || !c.decide(opening, c.Server.Dialer) {
		c.current().End(err)
	}
}

func (c *bridgeConn) Close() {
	c.opening.Store(nil)
	c.mu.Lock()
	destination := c.destination
	c.mu.Unlock()
	if destination != nil {
		destination.Close()
	}
	if c.server != nil {
		c.server.Close()
	}
}
