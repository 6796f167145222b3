package cli

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/server"
	"mcpry/internal/servers"
	"mcpry/internal/servers/warm"
	"mcpry/internal/session"
)

func (a *app) upCommand() *cobra.Command {
	name, idle, foreground := "", time.Hour, false
	cmd := &cobra.Command{
		Use:   "up <server> --name NAME",
		Short: "Keep a server running between commands, as @NAME",
		Long: `Keep a server running between commands, as @NAME.

Its state lasts from one command to the next, and a slow server starts only once.
Many commands may use it at the same time. It ends with mcpry down, or when idle.`,
		Example:           examples(`up demo --name warm`, `call @warm echo message=hi`, `down warm`),
		ValidArgsFunction: a.completeAfterServer(nil),
		RunE: func(cmd *cobra.Command, args []string) error {
			server, err := onlyServer(cmd, args)
			if err != nil {
				return err
			}
			if name = strings.TrimPrefix(name, "@"); name == "" {
				return usageError(cmd, "give the server a --name")
			}
			session, err := a.openApart(cmd.Context(), server)
			if err != nil {
				return err
			}
			if foreground {
				return a.keep(cmd.Context(), session, name, idle)
			}
			return a.launchKeeper(cmd.Context(), session, name)
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "the `NAME` to use it by, as @NAME")
	cmd.Flags().Var(duration(&idle), "idle", "end it after this `TIME` without a command")
	cmd.Flags().BoolVar(&foreground, "foreground", false, "stay in the foreground, as under a service manager")
	return takes(cmd, a.flags.groups.forSession()...)
}

func (a *app) launchKeeper(ctx context.Context, session *session.Session, name string) error {
	// The keeper has no terminal, so any login happens here.
	if session.Server.Kind == servers.Remote {
		if _, err := session.Client(ctx); err != nil {
			return err
		}
	}
	args := slices.Clone(a.args)
	end := slices.Index(append(args, "--"), "--")
	if err := warm.Launch(ctx, slices.Insert(args, end, "--foreground"), session.Server.Answers, os.Stderr); err != nil {
		return err
	}
	a.console.Err.Printf("@%s is up; stop it with: mcpry down %s\n", name, name)
	return nil
}

func (a *app) keep(ctx context.Context, session *session.Session, name string, idle time.Duration) error {
	claim, err := warm.Take(ctx, name)
	if err != nil {
		return err
	}
	keeper := &server.Keeper{Dialer: session.Server.Dialer, Options: session.ClientOptions(), Idle: idle}
	a.onExit(func() {
		keeper.Close()
		claim.Release()
	})
	if err := keeper.Start(ctx); err != nil {
		return err
	}
	listener, err := claim.Listen(session.Server.Name.Masked())
	if err != nil {
		return fault.Unreachable.Errorf("cannot listen for commands: %w", err)
	}
	a.console.Out.Printf("@%s\n", name)
	keeper.Serve(ctx, listener)
	return nil
}

func (a *app) downCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "down NAME",
		Short:   "Stop a server that up keeps running",
		Example: examples(`up demo --name warm`, `down warm`),
		Args:    exactly(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
			for _, s := range warm.List() {
				names = append(names, s.Name)
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return warm.Stop(cmd.Context(), strings.TrimPrefix(args[0], "@"))
		},
	}
}
