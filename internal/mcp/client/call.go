package client

import (
	"context"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// outcome is a reply, or the reason that there will be none.
type outcome struct {
	reply     *jsonrpc.Message
	err       error
	notUTF8   error // set if bytes of the reply had to be replaced
	isOverdue bool  // err is a limit on time, and the server is still at work
}

// result returns a reply's result, and its error as a *jsonrpc.Error.
func (o outcome) result() (rawjson.Value, error) {
	if o.err != nil {
		return rawjson.Value{}, o.err
	}
	return o.reply.Result, o.reply.Err()
}

// call is one request on the wire. The zero value is none, and never done.
type call struct {
	number int64
	id     rawjson.Value // the number, as it travels
	done   chan outcome
}

func (c *Client) newCall() call {
	number := c.lastID.Add(1)
	k := call{number, rawjson.Int(number), make(chan outcome, 1)}
	c.calls.Add(k.id, k)
	if c.ctx.Err() != nil {
		c.settle(k.id, outcome{err: c.Err()})
	}
	return k
}

// settle ends a call. A reply that nobody waits for any more is dropped.
func (c *Client) settle(id rawjson.Value, result outcome) {
	if k, wasOpen := c.calls.Take(id); wasOpen {
		k.done <- result
	}
}

// send sends a request as it is. A failure to send arrives as its outcome.
func (c *Client) send(ctx context.Context, k call, method string, params rawjson.Value) call {
	if len(k.done) > 0 {
		return k
	}
	err := ctx.Err()
	if err == nil {
		err = c.transport.Send(ctx, jsonrpc.NewRequest(k.id, method, params))
	}
	if err != nil {
		c.settle(k.id, outcome{err: err})
	}
	return k
}

// await waits for a reply within the operation's limits, and tells the server
// when it gives up.
func (c *Client) await(op *operation, k call) outcome {
	op.touch()
	op.awaited.Store(k.number)
	defer op.awaited.Store(0)
	select {
	case result := <-k.done:
		if result.isOverdue {
			c.withdraw(k, result.err)
		}
		return result
	case <-op.ctx.Done():
		return c.abandon(k, op.ctx.Err())
	}
}

func (c *Client) abandon(k call, reason error) outcome {
	if _, wasOpen := c.calls.Take(k.id); !wasOpen {
		return <-k.done // it arrived after all
	}
	c.withdraw(k, reason)
	return outcome{err: reason}
}

func (c *Client) withdraw(k call, reason error) {
	text := "cancelled by the user"
	if fault.KindOf(reason) == fault.Timeout {
		text = "timed out"
	}
	c.sendLast(mcp.Cancellation(k.id, text))
}

// partingTime bounds a courtesy to the server after the user has given up.
const partingTime = time.Second

func (c *Client) sendLast(m *jsonrpc.Message) {
	ctx, cancel := context.WithTimeout(c.ctx, partingTime)
	defer cancel()
	_ = c.transport.Send(ctx, m)
}

// withMeta lays members under those that the params' _meta already has.
func withMeta(params rawjson.Value, members []rawjson.Member) rawjson.Value {
	if len(members) == 0 || params.Exists() && !params.IsObject() {
		return params
	}
	meta := params.Get("_meta")
	if !meta.Exists() {
		return params.With("_meta", rawjson.Object(members...))
	}
	for _, m := range members {
		if meta.IsObject() && !meta.Get(m.Name).Exists() {
			meta = meta.With(m.Name, m.Value)
		}
	}
	return params.With("_meta", meta)
}

// Exchange sends any request and returns the reply as it came, error or not.
// It adds only the _meta that the revision requires, where that is missing.
func (c *Client) Exchange(ctx context.Context, method string, params rawjson.Value) (*jsonrpc.Message, error) {
	op := c.begin(ctx, method)
	defer c.finish(op)
	if token := mcp.ProgressToken(params); token.Exists() {
		op.adoptToken(token)
	}
	result := c.await(op, c.send(ctx, op.first, method, withMeta(params, *c.meta.Load())))
	return result.reply, result.err
}

// SendNotification sends any notification.
func (c *Client) SendNotification(ctx context.Context, method string, params rawjson.Value) error {
	if c.Err() != nil {
		return c.Err()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.options.Timeout, transport.ErrBroken)
	defer cancel()
	return c.transport.Send(ctx, jsonrpc.NewNotification(method, params))
}
