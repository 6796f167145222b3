package repl

import (
	"context"
	"slices"
	"strings"
	"sync"

	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/servers"
)

const (
	stderrLines    = 200
	stderrLineSize = 4 << 10
)

// traffic is the REPL's tap, behind last and stderr.
type traffic struct {
	mu     sync.Mutex
	recap  recap
	stderr []string
}

// note is a wire.Tap.
func (t *traffic) note(e wire.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if e.Kind == wire.Stderr {
		line := strings.Clone(fault.Excerpt(e.Text, stderrLineSize))
		t.stderr = append(t.stderr[max(len(t.stderr)+1-stderrLines, 0):], line)
	} else {
		t.recap.note(e)
	}
}

// beginCommand has the next request start a new recap.
func (t *traffic) beginCommand() (end func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.recap.inCommand = true
	t.recap.stale = true
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.recap.inCommand = false
	}
}

func (t *traffic) lastCommand() *command.Command {
	return &command.Command{
		Name: "last", Summary: "Show the previous exchange as it went over the wire",
		Help:   "With --json, it prints an array of the messages.",
		Traits: command.Traits{Foreground: true, Offline: true},
		Run: func(_ context.Context, env *command.Env, _ []string, _ command.Options) (view.Result, error) {
			t.mu.Lock()
			defer t.mu.Unlock()
			if omitted := t.recap.omitted; omitted > 0 {
				env.Console.Warnf("%s too many or too large to keep; trace on shows all",
					display.Count(omitted, "message"))
			}
			return view.Exchange(slices.Clone(t.recap.events)), nil
		},
	}
}

func (r *REPL) traceCommand() *command.Command {
	return &command.Command{
		Name: "trace", Args: "[on | off]", Summary: "Show every message as it goes over the wire",
		MaxArgs: 1, Complete: command.CompleteChoice(on, off),
		Traits: ofTheREPL,
		Run: func(_ context.Context, env *command.Env, args []string, _ command.Options) (view.Result, error) {
			if len(args) > 0 {
				state, err := choice(args[0], on, off)
				if err != nil {
					return nil, err
				}
				r.options.Tracing.Store(state == on)
			}
			state := off
			if r.options.Tracing.Load() {
				state = on
			}
			env.Console.Err.Printf("trace is %s\n", state)
			return nil, nil
		},
	}
}

func (t *traffic) stderrCommand() *command.Command {
	return &command.Command{
		Name: "stderr", Summary: "Show the server's recent standard error",
		Traits: ofTheREPL,
		Run: func(_ context.Context, env *command.Env, _ []string, _ command.Options) (view.Result, error) {
			t.mu.Lock()
			lines := slices.Clone(t.stderr)
			t.mu.Unlock()
			switch {
			case len(lines) > 0:
				env.Console.Out.Lines(strings.Join(lines, "\n"))
			case env.Server.Kind == servers.Process:
				env.Console.Err.Printf("%s has written nothing to its standard error\n", env.Server.Label)
			default:
				env.Console.Err.Printf("%s was not started here, so its standard error cannot be seen\n",
					env.Server.Label)
			}
			return nil, nil
		},
	}
}
