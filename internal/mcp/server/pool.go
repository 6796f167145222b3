package server

import (
	"context"
	"fmt"
	"sync/atomic"

	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// maxConnections bounds the server processes that clients over HTTP can have us start.
const maxConnections = 256

var errFull = fmt.Errorf("the proxy serves at most %d clients at once", maxConnections)

// pool dials the connections of a gateway, and closes each when it or ctx ends.
type pool struct {
	proxy  Proxy
	ctx    context.Context
	report func(error)
	slots  chan struct{} // holds one for each connection, from before it is dialled until nothing of it is left
}

// pooledConn is a connection whose Receiver can be changed.
type pooledConn struct {
	transport.Transport
	ctx      context.Context // ends with the connection, and its cause says why
	end      context.CancelCauseFunc
	receiver atomic.Pointer[transport.Receiver]
}

func (p *pool) dial(ctx context.Context, receiver transport.Receiver) (*pooledConn, error) {
	select {
	case p.slots <- struct{}{}:
	default:
		return nil, errFull
	}
	c := &pooledConn{}
	c.ctx, c.end = context.WithCancelCause(p.ctx)
	c.handTo(receiver)
	var err error
	c.Transport, err = p.proxy.dial(ctx, c)
	if err != nil {
		c.end(err)
		p.report(err)
		<-p.slots
		return nil, err
	}
	context.AfterFunc(c.ctx, func() {
		cause := context.Cause(c.ctx)
		c.current().End(cause)
		if cause != transport.ErrClosed && p.ctx.Err() == nil { //nolint:errorlint // our own goodbye is never wrapped
			p.report(cause)
		}
		c.Close()
		<-p.slots
	})
	return c, nil
}

// wait returns when every connection is gone, and lets no other be dialled.
func (p *pool) wait() {
	for range cap(p.slots) {
		p.slots <- struct{}{}
	}
}

func (c *pooledConn) handTo(receiver transport.Receiver) { c.receiver.Store(&receiver) }
func (c *pooledConn) current() transport.Receiver        { return *c.receiver.Load() }

func (c *pooledConn) Receive(m *jsonrpc.Message, during rawjson.Value) {
	c.current().Receive(m, during)
}
func (c *pooledConn) Fail(id rawjson.Value, err error) { c.current().Fail(id, err) }
func (c *pooledConn) End(err error)                    { c.end(err) }

// Stray text is for the tap.
func (*pooledConn) Stray(string) {}
