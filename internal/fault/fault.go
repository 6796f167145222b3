// Package fault describes a failure the way a person needs it: the cause, the
// evidence, the next step, and the exit code.
//
//	return fault.Usage.Errorf("there is no script %s", name).WithHint("give its path")
//
// An error keeps its Kind and hint when it is wrapped, and the front end shows them.
package fault

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Kind is a class of failure. Its value is the process's exit code.
type Kind int

// The kinds of failure.
const (
	None        Kind = 0
	Failed      Kind = 1 // the answer was a failure
	Usage       Kind = 2 // the command was wrong, and no call was made
	Unreachable Kind = 3 // the server could not be started, reached or logged in to
	Timeout     Kind = 4
	Interrupted Kind = 130
)

// ErrReported ends a command with exit code 1 and no further message, once its
// output has shown the failure.
var ErrReported = errors.New("failed")

// ErrUnattended means that a question came up, and nobody is there to answer it.
var ErrUnattended = errors.New("no terminal to ask on")

// Error is an error with a kind, and perhaps evidence and a hint.
type Error struct {
	Kind    Kind
	Err     error
	Details []string // lines shown under the message
	Hint    string   // what to do next
}

// Errorf returns an error of this kind. It wraps as fmt.Errorf does.
func (k Kind) Errorf(format string, args ...any) *Error {
	return &Error{Kind: k, Err: fmt.Errorf(format, args...)}
}

// WithHint sets the next step.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// WithDetails adds lines of evidence.
func (e *Error) WithDetails(lines ...string) *Error {
	e.Details = append(e.Details, lines...)
	return e
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// KindOf classifies any error. One that states no kind is Failed.
func KindOf(err error) Kind {
	if err == nil {
		return None
	}
	if errors.Is(err, context.Canceled) {
		return Interrupted
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Failed
}

// Explain gathers the details of err and all that it wraps, and the outermost hint.
func Explain(err error) (details []string, hint string) {
	for e, ok := errors.AsType[*Error](err); ok; e, ok = errors.AsType[*Error](e.Err) {
		details = append(details, e.Details...)
		if hint == "" {
			hint = e.Hint
		}
	}
	return details, hint
}

// Cause picks the detail that most likely says what went wrong: the last to name an error, since a stack trace
// may follow it, or else the last of all. The command line is never it.
func Cause(details []string) (cause string) {
	namesError := func(line string) bool { return strings.Contains(line, "Error") && !strings.HasPrefix(line, "at ") }
	for _, line := range details {
		line = strings.TrimSpace(line)
		if !strings.HasPrefix(line, "ran: ") && (namesError(line) || !namesError(cause)) {
			cause = line
		}
	}
	return cause
}

// Excerpt shortens text to about limit bytes for quoting in a message.
func Excerpt(text string, limit int) string {
	for i := range text {
		if i >= limit {
			return text[:i] + "…"
		}
	}
	return text
}
