package command

import (
	"cmp"
	"context"
	"errors"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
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
	Run: func(ctx context.Context, s *Session, uris []string, o Options) error {
		return s.Watch(ctx, uris, o, func() { s.Console.Err.Printf("watching %s; press Ctrl-C to stop\n", s.Target.Label) })
	},
	Complete: func(ctx context.Context, s *Session, _ []string, typed string) []Candidate {
		return completeItem(mcp.Resources)(ctx, s, nil, typed)
	},
}

// Watch prints notifications until ctx or the connection ends. It calls ready
// once they are on their way.
func (s *Session) Watch(ctx context.Context, uris []string, o Options, ready func()) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out := s.Console.Out
	watcher := func(m *jsonrpc.Message) {
		if !o.WantsJSON() {
			showNotification(out, m)
		} else if err := o.Print(ctx, out, m.JSON); err != nil {
			stop(err)
		}
		if out.Err() != nil {
			stop(errOutputGone)
		}
	}
	s.watcher.Store(&watcher)
	defer s.watcher.CompareAndSwap(&watcher, nil)

	c, err := s.Client(ctx)
	if err != nil {
		return err
	}
	if err := c.SetLogLevel(ctx, cmp.Or(s.LogLevel(), "info")); err != nil && !errors.Is(err, client.ErrUnsupported) {
		s.Console.Warnf("cannot set the log level: %v", err)
	}
	err = c.Watch(ctx, uris, ready)
	if cause := context.Cause(ctx); errors.Is(cause, errOutputGone) {
		return nil
	} else if cause != nil {
		return cause
	}
	if err == nil {
		s.Console.Err.Printf("%s has nothing more to report\n", s.Target.Label)
	}
	return withData(err)
}

var errOutputGone = errors.New("the output is closed")

func isLog(m *jsonrpc.Message) bool { return m.Method == mcp.NotifyLog }

func showNotification(out *term.Stream, m *jsonrpc.Message) {
	at := term.Dim.Of(time.Now().Format(time.TimeOnly))
	switch m.Method {
	case mcp.NotifyLog:
		logger := m.Params.Get("logger").Text()
		if logger != "" {
			logger += ": "
		}
		out.Printf("%s %s %s%s\n", at, term.Yellow.Of("["+m.Params.Get("level").Text()+"]"), logger, m.Params.Get("data").Text())
	case mcp.NotifyResourceUpdated:
		out.Printf("%s resource updated: %s\n", at, term.Cyan.Of(m.Params.Get("uri").Text()))
	case mcp.NotifyToolsChanged:
		out.Printf("%s the list of tools changed\n", at)
	case mcp.NotifyPromptsChanged:
		out.Printf("%s the list of prompts changed\n", at)
	case mcp.NotifyResourcesChanged:
		out.Printf("%s the list of resources changed\n", at)
	default:
		out.Printf("%s %s\n", at, term.Summary(m))
	}
}
