package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/servers"
	"mcpry/internal/session"
	"mcpry/internal/term"
)

// serverCommand offers a command in the shell, where a server comes before its arguments.
func (a *app) serverCommand(c *command.Command) *cobra.Command {
	var options command.Options
	cmd := a.describe(c, c.Args)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, args, err := splitServer(cmd, args)
		if err == nil {
			err = c.CheckArgs(cmd.CommandPath()+" <server>", args)
		}
		if c.Explain != nil && len(args) > 0 { // it uses the one tool or prompt that it names
			a.flags.server.Group.Wanted = args[0]
		}
		// A server that cannot be resolved explains a wrong count, as in `mcpry info python server.py`.
		s, openErr := a.open(cmd.Context(), name)
		if openErr != nil && name.String() != "" {
			return openErr
		}
		if err != nil {
			return err
		}
		if err := session.CheckGlobs(cmd.Context(), s); err != nil {
			return err
		}
		return c.Execute(cmd.Context(), a.env(s), args, options)
	}
	cmd.SetHelpFunc(func(cmd *cobra.Command, _ []string) {
		name, args, _ := splitServer(cmd, cmd.Flags().Args())
		if c.Explain == nil || len(args) == 0 {
			a.showHelp(cmd, nil)
			return
		}
		a.helpErr = a.explain(cmd, c.Explain, name, args[:1])
	})
	c.Bind(cmd.Flags(), &options)
	return takes(cmd, a.flags.groups.forSession()...)
}

// describe returns a command's usage, help and completion for the shell. args is what follows its server.
func (a *app) describe(c *command.Command, args string) *cobra.Command {
	return &cobra.Command{
		Use:               strings.TrimSpace(c.Name + " <server> " + args),
		Short:             c.Summary,
		Long:              strings.TrimSpace(c.Summary + ".\n\n" + c.Help),
		Example:           examples(c.Examples...),
		ValidArgsFunction: a.completeAfterServer(c),
	}
}

// explain runs a command in the place of help, for which cobra skips the usual preparations.
func (a *app) explain(cmd *cobra.Command, c *command.Command, name servers.Name, args []string) error {
	if err := a.applyFlags(cmd); err != nil {
		return err
	}
	s, err := a.open(cmd.Context(), name)
	if err != nil {
		return err
	}
	return c.Execute(cmd.Context(), a.env(s), args, command.Options{})
}

// presenting has a command show what run returns, and gives it --json and --jq. An error may come with a result.
func (a *app) presenting(cmd *cobra.Command, run func(ctx context.Context, args []string) (view.Result, error)) {
	var format term.Format
	command.BindFormat(cmd.Flags(), &format)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		result, err := run(cmd.Context(), args)
		return cmp.Or(view.Present(cmd.Context(), a.console, format, result), err)
	}
}

// splitServer takes the server from a command's arguments: all after "--", or else the first.
func splitServer(cmd *cobra.Command, args []string) (servers.Name, []string, error) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 && dash < len(args) {
		return servers.Name{Command: args[dash:]}, args[:dash], nil
	}
	if len(args) == 0 {
		return servers.Name{}, nil, usageError(cmd, "name a server, such as demo")
	}
	return servers.Name{Word: args[0]}, args[1:], nil
}

// onlyServer is splitServer for a command that takes nothing else.
func onlyServer(cmd *cobra.Command, args []string) (servers.Name, error) {
	name, rest, err := splitServer(cmd, args)
	if err == nil && len(rest) > 0 {
		err = usageError(cmd, "this takes one server; put a command with arguments in quotes, or after --")
	}
	return name, err
}

// serverNames reads each argument as a server, and all after "--" as one more.
func serverNames(cmd *cobra.Command, args []string) (names []servers.Name) {
	for i, word := range args {
		if i == cmd.ArgsLenAtDash() {
			return append(names, servers.Name{Command: args[i:]})
		}
		names = append(names, servers.Name{Word: word})
	}
	return names
}
