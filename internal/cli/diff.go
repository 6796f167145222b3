package cli

import (
	"github.com/spf13/cobra"

	"mcpry/internal/cli/command"
)

func (a *app) diffCommand() *cobra.Command {
	var reports command.Reports
	c := command.Diff(nil, &reports)
	var options command.Options
	cmd := &cobra.Command{
		Use:   c.Name + " <old server> <new server>",
		Short: c.Summary,
		Long: "Compare what two servers offer, and exit 1 if a change breaks clients of the old one.\n\n" + c.Help + `

To guard an interface, keep the output of "mcpry members server.py --json" in
git as api.json, and run "mcpry diff api.json server.py" in CI.`,
		Example: examples(`diff demo demo`, `members demo --json > api.json`, `diff api.json demo --strict`),
		RunE: func(cmd *cobra.Command, args []string) error {
			names := serverNames(cmd, args)
			if len(names) != 2 {
				return usageError(cmd,
					"this takes two servers; put a command with arguments in quotes, or the new one after --")
			}
			a.flags.server.NotAlone = true
			newer, err := a.open(cmd.Context(), names[1])
			if err != nil {
				return reports.Abandon(c.Name, err)
			}
			return c.Execute(cmd.Context(), a.env(newer), args[:1], options)
		},
	}
	c.Bind(cmd.Flags(), &options)
	return takes(cmd, a.flags.groups.forSession()...)
}
