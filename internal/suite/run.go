package suite

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpry/internal/agent"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/secret"
	"mcpry/internal/servers"
	"mcpry/internal/session"
	"mcpry/internal/sys/filewatch"
	"mcpry/internal/web/headless"
)

// maxFailures is how many of a step's failures are reported.
const maxFailures = 20

// Runner runs test files. Each has a connection of its own.
type Runner struct {
	Options servers.Options // from the flags
	Server  servers.Name    // if set, replaces each file's
	Pattern *regexp.Regexp  // if set, picks tests by name
	Jobs    int             // files at a time
	Update  bool            // snapshots that are missing or differ are written

	Session session.Options // from the flags, with a NewTap
	Models  *agent.Models
	Agent   agent.Options
}

// Plan is a run whose files, variables and servers have been checked.
type Plan struct {
	runner *Runner
	files  []*fileRun
}

// fileRun is one file's part in a run, on one revision.
type fileRun struct {
	runner   *Runner
	file     *File
	revision mcp.Revision
	tests    []*test // those that were picked
	values   variables
	options  servers.Options
	session  *session.Session // nil if the server could not be resolved
	activity activity

	snapshots *snapshots // shared with the file's other revisions, which run one after another
	updated   bool       // the running test has replaced its snapshot

	results chan Result // closed when the fields below are final
	err     error       // why some tests did not run
	tools   []string
	called  map[string]bool
}

// Plan finds every mistake that can be found before a server is started.
func (r *Runner) Plan(ctx context.Context, files []*File) (*Plan, error) {
	plan := &Plan{runner: r}
	// All variables are read first, since resolving a server would give their secrets stars in place of a name.
	for _, file := range files {
		if err := plan.add(file); err != nil {
			return nil, err
		}
	}
	if len(plan.files) == 0 {
		return nil, fault.Usage.Errorf("no test's name matches %s", r.Pattern).
			WithHint("--run takes a regular expression")
	}
	for _, run := range plan.files {
		run.err = run.open(ctx)
		if fault.KindOf(run.err) == fault.Usage {
			return nil, run.file.locate(run.err)
		}
		if i := slices.IndexFunc(run.tests, func(t *test) bool { return t.verb == verbAsk }); i >= 0 {
			if _, err := r.Models.Open(ctx, ""); err != nil {
				line := run.tests[i].line
				return nil, fault.KindOf(err).Errorf("%s:%d: ask needs a model: %w", run.file.Path, line, err)
			}
		}
		if i := slices.IndexFunc(run.tests, func(t *test) bool { return t.verb == verbApp }); i >= 0 {
			if _, err := headless.Find(); err != nil {
				return nil, fault.Usage.Errorf("%s:%d: %w", run.file.Path, run.tests[i].line, err)
			}
		}
	}
	return plan, nil
}

// add plans a run of a file on each of its revisions, or on the one that the flags name.
func (p *Plan) add(file *File) error {
	tests, revisions := file.pick(p.runner.Pattern), file.revisions
	if len(tests) == 0 {
		return nil
	}
	if pinned := p.runner.Session.Revision; pinned != "" {
		revisions = []mcp.Revision{pinned}
	}
	snapshots, err := file.loadSnapshots(p.runner.Update)
	if err != nil {
		return err
	}
	for _, revision := range revisions {
		run := &fileRun{runner: p.runner, file: file, revision: revision, tests: tests, snapshots: snapshots,
			values: variables{}, called: map[string]bool{}, results: make(chan Result, len(tests))}
		if err := run.configure(); err != nil {
			return file.locate(err)
		}
		p.files = append(p.files, run)
	}
	return nil
}

