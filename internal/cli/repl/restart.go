package repl

import (
	"context"

	"mcpry/internal/cli/view"
	"mcpry/internal/fault"
	"mcpry/internal/session"
	"mcpry/internal/sys/filewatch"
	"mcpry/internal/term"
	"mcpry/internal/watch"
)

// sentCall is a call that was typed here and reached the server.
type sentCall struct {
	*invocation
	step session.Step
}

// watchSource restarts the server after each save.
func (r *REPL) watchSource() error {
	saves, err := watch.Saves(r.life, r.session.Server, r.options.Watch.Paths)
	if err != nil {
		return err
	}
	r.background.Go(func() {
		for ctx, files := range saves {
			err := r.inTurn(ctx, func(ctx context.Context) error { return r.restart(ctx, files) })
			if ctx.Err() == nil {
				r.report("", err)
			}
		}
	})
	return nil
}

// restart shows what a save has changed.
func (r *REPL) restart(ctx context.Context, files []string) error {
	r.console.Err.Printf("\n%s; restarting\n", term.Bold.Of(filewatch.Names(files)+" changed"))
	r.stop()
	outcome := r.watcher.Restart(ctx, files)
	r.editor.DropCandidates()
	r.resumeWatching(ctx)
	if outcome.Err != nil {
		return outcome.Err
	}
	r.announce(outcome.Server)
	view.ShowRestart(r.console.Err, outcome)
	return r.repeatCall(ctx, outcome)
}

// repeatCall makes the last call again, if that is harmless.
func (r *REPL) repeatCall(ctx context.Context, outcome watch.Outcome) error {
	last := r.lastCall
	if last == nil {
		return nil
	}
	if err := outcome.CheckRepeatable(last.step); err != nil {
		r.console.Err.Printf("%s\n", term.Dim.Of(last.step.Name+" is not called again: "+err.Error()))
		return nil
	}
	again := *last.invocation
	again.args = []string{last.step.Name, last.step.Arguments.Raw()} // with those that were asked for
	if !again.options.Force {                                        // its file is there by now
		again.options.Output = ""
	}
	r.console.Err.Printf("%s\n", term.Dim.Of("calling again: "+again.args[0]+" "+fault.Excerpt(again.args[1], 200)))
	r.repeating.Store(true)
	defer r.repeating.Store(false)
	return again.run(ctx, r.env)
}

// noteStep keeps a step for save, unless it only repeats one.
func (r *REPL) noteStep(step session.Step) {
	if !r.repeating.Load() {
		r.draft.Add(step)
		r.lastStep.Store(&session.Step{Name: step.Name, Arguments: step.Arguments, Unchecked: step.Unchecked})
	}
}

// runAndNote runs a command in the foreground, and remembers a call that it sends.
func (r *REPL) runAndNote(ctx context.Context, call *invocation) error {
	r.lastStep.Store(nil)
	err := call.run(ctx, r.env)
	if step := r.lastStep.Load(); call.Name == string(session.VerbCall) && step != nil && step.Name == call.args[0] {
		r.lastCall = &sentCall{call, *step}
	}
	return err
}
