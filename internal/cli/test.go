package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/rawjson"
	"mcpry/internal/servers"
	"mcpry/internal/suite"
	"mcpry/internal/sys/filewatch"
	"mcpry/internal/term"
	"mcpry/internal/watch"
)

type testOptions struct {
	term.Format
	command.Tests
	watch  watch.Options
	schema bool
}

func (a *app) testCommand() *cobra.Command {
	var options testOptions
	cmd := &cobra.Command{
		Use:   "test <file or folder> ...",
		Short: "Run test files of calls and what they must answer",
		Long: `Run YAML files of calls, reads, prompts, raw requests and questions for a model.
A file's steps share one connection, and files run side by side.

  server: demo                       # any form; paths are relative to the file
  tests:
    - name: weather in London
      call: get_current_weather      # or read:, prompt:, raw:, ask:, app:
      args: {city: London}
      expect:                        # also equals, matches, jq, within, snapshot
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
				if len(paths) > 0 || options.watch.On() || options.Reports != (command.Reports{}) {
					return usageError(cmd, "--schema only prints the schema; run the tests without it")
				}
				return view.Present(cmd.Context(), a.console, options.Format, view.Raw(rawjson.MustParse(suite.Schema)))
			}
			if dash := cmd.ArgsLenAtDash(); dash >= 0 && dash < len(paths) {
				if options.Runner.Server.Word != "" {
					return usageError(cmd, "name the server with --server or after --, not both")
				}
				options.Runner.Server = servers.Name{Command: paths[dash:]}
				paths = paths[:dash]
			}
			if len(paths) == 0 {
				return usageError(cmd, "name a test file, or a folder of them")
			}
			runner := &options.Runner
			runner.Options, runner.Session = a.serverOptions(), a.flags.session
			runner.Models, runner.Agent = &a.flags.models, a.flags.agent
			if options.watch.On() {
				return a.watchTests(cmd.Context(), paths, options)
			}
			plan, err := options.Plan(cmd.Context(), a.console, paths)
			if err != nil {
				return err
			}
			return a.runTests(cmd.Context(), plan, options)
		},
	}
	flags := cmd.Flags()
	options.Bind(flags)
	command.BindFormat(flags, &options.Format)
	flags.StringVar(&options.Runner.Server.Word, "server", "", "test this `SERVER` in place of each file's")
	flags.VarP(count(&options.Runner.Jobs), "jobs", "j", "run `N` files at a time")
	flags.BoolVar(&options.watch.Source, "watch", false, "run again when a test file or the server's source changes")
	flags.StringArrayVar(&options.watch.Paths, "watch-path", nil, "like --watch, and watch this `PATH` too; repeatable")
	flags.BoolVar(&options.schema, "schema", false, "print the JSON Schema of a test file, for editors")
	return takes(cmd, append(a.flags.groups.forSession(), a.flags.groups.talk)...)
}

// runTests runs a plan, and shows what became of it.
func (a *app) runTests(ctx context.Context, plan *suite.Plan, options testOptions) error {
	a.onExit(plan.Close)
	result, err := options.Run(ctx, a.console, plan, options.Format)
	return cmp.Or(ctx.Err(), view.Present(ctx, a.console, options.Format, result), err)
}

// watchTests runs the tests after every change, until it is interrupted.
func (a *app) watchTests(ctx context.Context, paths []string, options testOptions) error {
	var detector watch.Detector
	for {
		changed, err := a.testUntilSave(ctx, &detector, paths, options)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		a.console.Err.Printf("\n%s changed; running again\n", filewatch.Names(changed))
	}
}

// testUntilSave runs the tests once and waits for a save. It finds the sources anew, since a test file names them.
func (a *app) testUntilSave(
	ctx context.Context, detector *watch.Detector, paths []string, options testOptions,
) ([]string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	trees, err := filewatch.Trees(options.watch.Paths)
	if err != nil {
		return nil, err
	}
	trees = append(trees, suite.Trees(paths)...)
	plan, failure := options.Plan(ctx, a.console, paths)
	if failure == nil {
		trees = append(trees, plan.SourceTrees()...)
	}
	changes, err := filewatch.Changes(ctx, trees...)
	if err != nil {
		return nil, cmp.Or(failure, err)
	}
	return detector.Await(ctx, changes, func(ctx context.Context) {
		if failure == nil {
			failure = a.runTests(ctx, plan, options)
		}
		if ctx.Err() == nil {
			a.console.Report(failure)
			a.console.Err.Printf("%s\n", term.Dim.Of("watching for changes; Ctrl-C ends"))
		}
	}), nil
}
