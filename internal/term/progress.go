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
