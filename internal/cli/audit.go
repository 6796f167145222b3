package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"mcpry/internal/check"
	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/fault"
	"mcpry/internal/servers"
	"mcpry/internal/term"
)

func (a *app) auditCommand() *cobra.Command {
	var flags command.VerdictFlags
	var format term.Format
	cmd := &cobra.Command{
		Use:   "audit [<server> ...]",
		Short: "Show what is risky in some servers or in all, and what they cost",
		Long: `Show what is risky in the servers named, or in all that are enabled and approved.

It reads what each server tells a model, and reports hidden text, orders to deceive
the user, requests for credentials and orders about other servers' tools. In their
configs it reports written-out secrets, unpinned packages and plain HTTP.

It starts the servers, calls no tool, and uploads nothing. It cannot see what a
server's code does. Findings are warnings, which exit 1 with --strict.`,
		Example:           examples(`audit`, `audit demo --strict --notes`, `audit demo --jq .tokens`),
		ValidArgsFunction: a.completeAnyServer,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.Prepare(a.console); err != nil {
				return err
			}
			names := serverNames(cmd, args)
			candidates, err := a.serverOptions().Candidates(cmd.Context(), names...)
			if err != nil {
				return flags.Reports.Abandon(cmd.Name(), err)
			}
			if flag := a.credentialFlag(); flag != "" && (len(names) == 0 || len(candidates) > 1) {
				return fault.Usage.Errorf("--%s would go to every server, so nothing was run", flag).
					WithHint("audit that one server alone, or save the setting with it")
			}
			return a.audit(cmd.Context(), candidates, flags, format)
		},
	}
	flags.Bind(cmd.Flags())
	command.BindFormat(cmd.Flags(), &format)
	completeFlag(cmd, "ignore", check.RuleNames)
	return takes(cmd, a.flags.groups.forClient()...)
}

// credentialFlag returns a flag that was given, and can be meant for one server only.
func (a *app) credentialFlag() string {
	if len(a.flags.server.Headers) > 0 {
		return "header"
	}
	return a.flags.givenLoginFlag()
}

func (a *app) audit(ctx context.Context, all []servers.Candidate, flags command.VerdictFlags, f term.Format) error {
	how := a.unattended()
	how.Roots, how.NewTap = a.flags.session.Roots, a.flags.session.NewTap
	release := a.holdExit()
	report, err := check.Audit(ctx, all, how, flags.Options)
	release()
	a.console.Err.ClearStatus()
	if err != nil {
		return flags.Reports.Abandon("audit", err)
	}
	result := view.Audit{AuditReport: report, ShowNotes: flags.Notes}
	return cmp.Or(view.Present(ctx, a.console, f, result), flags.Conclude(report.Verdict, result.ForCI()))
}
