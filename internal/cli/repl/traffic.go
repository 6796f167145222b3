package repl

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"mcpry/internal/cli/command"
	"mcpry/internal/fault"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/term"
)

const (
	stderrLines    = 200
	stderrLineSize = 4 << 10
)

// traffic is the REPL's tap, behind last, trace and stderr.
type traffic struct {
	tracing atomic.Bool
	trace   *term.WireLog
	verbose *term.WireLog // or nil

	mu       sync.Mutex
	exchange exchange
	stderr   []string
}

func newTraffic(log *term.Stream, options Options) *traffic {
	t := &traffic{trace: &term.WireLog{To: log, Full: true}}
	if t.tracing.Store(options.Trace); options.Verbose {
		t.verbose = &term.WireLog{To: log}
	}
	return t
}

// note is a wire.Tap.
func (t *traffic) note(e wire.Event) {
	if t.tracing.Load() {
		t.trace.Show(e)
	} else if t.verbose != nil {
		t.verbose.Show(e)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if e.Kind == wire.Stderr {
		t.stderr = append(t.stderr[max(len(t.stderr)+1-stderrLines, 0):], strings.Clone(fault.Excerpt(e.Text, stderrLineSize)))
	} else {
		t.exchange.note(e)
	}
}

// beginCommand has the next request start a new exchange.
func (t *traffic) beginCommand() (end func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.exchange.inCommand, t.exchange.stale = true, true
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.exchange.inCommand = false
	}
}

func (t *traffic) lastCommand() *command.Command {
	return &command.Command{
		Name: "last", Summary: "Show the previous exchange as it went over the wire",
		Help: "With --json, it prints an array of the messages.",
		Run: func(ctx context.Context, s *command.Session, _ []string, o command.Options) error {
			t.mu.Lock()
			events, omitted := slices.Clone(t.exchange.events), t.exchange.omitted
			t.mu.Unlock()
			if omitted > 0 {
				defer s.Console.Warnf("%s too many or too large to keep; trace on shows all", term.Count(omitted, "message"))
			}
			log := &term.WireLog{To: s.Console.Out, Full: true}
			var messages []rawjson.Value
			for _, e := range events {
				if !o.WantsJSON() {
					log.Show(e)
				} else if e.Message != nil {
					messages = append(messages, e.Message.JSON)
				}
			}
			if o.WantsJSON() {
				return o.Print(ctx, s.Console.Out, rawjson.Array(messages...))
			}
			return nil
		},
	}
}

func (t *traffic) traceCommand() *command.Command {
	return &command.Command{
		Name: "trace", Args: "[on | off]", Summary: "Show every message as it goes over the wire",
		MaxArgs: 1, Complete: command.CompleteChoice(on, off),
		Run: func(_ context.Context, s *command.Session, args []string, _ command.Options) error {
			if len(args) > 0 {
				state, err := choice(args[0], on, off)
				if err != nil {
					return err
				}
				t.tracing.Store(state == on)
			}
			state := off
			if t.tracing.Load() {
				state = on
			}
			s.Console.Err.Printf("trace is %s\n", state)
			return nil
		},
	}
}

func (t *traffic) stderrCommand() *command.Command {
	return &command.Command{
		Name: "stderr", Summary: "Show the server's recent standard error",
		Run: func(_ context.Context, s *command.Session, _ []string, _ command.Options) error {
			t.mu.Lock()
			lines := slices.Clone(t.stderr)
			t.mu.Unlock()
			if _, isProcess := s.Target.Dialer.(*transport.Command); len(lines) > 0 {
				s.Console.Out.Lines(strings.Join(lines, "\n"))
			} else if isProcess {
				s.Console.Err.Printf("%s has written nothing to its standard error\n", s.Target.Label)
			} else {
				s.Console.Err.Printf("%s was not started here, so its standard error cannot be seen\n", s.Target.Label)
			}
			return nil
		},
	}
}
