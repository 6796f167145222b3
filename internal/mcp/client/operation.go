package client

import (
	"context"
	"sync/atomic"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// operation is one thing that a caller asked for. It may take many requests:
// retries, rounds of input, and polls of a task.
type operation struct {
	ctx     context.Context
	method  string
	first   call                          // its id is also the progress token
	token   atomic.Pointer[rawjson.Value] // one that the user chose instead
	started time.Duration
	active  atomic.Int64 // the last sign of life, on the clock
	awaited atomic.Int64 // the number of the call that it waits for, or 0
}

var epoch = time.Now()

// clock is a monotonic time that fits in an atomic.
func clock() time.Duration { return time.Since(epoch) }

func (op *operation) touch() { op.active.Store(int64(clock())) }

func (op *operation) report(progress mcp.Progress) {
	op.touch()
	if show, ok := op.ctx.Value(progressKey{}).(func(mcp.Progress)); ok {
		show(progress)
	}
}

type progressKey struct{}

// WithProgress has the progress of requests made under ctx passed to show,
// which must not block.
func WithProgress(ctx context.Context, show func(mcp.Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, show)
}

// HasProgress reports whether someone follows the progress of requests made under ctx.
func HasProgress(ctx context.Context) bool { return ctx.Value(progressKey{}) != nil }

func (c *Client) begin(ctx context.Context, method string) *operation {
	op := &operation{ctx: ctx, method: method, first: c.newCall(), started: clock()}
	op.active.Store(int64(op.started))
	c.operations.Add(op.first.id, op)
	return op
}

func (c *Client) finish(op *operation) { c.operations.Take(op.first.id) }

// adoptToken follows progress under a token that the user chose.
func (op *operation) adoptToken(token rawjson.Value) { op.token.Store(new(token)) }

func (c *Client) receiveProgress(params rawjson.Value) {
	if op := c.operationOf(params.Get(mcp.MetaProgressToken)); op != nil {
		op.report(mcp.Progress{
			Done: params.Get("progress").Float(), Total: params.Get("total").Float(),
			Message: params.Get("message").Text(), JSON: params,
		})
	}
}

func (c *Client) operationOf(token rawjson.Value) *operation {
	if op, ok := c.operations.Get(token); ok {
		return op
	}
	for _, op := range c.operations.Values() {
		if chosen := op.token.Load(); chosen != nil && jsonrpc.Answers(token, *chosen) {
			return op
		}
	}
	return nil
}

// waitForUser stops the timeouts until done is called.
func (c *Client) waitForUser() (done func()) {
	c.waiting.Add(1)
	return func() {
		c.waitedTill.Store(int64(clock()))
		c.waiting.Add(-1)
	}
}

// silenceLeft returns how much of a limit on silence is left, counted from
// since, or from when the user last kept us waiting.
func (c *Client) silenceLeft(limit, since time.Duration) time.Duration {
	if c.waiting.Load() > 0 {
		return limit
	}
	return limit - (clock() - max(since, time.Duration(c.waitedTill.Load())))
}

// timeLeft returns how long an operation may wait yet, or which limit it has passed.
func (c *Client) timeLeft(op *operation) (time.Duration, error) {
	overall := c.options.MaxTime - (clock() - op.started)
	if overall <= 0 {
		return 0, fault.Timeout.Errorf("%s was still running after %s", op.method, c.options.MaxTime).
			WithHint("allow longer with --max-time")
	}
	silence := c.silenceLeft(c.options.Timeout, time.Duration(op.active.Load()))
	if silence <= 0 {
		return 0, fault.Timeout.Errorf("%s timed out: no reply or progress for %s", op.method, c.options.Timeout).
			WithHint("allow longer with --timeout")
	}
	return min(overall, silence), nil
}

// enforceLimits ends each awaited call that runs out of time, until the connection ends. A timer for each call would
// take a tenth of a quick call's time.
func (c *Client) enforceLimits() {
	const precision = 5 * time.Millisecond               // calls that expire together share one pass
	soonest := min(c.options.Timeout, c.options.MaxTime) // for a call that has not begun yet
	for pause := soonest; transport.Sleep(c.ctx, max(pause, precision)); {
		pause = soonest
		for _, op := range c.operations.Values() {
			number := op.awaited.Load()
			switch left, err := c.timeLeft(op); {
			case err == nil:
				pause = min(pause, left)
			case number != 0:
				c.settle(rawjson.Int(number), outcome{err: err, isOverdue: true})
			}
		}
	}
}

// startDeadline bounds the handshake by the start timeout.
func (c *Client) startDeadline(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	limit := c.options.StartTimeout
	started := clock()
	var expire func()
	expire = func() {
		if left := c.silenceLeft(limit, started); left > 0 && ctx.Err() == nil {
			time.AfterFunc(left, expire)
			return
		}
		cancel(fault.Timeout.Errorf("%s did not answer within %s of starting", c.options.Label, limit).
			WithHint("check that it is an MCP server on this transport, or allow longer with --start-timeout"))
	}
	timer := time.AfterFunc(limit, expire)
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}
