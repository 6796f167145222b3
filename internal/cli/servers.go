package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpry/internal/cli/command"
	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/servers"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/term"
)

func (f *sharedFlags) bindSaved(flags *pflag.FlagSet) {
	flags.StringVar(&f.server.Saved.Config, "config", "", "take saved names from this `FILE` alone, in any host's format")
	flags.BoolVar(&f.server.Saved.Trust, "trust", false, "use the servers of project files without approval, for this run")
}

func (a *app) serversCommands() []*cobra.Command {
	var format term.Format
	status := false
	cmd := &cobra.Command{
		Use:   "servers [add | remove | export]",
		Short: "List the servers that mcpry and other hosts have saved",
		Long: `List the servers that mcpry and other hosts have saved, and those that are up.

Each name works wherever a <server> does. Credentials are masked, and nothing
starts without --status. A server from a project's file needs your approval first.

Hosts: ` + strings.Join(hosts.HostNames(), ", "),
		Example:           examples(`servers add sample demo`, `servers`, `servers --status`, `servers --jq '.[].name'`, `servers remove sample`),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if word := strings.Join(args, " "); word != "" && word != "list" && word != "ls" {
				return fault.Usage.Errorf("servers has no command %q", word).
					WithHint("%s", suggest.Hint(args[0], []string{"add", "remove", "export"}))
			}
			if status && len(a.flags.server.Headers) > 0 {
				return fault.Usage.Errorf("with --status, a header would go to every server").WithHint("try one server: mcpry info NAME -H ...")
			}
			return a.listServers(cmd.Context(), status, format)
		},
	}
	cmd.Flags().BoolVar(&status, "status", false, "connect to each trusted server, and show how it answers")
	command.BindFormat(cmd.Flags(), &format)
	cmd.AddCommand(a.addCommand(), a.removeCommand(), a.exportCommand())
	g := &a.flags.groups
	return []*cobra.Command{takes(cmd, g.logs, g.launch, g.saved, g.protocol, g.limits, g.clientLimits)}
}

func (a *app) addCommand() *cobra.Command {
	force := false
	cmd := &cobra.Command{
		Use:   "add NAME <server>",
		Short: "Save a server under a name",
		Long: `Save a server under a name, with its -e, --env-file, --cwd, -H and --transport.

Paths are made absolute, so the name works from any folder. To keep a secret out
of the file, write -e NAME or '${NAME}': the variable is then read at each run.`,
		Example: examples(`servers add sample demo -e LOG_LEVEL=debug`, `call sample echo message=hi`, `servers remove sample`),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return a.completeAfterServer(nil)(cmd, args[1:], typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			var server servers.Name
			switch dash := cmd.ArgsLenAtDash(); {
			case dash == 1 && len(args) > 1:
				server.Command = args[1:]
			case dash < 0 && len(args) == 2:
				server.Word = args[1]
			default:
				return usageError(cmd, "give a name and one server; put a command with arguments in quotes, or after --")
			}
			if flag := unsavedFlag(cmd); flag != "" {
				return fault.Usage.Errorf("--%s cannot be saved with a server, so nothing was saved", flag).
					WithHint("leave it out here, and give it to each command that uses the name")
			}
			return a.addServer(cmd.Context(), args[0], server, force)
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace a server of that name")
	return takes(cmd, a.flags.groups.forRelay()...)
}

// unsavedFlag returns a flag that was given, but has no place in a saved entry.
func unsavedFlag(cmd *cobra.Command) (name string) {
	usable := []string{"env", "env-file", "cwd", "header", "transport", "force", "config", "trust", "verbose"}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(usable, flag.Name) {
			name = flag.Name
		}
	})
	return name
}

