package repl

import (
	"context"
	"strconv"
	"strings"
	"time"

	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/session"
)

func (r *REPL) jobsCommand() *command.Command {
	return &command.Command{
		Name: "jobs", Summary: "List the jobs, with their progress",
		Help:   "A command that ends in & runs in the background, as a task where the server allows it.",
		Traits: ofTheREPL,
		Run: func(context.Context, *command.Env, []string, command.Options) (view.Result, error) {
			listed := r.jobs.all()
			for _, j := range listed {
				r.console.Out.Printf("[%d] %s\n", j.id, j.status())
			}
			if len(listed) == 0 {
				r.console.Err.Printf("no jobs; end a command with & to start one\n")
			}
			return nil, nil
		},
	}
}

func (r *REPL) awaitCommand() *command.Command {
	c := r.jobCommand("await", "Wait for some jobs, or all", func(ctx context.Context, named []*job) error {
		r.await(ctx, named)
		if ctx.Err() != nil && r.editor.Interactive() {
			r.console.Err.Printf("stopped waiting; the jobs go on\n")
		}
		return nil
	})
	c.Help = "Ctrl-C stops the wait, and leaves the jobs running."
	return c
}

func (r *REPL) cancelCommand() *command.Command {
	return r.jobCommand("cancel", "Cancel some jobs, or all", func(_ context.Context, named []*job) error {
		cancelJobs(named)
		return nil
	})
}

// jobCommand returns a command that acts on the jobs that it names.
func (r *REPL) jobCommand(name, summary string, act func(context.Context, []*job) error) *command.Command {
	return &command.Command{
		Name: name, Args: "[job ...]", Summary: summary, MaxArgs: command.Unlimited,
		Traits: ofTheREPL,
		Run: func(ctx context.Context, _ *command.Env, numbers []string, _ command.Options) (view.Result, error) {
			named, err := r.jobs.named(numbers)
			if err != nil {
				return nil, err
			} else if len(named) == 0 && r.editor.Interactive() {
				r.console.Err.Printf("nothing to %s\n", name)
			}
			return nil, act(ctx, named)
		},
		Complete: func(_ context.Context, _ *session.Session, _ []string, typed string) []command.Candidate {
			var candidates []command.Candidate
			for _, j := range r.jobs.running() {
				if number := strconv.Itoa(j.id); strings.HasPrefix(number, typed) {
					candidates = append(candidates, command.Candidate{Value: number, Description: j.line})
				}
			}
			return candidates
		},
	}
}

// await shows each job's progress until it or ctx ends. A job reports its own outcome.
func (r *REPL) await(ctx context.Context, awaited []*job) {
	defer r.console.Err.ClearStatus()
	ticks := time.Tick(100 * time.Millisecond)
	for len(awaited) > 0 {
		select {
		case <-awaited[0].ended:
			awaited = awaited[1:]
		case <-ticks:
			r.console.Err.Status("[%d] %s", awaited[0].id, awaited[0].status())
		case <-ctx.Done():
			return
		}
	}
}

// cancelJobs returns once the server has been told.
func cancelJobs(cancelled []*job) {
	for _, j := range cancelled {
		j.cancel()
	}
	for _, j := range cancelled {
		<-j.ended
	}
}
