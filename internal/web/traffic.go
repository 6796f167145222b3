package web

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// What is kept of the traffic, and how much of that is shown at once.
const (
	keptEvents  = 10_000 // of messages, and again of log lines
	keptBytes   = 16 << 20
	keptMessage = 4 << 20 // of a larger one, only the start is kept
	keptLine    = 4 << 10
	shownEvents = 100
)

// exchange is a request with its reply, or a notification.
type exchange struct {
	ID             int
	Time           time.Time
	FromServer     bool
	Method         string
	Subject        string // the tool, prompt or resource
	State          string // waiting, answered, error and so on; empty for a notification
	Took           time.Duration
	Size           int // of the reply
	request, reply rawjson.Value
}

// logLine is a log message, a line of standard error, or something that mcpry did.
type logLine struct {
	Time   time.Time
	Source string
	Level  string // warning, error or empty
	Text   string
}

// traffic keeps what passed on one server's connections.
type traffic struct {
	mu           sync.Mutex
	exchanges    recent[exchange]
	lines        recent[logLine]
	ours, theirs jsonrpc.Pending[int] // each side numbers its own requests
}

func newTraffic() *traffic {
	return &traffic{
		exchanges: recent[exchange]{maxCount: keptEvents, maxSize: keptBytes},
		lines:     recent[logLine]{maxCount: keptEvents, maxSize: keptBytes},
	}
}

// note is a wire.Tap.
func (t *traffic) note(e wire.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e.Kind {
	case wire.Sent:
		t.noteMessage(e, &t.ours, &t.theirs)
	case wire.Received:
		t.noteMessage(e, &t.theirs, &t.ours)
	case wire.Stderr:
		t.log(logLine{e.Time, "stderr", "", e.Text})
	case wire.Stray:
		t.log(logLine{e.Time, "stdout", "warning", e.Text})
	case wire.Warning:
		t.log(logLine{e.Time, "mcpry", "warning", e.Text})
	case wire.Step, wire.Notice:
		t.log(logLine{e.Time, "mcpry", "", e.Text})
	case wire.Detail:
	}
}

func (t *traffic) noteMessage(e wire.Event, asked, answering *jsonrpc.Pending[int]) {
	m, kept := e.Message, bounded(e.Message.JSON)
	if m.IsResponse() {
		id, _ := answering.Take(m.ID)
		if x := t.exchanges.get(id); x != nil {
			x.State, x.reply = "answered", kept
			x.Took, x.Size = e.Time.Sub(x.Time), len(m.JSON.Raw())
			if m.Error.Exists() && (x.Method == mcp.MethodDiscover || x.Method == mcp.MethodInitialize) {
				x.State = "refused" // which is how the era is found, and no cause for alarm
			} else if m.Error.Exists() || m.Result.Get("isError").Bool() {
				x.State = "error"
			}
			t.exchanges.grow(id, len(kept.Raw()))
			return
		}
	}
	x := &exchange{
		ID: t.exchanges.total() + 1, Time: e.Time, FromServer: e.Kind == wire.Received, request: kept,
		Method:  shorten(cmp.Or(m.Method, "a reply to no request"), 100),
		Subject: shorten(m.Params.Get("name").Or(m.Params.Get("uri")).Text(), 200),
	}
	t.exchanges.add(x, len(kept.Raw()))
	switch {
	case m.IsRequest():
		x.State = "waiting"
		if id, isOpen := asked.Get(m.ID); isOpen { // a new connection numbers its requests anew
			t.end(id, "unanswered")
		}
		asked.Add(m.ID, x.ID)
	case m.Method == mcp.NotifyCancelled:
		id, _ := asked.Get(m.Params.Get("requestId"))
		t.end(id, "cancelled")
	case m.Method == mcp.NotifyLog:
		level := m.Params.Get("level").Text()
		text := strings.TrimSpace(m.Params.Get("logger").Text() + " " + m.Params.Get("data").Text())
		t.log(logLine{e.Time, shorten(level, 10), severityOf(level), text})
	}
}

// endAll marks the requests that a connection took with it.
func (t *traffic) endAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, id := range append(t.ours.Drain(), t.theirs.Drain()...) {
		t.end(id, "unanswered")
	}
}

func (t *traffic) end(id int, state string) {
	if x := t.exchanges.get(id); x != nil && x.State == "waiting" {
		x.State = state
	}
}

func (t *traffic) log(line logLine) {
	line.Text = shorten(line.Text, keptLine)
	t.lines.add(&line, len(line.Text))
}

func severityOf(level string) string {
	switch level {
	case "warning":
		return level
	case "error", "critical", "alert", "emergency":
		return "error"
	}
	return ""
}

// shorten masks the start of a text, which shares no memory with the whole.
func shorten(text string, limit int) string {
	return strings.Clone(secret.Mask(fault.Excerpt(text, limit)))
}

func bounded(message rawjson.Value) rawjson.Value {
	text := message.Raw()
	if len(text) <= keptMessage {
		return message
	}
	return rawjson.String(display.Size(len(text)) + ", which starts: " + shorten(text, keptLine))
}

// exchange returns a copy, which is empty if the message is no longer kept.
func (t *traffic) exchange(id int) exchange {
	t.mu.Lock()
	defer t.mu.Unlock()
	return *cmp.Or(t.exchanges.get(id), new(exchange))
}

// dock is the newest of the traffic, as the page shows it.
type dock struct {
	Total          int
	Exchanges      []exchange
	Lines          []logLine
	Open           exchange
	Request, Reply *node
}

func (t *traffic) dock(at address) dock {
	d := dock{Open: t.exchange(at.Message)}
	d.Request = newTree(d.Open.request, place{address: at, Of: ofRequest})
	d.Reply = newTree(d.Open.reply, place{address: at, Of: ofReply})
	matches := matcher(at.Find)

	t.mu.Lock()
	defer t.mu.Unlock()
	d.Total = t.exchanges.total()
	isFound := func(x *exchange) bool { return matches(x.Method, x.Subject, x.State) }
	d.Exchanges = t.exchanges.newest(shownEvents, isFound)
	d.Lines = t.lines.newest(2*shownEvents, func(l *logLine) bool { return matches(l.Source, l.Text) })
	return d
}

// matcher returns a test for texts that hold each of some words between them, in any letter case.
func matcher(filter string) func(texts ...string) bool {
	words := strings.Fields(strings.ToLower(filter))
	return func(texts ...string) bool {
		if len(words) == 0 {
			return true
		}
		whole := strings.ToLower(strings.Join(texts, " "))
		for _, word := range words {
			if !strings.Contains(whole, word) {
				return false
			}
		}
		return true
	}
}
