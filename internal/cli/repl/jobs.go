package repl

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/session"
	"mcpry/internal/term"
)

// keptJobs is how many jobs are still listed after they end.
const keptJobs = 20

// job is a command that runs in the background.
type job struct {
	id       int
	line     string
	started  time.Time
	cancel   context.CancelFunc
	progress atomic.Pointer[mcp.Progress]

	ended chan struct{} // closed when the rest is set
	took  time.Duration
	err   error
}

type jobs struct {
	mu       sync.Mutex
	lastID   int
	active   []*job
	finished []*job
	failed   []fault.Kind
}

func (r *REPL) startJob(statement string, call *invocation) {
	ctx, cancel := context.WithCancel(client.PreferTask(r.life))
	line := strings.Join(strings.Fields(strings.TrimSuffix(strings.TrimSpace(statement), "&")), " ")
	j := &job{line: fault.Excerpt(line, 60), started: time.Now(), cancel: cancel, ended: make(chan struct{})}
	r.jobs.add(j)
	r.console.Err.Printf("[%d] started: %s\n", j.id, j.line)
	r.background.Go(func() {
		defer close(j.ended)
		defer r.jobs.finish(j)
		defer cancel()
		j.err = call.run(client.WithProgress(ctx, func(p mcp.Progress) { j.progress.Store(&p) }), r.env)
		j.took = time.Since(j.started)
		if j.failed() {
			r.report(fmt.Sprintf("[%d] ", j.id), j.err)
		}
		r.console.Err.Printf("[%d] %s after %s: %s\n", j.id, j.outcome(), display.Duration(j.took), j.line)
	})
}

func (j *job) failed() bool { return j.err != nil && fault.KindOf(j.err) != fault.Interrupted }

func (j *job) outcome() term.Span {
	switch {
	case j.failed():
		return term.Red.Of("failed")
	case j.err != nil:
		return term.Yellow.Of("cancelled")
	}
	return term.Green.Of("done")
}

// status returns the job's line in a list.
func (j *job) status() string {
	select {
	case <-j.ended:
		return fmt.Sprintf("%-9s %7s  %s", j.outcome().Text, display.Duration(j.took), j.line)
	default:
	}
	status := fmt.Sprintf("%-9s %7s  %s", "running", display.Duration(time.Since(j.started)), j.line)
	p := j.progress.Load()
	if p == nil {
		return status
	}
	if p.Total > 0 {
		status += fmt.Sprintf("  %.0f%%", 100*p.Done/p.Total)
	}
	return strings.TrimSpace(status + "  " + fault.Excerpt(p.Message, 60))
}

func (js *jobs) add(j *job) {
	js.mu.Lock()
	defer js.mu.Unlock()
	js.lastID++
	j.id = js.lastID
	js.active = append(js.active, j)
}

func (js *jobs) finish(j *job) {
	js.mu.Lock()
	defer js.mu.Unlock()
	js.active = slices.DeleteFunc(js.active, func(other *job) bool { return other == j })
	js.finished = append(js.finished[max(len(js.finished)+1-keptJobs, 0):], j)
	if j.failed() {
		js.failed = append(js.failed, fault.KindOf(j.err))
	}
}

func (js *jobs) running() []*job {
	js.mu.Lock()
	defer js.mu.Unlock()
	return slices.Clone(js.active)
}

func (js *jobs) all() []*job {
	js.mu.Lock()
	defer js.mu.Unlock()
	listed := slices.Concat(js.finished, js.active)
	slices.SortFunc(listed, func(a, b *job) int { return a.id - b.id })
	return listed
}

func (js *jobs) failures() []fault.Kind {
	js.mu.Lock()
	defer js.mu.Unlock()
	return slices.Clone(js.failed)
}

// named returns the running jobs with these numbers, or all of them. A job
// that has ended is no error, since it may have ended as the line was typed.
func (js *jobs) named(numbers []string) (named []*job, err error) {
	if len(numbers) == 0 {
		return js.running(), nil
	}
	js.mu.Lock()
	defer js.mu.Unlock()
	for _, number := range numbers {
		id, _ := strconv.Atoi(strings.TrimPrefix(number, "%"))
		if id < 1 || id > js.lastID {
			return nil, fault.Usage.Errorf("there is no job %s", number).WithHint("jobs lists their numbers")
		} else if i := slices.IndexFunc(js.active, func(j *job) bool { return j.id == id }); i >= 0 {
			named = append(named, js.active[i])
		}
	}
	return named, nil
}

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
