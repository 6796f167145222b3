package session

import (
	"slices"
	"strings"
	"sync"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/wire"
)

// Failure returns the step's error, or its tool's, with the traceback that it caused. It is nil for a success.
func (step Step) Failure() error {
	err := step.Err
	if step.ToolFailed() {
		err = fault.Failed.Errorf("tool %s reported an error", step.Name)
	} else if !client.IsRefusal(err) {
		return err // a crash or a timeout has the server's last output already
	}
	failure := fault.KindOf(err).Errorf("%w", err)
	if len(step.Stderr) > 0 {
		failure.Details = append([]string{"the server wrote meanwhile:"}, step.Stderr...)
	}
	if other := step.betterRevision(); other != "" {
		return failure.WithHint("revision %s lacks what this needs; try --protocol %s", step.Revision, other)
	}
	return failure
}

// betterRevision returns a revision of the other era, if the step failed for want of something that only it has.
func (step Step) betterRevision() mcp.Revision {
	other, itsMethods := mcp.Revision20260728, []string{mcp.MethodDiscover, mcp.MethodListen}
	said := step.Result.Get("content").Raw()
	if step.Err != nil {
		said = step.Err.Error()
	}
	if step.Revision.Stateless() {
		other, itsMethods = mcp.LatestStateful, mcp.RemovedMethods
		if strings.Contains(said, "server-initiated") { // no code marks this, but the SDKs agree on the word
			return other
		}
	}
	if step.Verb == VerbRaw && slices.Contains(itsMethods, step.Name) &&
		step.Reply.Get("error", "code").Int() == jsonrpc.CodeMethodNotFound {
		return other
	}
	return ""
}

// stderrLog keeps the end of what a server writes to standard error while a step runs.
type stderrLog struct {
	mu      sync.Mutex
	running int
	shared  bool // steps have overlapped, so nobody can tell which of them caused a line
	lines   []string
	latest  time.Time // when the last line came
}

func (l *stderrLog) note(e wire.Event) {
	const keptLines, keptWidth = 40, 500
	if e.Kind != wire.Stderr {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if line := strings.TrimRight(e.Text, " \t"); strings.Trim(line, " │") != "" { // Python's Rich draws a box
		l.lines = append(l.lines, fault.Excerpt(line, keptWidth))
		if len(l.lines) > keptLines {
			l.lines = l.lines[1:]
			l.lines[0] = "… (-v shows the earlier lines)"
		}
		l.latest = e.Time
	}
}

// count is called with 1 as a step starts, and with -1 as it ends.
func (l *stderrLog) count(change int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if change > 0 {
		l.lines, l.shared = nil, l.running > 0
	}
	l.running += change
}

// settled returns the lines once they have stopped coming. They travel in another pipe than the answer, so a
// traceback may be read after the error that it explains.
func (l *stderrLog) settled() []string {
	const quiet, mostWaits = 15 * time.Millisecond, 10
	l.mu.Lock()
	defer l.mu.Unlock()
	for waits := 0; waits == 0 || waits < mostWaits && time.Since(l.latest) < quiet; waits++ {
		l.mu.Unlock()
		time.Sleep(quiet)
		l.mu.Lock()
	}
	if l.shared {
		return nil
	}
	return slices.Clone(l.lines)
}
