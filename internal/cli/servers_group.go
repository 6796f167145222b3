package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mcpry/internal/cli/view"
)

func (a *app) groupCommand() *cobra.Command {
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
	}
	a.presenting(cmd, func(ctx context.Context, args []string) (view.Result, error) {
		names := serverNames(cmd, args)
		if len(names) < 2 {
			return nil, usageError(cmd, "give a name, and then the servers")
		}
		name, options := names[0].Word, a.serverOptions()
		if err := options.CheckNewName(name); err != nil {
			return nil, err
		}
		definition, err := options.DefineGroup(ctx, name, names[1:])
		if err != nil {
			return nil, err
		}
		return a.save(ctx, name, definition, force)
	})
	cmd.Flags().BoolVar(&force, "force", false, "replace a server of that name")
	return a.takesSome(cmd, "only", "hide", "read-only")
}
