package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"mcpry/internal/cli/command"
	"mcpry/internal/sys/version"
)

func (a *app) run(ctx context.Context, args []string) error {
	root := a.rootCommand()
	args, err := a.withSubcommand(root, args)
	if err != nil {
		return err
	}
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		completeChoices(root)
	}
	root.SetArgs(args)
	err = root.ExecuteContext(ctx)
	return cmp.Or(err, a.helpErr)
}

// Commands returns the tree of commands, for writing the manual from.
func Commands() *cobra.Command { return new(app).rootCommand() }

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	cobra.MousetrapHelpText = ""
	root := &cobra.Command{
		Use:   "mcpry",
		Short: "Explore, call, test and debug any MCP server",
		Long: `mcpry is a client for the Model Context Protocol.

A <server> is any of:
  demo                       the built-in server
  server.py, ./server        a script or a program
  https://host/mcp           a URL
  "npx -y some-server"       a command in quotes, or at the end of the line after --
  x.mcpb, server.json        a bundle, its manifest.json, or a registry's server.json
  github, cursor:github      a name that mcpry or another host has saved
  @name                      a server kept running by mcpry up
  trace.jsonl, api.json      a recording, or saved members --json output`,
		Example:           examples(`demo`, `demo --members`, `call demo add_numbers a=5 b=3`, `check demo`),
		Version:           version.String(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		ValidArgsFunction: a.completeAfterServer(nil),
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.applyFlags(cmd) },
	}
	a.flags.define()
	root.SetFlagErrorFunc(flagError)
	root.SetHelpFunc(a.showHelp)
	root.Flags().Bool("version", false, "print the version")

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	var explore []*cobra.Command
	for _, c := range command.All() {
		explore = append(explore, a.serverCommand(c))
	}
	group("Explore and call", append(explore, a.appCommand(), a.findCommand(), a.replCommand(), a.uiCommand())...)
	group("Use with a model", a.chatCommands()...)
	group("Find faults", a.pastPins(a.checkCommand()), a.pastPins(a.auditCommand()), a.testCommand(),
		a.pastPins(a.diffCommand()), a.benchCommand())
	group("Manage servers", a.serveCommand(), a.logCommand(), a.upCommand(), a.downCommand(), a.serversCommand(),
		a.loginCommand(), a.logoutCommand(), a.pinCommand())
	root.AddCommand(a.completionCommand(), a.versionCommand())
	root.AddCommand(helpTopics()...)
	root.InitDefaultHelpCmd()
	return root
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{Use: "version", Short: "Print the version", Example: examples("version"), Args: exactly(0),
		Run: func(*cobra.Command, []string) { a.console.Out.Printf("mcpry %s\n", version.String()) }}
}
