package repl

import (
	"slices"
	"strings"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/wire"
)

// The bounds of an exchange. Past them, it keeps its first event and its newest.
const (
	exchangeEvents = 1000
	exchangeSize   = 8 << 20
	messageSize    = 1 << 20
	excerptSize    = 2 << 10 // of a message that is larger
)

// exchange is the requests of the latest command that made any, with all that
// passed until they were answered.
type exchange struct {
	inCommand bool
	stale     bool // a command has begun since the first of events

	events   []wire.Event
	size     int
	omitted  int
	open     map[string]bool // the ids of the requests not yet answered
	prepared bool            // all the requests so far only prepared the way
}

func (x *exchange) note(e wire.Event) {
	m := e.Message
	switch {
	case e.Kind == wire.Step, e.IsForUser():
	case m == nil:
		x.keepIf(len(x.open) > 0, e)
	case e.Kind == wire.Sent && m.IsRequest():
		x.noteRequest(e)
	case e.Kind == wire.Sent && m.Method == mcp.NotifyCancelled:
		x.keepIf(take(x.open, m.Params.Get("requestId").Text()), e)
	case e.Kind == wire.Sent && m.IsNotification():
		if x.inCommand {
			x.restartIf(x.stale)
			x.keepIf(true, e)
		}
	case e.Kind == wire.Received && m.IsResponse():
		x.keepIf(take(x.open, m.ID.Text()) || !m.ID.IsSet(), e)
	case m.Method == mcp.NotifyListening: // its request stays open, and would take in all that follows
		x.keepIf(take(x.open, m.Params.Get("_meta", mcp.MetaSubscriptionID).Text()), e)
	default:
		x.keepIf(len(x.open) > 0, e)
	}
}

func (x *exchange) noteRequest(e wire.Event) {
	m := e.Message
	prepares := isPreparation(m)
	if prepares && !x.inCommand { // it is for Tab
		return
	}
	polls := !x.inCommand && strings.HasPrefix(m.Method, "tasks/")
	x.restartIf(x.open == nil || !polls && (x.stale || x.prepared && !prepares))
	x.prepared = prepares && (x.prepared || len(x.events) == 0)
	x.open[m.ID.Text()] = true
	x.keepIf(true, e)
}

// isPreparation recognises the requests that are made on the way to another.
func isPreparation(m *jsonrpc.Message) bool {
	return m.Method == mcp.MethodDiscover || m.Method == mcp.MethodInitialize || m.Method == mcp.MethodComplete ||
		slices.ContainsFunc(mcp.Lists, func(list *mcp.List) bool { return list.Method == m.Method })
}

func (x *exchange) restartIf(condition bool) {
	if condition {
		*x = exchange{inCommand: x.inCommand, open: map[string]bool{}}
	}
}

func (x *exchange) keepIf(condition bool, e wire.Event) {
	if !condition {
		return
	}
	if size := sizeOf(e); size > messageSize {
		text := e.Words()
		if e.Message != nil {
			text = e.Message.JSON.Raw()
		}
		e = wire.Event{Time: e.Time, Kind: wire.Step, Text: string(e.Kind) + " " + display.Size(size) + ": " + fault.Excerpt(text, excerptSize)}
		x.omitted++
	}
	x.events, x.size = append(x.events, e), x.size+sizeOf(e)
	for len(x.events) > exchangeEvents || x.size > exchangeSize {
		x.size, x.omitted = x.size-sizeOf(x.events[1]), x.omitted+1
		x.events[0], x.events[1] = wire.Event{}, x.events[0]
		x.events = x.events[1:]
	}
}

func sizeOf(e wire.Event) int {
	if e.Message != nil {
		return len(e.Message.JSON.Raw())
	}
	return len(e.Words())
}

func take(set map[string]bool, key string) bool {
	found := set[key]
	delete(set, key)
	return found
}
