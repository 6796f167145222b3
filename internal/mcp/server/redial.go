package server

import (
	"context"
	"fmt"
	"sync"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// Redialer is a server whose connections outlast those to another. When one of those ends, its open requests fail,
// and none is sent again. The next request dials anew, and first repeats the client's handshake.
type Redialer struct {
	Dialer       transport.Dialer
	StartTimeout time.Duration // for dialling anew, with the handshake
}

// Dial opens a connection.
func (d Redialer) Dial(ctx context.Context, link transport.Link) (transport.Transport, error) {
	c := &lastingConn{Redialer: d, link: link}
	var err error
	c.current, err = c.dial(ctx)
	if err != nil {
		return nil, err
	}
	c.ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	return c, nil
}

type lastingConn struct {
	Redialer
	link transport.Link
	ctx  context.Context // ends with Close
	stop context.CancelFunc

	mu      sync.Mutex // held while dialling anew
	current *attempt
	setup   mcp.Setup
}

// attempt is one connection to the server, and its Receiver.
type attempt struct {
	transport.Receiver // the client's
	server             transport.Transport
	ctx                context.Context // ends with the connection, and its cause says why
	end                context.CancelCauseFunc
	open               jsonrpc.Pending[rawjson.Value] // the client's requests, each to its id
	repeated           jsonrpc.Pending[chan<- error]  // ours
}

func (c *lastingConn) dial(ctx context.Context) (*attempt, error) {
	a := &attempt{Receiver: c.link.Receiver}
	a.ctx, a.end = context.WithCancelCause(context.Background())
	link := c.link
	link.Receiver = a
	var err error
	a.server, err = c.Dialer.Dial(ctx, link)
	return a, err
}

func (c *lastingConn) Send(ctx context.Context, m *jsonrpc.Message) error {
	a, err := c.connectionFor(m)
	if err != nil {
		return err
	}
	if m.IsRequest() {
		a.open.Add(m.ID, m.ID)
	} else if m.Method == mcp.NotifyCancelled {
		a.open.Take(m.Params.Get("requestId"))
	}
	err = context.Cause(a.ctx)
	if err == nil {
		err = a.server.Send(ctx, m)
	}
	if err != nil && m.IsRequest() {
		a.Fail(m.ID, err)
		return nil
	}
	return err
}

func (c *lastingConn) connectionFor(m *jsonrpc.Message) (*attempt, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m.Method == mcp.MethodInitialize {
		c.setup = nil
	}
	if lost := context.Cause(c.current.ctx); lost != nil && m.IsRequest() && c.ctx.Err() == nil {
		c.link.Tap.Warnf("%v; connecting again, so its state is lost", lost)
		if err := c.redial(); err != nil {
			return nil, err
		}
	}
	c.setup = c.setup.With(m)
	return c.current, nil
}

func (c *lastingConn) redial() error {
	c.current.server.Close()
	tooSlow := fault.Timeout.Errorf("the server did not answer within %s", c.StartTimeout)
	ctx, cancel := context.WithTimeoutCause(c.ctx, c.StartTimeout, tooSlow)
	defer cancel()
	a, err := c.dial(ctx)
	if err != nil {
		return err
	}
	for i, m := range c.setup {
		err := a.repeat(ctx, m, rawjson.String(fmt.Sprint("mcpry-setup-", i)))
		if err != nil && m.Method == mcp.MethodInitialize { // it may do without the rest, as it might have before
			a.server.Close()
			return fault.KindOf(err).Errorf("cannot connect again: %w", err)
		}
	}
	c.current = a
	return nil
}

func (c *lastingConn) Close() {
	c.stop()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current.server.Close()
}

// repeat sends a message of the client's again, and keeps the reply from it.
func (a *attempt) repeat(ctx context.Context, m *jsonrpc.Message, id rawjson.Value) error {
	if !m.IsRequest() {
		return a.server.Send(ctx, m)
	}
	outcome := make(chan error, 1)
	a.repeated.Add(id, outcome)
	if err := a.server.Send(ctx, m.With("id", id)); err != nil {
		return err
	}
	select {
	case err := <-outcome:
		return err
	case <-a.ctx.Done():
		return context.Cause(a.ctx)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (a *attempt) Receive(m *jsonrpc.Message, during rawjson.Value) {
	if m.IsResponse() {
		if outcome, isOurs := a.repeated.Take(m.ID.Or(during)); isOurs {
			outcome <- m.Err()
			return
		}
		a.open.Take(m.ID.Or(during))
	}
	a.Receiver.Receive(m, during)
}

func (a *attempt) Fail(id rawjson.Value, err error) {
	if outcome, isOurs := a.repeated.Take(id); isOurs {
		outcome <- err
	} else if _, wasOpen := a.open.Take(id); wasOpen {
		a.Receiver.Fail(id, err)
	}
}

func (a *attempt) End(err error) {
	a.end(err)
	for _, id := range a.open.Drain() {
		a.Receiver.Fail(id, err)
	}
}
