package suite

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpry/internal/mcp/wire"
	"mcpry/internal/servers"
	"mcpry/internal/session"
)

// activity is what has happened on a file's connection since its running test began.
type activity struct {
	mu     sync.Mutex
	steps  []session.Step
	stderr []string // the last lines
	lines  int      // how many there were
}

func (a *activity) reset() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.steps, a.stderr, a.lines = nil, nil, 0
}

func (a *activity) noteStep(step session.Step) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.steps = append(a.steps, step)
}

func (a *activity) noteEvent(e wire.Event) {
	const keptLines = 20
	if e.Kind != wire.Stderr || strings.TrimSpace(e.Text) == "" {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stderr = append(a.stderr[max(0, len(a.stderr)+1-keptLines):], "  "+e.Text)
	a.lines++
}

func (a *activity) sent() []session.Step {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.steps)
}

// output returns the end of the server's standard error, once it has been quiet for a while. That is another
// pipe than the answer's, so a traceback may be read after the error that it explains.
func (a *activity) output(quiet time.Duration) (stderr []string) {
	const mostWaits = 10
	for waits, seen := 0, -1; ; waits++ {
		a.mu.Lock()
		stderr = slices.Clone(a.stderr)
		lines := a.lines
		a.mu.Unlock()
		if lines == seen || waits == mostWaits {
			return stderr
		}
		seen = lines
		time.Sleep(quiet)
	}
}

// lastOutput heads a process's standard error among the details of an error.
const lastOutput = "its last output:"

// attempt runs a test once, with its answers ready. If a request goes wrong, the first failure shows what the
// server wrote meanwhile, and none shows what it wrote for an earlier test.
func (r *fileRun) attempt(ctx context.Context, t *test, try func(context.Context) []Failure) []Failure {
	r.activity.reset()
	failures := try(session.WithPresets(ctx, r.presets(t)))
	wentWrong := false
	for _, step := range r.activity.sent() {
		if tool := toolOf(step); tool != "" && !isWithheld(step.Err) {
			r.called[tool] = true
		}
		wentWrong = wentWrong || step.Err != nil || isFailure(step)
	}
	if !wentWrong || r.session.Server.Kind != servers.Process {
		return failures
	}
	if len(failures) == 0 {
		r.activity.output(time.Millisecond) // so that an expected traceback does not turn up in the next test
		return nil
	}
	for i, f := range failures {
		if at := slices.Index(f.Details, lastOutput); at >= 0 {
			failures[i].Details = f.Details[:at]
		}
	}
	if stderr := r.activity.output(20 * time.Millisecond); len(stderr) > 0 {
		failures[0].Details = slices.Concat(failures[0].Details, []string{lastOutput}, stderr)
	}
	return failures
}
