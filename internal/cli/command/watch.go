package command

import (
	"context"
	"errors"

	"mcpry/internal/cli/view"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/session"
	"mcpry/internal/term"
)

// Watch shows notifications.
var Watch = &Command{
	Name:    "watch",
	Args:    "[uri ...]",
	Summary: "Show list changes, resource updates and log messages as they come",
	Help: `It runs until Ctrl-C. With --json, each notification is one line.
Log messages are asked for at the info level, unless --log-level names another.`,
	Examples: []string{`watch demo clock://now`},
	MaxArgs:  Unlimited,
	Run: func(ctx context.Context, env *Env, uris []string, o Options) (view.Result, error) {
		return nil, env.ShowNotifications(ctx, uris, o.Format, func() {
			env.Console.Err.Printf("watching %s; press Ctrl-C to stop\n", env.Server.Label)
		})
	},
	Complete: func(ctx context.Context, s *session.Session, _ []string, typed string) []Candidate {
		return completeItem(mcp.Resources)(ctx, s, nil, typed)
	},
}

var errOutputGone = errors.New("the output is closed")

// ShowNotifications presents each notification until ctx or the connection ends. It calls ready once they are
// on their way.
func (env *Env) ShowNotifications(ctx context.Context, uris []string, format term.Format, ready func()) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	show := func(m *jsonrpc.Message) {
		if err := view.Present(ctx, env.Console, format, view.Notification{Message: m}); err != nil {
			stop(err)
		}
		if env.Console.Out.Err() != nil {
			stop(errOutputGone)
		}
	}
	err := env.Watch(ctx, uris, show, ready)
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errOutputGone):
		return nil
	case cause != nil:
		return cause
	case err == nil:
		env.Console.Err.Printf("%s has nothing more to report\n", env.Server.Label)
	}
	return err
}
