package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"mcpry/internal/check"
	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/fault"
	"mcpry/internal/term"
)

func (a *app) checkCommands() []*cobra.Command {
	var options check.Options
	var format term.Format
	cmd := &cobra.Command{
		Use:   "check <server>",
		Short: "Find breaches of the spec and of hosts' limits, and count tokens",
		Long: `Find what is wrong with a server, on each revision that it claims.

Errors are breaches of the protocol, and exit 1. Warnings are what some hosts
and models reject or mangle. The report also shows what the tools cost in tokens.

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
			options.OnStatus = func(doing string) { a.console.Err.Status("%s", doing) }
			report, err := check.Run(cmd.Context(), session, options)
			a.console.Err.ClearStatus()
			if err != nil {
				return err
			}
			result := view.Check{Report: report, Label: session.Server.Label}
			err = view.Present(cmd.Context(), a.console, format, result)
			err = cmp.Or(err, report.Stopped)
			if err == nil && report.Failed {
				return fault.ErrReported
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.Strict, "strict", false, "fail on warnings too")
	flags.StringSliceVar(&options.Ignore, "ignore", nil,
		"leave out the findings of this `RULE`; repeat it, or use commas")
	flags.Var(globs(&options.Probe), "probe", "call the tools that match this `GLOB` with generated input")
	flags.Uint64Var(&options.Seed, "seed", 1, "generate that input from seed `N`")
	command.BindFormat(flags, &format)
	completeRule := func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return check.RuleNames(), cobra.ShellCompDirectiveNoFileComp
	}
	_ = cmd.RegisterFlagCompletionFunc("ignore", completeRule)
	return []*cobra.Command{takes(cmd, a.flags.groups.forClient()...)}
}
