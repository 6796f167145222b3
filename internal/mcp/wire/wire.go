// Package wire is the one stream of events that -v, --trace, --record, the
// REPL's `last` and check all watch.
//
// Whoever does something emits an Event on a Tap: a message that passed, a line of the server's log, a step or
// a warning. That is how the core tells the user things without knowing of a terminal. Join feeds several
// watchers from one Tap.
package wire

import (
	"fmt"
	"slices"
	"time"

	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/secret"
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
	Warning  Kind = "warning"  // Text about a fault that does not stop the work
	Notice   Kind = "notice"   // Text that the user should see, such as which model is in use
)

// Event is one thing that happened on a connection. The run's secrets are masked in its Text,
// but a Message is as it travelled: whoever shows or stores one masks it.
type Event struct {
	Time    time.Time
	Kind    Kind
	Message *jsonrpc.Message
	Text    string
	Err     error // of Stray text that was meant as a reply

	word func() string // of a Detail
}

// Words returns the event's text, which for a Detail is put together only now.
func (e Event) Words() string {
	if e.word != nil {
		return secret.Mask(e.word())
	}
	return e.Text
}

// IsForUser reports whether the event is shown even when no log is asked for.
func (e Event) IsForUser() bool { return e.Kind == Warning || e.Kind == Notice }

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
		t(Event{Time: time.Now(), Kind: kind, Text: secret.Mask(text)})
	}
}

// Garbled emits a reply that could not be read, as Stray text.
func (t Tap) Garbled(text string, err error) {
	if t != nil {
		t(Event{Time: time.Now(), Kind: Stray, Text: secret.Mask(text), Err: err})
	}
}

// Stepf emits a Step.
func (t Tap) Stepf(format string, args ...any) {
	if t != nil {
		t.Text(Step, fmt.Sprintf(format, args...))
	}
}

// Warnf emits a Warning.
func (t Tap) Warnf(format string, args ...any) { t.Text(Warning, fmt.Sprintf(format, args...)) }

// Detail emits a Detail. Few taps want those, so word runs only for one that does.
func (t Tap) Detail(word func() string) {
	if t != nil {
		t(Event{Time: time.Now(), Kind: Detail, word: word})
	}
}

// Without returns a tap that passes on all but one kind of event.
func (t Tap) Without(kind Kind) Tap {
	return func(e Event) {
		if t != nil && e.Kind != kind {
			t(e)
		}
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
