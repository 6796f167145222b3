package lineedit

import (
	"context"
	"errors"
	"io"

	"github.com/nyaosorg/go-readline-ny/keys"

	"mcpry/internal/term"
)

// entry is the editing of one entry.
type entry struct {
	*Editor
	display  *term.Stream
	terminal *terminal
	buffer   buffer
	menu     *menu   // while candidates are shown
	search   *search // while the history is searched
}

// errEntered ends the editing when the entry is complete.
var errEntered = errors.New("entered")

func (e *Editor) edit(ctx context.Context, display *term.Stream) (text string, err error) {
	t := &terminal{input: e.input, console: e.console, screen: &screen{device: display.Canvas()}}
	defer t.close()
	for err = t.open(ctx); err == nil; {
		e.buffers.with(ctx, e.history, func(b buffer) {
			err = (&entry{Editor: e, display: display, terminal: t, buffer: b}).run(ctx)
			text = b.text()
		})
	}
	if errors.Is(err, errEntered) {
		return text, nil
	}
	return "", err
}

// run returns nil when Ctrl-C has abandoned the entry.
func (e *entry) run(ctx context.Context) error {
	for {
		k, err := e.nextKey(ctx)
		switch {
		case err != nil:
		case k.code == keys.CtrlC:
			e.terminal.screen.leave(e.options.Prompt, e.buffer.text()+"^C")
			return nil
		case e.search != nil && e.searchKey(k):
		case e.menu != nil && e.menuKey(k):
		default:
			err = e.editKey(ctx, k)
		}
		if err != nil {
			return err
		}
	}
}

// nextKey draws only when it must wait, so a burst of keys is drawn once.
func (e *entry) nextKey(ctx context.Context) (key, error) {
	for {
		if k, ok := e.terminal.key(); ok {
			return k, nil
		}
		// A question never takes the keyboard in mid-word, where keys meant for the prompt would answer it.
		wanted, changed := e.console.KeyboardWanted()
		if wanted && e.buffer.empty() && e.search == nil && len(e.input.typed) == 0 {
			e.terminal.close()
			if err := e.terminal.open(ctx); err != nil {
				return key{}, err
			}
			continue
		}
		e.terminal.screen.draw(e.frame(wanted))
		if err := e.terminal.wait(ctx, changed); err != nil {
			return key{}, err
		}
	}
}

func (e *entry) frame(questionWaits bool) frame {
	f := frame{prompt: e.options.Prompt, before: e.buffer.before(), after: e.buffer.after()}
	switch {
	case e.search != nil:
		f = e.search.frame()
	case e.menu != nil:
		f.below = e.menu.lines(e.display)
	}
	if questionWaits {
		f.below = append(f.below, e.display.Sprintf("%s", term.Yellow.Of("a question is waiting: finish this line, or clear it")))
	}
	return f
}

func (e *entry) editKey(ctx context.Context, k key) error {
	b := e.buffer
	switch k.code {
	case "":
		b.insert(k.text)
	case keys.Enter:
		if !e.options.Incomplete(b.text()) {
			e.terminal.screen.leave(e.options.Prompt, b.text())
			return errEntered
		}
		fallthrough
	case altEnter:
		b.insert("\n")
	case keys.CtrlD:
		if b.empty() {
			e.terminal.screen.leave(e.options.Prompt, "")
			return io.EOF
		}
		b.press(ctx, keys.Delete)
	case keys.Up, keys.CtrlP:
		if !b.moveLine(-1) {
			b.press(ctx, k.code)
		}
	case keys.Down, keys.CtrlN:
		if !b.moveLine(+1) {
			b.press(ctx, k.code)
		}
	case keys.CtrlI:
		return e.complete(ctx)
	case keys.CtrlR:
		e.search = newSearch(e.history.entries)
	case keys.CtrlL:
		e.terminal.screen.clear()
	case keys.CtrlZ:
		e.terminal.close()
		suspend()
		return e.terminal.open(ctx)
	case keys.CtrlQ, keys.CtrlV: // the library would read the next key itself
	case keys.CtrlT: // the library panics when a swap is undone
	default:
		b.press(ctx, k.code)
	}
	return nil
}
