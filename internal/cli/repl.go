package cli

import (
	"github.com/spf13/cobra"

	"mcpry/internal/cli/repl"
	"mcpry/internal/servers"
	"mcpry/internal/watch"
)

func (a *app) replCommand() *cobra.Command {
	var options repl.Options
	cmd := &cobra.Command{
		Use:   "repl <server>",
		Short: "Explore a server at a prompt; the same as mcpry <server>",
		Long: `Explore a server at a prompt, with the commands of the shell, Tab completion and
history. Type help there for the commands.

Piped lines run as a script, which fails if any of them does.`,
		Example:           examples(`demo`, `repl demo --trace`, `server.py --watch`, `demo < commands.txt`),
		ValidArgsFunction: a.completeAfterServer(nil),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, err := a.replServer(cmd, args)
			if err != nil {
				return err
			}
			options.Tracing = &a.tracing
			options.Recording = a.recorder != nil
			options.Models = &a.flags.models
			options.Agent = a.newAgent()
			for _, other := range cmd.Root().Commands() {
				options.ShellCommands = append(options.ShellCommands, other.Name())
			}
			r := repl.New(a.console, options)
			s, err := a.openWith(cmd.Context(), name, r.Observe(a.flags.session))
			if err != nil {
				return err
			}
			options.Agent.Session = s
			return r.Run(cmd.Context(), s)
		},
	}
	bindWatch(cmd, &options.Watch)
	return takes(cmd, a.flags.groups.forChat()...)
}

// bindWatch defines --watch and --watch-path.
func bindWatch(cmd *cobra.Command, options *watch.Options) {
	cmd.Flags().BoolVar(&options.Source, "watch", false, "restart the server on each save, and show what changed")
	cmd.Flags().StringArrayVar(&options.Paths, "watch-path", nil, "like --watch, and watch this `PATH` too; repeatable")
}

// replServer gives the words after a script or a program to it, as in `mcpry server.py /tmp`.
func (a *app) replServer(cmd *cobra.Command, args []string) (servers.Name, error) {
	if len(args) > 1 && (servers.IsScript(args[0]) || a.flags.server.IsProgram(args[0])) {
		return servers.Name{Command: args}, nil
	}
	return onlyServer(cmd, args)
}
