package cli

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/server"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/servers"
	"mcpry/internal/servers/warm"
	"mcpry/internal/session"
)

// keeperFlag starts the keeper. It takes the name, which is all that ps then shows.
const keeperFlag = "keeper-of"

type upOptions struct {
	name       string
	idle       time.Duration
	foreground bool
}

func (a *app) upCommand() *cobra.Command {
	o := upOptions{idle: time.Hour}
	cmd := &cobra.Command{
		Use:   "up <server> [--name NAME]",
		Short: "Keep a server running between commands, as @NAME",
		Long: `Keep a server running between commands, as @NAME.

Its state lasts from one command to the next, and a slow server starts only once.
Many commands may use it at the same time. It ends with mcpry down, or when idle.
A saved server needs no --name.`,
		Example:           examples(`up demo --name warm`, `call @warm echo message=hi`, `down warm`),
		ValidArgsFunction: a.completeAfterServer(nil),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed(keeperFlag) && len(args) == 0 {
				return a.takeOver(cmd.Context())
			}
			if cmd.Flags().Changed(warm.KeptFlag) && len(args) == 0 {
				defer a.holdExit()()
				host := session.New(new(servers.Server), session.Options{}).ClientOptions()
				return warm.ServeKept(cmd.Context(), os.Stdin, os.Stdout, host)
			}
			name, err := onlyServer(cmd, args)
			if err != nil {
				return err
			}
			o.name = strings.TrimPrefix(o.name, "@")
			if entry, _ := a.flags.server.FindSaved(name.Word); entry != nil {
				o.name = cmp.Or(o.name, entry.ShortName)
			}
			if o.name == "" {
				return usageError(cmd, "give the server a --name")
			}
			a.flags.server.Group.ManyClients = true
			s, err := a.open(cmd.Context(), name)
			if err != nil {
				return err
			}
			if o.foreground {
				return a.keep(cmd.Context(), s, o)
			}
			return a.launchKeeper(cmd.Context(), s, o.name)
		},
	}
	flags, groups := cmd.Flags(), &a.flags.groups
	flags.StringVar(&o.name, "name", "", "the `NAME` to use it by, as @NAME (default: its saved name)")
	flags.Var(duration(&o.idle), "idle", "end it after this `TIME` without a command")
	flags.BoolVar(&o.foreground, "foreground", false, "stay in the foreground, as under a service manager")
	for _, name := range []string{keeperFlag, warm.KeptFlag} {
		flags.String(name, "", "")
		flags.Lookup(name).Hidden = true
	}
	// Each command answers the questions of its own calls, and has its own limits for them.
	flags.AddFlag(groups.named("start-timeout"))
	flags.AddFlag(groups.named("max-message"))
	return takes(cmd,
		groups.logs, groups.launch, groups.saved, groups.protocol, groups.tools, groups.login, groups.roots)
}

func (a *app) launchKeeper(ctx context.Context, s *session.Session, name string) error {
	// The keeper has no terminal, so any login happens here.
	if s.Server.Kind == servers.Remote {
		if _, err := s.Client(ctx); err != nil {
			return err
		}
		s.Disconnect() // with --url, the keeper needs the port
	}
	args := slices.Clone(a.args)
	endOfFlags := slices.Index(append(args, "--"), "--")
	args = slices.Insert(args, endOfFlags, "--foreground")
	keeperArgs := []string{"up", "--" + keeperFlag + "=" + name}
	if err := warm.Launch(ctx, keeperArgs, args, s.Server.Answers, os.Stderr); err != nil {
		return err
	}
	a.console.Err.Printf("@%s is up; stop it with: mcpry down %s\n", name, name)
	return nil
}

// takeOver goes on with what launchKeeper began in another process.
func (a *app) takeOver(ctx context.Context) error {
	args, err := warm.TakeOver(os.Stdin)
	if err != nil {
		return err
	}
	return a.run(ctx, args)
}

func (a *app) keep(ctx context.Context, s *session.Session, o upOptions) error {
	claim, err := warm.ClaimName(ctx, o.name)
	if err != nil {
		return err
	}
	defer a.holdExit()()
	defer claim.Release()
	err = session.CheckGlobs(ctx, s)
	s.Disconnect()
	if err != nil {
		return err
	}
	shared, err := server.Share(ctx, s.Server.Dialer, s.ClientOptions())
	if err != nil {
		return err
	}
	defer shared.Close(transport.ErrClosed)
	if revision := shared.Server().Revision; revision.Stateless() && len(s.Options.Roots) > 0 {
		return fault.Usage.Errorf("up cannot obey --root: on revision %s a server asks each command", revision).
			WithHint("give --root to the commands on @%s", o.name)
	}
	listener, err := claim.Listen(s.Server.Name.Masked())
	if err != nil {
		return fault.Unreachable.Errorf("cannot listen for commands: %w", err)
	}
	a.console.Out.Printf("@%s\n", o.name)
	keeper := &warm.Keeper{Label: "@" + o.name, Server: shared, Idle: o.idle,
		MaxMessage: s.Options.MaxMessage, Recorder: a.recorder}
	keeper.Serve(ctx, listener)
	return nil
}

func (a *app) downCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "down NAME",
		Short:   "Stop a server that up or --keep keeps running",
		Example: examples(`up demo --name warm`, `down warm`),
		Args:    exactly(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
			for _, s := range warm.List() {
				names = append(names, s.Name)
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.down(cmd.Context(), args[0])
		},
	}
}

// down stops @name, or else the process of a name that was saved with --keep.
func (a *app) down(ctx context.Context, word string) error {
	isUp := slices.ContainsFunc(warm.List(), func(s warm.Server) bool { return s.Name == word })
	if entry, _ := a.flags.server.FindSaved(word); entry != nil && entry.Keep && !isUp {
		return warm.StopKept(ctx, entry.Name, a.userTap())
	}
	return warm.Stop(ctx, strings.TrimPrefix(word, "@"), a.userTap())
}
