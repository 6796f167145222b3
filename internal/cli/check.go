package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"mcpry/internal/check"
	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/fault"
	"mcpry/internal/term"
)

func (a *app) checkCommands() []*cobra.Command {
	var options verdictFlags
	cmd := &cobra.Command{
		Use:   "check <server>",
		Short: "Find breaches of the spec and of hosts' limits, and count tokens",
		Long: `Find what is wrong with a server, on each revision that it claims.

Errors are breaches of the protocol, and exit 1. Warnings are what some hosts
and models reject or mangle, and what users have reason to distrust. Notes are
advice. The report also shows what the tools cost in tokens.

No tool is called unless --probe names it. A probed tool really runs, up to a
hundred times, on valid, borderline and invalid input made from its schema.
A wildcard skips the tools that say they write or destroy; name those in full.`,
		Example: examples(`check demo`, `check demo --strict --ignore type-list`,
			`check demo --probe 'get_*'`, `check demo --jq .tokens`),
		ValidArgsFunction: a.completeAfterServer(nil),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, err := onlyServer(cmd, args)
			if err != nil {
				return err
			}
			session, err := a.open(cmd.Context(), name)
			if err != nil {
				return err
			}
			report, err := check.Run(cmd.Context(), session, options.Options)
			a.console.Err.ClearStatus()
			if err != nil {
				return err
			}
			result := view.Check{Report: report, Label: session.Server.Label, ShowNotes: options.notes}
			return a.presentVerdict(cmd.Context(), options, report.Verdict, result)
		},
	}
	a.bindVerdict(cmd, &options)
	flags := cmd.Flags()
	flags.Var(globs(&options.Probe), "probe", "call the tools that match this `GLOB` with generated input")
	flags.Uint64Var(&options.Seed, "seed", 1, "generate that input from seed `N`")
	return []*cobra.Command{takes(cmd, a.flags.groups.forClient()...), a.auditCommand()}
}

// verdictFlags are those that check and audit share.
type verdictFlags struct {
	check.Options
	notes  bool
	format term.Format
}

func (a *app) bindVerdict(cmd *cobra.Command, v *verdictFlags) {
	v.OnStatus = func(doing string) { a.console.Err.Status("%s", doing) }
	flags := cmd.Flags()
	flags.BoolVar(&v.Strict, "strict", false, "fail on warnings too")
	flags.StringSliceVar(&v.Ignore, "ignore", nil, "leave out the findings of this `RULE`; repeat it, or use commas")
	flags.BoolVar(&v.notes, "notes", false, "show the notes, which are otherwise only counted")
	command.BindFormat(flags, &v.format)
	completeRule := func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return check.RuleNames(), cobra.ShellCompDirectiveNoFileComp
	}
	_ = cmd.RegisterFlagCompletionFunc("ignore", completeRule)
}

// presentVerdict shows a report, and returns the error that sets the exit code.
func (a *app) presentVerdict(ctx context.Context, flags verdictFlags, v check.Verdict, report view.Result) error {
	err := cmp.Or(view.Present(ctx, a.console, flags.format, report), v.Stopped)
	if err == nil && v.Failed {
		return fault.ErrReported
	}
	return err
}
