package command

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/pflag"

	"mcpry/internal/check"
	"mcpry/internal/cli/view"
	"mcpry/internal/fault"
	"mcpry/internal/term"
)

// Check returns the command that checks a server. It holds the flags of one run at a time.
func Check() *Command { return new(VerdictFlags).Check() }

// Check returns the command that checks a server, and stores its flags in v.
func (v *VerdictFlags) Check() *Command {
	return &Command{
		Name:    "check",
		Summary: "Find breaches of the spec and of hosts' limits, and count tokens",
		Help: `An error breaks a MUST of the specification, and the exit code is then 1.
A warning breaks a named host today, wastes many tokens, or gives users reason
to distrust the server. A note is advice.

No tool is called unless --probe names it. A probed tool really runs, up to a
hundred times, on valid, borderline and invalid input made from its schema.
A wildcard skips the tools that say they write or destroy; name those in full.`,
		Examples: []string{`check demo`, `check demo --strict --ignore 'array-items:get_*'`,
			`check demo --probe 'get_*'`, `check demo --host cursor --junit check.xml`, `check demo --jq .tokens`},
		Traits: Traits{Foreground: true, Offline: true},
		Flags: func(flags *pflag.FlagSet, _ *Options) {
			v.Bind(flags)
			flags.Func("probe", "call the tools that match this `GLOB` with generated input", func(globs string) error {
				for glob := range strings.SplitSeq(globs, ",") {
					v.Probe = append(v.Probe, strings.TrimSpace(glob))
				}
				return nil
			})
			flags.StringSliceVar(&v.Hosts, "host", nil, "judge only the limits of the host with this `NAME`")
			flags.Uint64Var(&v.Seed, "seed", 1, "generate that input from seed `N`")
		},
		Run: func(ctx context.Context, env *Env, _ []string, _ Options) (view.Result, error) {
			if err := v.Prepare(env.Console); err != nil {
				return nil, err
			}
			defer env.Server.Hold()()
			report, err := check.Run(ctx, env.Session, v.Options)
			env.Console.Err.ClearStatus()
			if err != nil {
				return nil, v.Reports.Abandon("check", err)
			}
			result := view.Check{Report: report, Label: env.Server.Label, ShowNotes: v.Notes}
			return result, v.Conclude(report.Verdict, result.ForCI())
		},
	}
}

// VerdictFlags are those that check and audit share.
type VerdictFlags struct {
	check.Options
	Notes    bool
	Reports  Reports
	baseline *string
}

// Bind defines the flags, and forgets those of an earlier run.
func (v *VerdictFlags) Bind(flags *pflag.FlagSet) {
	*v = VerdictFlags{}
	v.Reports.Bind(flags)
	flags.BoolVar(&v.Strict, "strict", false, "fail on warnings too")
	flags.BoolVar(&v.Notes, "notes", false, "show the notes, which are otherwise only counted")
	flags.StringSliceVar(&v.Ignore, "ignore", nil, "leave out a `RULE`, or RULE:GLOB for the tools that match")
	flags.Func("baseline", "leave out the findings in this `FILE`, saved from --json", func(path string) error {
		v.baseline = &path
		return nil
	})
}

// Prepare finds a bad flag before any server is started, and reads the baseline.
func (v *VerdictFlags) Prepare(console *term.Console) (err error) {
	v.OnStatus = func(doing string) { console.Err.Status("%s", doing) }
	if v.baseline != nil {
		v.Baseline, err = check.ReadBaseline(*v.baseline)
	}
	return cmp.Or(err, v.Validate(), v.Reports.Prepare())
}

// Conclude writes the reports for CI, and returns the error that sets the exit code.
func (v *VerdictFlags) Conclude(verdict check.Verdict, report view.CIReport) error {
	err := v.Reports.Write(report)
	if verdict.Failed {
		return cmp.Or(err, verdict.Stopped, fault.ErrReported)
	}
	return cmp.Or(err, verdict.Stopped)
}
