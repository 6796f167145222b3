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

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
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
