package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpry/internal/cli/view"
	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/servers"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/servers/warm"
)

func (f *sharedFlags) bindSaved(flags *pflag.FlagSet) {
	flags.StringVar(&f.server.Saved.Config, "config", "",
		"take saved names from this `FILE` alone, in any host's format")
	flags.BoolVar(&f.server.Saved.Trust, "trust", false,
		"use the servers of project files without approval, for this run")
}

// noted is a flag that wins over a saved entry even when it is given its default value.
type noted struct {
	pflag.Value
	isGiven *bool
}

func (n noted) Set(text string) error {
	*n.isGiven = true
	return n.Value.Set(text)
}

// takesSome gives a command single shared flags, where it obeys no whole group.
func (a *app) takesSome(cmd *cobra.Command, names ...string) *cobra.Command {
	for _, name := range names {
		cmd.Flags().AddFlag(a.flags.groups.named(name))
	}
	return cmd
}

// statusFlags say how to reach a server, which `servers` does only with --status. A header or a login is for
// one server, so those flags are not among them.
var statusFlags = []string{
	"verbose", "trace", "record", "env", "env-file", "clean-env", "cwd", "transport", "protocol", "meta",
	"cacert", "cert", "key", "timeout", "start-timeout", "max-time", "max-message", "max-items",
}

func (a *app) serversCommand() *cobra.Command {
	status := false
	cmd := &cobra.Command{
		Use:   "servers [add | group | remove | export] [--status [NAME ...]]",
		Short: "List the servers that mcpry and other hosts have saved",
		Long: `List the servers that mcpry and other hosts have saved, and those that are up.

Each name works wherever a <server> does. Credentials are masked, and nothing
starts without --status. The flags for reaching a server need --status too.
A server from a project's file needs your approval first.

Hosts: ` + strings.Join(hosts.HostNames(), ", "),
		Example: examples(`servers add sample demo`, `servers`, `servers --status`, `servers --jq '.[].name'`,
			`servers remove sample`),
		ValidArgsFunction: cobra.NoFileCompletions,
		Args: func(cmd *cobra.Command, args []string) error {
			if word := strings.Join(withoutList(args), " "); word != "" && !status {
				return fault.Usage.Errorf("servers has no command %q, and takes names only with --status", word).
					WithHint("%s", suggest.Hint(args[0], []string{"add", "group", "remove", "export"}))
			}
			if i := slices.IndexFunc(statusFlags, cmd.Flags().Changed); i >= 0 && !status {
				return fault.Usage.Errorf("--%s has no effect without --status, so nothing was run", statusFlags[i]).
					WithHint("add --status, or leave it out")
			}
			return nil
		},
	}
	a.presenting(cmd, func(ctx context.Context, args []string) (view.Result, error) {
		return a.listServers(ctx, withoutList(args), status)
	})
	cmd.Flags().BoolVar(&status, "status", false, "connect to each trusted server, or those named, and show its tokens")
	cmd.AddCommand(a.addCommand(), a.groupCommand(), a.removeCommand(), a.exportCommand())
	return takes(a.takesSome(cmd, statusFlags...), a.flags.groups.saved)
}

// withoutList drops the word that people add from habit, as in `servers list`.
func withoutList(args []string) []string {
	if len(args) > 0 && (args[0] == "list" || args[0] == "ls") {
		return args[1:]
	}
	return args
}

