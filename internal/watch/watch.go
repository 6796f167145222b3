// Package watch is the loop behind --watch: it restarts a server when its source is saved, and says what the save
// changed. It prints nothing, so the REPL and the web page both stand on it.
//
//	saves, err := watch.Saves(ctx, s.Server, paths) // first, so that no save is missed
//	w := watch.New(s)
//	w.Begin(ctx)
//	for ctx, files := range saves {
//		outcome := w.Restart(ctx, files)
//	}
//
// A save that breaks the server ends nothing. Its Outcome has the error, and the next save is compared with the last
// one that worked.
package watch

import (
	"context"
	"slices"
	"sync"

	"mcpry/internal/check"
	"mcpry/internal/diff"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/session"
)

// Outcome is what came of one restart.
type Outcome struct {
	Files    []string        // those whose change caused it
	Server   mcp.Server      // what it now says of itself
	Diff     diff.Report     // of the interface, since the last start that worked
	Findings []check.Finding // the errors and warnings that the lists did not have then
	Err      error           // why the server did not start

	tools []mcp.Item
}

// Watcher remembers what a session's server has offered. Its methods may be called from any goroutine.
type Watcher struct {
	session *session.Session

	mu          sync.Mutex
	first, last session.Members // without listings until the server has started once
}

// New returns a watcher. It contacts nobody yet.
func New(s *session.Session) *Watcher { return &Watcher{session: s} }

// Begin notes what the server offers before any restart. If that fails, the first restart that works takes its place.
func (w *Watcher) Begin(ctx context.Context) { _, _, _ = w.look(ctx) }

// Offered returns what the server offered at its first start and at its latest.
func (w *Watcher) Offered() (first, last session.Members) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.first, w.last
}

// Restart ends the server, starts it again, and compares its lists. If ctx ends first, the next restart reports
// the changes of this one too.
func (w *Watcher) Restart(ctx context.Context, files []string) Outcome {
	w.session.Disconnect()
	before, after, err := w.look(ctx)
	if err != nil {
		return Outcome{Files: files, Err: err}
	}
	if err := after.Err(); err != nil {
		w.session.Tap.Warnf("some changes may not be shown, since %v", err)
	}
	outcome := Outcome{Files: files, Server: after.Server, tools: after.Of(mcp.Tools).Items}
	outcome.Diff = diff.Compare(before, after)
	if len(outcome.Diff.Changes) > 0 { // the same lists have the same faults
		known := check.Lists(w.session, before, check.Options{}).Seen
		found := check.Lists(w.session, after, check.Options{Baseline: known}).Findings
		outcome.Findings = slices.DeleteFunc(found, func(f check.Finding) bool { return f.Rule.Level == check.Note })
	}
	return outcome
}

// look fetches the lists, and returns them with those of the last look.
func (w *Watcher) look(ctx context.Context) (before, after session.Members, err error) {
	after, err = w.session.Members(ctx, mcp.Lists...)
	if err != nil {
		return before, after, err
	}
	if err := after.Err(); err != nil && fault.KindOf(err) == fault.Unreachable {
		return before, after, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.first.Listings == nil {
		w.first, w.last = after, after
	}
	before, w.last = w.last, after
	return before, after, nil
}

// CheckRepeatable says why an earlier call must not be made again unasked, or returns nil. It goes by the tool as
// it is now, since the save may have made it write.
func (o Outcome) CheckRepeatable(call session.Step) error {
	i := slices.IndexFunc(o.tools, func(tool mcp.Item) bool { return tool.ID == call.Name })
	switch {
	case i < 0:
		return fault.Usage.Errorf("the server does not list it")
	case !o.tools[i].ReadOnly():
		return fault.Usage.Errorf("it is not marked read-only (readOnlyHint)")
	case call.Unchecked:
		return nil
	}
	return session.ArgumentSchema(mcp.Tools, o.tools[i]).CheckArguments(call.Arguments)
}
