package lineedit

import (
	"bytes"
	"context"
	"os"
	"os/signal"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/cancelreader"
	xterm "golang.org/x/term"

	"mcpry/internal/term"
)

// terminal is the keyboard and the screen, for as long as a prompt holds them.
type terminal struct {
	*input
	console *term.Console
	screen  *screen
	menu    *menu // while candidates are shown

	chunks  chan chunk
	resized chan os.Signal
	undo    []func()
}

// open takes the terminal. Even after a failure, close gives back what was taken.
func (t *terminal) open(ctx context.Context) error {
	release, err := t.console.TakeKeyboard(ctx)
	if err != nil {
		return err
	}
	t.undo = append(t.undo, release)
	fd := int(t.terminal.Fd())
	cooked, err := xterm.GetState(fd)
	if err != nil {
		return err
	}
	t.undo = append(t.undo, func() { _ = xterm.Restore(fd, cooked) }) // it fails only once the terminal is gone
	if err := makeRaw(fd); err != nil {
		return err
	}
	if err := t.listen(typedAhead(fd)); err != nil {
		return err
	}
	t.resized = make(chan os.Signal, 1)
	notifyResize(t.resized)
	t.undo = append(t.undo, func() { signal.Stop(t.resized) })

	t.undo = append(t.undo, t.console.Divert(t.screen), t.screen.close)
	t.screen.open()
	return nil
}

func (t *terminal) close() {
	for i := len(t.undo) - 1; i >= 0; i-- {
		t.undo[i]()
	}
	t.undo = nil
}

// listen reads keys until close, which keeps those that no line has used.
func (t *terminal) listen(typedAhead bool) error {
	reader, err := cancelreader.NewReader(t.terminal)
	if err != nil {
		return err
	}
	chunks := make(chan chunk)
	go func() {
		defer close(chunks)
		for room := make([]byte, 64<<10); ; typedAhead = false {
			n, err := reader.Read(room)
			read := room[:n]
			if typedAhead { // Linux queues a Ctrl-D that comes before raw mode as a zero
				read = bytes.ReplaceAll(read, []byte{0}, []byte(ctrlD))
			}
			chunks <- chunk{string(read), err}
			if err != nil {
				return
			}
		}
	}()
	t.chunks = chunks
	t.undo = append(t.undo, func() {
		if reader.Cancel() {
			for read := range chunks {
				t.typed = append(t.typed, read.text...)
			}
		}
		_ = reader.Close()
	})
	return nil
}

// key returns the next key, if one has been typed.
func (t *terminal) key() (key, bool) {
	k, size := decode(t.typed)
	t.typed = t.typed[size:]
	return k, size > 0
}

// wait returns on more keys, or on anything else that may change the prompt.
func (t *terminal) wait(ctx context.Context, changed <-chan struct{}) error {
	// Escape is a key of its own only if no sequence follows.
	var alone <-chan time.Time
	if len(t.typed) == 1 && t.typed[0] == ansi.ESC {
		alone = time.After(100 * time.Millisecond)
	}
	select {
	case read, ok := <-t.chunks:
		if !ok {
			return os.ErrClosed
		}
		t.typed = append(t.typed, read.text...)
		return read.err
	case <-alone:
		t.typed = []byte(ctrlG) // which does all that Escape does
	case <-t.outdated:
		t.menu = nil
	case <-t.resized:
	case <-changed:
	case <-ctx.Done():
	}
	return ctx.Err()
}