func (a *app) addServer(ctx context.Context, name string, server servers.Name, force bool) error {
	options := a.serverOptions()
	if err := options.CheckNewName(name); err != nil {
		return err
	}
	if options.Saved.Config != "" { // which may only name the server to copy
		if entry, _ := options.FindSaved(server.Word); entry == nil {
			return errOwnListOnly()
		}
	}
	definition, err := options.Define(ctx, server)
	if err != nil {
		return err
	}
	path, err := hosts.Add(ctx, name, definition, force)
	if err != nil {
		return err
	}
	view := definition.Masked()
	a.console.Err.Printf("saved %s in %s: %s\n", term.Bold.Of(name), hosts.Abbreviate(path), view.Summary())
	if view.Cwd != "" {
		a.console.Err.Printf("it runs in %s\n", hosts.Abbreviate(view.Cwd))
	}
	return nil
}

func errOwnListOnly() error {
	return fault.Usage.Errorf("mcpry changes its own list only, never the file of --config").
		WithHint("leave --config out; mcpry servers export prints what to paste into another file")
}

func (a *app) removeCommand() *cobra.Command {
	return takes(&cobra.Command{
		Use:               "remove NAME",
		Aliases:           []string{"rm"},
		Short:             "Forget a server that add has saved",
		Example:           examples(`servers add sample demo`, `servers remove sample`),
		Args:              exactly(1),
		ValidArgsFunction: a.completeSaved(true),
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.flags.server.Saved.Config != "" {
				return errOwnListOnly()
			}
			path, err := hosts.Remove(cmd.Context(), args[0])
			if err == nil {
				a.console.Err.Printf("removed %s from %s\n", term.Bold.Of(args[0]), hosts.Abbreviate(path))
			}
			return err
		},
	}, a.flags.groups.saved)
}

func (a *app) exportCommand() *cobra.Command {
	var host *hosts.Host
	hostNames := strings.Join(hosts.HostNames(), ", ")
	cmd := &cobra.Command{
		Use:   "export NAME --for HOST",
		Short: "Print a saved server as another host wants it",
		Long: `Print a saved server as another host wants it, with absolute paths.

The snippet is for pasting, so the values saved with the server are not masked.
Variables stay variables, in the host's notation. No file is changed.

Hosts: ` + hostNames,
		Example:           examples(`servers add sample demo`, `servers export sample --for cursor`, `servers remove sample`),
		Args:              exactly(1),
		ValidArgsFunction: a.completeSaved(false),
		RunE: func(_ *cobra.Command, args []string) error {
			if host == nil {
				return fault.Usage.Errorf("name the host with --for").WithHint("choose from %s", hostNames)
			}
			return a.exportServer(args[0], host)
		},
	}
	cmd.Flags().Func("for", "the `HOST` to write it for", func(name string) error {
		if host = hosts.FindHost(name); host == nil {
			return errors.New("choose from " + hostNames)
		}
		return nil
	})
	_ = cmd.RegisterFlagCompletionFunc("for", cobra.FixedCompletions(hosts.HostNames(), cobra.ShellCompDirectiveNoFileComp))
	return takes(cmd, a.flags.groups.saved)
}

func (a *app) exportServer(word string, host *hosts.Host) error {
	catalog, err := a.flags.server.Catalog()
	if err != nil {
		return err
	}
	entry, err := catalog.Find(word)
	if err != nil {
		return err
	}
	if entry == nil {
		return catalog.Missing(word)
	}
	definition, err := servers.ForExport(entry)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	snippet, err := host.Export(entry.Name, definition, self)
	if err != nil {
		return err
	}
	a.console.Out.Lines(snippet.Text)
	if entry.Scope == hosts.Project {
		a.console.Warnf("this comes from the project file %s; read it before you paste it", hosts.Abbreviate(entry.File))
	}
	for _, warning := range snippet.Warnings {
		a.console.Warnf("%s", warning)
	}
	if snippet.Relayed != "" {
		a.console.Err.Printf("%s has no field for %s, so it goes through mcpry serve\n", host.Name, snippet.Relayed)
	}
	if snippet.File != "" && a.console.Out.IsTerminal() {
		a.console.Err.Printf("%s\n", term.Dim.Of("merge this into "+hosts.Abbreviate(snippet.File)))
	}
	return nil
}
