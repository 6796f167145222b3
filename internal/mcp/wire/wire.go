// Package wire is the one stream of events that -v, --trace, --record, the
// REPL's `last` and check all watch.
package wire

import (
	"fmt"
	"slices"
	"time"

	"mcpry/internal/mcp/jsonrpc"
)

// Kind says what happened. Recordings store these names.
type Kind string

// The kinds of event.
const (
	Sent     Kind = "sent"     // a Message to the server
	Received Kind = "received" // a Message from the server
	Stray    Kind = "stray"    // Text that is no message, where only messages belong
	Stderr   Kind = "stderr"   // a line of Text from the server's standard error
	Step     Kind = "step"     // Text about what mcpry did: a start, a retry, a login step
	Detail   Kind = "detail"   // Text too fine for -v, such as HTTP headers
)

// Event is one thing that happened on a connection. Whoever emits it has
// already masked the credentials in its Text.
type Event struct {
	Time    time.Time
	Kind    Kind
	Message *jsonrpc.Message
	Text    string
	Err     error // of Stray text that was meant as a reply
}

// Tap watches events. It is called from many goroutines, and the connection
// waits for it. A nil Tap watches nothing.
type Tap func(Event)

// Message emits a Sent or Received event.
func (t Tap) Message(kind Kind, m *jsonrpc.Message) {
	if t != nil {
		t(Event{Time: time.Now(), Kind: kind, Message: m})
	}
}

// Text emits an event of any other kind.
func (t Tap) Text(kind Kind, text string) {
	if t != nil {
		t(Event{Time: time.Now(), Kind: kind, Text: text})
	}
}

// Garbled emits a reply that could not be read, as Stray text.
func (t Tap) Garbled(text string, err error) {
	if t != nil {
		t(Event{Time: time.Now(), Kind: Stray, Text: text, Err: err})
	}
}

// Stepf emits a Step.
func (t Tap) Stepf(format string, args ...any) {
	if t != nil {
		t.Text(Step, fmt.Sprintf(format, args...))
	}
}

// Join returns a tap that feeds each of taps in turn.
func Join(taps ...Tap) Tap {
	taps = slices.DeleteFunc(slices.Clone(taps), func(t Tap) bool { return t == nil })
	if len(taps) == 0 {
		return nil
	}
	return func(e Event) {
		for _, tap := range taps {
			tap(e)
		}
	}
}
