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
		slices.ContainsFunc(mcp.Lists, func(list *mcp.List) bool { return list.Method == m.Method })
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
