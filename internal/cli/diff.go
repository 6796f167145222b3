package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/diff"
	"mcpry/internal/fault"
	"mcpry/internal/servers"
	"mcpry/internal/session"
	"mcpry/internal/term"
)

type diffOptions struct {
	term.Format
	strict bool
}

func (a *app) diffCommands() []*cobra.Command {
	var options diffOptions
	cmd := &cobra.Command{
		Use:   "diff <old server> <new server>",
		Short: "Find the changes that break a server's clients",
		Long: `Compare what two servers offer, and exit 1 if a change breaks clients of the old one.

These break: a removed tool, prompt, resource or capability, a newly required
argument, an input that takes less, an output that promises less, and any change
that cannot be classified. Additions and new descriptions are only shown.

To guard an interface, keep the output of "mcpry members server.py --json" in
git as api.json, and run "mcpry diff api.json server.py" in CI.`,
		Example: examples(`diff demo demo`, `members demo --json > api.json`, `diff api.json demo --strict`),
		RunE: func(cmd *cobra.Command, args []string) error {
			names := serverNames(cmd, args)
			if len(names) != 2 {
				return usageError(cmd,
					"this takes two servers; put a command with arguments in quotes, or the new one after --")
			}
			return a.runDiff(cmd.Context(), [2]servers.Name(names), options)
		},
	}
	command.BindFormat(cmd.Flags(), &options.Format)
	cmd.Flags().BoolVar(&options.strict, "strict", false, "fail on any change")
	return []*cobra.Command{takes(cmd, a.flags.groups.forSession()...)}
}

func (a *app) runDiff(ctx context.Context, names [2]servers.Name, options diffOptions) error {
	sides, err := a.readInterfaces(ctx, names)
	if err != nil {
		return err
	}
	report := diff.Compare(sides[0], sides[1])
	if err := view.Present(ctx, a.console, options.Format, view.Diff{Report: report}); err != nil {
		return err
	}
	switch {
	case report.Breaking > 0:
		return fault.ErrReported
	case options.strict && len(report.Changes) > 0:
		return fault.Failed.Errorf("--strict allows no change")
	}
	return nil
}

// readInterfaces starts neither server if one's name is wrong. It ends the first
// before it starts the second, since two versions of a server want the same port or lock.
func (a *app) readInterfaces(ctx context.Context, names [2]servers.Name) (sides [2]diff.Interface, err error) {
	a.flags.server.NotAlone = true
	var sessions [2]*session.Session
	for i, name := range names {
		sessions[i], err = a.open(ctx, name)
		if err != nil {
			return sides, err
		}
	}
	for i, s := range sessions {
		sides[i], err = diff.Read(ctx, s.Server.Dialer, s.ClientOptions())
		if err != nil {
			return sides, err
		}
	}
	return sides, session.CheckListed(sessions[:]...)
}
