package command

import (
	"cmp"
	"context"
	"regexp"
	"runtime"

	"github.com/spf13/pflag"

	"mcpry/internal/agent"
	"mcpry/internal/cli/view"
	"mcpry/internal/suite"
	"mcpry/internal/term"
)

// Test returns the REPL's command that runs test files. The shell's takes no <server>, so it stands on Tests itself.
func Test(models *agent.Models) *Command {
	var tests Tests
	return &Command{
		Name:    "test",
		Args:    "<file or folder> ...",
		Summary: "Run test files against this server",
		Help: `Each file gets a fresh connection, as it does from the shell, so what you have
done here does not change its results. See mcpry test --help for the format.`,
		MinArgs: 1,
		MaxArgs: Unlimited,
		Traits:  Traits{Foreground: true, Offline: true},
		Flags:   func(flags *pflag.FlagSet, _ *Options) { tests.Bind(flags) },
		Run: func(ctx context.Context, env *Env, paths []string, o Options) (view.Result, error) {
			runner := &tests.Runner
			runner.Server, runner.Options, runner.Session = env.Server.Name, env.Server.Options, env.Options
			runner.Models, runner.Agent = models, env.Agent.Options
			plan, err := tests.Plan(ctx, env.Console, paths)
			if err != nil {
				return nil, err
			}
			return tests.Run(ctx, env.Console, plan, o.Format)
		},
	}
}

// Tests is a run of test files, from the shell or from the REPL.
type Tests struct {
	Runner  suite.Runner
	Reports Reports
}

// Bind sets the defaults, and defines the flags that the shell and the REPL share.
func (t *Tests) Bind(flags *pflag.FlagSet) {
	const fewestJobs = 4 // a test mostly waits for its server
	t.Runner = suite.Runner{Jobs: max(fewestJobs, runtime.GOMAXPROCS(0))}
	flags.Func("run", "run only the tests whose names match this `REGEXP`", func(text string) (err error) {
		t.Runner.Pattern, err = regexp.Compile(text)
		return err
	})
	flags.BoolVar(&t.Runner.Update, "update", false, "write the snapshots that are missing or differ")
	t.Reports.Bind(flags)
}

// Plan reads the files, and starts no server.
func (t *Tests) Plan(ctx context.Context, console *term.Console, paths []string) (plan *suite.Plan, _ error) {
	if err := t.Reports.Prepare(); err != nil {
		return nil, err
	}
	files, err := suite.Find(paths, console.Notify)
	if err == nil {
		plan, err = t.Runner.Plan(ctx, files)
	}
	if err != nil {
		return nil, t.Reports.Abandon("test", err)
	}
	return plan, nil
}

// Run shows each test as it ends, unless JSON is wanted, and writes the reports. It always returns a result.
func (t *Tests) Run(ctx context.Context, console *term.Console, plan *suite.Plan, f term.Format) (view.Result, error) {
	result := view.Tests{Report: plan.Run(ctx, func(progress suite.Progress) {
		if !f.WantsJSON() {
			view.ShowTestProgress(console.Out, progress)
		}
	})}
	return result, cmp.Or(ctx.Err(), t.Reports.Write(result.ForCI()), result.Err())
}
