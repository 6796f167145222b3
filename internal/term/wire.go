package term

import (
	"strings"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
)

// WireLog shows one connection's events: a line a step, or with Full, every
// message as it was sent.
type WireLog struct {
	To   *Stream
	Full bool

	ours, theirs jsonrpc.Pending[wire.Event] // each side numbers its own requests
}

// WireLine is an event as it is shown.
type WireLine struct {
	Style  Style
	Text   string // empty if the event is not shown; only HTTP headers take several lines
	Method string // of the message, or of the request that it answers
}

// Print writes the line behind a prefix.
func (l WireLine) Print(s *Stream, prefix string) {
	for part := range strings.Lines(l.Text) {
		s.Printf("%s%s\n", Dim.Of(prefix), l.Style.Of(strings.TrimSuffix(part, "\n")))
	}
}

// Show writes an event. It is a wire.Tap.
func (l *WireLog) Show(e wire.Event) {
	l.To.Batch(func(s *Stream) { l.Describe(e).Print(s, "") })
}

// Describe words an event. It must be given each of a connection's in turn.
func (l *WireLog) Describe(e wire.Event) WireLine {
	switch e.Kind {
	case wire.Sent:
		return l.message(e, Cyan, "-> ")
	case wire.Received:
		return l.message(e, Green, "<- ")
	case wire.Stderr:
		return WireLine{Style: Dim, Text: "stderr: " + safeLine(e.Text)}
	case wire.Stray:
		return WireLine{Style: Yellow, Text: "stray: " + safeLine(e.Text)}
	case wire.Step, wire.Warning, wire.Notice:
		return WireLine{Style: Dim, Text: "* " + safeLine(e.Text)}
	}
	if l.Full {
		return WireLine{Style: Dim, Text: e.Words()}
	}
	return WireLine{}
}

func (l *WireLog) message(e wire.Event, style Style, arrow string) WireLine {
	m := e.Message
	method := m.Method
	request, paired := l.pair(e)
	if paired {
		method = request.Message.Method
	}
	var text string
	switch {
	case l.Full:
		text = m.JSON.OneLine()
	case !m.IsResponse():
		text = Summary(m)
	case paired:
		text = method + " " + display.Duration(e.Time.Sub(request.Time)) + verdict(m)
	default:
		text = "reply to unknown request " + m.ID.Raw() + verdict(m)
	}
	return WireLine{style, arrow + safeLine(text), method}
}

// verdict says how a reply differs from a plain success.
func verdict(reply *jsonrpc.Message) string {
	if err := reply.Err(); err != nil {
		return " failed: " + err.Error()
	}
	if reply.Result.Get("isError").Bool() {
		return " tool error"
	}
	if kind := reply.Result.Get("resultType").Text(); kind != "" && kind != "complete" {
		return " " + kind
	}
	return ""
}

// pair notes a request, and for a response returns the request that it answers.
func (l *WireLog) pair(e wire.Event) (request wire.Event, ok bool) {
	senders, receivers := &l.ours, &l.theirs
	if e.Kind == wire.Received {
		senders, receivers = receivers, senders
	}
	switch m := e.Message; {
	case m.IsRequest():
		senders.Add(m.ID, e)
	case m.Method == mcp.NotifyCancelled:
		senders.Take(m.Params.Get("requestId"))
	case m.IsResponse():
		return receivers.Take(m.ID)
	}
	return wire.Event{}, false
}

// Summary returns a request or notification in one short line, without its _meta.
func Summary(m *jsonrpc.Message) string {
	words := []string{m.Method}
	params := m.Params
	if subject := mcp.Subject(m.Method, params); subject != "" {
		words = append(words, subject)
		params = params.Get("arguments")
	} else if params.IsObject() {
		params = params.With("_meta", rawjson.Value{})
	}
	if params.Exists() && (params.Raw() != "{}" || m.Method == mcp.MethodCallTool) {
		words = append(words, fault.Excerpt(params.OneLine(), 200))
	}
	return safeLine(strings.Join(words, " "))
}
