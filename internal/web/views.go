package web

import (
	"context"

	"mcpry/internal/session"
	"mcpry/internal/web/apphost"
)

// shownView is the MCP App of a run. A workspace keeps only its latest, since each holds a port.
type shownView struct {
	*apphost.View
	run int
}

// runWithView runs a prepared step, and shows its tool's view if it has one. A view that cannot be had does not stop
// the call, as it would not in a host.
func (w *workspace) runWithView(ctx context.Context, s *session.Session, step session.Step, r *run) session.Step {
	if step.Verb != session.VerbCall || step.Item.ViewURI() == "" {
		return s.Run(ctx, step)
	}
	view, err := w.page.apps.Open(ctx, s, step, apphost.Options{})
	if err != nil {
		w.update(func() { r.ViewProblem = problemOf(err) })
		return s.Run(ctx, step)
	}
	if earlier := w.view.Swap(&shownView{view, r.ID}); earlier != nil {
		earlier.Close() // it is told first, while the page still holds it
	}
	w.page.changed()
	step = s.Run(ctx, step)
	view.Finish(step)
	return step
}
