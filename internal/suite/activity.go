package suite

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/session"
)

// activity is what has been sent on a file's connection since its running test began.
type activity struct {
	mu    sync.Mutex
	steps []session.Step
}

func (a *activity) reset() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.steps = nil
}

func (a *activity) noteStep(step session.Step) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.steps = append(a.steps, step)
}

func (a *activity) sent() []session.Step {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.steps)
}

// lastOutput heads a process's standard error among the details of an error.
const lastOutput = "its last output:"

// attempt runs a test once, with its answers ready.
func (r *fileRun) attempt(ctx context.Context, t *test, try func(context.Context) []Failure) []Failure {
	r.activity.reset()
	failures := try(session.WithPresets(ctx, r.presets(t)))
	for _, step := range r.activity.sent() {
		if tool := toolOf(step); tool != "" && !filter.IsWithheld(step.Err) {
			r.called[tool] = true
		}
		if len(failures) > 0 && (step.Err != nil || isFailure(step)) {
			failures[0].explain(step)
		}
	}
	return failures
}

// explain adds what the server wrote during a step that went wrong. That replaces the last output that a crash
// carries, which may hold the traceback of an earlier test.
func (f *Failure) explain(step session.Step) {
	if at := slices.Index(f.Details, lastOutput); at >= 0 {
		f.Details = f.Details[:at]
	}
	if len(step.Stderr) > 0 {
		f.Details = append(slices.Clip(f.Details), lastOutput)
	}
	for _, line := range step.Stderr {
		f.Details = append(f.Details, "  "+line)
	}
	if err := step.Failure(); err != nil {
		_, hint := fault.Explain(err)
		f.Hint = cmp.Or(f.Hint, hint)
	}
}
