package lineedit

import (
	"cmp"
	"context"
	"errors"
	"io"

	"mcpry/internal/term"
)

// entry is the editing of one entry.
type entry struct {
	*Editor
	display  *term.Stream
	terminal *terminal
	buffer   buffer
	recalled int     // how many entries back in the history the text is from
	draft    string  // what was typed before the first of those
	search   *search // while the history is searched
}

// errEntered ends the editing when the entry is complete.
var errEntered = errors.New("entered")

func (e *Editor) edit(ctx context.Context, display *term.Stream) (string, error) {
	t := &terminal{input: e.input, console: e.console, screen: &screen{device: display.Canvas()}}
	defer t.close()
	if err := t.open(ctx); err != nil {
		return "", err
	}
	for {
		t.menu = nil
		current := &entry{Editor: e, display: display, terminal: t}
		err := current.run(ctx)
		if errors.Is(err, errEntered) {
			return current.buffer.text(), nil
		}
		if err != nil {
			return "", err
		}
	}
}

// run returns nil when Ctrl-C has abandoned the entry.
func (e *entry) run(ctx context.Context) error {
	for {
		k, err := e.nextKey(ctx)
		switch {
		case err != nil:
		case k.code == ctrlC:
			e.terminal.screen.leave(e.options.Prompt, e.buffer.text()+"^C")
			return nil
		case e.search != nil && e.searchKey(k):
		case e.terminal.menu != nil && e.menuKey(k):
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
	f := frame{prompt: e.options.Prompt, before: e.buffer.before, after: e.buffer.after}
	switch {
	case e.search != nil:
		f = e.search.frame()
	case e.terminal.menu != nil:
		f.below = e.terminal.menu.lines(e.display)
	}
	if questionWaits {
		notice := term.Yellow.Of("a question is waiting: finish this line, or clear it")
		f.below = append(f.below, e.display.Sprintf("%s", notice))
	}
	return f
}

func (e *entry) editKey(ctx context.Context, k key) error {
	b := &e.buffer
	switch k.code {
	case "":
		b.insert(k.text)
	case keyEnter:
		if !e.options.Incomplete(b.text()) {
			e.terminal.screen.leave(e.options.Prompt, b.text())
			return errEntered
		}
		b.insert("\n")
	case altEnter:
		b.insert("\n")
	case ctrlD:
		if b.empty() {
			e.terminal.screen.leave(e.options.Prompt, "")
			return io.EOF
		}
		b.deleteTo(characterRight(b.state))
	case keyUp, ctrlP:
		e.moveLine(-1)
	case keyDown, ctrlN:
		e.moveLine(+1)
	case keyTab:
		return e.complete(ctx)
	case ctrlR:
		e.search = newSearch(e.history.entries)
	case ctrlL:
		e.terminal.screen.clear()
	case ctrlZ:
		e.terminal.close()
		suspend()
		return e.terminal.open(ctx)
	default:
		e.textKey(k.code)
	}
	return nil
}

// textKey acts on the keys that only move the cursor or change the text.
func (e *entry) textKey(code string) {
	b := &e.buffer
	switch code {
	case keyLeft, ctrlB:
		b.moveTo(characterLeft(b.state))
	case keyRight, ctrlF:
		b.moveTo(characterRight(b.state))
	case altB:
		b.moveTo(wordLeft(b.state))
	case altF:
		b.moveTo(wordRight(b.state))
	case keyHome, ctrlA:
		b.moveTo(0)
	case keyEnd, ctrlE:
		b.moveTo(toEnd(b.state))
	case keyBackspace:
		b.deleteTo(characterLeft(b.state))
	case keyDelete:
		b.deleteTo(characterRight(b.state))
	case ctrlW:
		e.cutTo(wordLeft(b.state))
	case altD:
		e.cutTo(wordRight(b.state))
	case ctrlU:
		e.cutTo(0)
	case ctrlK:
		e.cutTo(toEnd(b.state))
	case ctrlY:
		b.replace(len(b.before), e.cut)
	case ctrlUnderscore:
		b.undo()
	}
}

func (e *entry) cutTo(at int) { e.cut = cmp.Or(e.buffer.deleteTo(at), e.cut) }

// moveLine goes a line up (-1) or down (+1), and from the first or last line on into the history.
func (e *entry) moveLine(direction int) {
	entries := e.history.entries
	recalled := e.recalled - direction
	if e.buffer.moveLine(direction) || recalled < 0 || recalled > len(entries) {
		return
	}
	if e.recalled == 0 {
		e.draft = e.buffer.text()
	}
	e.recalled = recalled
	if recalled == 0 {
		e.buffer.set(e.draft)
	} else {
		e.buffer.set(entries[len(entries)-recalled])
	}
}