// pick returns the tests that match, and those that save the variables they use.
func (f *File) pick(pattern *regexp.Regexp) []*test {
	wanted := map[*test]bool{}
	for _, t := range slices.Backward(f.tests) {
		if wanted[t] || pattern == nil || pattern.MatchString(t.name) {
			wanted[t] = true
			for _, u := range t.uses {
				wanted[u.from] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(f.tests), func(t *test) bool { return !wanted[t] })
}

// Close ends the servers of a run that is cut short. Run itself leaves none behind.
func (p *Plan) Close() {
	var closing sync.WaitGroup
	for _, run := range p.files {
		if run.session != nil {
			closing.Go(run.session.Close)
		}
	}
	closing.Wait()
}

// SourceTrees returns where the servers' code lies.
func (p *Plan) SourceTrees() []filewatch.Tree {
	var sources []filewatch.Tree
	for _, run := range p.files {
		if run.session != nil {
			sources = append(sources, run.session.Server.SourceTrees()...)
		}
	}
	return sources
}

// Run runs the files side by side, and tells progress of their results as they come, a file after another.
// It returns when every server is gone.
func (p *Plan) Run(ctx context.Context, progress func(Progress)) *Report {
	started := time.Now()
	lanes := p.lanes()
	queue := make(chan []*fileRun, len(lanes))
	for _, lane := range lanes {
		queue <- lane
	}
	close(queue)
	for range min(max(p.runner.Jobs, 1), len(lanes)) {
		go func() {
			for lane := range queue {
				for _, run := range lane {
					run.run(ctx)
				}
			}
		}()
	}
	report := &Report{}
	for _, run := range p.files {
		file := FileReport{Path: run.file.Path}
		if len(run.file.revisions) > 1 {
			file.Revision = run.revision
		}
		progress(Progress{FileReport: file})
		for result := range run.results {
			progress(Progress{FileReport: file, Test: &result})
			file.Tests = append(file.Tests, result)
		}
		if run.err != nil && ctx.Err() == nil {
			file.Error, file.Kind = new(failureOf(0, run.err).masked()), fault.KindOf(run.err)
		}
		progress(Progress{FileReport: file, Finished: true})
		report.Files = append(report.Files, file)
	}
	if p.runner.Pattern == nil {
		report.Coverage = p.coverage()
	}
	report.Took = time.Since(started)
	return report
}

// lanes groups the runs that must follow one another: the revisions of a file, which share its snapshots, and all
// whose servers take a port.
func (p *Plan) lanes() (lanes [][]*fileRun) {
	index := map[*File]int{}
	for _, run := range p.files {
		key := run.file
		if run.session != nil && listens(run.session.Server) {
			key = nil
		}
		if _, known := index[key]; !known {
			index[key] = len(lanes)
			lanes = append(lanes, nil)
		}
		lanes[index[key]] = append(lanes[index[key]], run)
	}
	return lanes
}

func (r *fileRun) run(ctx context.Context) {
	defer close(r.results)
	passed := map[*test]bool{}
	for _, t := range r.tests {
		result := Result{Name: secret.Mask(t.name), Line: t.line, Outcome: NotRun}
		unsaved := slices.IndexFunc(t.uses, func(u use) bool { return u.from != nil && !passed[u.from] })
		r.err = cmp.Or(ctx.Err(), r.err)
		if r.err == nil && unsaved >= 0 {
			u := t.uses[unsaved]
			result.Outcome = Skipped
			result.Reason = fmt.Sprintf("it needs %s from the test at line %d", reference(u.name), u.from.line)
		} else if r.err == nil {
			r.err = r.runTest(ctx, t, &result)
		}
		passed[t] = result.Outcome == Passed
		r.results <- result
	}
	if err := r.snapshots.save(r.file.snapshotPath()); err != nil {
		r.results <- Result{Name: "writing the snapshots", Outcome: Failed, Failures: []Failure{failureOf(0, err)}}
	}
	if r.session != nil {
		r.session.Close()
	}
}

// runTest fills in a test's result. An error is one that keeps the rest of the file from running.
func (r *fileRun) runTest(ctx context.Context, t *test, result *Result) error {
	c, err := r.session.Client(ctx)
	if err == nil && t == r.tests[0] {
		err = session.CheckGlobs(ctx, r.session)
	}
	if err != nil {
		return err
	}
	if t == r.tests[0] && r.runner.Pattern == nil {
		tools, _ := c.Known(ctx, mcp.Tools) // a call reports a list that fails
		r.tools = mcp.IDs(tools)
	}
	run := r.runRequest
	switch t.verb {
	case verbAsk:
		run = r.runQuestion
	case verbApp:
		run = r.runApp
	}
	started := time.Now()
	failures, repeat := run(ctx, t)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	result.Outcome = Passed
	result.Took = time.Since(started)
	result.Repeat = repeat
	result.Updated, r.updated = r.updated, false
	if more := len(failures) - maxFailures; more > 1 {
		failures = append(failures[:maxFailures], Failure{Line: t.line, Message: fmt.Sprintf("and %d more", more)})
	}
	for _, failure := range failures {
		result.Outcome = Failed
		result.Failures = append(result.Failures, failure.masked())
	}
	return nil
}

// coverage joins the files that share a server, however each names it.
func (p *Plan) coverage() []Coverage {
	var all []Coverage
	index := map[string]int{}
	for _, run := range p.files {
		if len(run.tools) == 0 {
			continue
		}
		key := strings.Join(slices.Sorted(slices.Values(run.tools)), "\n")
		if _, known := index[key]; !known {
			index[key] = len(all)
			label := secret.Mask(run.session.Server.Label)
			all = append(all, Coverage{Server: label, Tools: len(run.tools), Uncalled: run.tools})
		}
		c := &all[index[key]]
		c.Uncalled = slices.DeleteFunc(c.Uncalled, func(tool string) bool { return run.called[tool] })
	}
	return all
}
