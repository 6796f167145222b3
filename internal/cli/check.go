package cli

import (
	"github.com/spf13/cobra"

	"mcpry/internal/check"
	"mcpry/internal/cli/command"
)

// checkCommand offers check apart from the other commands on a server, because it answers a server's questions
// by itself, and must make the first connection.
func (a *app) checkCommand() *cobra.Command {
	var flags command.VerdictFlags
	c := flags.Check()
	var options command.Options
	cmd := a.describe(c, c.Args)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, err := onlyServer(cmd, args)
		if err != nil {
			return err
		}
		s, err := a.open(cmd.Context(), name)
		if err != nil {
			return flags.Reports.Abandon(c.Name, err)
		}
		a.onExit(s.Server.Hold())
		return c.Execute(cmd.Context(), a.env(s), nil, options)
	}
	c.Bind(cmd.Flags(), &options)
	completeFlag(cmd, "ignore", check.RuleNames)
	completeFlag(cmd, "host", check.HostNames)
	return takes(cmd, a.flags.groups.forClient()...)
}

func completeFlag(cmd *cobra.Command, flag string, choices func() []string) {
	complete := func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return choices(), cobra.ShellCompDirectiveNoFileComp
	}
	_ = cmd.RegisterFlagCompletionFunc(flag, complete)
}
