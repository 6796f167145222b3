package web

import (
	"cmp"
	"context"
	"time"
	"unicode/utf8"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/skill"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/session"
)

// run is one call, read or prompt of the history.
type run struct {
	ID          int
	Tab, Item   string // what was run
	Given       rawjson.Value
	Step        session.Step
	Command     string // does the same in a shell
	Started     time.Time
	Took        time.Duration
	Progress    mcp.Progress
	Outcome     *outcome // nil while it runs
	ViewProblem *problem

	cancel context.CancelFunc
}

// State returns how the run stands, as the name of a style.
func (r run) State() string {
	switch {
	case r.Outcome == nil:
		return "waiting"
	case fault.KindOf(r.Step.Err) == fault.Interrupted:
		return "cancelled"
	case r.Outcome.Problem != nil || r.Outcome.Breach != nil:
		return "error"
	}
	return "answered"
}

// Brief returns the start of the arguments.
func (r run) Brief() string { return shorten(r.Given.Raw(), 120) }

// start runs an item in the background, and returns the run's number. Unchecked arguments are sent as they are.
func (w *workspace) start(key itemKey, arguments rawjson.Value, unchecked bool) int {
	ctx, cancel := context.WithCancel(w.page.life)
	r := &run{Tab: key.tab, Item: key.id, Given: arguments, Started: time.Now(), cancel: cancel}
	r.Step = session.Step{Name: key.id, Arguments: arguments, Unchecked: unchecked}
	w.update(func() { r.ID = w.runs.add(r, len(arguments.Raw())) })
	ctx = client.WithProgress(ctx, func(progress mcp.Progress) { w.update(func() { r.Progress = progress }) })
	go func() {
		defer cancel()
		step, command := r.Step, ""
		s, err := w.connected(ctx)
		sent := time.Now()
		if err == nil {
			step = w.perform(ctx, s, r)
			words := append(s.Line(step), secret.MaskArgs(w.page.options.Flags)...)
			command = display.Escape(display.Quote(words))
		} else {
			step.Err = err
		}
		took := time.Since(sent)
		outcome := newOutcome(step, address{Server: w.name.Masked(), Run: r.ID})
		w.update(func() {
			r.Step, r.Took, r.Outcome, r.Command = step, took, outcome, command
			w.runs.grow(r.ID, len(step.Result.Raw()))
		})
	}()
	return r.ID
}

func (w *workspace) perform(ctx context.Context, s *session.Session, r *run) session.Step {
	request := session.Request{Verb: verbOf(r.Tab), Name: r.Item, Unchecked: r.Step.Unchecked}
	_, listed := w.current()
	if e, isListed := listed.find(itemKey{r.Tab, r.Item}); isListed {
		request.Name = e.Item.ID
	}
	if r.Tab == tabSkills {
		return readSkill(ctx, s, request.Name, cmp.Or(r.Given.Get("file").Text(), skill.MainFile))
	}
	if r.Given.Len() > 0 {
		request.Arguments = session.JSON(r.Given)
	}
	step, err := s.Prepare(ctx, request)
	if err != nil {
		step.Err = err
		return step
	}
	return w.runWithView(ctx, s, step, r)
}

// readSkill returns a file that has been verified, in the form of a read.
func readSkill(ctx context.Context, s *session.Session, uri, path string) session.Step {
	file, err := s.ReadSkill(ctx, uri, path)
	step := session.Step{Verb: session.VerbRead, Name: cmp.Or(file.File.URI, uri), Err: err}
	if err != nil {
		return step
	}
	body := rawjson.Field("blob", rawjson.From(file.Content))
	if utf8.Valid(file.Content) {
		body = rawjson.Field("text", rawjson.String(string(file.Content)))
	}
	contents := rawjson.Object(rawjson.Field("uri", rawjson.String(file.File.URI)), body)
	step.Result = rawjson.Object(rawjson.Field("contents", rawjson.Array(contents)))
	return step
}

// run returns a copy, or nil if the history no longer has it.
func (w *workspace) run(id int) *run {
	w.mu.Lock()
	defer w.mu.Unlock()
	if r := w.runs.get(id); r != nil {
		return new(*r)
	}
	return nil
}

// history returns copies of the runs that are wanted, newest first.
func (w *workspace) history(isWanted func(*run) bool) []run {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.runs.newest(keptRuns, isWanted)
}
