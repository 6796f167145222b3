package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/recording"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/servers"
	"mcpry/internal/session"
	"mcpry/internal/term"
	"mcpry/internal/term/prompt"
)

// applyFlags completes the options that the core works with, once the flags are parsed. It reads each input once.
func (a *app) applyFlags(cmd *cobra.Command) (err error) {
	f := &a.flags
	if strings.HasPrefix(cmd.Name(), cobra.ShellCompRequestCmd) { // nothing on a half-typed line is acted on
		return nil
	}
	a.tracing.Store(f.trace)
	prompter, tap := prompt.Terminal{Console: a.console}, a.userTap()
	f.server.Prompter, f.server.Tap = prompter, tap
	f.server.Group.StartTimeout = f.session.StartTimeout
	f.server.Group.Patience = min(f.session.StartTimeout, f.session.Timeout) / 2 // so the others' list is in time
	f.agent.Tap = tap
	f.models.Config.Tap = tap
	f.models.Config.MaxReply = f.session.MaxMessage
	f.models.TLS = f.server.Remote.TLS

	f.session.Prompter, f.session.Models = prompter, &f.models
	f.session.Presets.Form = session.FormWords(f.answers)
	f.session.AllowSampling = f.session.AllowSampling || f.agent.AllowAll
	f.session.NewTap = a.newTap
	f.session.OnLog = func(m *jsonrpc.Message) { view.Notification{Message: m}.Show(a.console.Err, a.console.Err) }
	f.session.Meta, err = schema.Parser{Flat: true}.Parse(f.meta)
	if err != nil {
		return err
	}
	for _, dir := range f.roots {
		root, err := session.NewRoot(dir)
		if err != nil {
			return err
		}
		f.session.Roots = append(f.session.Roots, root)
	}
	if f.record != "" {
		a.recorder, err = recording.Append(f.record)
	}
	return err
}

// serverOptions returns how servers are found and started.
func (a *app) serverOptions() servers.Options {
	options := a.flags.server
	options.Withheld = append(a.flags.loginVariables(), tokenVariable)
	options.Withheld = append(options.Withheld, a.flags.models.Config.KeyVariables()...)
	return options
}

// open resolves a server under the flags, and returns a session that connects on first use.
func (a *app) open(ctx context.Context, name servers.Name) (*session.Session, error) {
	return a.openWith(ctx, name, a.flags.session)
}

// openWith is open with other options for the session.
func (a *app) openWith(ctx context.Context, name servers.Name, options session.Options) (*session.Session, error) {
	server, err := a.serverOptions().Resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	return a.newSession(server, options), nil
}

// newSession returns a session that is closed at exit.
func (a *app) newSession(server *servers.Server, options session.Options) *session.Session {
	s := session.New(server, options)
	a.onExit(s.Close)
	return s
}

func (a *app) env(s *session.Session) *command.Env {
	return &command.Env{Session: s, Console: a.console}
}

// newTap returns all that watches one more connection: the user, and --record.
func (a *app) newTap() wire.Tap {
	if a.recorder == nil {
		return a.userTap()
	}
	return wire.Join(a.userTap(), a.recorder.Connection())
}

// userTap shows warnings, and the log that -v, --trace and the REPL's trace switch on.
func (a *app) userTap() wire.Tap {
	steps := &term.WireLog{To: a.console.Err}
	messages := &term.WireLog{To: a.console.Err, Full: true}
	return func(e wire.Event) {
		switch {
		case e.IsForUser():
			a.console.Notify(e)
		case a.tracing.Load():
			messages.Show(e)
		case a.flags.verbose:
			steps.Show(e)
		}
	}
}
