package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
	"mcpry/internal/servers"
	"mcpry/internal/suite"
	"mcpry/internal/sys/filewatch"
	"mcpry/internal/sys/savefile"
	"mcpry/internal/term"
)

type testOptions struct {
	term.Format
	runner        suite.Runner
	junit         junitFile
	watch, schema bool
}

func (a *app) testCommands() []*cobra.Command {
	var options testOptions
	cmd := &cobra.Command{
		Use:   "test <file or folder> ...",
		Short: "Run test files of calls and what they must answer",
		Long: `Run YAML files of calls, reads, prompts, raw requests and questions for a model.
A file's steps share one connection, and files run side by side.

  server: demo                       # any form; paths are relative to the file
  tests:
    - name: weather in London
      call: get_current_weather      # or read:, prompt:, raw:, ask:
      args: {city: London}
      expect:                        # also equals:, matches:, jq:, within:
        contains: partly cloudy
        structured: {temperature: 18}
      save: {town: .structuredContent.city}   # later steps use ${town}
    - call: get_current_weather
      args: {city: Atlantis}
      expect: {error: true}

In the REPL, "save FILE" writes such a file from the calls made so far.`,
		Example: `  printf 'call echo message=hi\nsave demo.yaml\n' | mcpry demo` + "\n" +
			examples(`test demo.yaml`, `test . --run echo --junit report.xml`,
				`test demo.yaml --server demo --json`),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return []string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
		},
		RunE: func(cmd *cobra.Command, paths []string) error {
			if options.schema {
				if len(paths) > 0 || options.watch || options.junit.path != "" {
					return usageError(cmd, "--schema only prints the schema; run the tests without it")
				}
				return view.Present(cmd.Context(), a.console, options.Format, view.Raw(rawjson.MustParse(suite.Schema)))
			}
			if dash := cmd.ArgsLenAtDash(); dash >= 0 && dash < len(paths) {
				if options.runner.Server.Word != "" {
					return usageError(cmd, "name the server with --server or after --, not both")
				}
				options.runner.Server = servers.Name{Command: paths[dash:]}
				paths = paths[:dash]
			}
			if len(paths) == 0 {
				return usageError(cmd, "name a test file, or a folder of them")
			}
			if options.watch {
				return a.watchTests(cmd.Context(), paths, options)
			}
			plan, err := a.planTests(cmd.Context(), paths, options)
			if err != nil {
				return err
			}
			return a.runTests(cmd.Context(), plan, options)
		},
	}
	const fewestJobs = 4 // a test mostly waits for its server
	options.runner.Jobs = max(fewestJobs, runtime.GOMAXPROCS(0))
	flags := cmd.Flags()
	command.BindFormat(flags, &options.Format)
	flags.StringVar(&options.runner.Server.Word, "server", "", "test this `SERVER` in place of each file's")
	flags.Var(pattern(&options.runner.Pattern), "run", "run only the tests whose names match this `REGEXP`")
	flags.VarP(count(&options.runner.Jobs), "jobs", "j", "run `N` files at a time")
	flags.StringVar(&options.junit.path, "junit", "", "write a JUnit XML report to this `FILE`")
	flags.BoolVar(&options.junit.force, "force", false, "let --junit replace a file that is no earlier report")
	flags.BoolVar(&options.watch, "watch", false, "run again whenever a test file or the server's source changes")
	flags.BoolVar(&options.schema, "schema", false, "print the JSON Schema of a test file, for editors")
	return []*cobra.Command{takes(cmd, append(a.flags.groups.forSession(), a.flags.groups.talk)...)}
}

func pattern(value **regexp.Regexp) parsed[*regexp.Regexp] {
	return parsed[*regexp.Regexp]{value, regexp.Compile, func(r *regexp.Regexp) string {
		if r == nil {
			return ""
		}
		return r.String()
	}}
}

func (a *app) planTests(ctx context.Context, paths []string, options testOptions) (_ *suite.Plan, err error) {
	if err := options.junit.prepare(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil { // or CI would show the last run's report
			_ = options.junit.write(suite.Unplanned(paths, err))
		}
	}()
	files, err := suite.Find(paths, a.console.Notify)
	if err != nil {
		return nil, err
	}
	runner := options.runner
	runner.Options, runner.Session, runner.Models = a.serverOptions(), a.flags.session, &a.flags.models
	runner.Agent = a.flags.agent
	plan, err := runner.Plan(ctx, files)
	if err == nil {
		a.onExit(plan.Close)
	}
	return plan, err
}

func (a *app) runTests(ctx context.Context, plan *suite.Plan, options testOptions) error {
	report := plan.Run(ctx, func(progress suite.Progress) {
		if !options.WantsJSON() {
			view.ShowTestProgress(a.console.Out, progress)
		}
	})
	showErr := view.Present(ctx, a.console, options.Format, view.Tests{Report: report})
	writeErr := options.junit.write(report)
	return cmp.Or(ctx.Err(), writeErr, showErr, report.Err())
}

// watchTests runs the tests after every change, until it is interrupted.
func (a *app) watchTests(ctx context.Context, paths []string, options testOptions) error {
	for {
		changed, err := a.testUntilChange(ctx, paths, options)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		a.console.Err.Printf("\n%s changed; running again\n", filepath.Base(changed))
	}
}

// testUntilChange runs the tests once and waits for a change. One that comes
// sooner ends the run, since the last may have left a server that hangs.
func (a *app) testUntilChange(ctx context.Context, paths []string, options testOptions) (changed string, _ error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	trees := suite.Trees(paths)
	plan, failure := a.planTests(ctx, paths, options)
	if failure == nil {
		trees = append(trees, plan.SourceTrees()...)
	}
	changes, err := filewatch.Changes(ctx, trees...)
	if err != nil {
		return "", cmp.Or(failure, err)
	}
	next := make(chan string, 1)
	go func() {
		next <- <-changes
		cancel()
	}()
	if failure == nil {
		failure = a.runTests(ctx, plan, options)
	}
	if ctx.Err() == nil {
		a.console.Report(failure)
		a.console.Err.Printf("%s\n", term.Dim.Of("watching for changes; Ctrl-C ends"))
	}
	return <-next, nil
}

// junitFile is where --junit sends a report. Without a path, its methods do nothing.
type junitFile struct {
	path  string
	force bool
}

// prepare makes the report's folder, which a fresh checkout lacks. It fails
// where write would, so that a mistake shows before the run.
func (j junitFile) prepare() error {
	if j.path == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(j.path), 0o777); err != nil {
		return fault.Usage.Errorf("cannot save %s: %w", j.path, err).WithHint("give --junit another path")
	}
	return savefile.Check(j.path, j.force || isJUnit(j.path))
}

func (j junitFile) write(report *suite.Report) error {
	if j.path == "" {
		return nil
	}
	text, err := view.Tests{Report: report}.JUnit()
	if err != nil {
		return err
	}
	return savefile.Write(j.path, text, 0o666, j.force || isJUnit(j.path))
}

// isJUnit recognises an earlier report, which may be replaced unasked, and the empty file that mktemp leaves.
func isJUnit(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 100))
	return err == nil && (len(start) == 0 || strings.HasPrefix(string(start), view.JUnitStart))
}
