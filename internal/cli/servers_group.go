package cli

import (
	"github.com/spf13/cobra"

	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/term"
)

func (a *app) groupCommand() *cobra.Command {
	var format term.Format
	force := false
	cmd := &cobra.Command{
		Use:   "group NAME <server> <server> ...",
		Short: "Save several servers as one",
		Long: `Save several servers as one, which every command takes as a <server>.

Its tools and prompts are named MEMBER__name. HOST: alone, as in cursor:, stands
for all of that host's enabled servers. --only, --hide and --read-only are saved
with the group.`,
		Example: examples(`servers add sample demo`, `servers group both sample demo`,
			`call both sample__echo message=hi`, `servers remove both`, `servers remove sample`),
		ValidArgsFunction: a.completeAnyServer,
		RunE: func(cmd *cobra.Command, args []string) error {
			names := serverNames(cmd, args)
			if len(names) < 2 {
				return usageError(cmd, "give a name, and then the servers")
			}
			name, options := names[0].Word, a.serverOptions()
			if err := options.CheckNewName(name); err != nil {
				return err
			}
			definition, err := options.DefineGroup(cmd.Context(), name, names[1:])
			if err != nil {
				return err
			}
			saved, err := a.save(cmd.Context(), name, definition, force)
			if err != nil {
				return err
			}
			return view.Present(cmd.Context(), a.console, format, saved)
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace a server of that name")
	command.BindFormat(cmd.Flags(), &format)
	return a.takesSome(cmd, "only", "hide", "read-only")
}
