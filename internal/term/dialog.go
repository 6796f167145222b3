package term

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"mcpry/internal/fault"

	"github.com/muesli/cancelreader"
	"golang.org/x/term"
)

// Dialog is an exchange with the person at the terminal. It writes to standard
// error and reads the terminal itself, so pipes stay clean.
type Dialog struct {
	*Stream
	console  *Console
	ctx      context.Context
	keyboard int // its descriptor
	lines    *bufio.Reader
}

// CanAsk reports whether a person is there to answer a question.
func (c *Console) CanAsk() bool { return c.Err.IsTerminal() }

// Converse runs one dialog at a time, or returns fault.ErrUnattended.
func (c *Console) Converse(ctx context.Context, talk func(*Dialog) error) error {
	if !c.CanAsk() {
		return fault.ErrUnattended
	}
	release, err := c.TakeKeyboard(ctx)
	if err != nil {
		return err
	}
	defer release()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c.dialog.Store(&cancel)
	keyboard, err := os.OpenFile(keyboardDevice, os.O_RDWR, 0)
	if err != nil {
		return fault.ErrUnattended
	}
	defer keyboard.Close()
	reader, err := cancelreader.NewReader(keyboard)
	if err != nil {
		return err
	}
	defer reader.Close()
	defer context.AfterFunc(ctx, func() { reader.Cancel() })()
	lines := bufio.NewReader(reader)
	return talk(&Dialog{Stream: c.Err, console: c, ctx: ctx, keyboard: int(keyboard.Fd()), lines: lines})
}

// CancelDialog ends the dialog that has the keyboard, if there is one.
func (c *Console) CancelDialog() {
	if cancel := c.dialog.Load(); cancel != nil {
		(*cancel)()
	}
}

// Ask prints a prompt as Printf does, and returns the line typed. Ctrl-D gives
// io.EOF, and the end of the dialog's context gives its error.
func (d *Dialog) Ask(format string, args ...any) (string, error) {
	answered := d.pose(format, args)
	line, err := d.lines.ReadString('\n')
	answered(err != nil)
	if err != nil {
		if d.ctx.Err() != nil {
			err = d.ctx.Err()
		}
		return "", err
	}
	return strings.TrimRight(line, "\r\n"), nil
}

// AskSecret is Ask, but what is typed does not show.
func (d *Dialog) AskSecret(format string, args ...any) (string, error) {
	modes, err := term.MakeRaw(d.keyboard)
	if err != nil {
		return "", err
	}
	answered := d.pose(format, args)
	secret, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{d.lines, io.Discard}, "").ReadPassword("")
	_ = term.Restore(d.keyboard, modes)
	answered(true)
	if errors.Is(err, io.EOF) || d.ctx.Err() != nil { // in raw mode, Ctrl-C is only a key
		return "", context.Canceled
	}
	return secret, err
}

// Consent is Ask for a permission. Keys typed earlier do not count: they may answer a prompt that a model or a
// server drew.
func (d *Dialog) Consent(format string, args ...any) (string, error) {
	if err := discardTyped(d.keyboard); err != nil {
		return "", err
	}
	answer, err := d.Ask(format, args...)
	return strings.TrimSpace(answer), err
}

// Confirm is Consent to a question whose default answer is no.
func (d *Dialog) Confirm(format string, args ...any) (bool, error) {
	answer, err := d.Consent(format+" [y/N] ", args...)
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}

// pose shows a question, and keeps it the last line until it is answered.
func (d *Dialog) pose(format string, args []any) (answered func(endLine bool)) {
	q := &question{ctx: d.ctx, device: d.terminal, text: d.Sprintf(format, args...)}
	restore := d.console.Divert(q)
	_, _ = q.device.WriteString(q.text) // a terminal that has gone fails the read too
	return func(endLine bool) {
		if endLine {
			_, _ = q.device.WriteString("\n")
		}
		restore()
		d.write(string(q.partial))
	}
}

// question repeats itself below all other output, so that nothing can take its place.
type question struct {
	ctx     context.Context
	device  *os.File
	text    string
	partial []byte // output that waits for the end of its line
}

func (q *question) Write(output []byte) (_ int, err error) {
	n, end := len(output), bytes.LastIndexByte(output, '\n')+1
	if end > 0 && q.ctx.Err() == nil { // what follows a withdrawn question waits for its end
		_, err = q.device.WriteString("\n" + string(q.partial) + string(output[:end]) + q.text)
		q.partial = nil
		output = output[end:]
	}
	q.partial = append(q.partial, output...)
	return n, err
}
