package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"mcpry/internal/cli/command"
	"mcpry/internal/interact"
	"mcpry/internal/mcp/recording"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/servers"
	"mcpry/internal/term"
)

// serverCommand offers a command in the shell, where a server comes before its arguments.
func (a *app) serverCommand(c *command.Command) *cobra.Command {
	var options command.Options
	cmd := &cobra.Command{
		Use:               strings.TrimSpace(c.Name + " <server> " + c.Args),
		Short:             c.Summary,
		Long:              strings.TrimSpace(c.Summary + ".\n\n" + c.Help),
		Example:           examples(c.Examples...),
		ValidArgsFunction: a.completeAfterServer(c),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, args, err := splitServer(cmd, args)
			if err == nil {
				err = c.CheckArgs(cmd.CommandPath()+" <server>", args)
			}
			// A server that cannot be resolved explains a wrong count, as in `mcpry info python server.py`.
			session, openErr := a.open(cmd.Context(), name)
			if openErr != nil && name.String() != "" {
				return openErr
			}
			if err != nil {
				return err
			}
			return c.Run(cmd.Context(), session, args, options)
		},
	}
	cmd.SetHelpFunc(func(cmd *cobra.Command, _ []string) {
		name, args, _ := splitServer(cmd, cmd.Flags().Args())
		if c.Explain == nil || len(args) == 0 {
			a.showHelp(cmd, nil)
			return
		}
		var session *command.Session
		if session, a.helpErr = a.open(cmd.Context(), name); a.helpErr == nil {
			a.helpErr = c.Explain.Run(cmd.Context(), session, args[:1], command.Options{})
		}
	})
	c.Bind(cmd.Flags(), &options)
	return cmd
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

// open resolves a server under the shared flags. It connects on first use, and is closed at exit.
func (a *app) open(ctx context.Context, name servers.Name) (*command.Session, error) {
	return a.openWith(ctx, name, a.targetOptions())
}

func (a *app) targetOptions() servers.Options {
	options := a.flags.target
	options.Withheld = append(a.flags.model.secretVariables(), append(a.flags.loginVariables(), tokenVariable)...)
	return options
}

func (a *app) openWith(ctx context.Context, name servers.Name, options servers.Options) (*command.Session, error) {
	session, err := a.openUnlogged(ctx, name, options)
	if err == nil {
		session.Options.Tap = wire.Join(a.logTap(), session.Options.Tap)
	}
	return session, err
}

// openUnlogged is for a caller that shows the logs of -v and --trace in its own way.
func (a *app) openUnlogged(ctx context.Context, name servers.Name, options servers.Options) (*command.Session, error) {
	t, err := options.Resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	session := &command.Session{Console: a.console, Target: t, Options: a.flags.client}
	if session.Options.Meta, err = (schema.Parser{Flat: true}).Parse(a.flags.meta); err != nil {
		return nil, err
	}
	if session.Options.Responder, err = a.responder(); err != nil {
		return nil, err
	}
	session.Options.Tap = a.recordTap()
	a.onExit(session.Close)
	return session, nil
}

func (a *app) responder() (*interact.Responder, error) {
	f := &a.flags
	responder := &interact.Responder{Console: a.console, Answers: f.answers, Reply: f.reply, AllowSampling: f.allowSampling || f.model.agent.AllowAll, Model: a.samplingModel}
	for _, dir := range f.roots {
		root, err := interact.NewRoot(dir)
		if err != nil {
			return nil, err
		}
		responder.Roots = append(responder.Roots, root)
	}
	return responder, nil
}

func (a *app) startRecording(cmd *cobra.Command) (err error) {
	if a.flags.record != "" && !strings.HasPrefix(cmd.Name(), cobra.ShellCompRequestCmd) {
		a.recorder, err = recording.Append(a.flags.record)
	}
	return err
}

// newTap returns what -v, --trace and --record watch one more connection with.
func (a *app) newTap() wire.Tap { return wire.Join(a.logTap(), a.recordTap()) }

// recordTap returns the tap of --record, which is nil without it.
func (a *app) recordTap() wire.Tap {
	if a.recorder == nil {
		return nil
	}
	return a.recorder.Connection()
}

// logTap returns the tap of -v and --trace, which is nil without them.
func (a *app) logTap() wire.Tap {
	if !a.flags.verbose && !a.flags.trace {
		return nil
	}
	return (&term.WireLog{To: a.console.Err, Full: a.flags.trace}).Show
}
