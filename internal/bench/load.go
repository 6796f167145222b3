package bench

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/session"
)

// Plan says how hard and how long to load a server. It ends at the first of
// Calls and Duration that is set and reached.
type Plan struct {
	Calls    int
	Duration time.Duration
	Rate     float64 // calls a second; 0 sends each as soon as a caller is free
}

// due returns when the nth call is to be sent, counted from the start.
func (p Plan) due(n int64) time.Duration {
	return time.Duration(float64(n) / p.Rate * float64(time.Second))
}

// scheduled returns how many calls the plan holds.
func (p Plan) scheduled() int64 {
	calls := int64(math.MaxInt64)
	if p.Calls > 0 {
		calls = int64(p.Calls)
	}
	if p.Rate > 0 && p.Duration > 0 {
		calls = min(calls, int64(math.Ceil(p.Rate*p.Duration.Seconds())))
	}
	return calls
}

// load is one call, to be made over and over on these connections.
type load struct {
	clients []*client.Client
	call    session.Step
}

// run has count callers carry out a plan, adding each outcome to tally. It ends early with an
// error when ctx ends or a connection is lost.
func (l *load) run(ctx context.Context, plan Plan, count int, tally *tally) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	start := time.Now()
	scheduled := plan.scheduled()
	params := client.CallParams(l.call.Item, l.call.Arguments)
	var next atomic.Int64
	var callers sync.WaitGroup
	for i := range count {
		c := l.clients[i%len(l.clients)]
		callers.Go(func() {
			ctx, cancel := context.WithCancel(ctx) // of its own, so that callers share no lock
			defer cancel()
			for now := time.Since(start); plan.Duration == 0 || now < plan.Duration; {
				n := next.Add(1) - 1
				if n >= scheduled {
					return
				}
				// A call that is sent late is timed from when it was due, or a stall would hide itself.
				sent := now
				if plan.Rate > 0 {
					sent = plan.due(n)
					if sent > now && transport.Sleep(ctx, sent-now) {
						sent = time.Since(start) // we were free: oversleeping is not the server's fault
					}
				}
				result, err := c.CallWith(ctx, l.call.Item, params)
				if ctx.Err() != nil {
					return
				}
				now = time.Since(start)
				outcome := l.call
				outcome.Result, outcome.Err = result, err
				tally.add(now, now-sent, failureOf(outcome))
				if err != nil && c.Err() != nil {
					stop(c.Err())
				} else if transport.IsRefused(err) {
					stop(err) // such calls fail in microseconds, and would swamp the figures
				}
			}
		})
	}
	callers.Wait()
	if plan.Rate > 0 && ctx.Err() == nil {
		tally.noteUnsent(scheduled)
	}
	return context.Cause(ctx)
}