func (a *app) addCommand() *cobra.Command {
	force := false
	cmd := &cobra.Command{
		Use:   "add NAME <server>",
		Short: "Save a server under a name",
		Long: `Save a server under a name, with its -e, --env-file, --cwd, -H and --transport,
and its --only, --hide and --read-only. A copy of a saved server keeps that one's
filter too, unless you add --all-tools.

Paths are made absolute, so the name works from any folder. To keep a secret out
of the file, write -e NAME or '${NAME}': the variable is then read at each run.

With --keep, all sessions and commands share one process of the server. It starts
on demand, and ends when it has been idle.`,
		Example: examples(`servers add sample demo -e LOG_LEVEL=debug`, `call sample echo message=hi`,
			`servers remove sample`),
		ValidArgsFunction: a.completeAdd,
	}
	a.presenting(cmd, func(ctx context.Context, args []string) (view.Result, error) {
		var server servers.Name
		switch dash := cmd.ArgsLenAtDash(); {
		case dash == 1 && len(args) > 1:
			server.Command = args[1:]
		case dash < 0 && len(args) == 2:
			server.Word = args[1]
		default:
			return nil, usageError(cmd,
				"give a name and one server; put a command with arguments in quotes, or after --")
		}
		return a.addServer(ctx, args[0], server, force)
	})
	cmd.Flags().BoolVar(&force, "force", false, "replace a server of that name")
	cmd.Flags().BoolVar(&a.flags.server.Saved.Keep, "keep", false, "share one process among all who use the name")
	cmd.Flags().Var(duration(&a.flags.server.Saved.Idle), "idle",
		"end a kept server after this `TIME` unused (default 10m)")
	a.takesSome(cmd, "env", "env-file", "cwd", "header", "transport")
	return takes(cmd, a.flags.groups.saved, a.flags.groups.tools)
}

func (a *app) addServer(ctx context.Context, name string, server servers.Name, force bool) (view.Result, error) {
	options := a.serverOptions()
	if err := options.CheckNewName(name); err != nil {
		return nil, err
	}
	if options.Saved.Config != "" { // which may only name the server to copy
		if entry, _ := options.FindSaved(server.Word); entry == nil {
			return nil, errOwnListOnly()
		}
	}
	definition, err := options.Define(ctx, name, server)
	if err != nil {
		return nil, err
	}
	return a.save(ctx, name, definition, force)
}

func (a *app) save(ctx context.Context, name string, definition hosts.Definition, force bool) (view.Result, error) {
	path, err := hosts.Add(ctx, name, definition, force)
	if err == nil && !definition.Keep { // nothing would replace the process of the entry that was there
		err = warm.StopKept(ctx, name, a.userTap())
	}
	if err != nil {
		return nil, err
	}
	return view.SavedServer{Name: name, File: path, View: definition.Masked()}, nil
}

func errOwnListOnly() error {
	return fault.Usage.Errorf("mcpry changes its own list only, never the file of --config").
		WithHint("leave --config out; mcpry servers export prints what to paste into another file")
}

func (a *app) removeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "remove NAME",
		Aliases:           []string{"rm"},
		Short:             "Forget a server that add has saved",
		Example:           examples(`servers add sample demo`, `servers remove sample`),
		Args:              exactly(1),
		ValidArgsFunction: a.completeSaved(true),
	}
	a.presenting(cmd, func(ctx context.Context, args []string) (view.Result, error) {
		path, err := hosts.Remove(ctx, args[0])
		if err == nil {
			_, name := hosts.SplitName(args[0])
			err = warm.StopKept(ctx, name, a.userTap())
		}
		if err != nil {
			return nil, err
		}
		return view.RemovedServer{Name: args[0], File: path}, nil
	})
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedName() == "config" {
			return errOwnListOnly()
		}
		return flagError(cmd, err)
	})
	return cmd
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
		Example: examples(`servers add sample demo`, `servers export sample --for cursor`,
			`servers remove sample`),
		Args:              exactly(1),
		ValidArgsFunction: a.completeSaved(false),
	}
	a.presenting(cmd, func(_ context.Context, args []string) (view.Result, error) {
		if host == nil {
			return nil, fault.Usage.Errorf("name the host with --for").WithHint("choose from %s", hostNames)
		}
		snippet, err := a.flags.server.Export(args[0], host)
		if err != nil {
			return nil, err
		}
		return view.Snippet(snippet), nil
	})
	cmd.Flags().Func("for", "the `HOST` to write it for", func(name string) error {
		host = hosts.FindHost(name)
		if host == nil {
			return errors.New("choose from " + hostNames)
		}
		return nil
	})
	completeFlag(cmd, "for", hosts.HostNames)
	return takes(cmd, a.flags.groups.saved)
}
