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
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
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
			case env.Server.Command != nil && env.Server.Kind != servers.Kept:
				env.Console.Err.Printf("%s has written nothing to its standard error\n", env.Server.Label)
			default:
				env.Console.Err.Printf("%s was not started here, so its standard error cannot be seen\n",
					env.Server.Label)
			}
			return nil, nil
		},
	}
}

// The bounds of a recap. Past them, it keeps its first event and its newest.
const (
	recapEvents = 1000
	recapSize   = 8 << 20
	messageSize = 1 << 20
	excerptSize = 2 << 10 // of a message that is larger
)

// recap is what last shows: the requests of the latest command that made any, with all that
// passed until they were answered.
type recap struct {
	inCommand bool
	stale     bool // a command has begun since the first of events

	events   []wire.Event
	size     int
	omitted  int
	open     jsonrpc.Pending[struct{}]
	prepared bool // all the requests so far only prepared the way
}

func (r *recap) note(e wire.Event) {
	m := e.Message
	belongs := r.open.Len() > 0
	switch {
	case e.Kind == wire.Step, e.IsForUser():
		belongs = false
	case m == nil:
	case e.Kind == wire.Sent && m.IsRequest():
		belongs = r.noteRequest(m)
	case e.Kind == wire.Sent && m.Method == mcp.NotifyCancelled:
		_, belongs = r.open.Take(m.Params.Get("requestId"))
	case e.Kind == wire.Sent && m.IsNotification():
		belongs = r.inCommand
		if belongs && r.stale {
			r.restart()
		}
	case e.Kind == wire.Received && m.IsResponse():
		_, wasOpen := r.open.Take(m.ID)
		belongs = wasOpen || !m.ID.IsSet()
	case m.Method == mcp.NotifyListening: // its request stays open, and would take in all that follows
		_, belongs = r.open.Take(m.Params.Get("_meta", mcp.MetaSubscriptionID))
	}
	if belongs {
		r.keep(e)
	}
}

func (r *recap) noteRequest(m *jsonrpc.Message) (belongs bool) {
	prepares := isPreparation(m)
	if prepares && !r.inCommand { // it is for Tab
		return false
	}
	polls := !r.inCommand && strings.HasPrefix(m.Method, "tasks/")
	if !polls && (r.stale || r.prepared && !prepares) {
		r.restart()
	}
	r.prepared = prepares && (r.prepared || len(r.events) == 0)
	r.open.Add(m.ID, struct{}{})
	return true
}

// isPreparation recognises the requests that are made on the way to another.
func isPreparation(m *jsonrpc.Message) bool {
	return m.Method == mcp.MethodDiscover || m.Method == mcp.MethodInitialize || m.Method == mcp.MethodComplete ||
		mcp.ListOf(m.Method) != nil
}

func (r *recap) restart() { *r = recap{inCommand: r.inCommand} }

func (r *recap) keep(e wire.Event) {
	if size := sizeOf(e); size > messageSize {
		text := e.Words()
		if e.Message != nil {
			text = e.Message.JSON.Raw()
		}
		text = string(e.Kind) + " " + display.Size(size) + ": " + fault.Excerpt(text, excerptSize)
		e = wire.Event{Time: e.Time, Kind: wire.Step, Text: text}
		r.omitted++
	}
	r.events = append(r.events, e)
	r.size += sizeOf(e)
	for len(r.events) > recapEvents || r.size > recapSize {
		r.size -= sizeOf(r.events[1])
		r.omitted++
		r.events[0], r.events[1] = wire.Event{}, r.events[0] // the first takes the place of the second
		r.events = r.events[1:]
	}
}

func sizeOf(e wire.Event) int {
	if e.Message != nil {
		return len(e.Message.JSON.Raw())
	}
	return len(e.Words())
}
