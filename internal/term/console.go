// Package term owns the terminal: all output, its escaping, and questions.
//
// A Console has two Streams. Only a format string is trusted there: every argument is masked and escaped, so
// that a server's text can neither show a secret nor drive the terminal. Results go into a pipe exactly as they
// came. One reader at a time has the keyboard, be it a Dialog or the line editor, and while it does, other
// output is diverted to appear above its line.
package term

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"golang.org/x/term"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/wire"
)

// Console is a program's contact with its user. Out carries results alone.
type Console struct {
	In       io.Reader
	Out, Err *Stream
	keyboard chan struct{}                      // holds a token while someone reads the terminal
	waiting  atomic.Int32                       // how many wait for the keyboard
	wanted   chan struct{}                      // signals a change in waiting
	dialog   atomic.Pointer[context.CancelFunc] // ends the latest dialog
}

// NewConsole returns a console over the three standard streams, or stand-ins.
func NewConsole(in io.Reader, out, err io.Writer) *Console {
	shared := new(screen)
	return &Console{In: in, Out: newStream(out, shared), Err: newStream(err, shared),
		keyboard: make(chan struct{}, 1), wanted: make(chan struct{}, 1)}
}

// IsTyped reports whether standard input is a terminal.
func (c *Console) IsTyped() bool {
	file, ok := c.In.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Divert sends what is meant for the terminal to w, and shows no status line,
// until restore is called. A prompt uses it to keep its place below other output.
func (c *Console) Divert(w io.Writer) (restore func()) {
	sendTo := func(destination func(*Stream) io.Writer) {
		c.Err.screen.mu.Lock()
		defer c.Err.screen.mu.Unlock()
		c.Err.writeLocked("") // which clears the status line
		for _, s := range []*Stream{c.Out, c.Err} {
			if s.IsTerminal() {
				s.w = destination(s)
			}
		}
	}
	sendTo(func(*Stream) io.Writer { return w })
	return func() { sendTo(func(s *Stream) io.Writer { return s.terminal }) }
}

// Warnf reports something that does not stop the command.
func (c *Console) Warnf(format string, args ...any) {
	c.Err.Printf("%s "+format+"\n", append([]any{Yellow.Of("warning:")}, args...)...)
}

// Notify shows the events that are meant for the user whether or not logs are on. It is a wire.Tap.
func (c *Console) Notify(e wire.Event) {
	switch e.Kind {
	case wire.Warning:
		c.Warnf("%s", e.Text)
	case wire.Notice:
		c.Err.Printf("%s\n", e.Text)
	}
}

// Report shows an error on standard error, unless the output has shown it.
func (c *Console) Report(err error) {
	switch {
	case err == nil, errors.Is(err, fault.ErrReported):
	case fault.KindOf(err) == fault.Interrupted:
		c.Err.Printf("%s interrupted\n", Red.Of("mcpry:"))
	default:
		c.Err.Error("mcpry:", err)
	}
}

// Error writes an error behind a label, then its details and its hint.
func (s *Stream) Error(label string, err error) {
	details, hint := fault.Explain(err)
	lines := strings.Split(strings.TrimSpace(safe(err.Error())), "\n")
	s.Batch(func(s *Stream) {
		s.Printf("%s %s\n", Red.Of(label), lines[0])
		for _, line := range append(lines[1:], details...) {
			s.Printf("  %s\n", strings.ReplaceAll(line, "\t", "    "))
		}
		if hint != "" {
			s.Printf("%s %s\n", Cyan.Of("hint:"), hint)
		}
	})
}
