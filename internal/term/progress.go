package term

import (
	"sync/atomic"
	"time"

	"mcpry/internal/mcp"
)

// Progress returns a function that shows a request's progress on the status
// line, as often as an eye can follow.
func (s *Stream) Progress() func(mcp.Progress) {
	const interval = 50 * time.Millisecond
	var shown atomic.Int64
	return func(p mcp.Progress) {
		now := time.Now().UnixNano()
		if !s.IsTerminal() || now-shown.Load() < int64(interval) {
			return
		}
		shown.Store(now)
		switch {
		case p.Total > 0:
			s.Status("%s %3.0f%% %s", Cyan.Of(Bar(p.Done/p.Total, 20)), 100*p.Done/p.Total, p.Message)
		case p.Done > 0:
			s.Status("%g %s", p.Done, p.Message)
		default:
			s.Status("%s", Dim.Of(p.Message))
		}
	}
}

// Stopwatch is Progress with the elapsed time too, from the first second on. Its stop returns that time.
func (s *Stream) Stopwatch() (progress func(mcp.Progress), stop func() time.Duration) {
	started, show := time.Now(), s.Progress()
	var latest atomic.Pointer[mcp.Progress]
	latest.Store(&mcp.Progress{Message: "waiting"})
	redraw := func() {
		p := *latest.Load()
		if elapsed := time.Since(started).Truncate(time.Second); elapsed > 0 {
			p.Message += " (" + elapsed.String() + ")"
		}
		show(p)
	}
	stopped := make(chan struct{})
	go func() {
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-ticks:
				redraw()
			case <-stopped:
				return
			}
		}
	}()
	progress = func(p mcp.Progress) {
		latest.Store(&p)
		redraw()
	}
	return progress, func() time.Duration {
		stopped <- struct{}{} // so no redraw is under way
		return time.Since(started)
	}
}
