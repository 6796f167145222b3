package lineedit

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"mcpry/internal/term"
)

const (
	menuRows        = 12
	completeTimeout = 5 * time.Second
)

// menu is the candidates for a word. Tab steps through them.
type menu struct {
	wordStart  int
	typed      string // the word before any was chosen
	candidates []Candidate
	chosen     int // or -1
}

func (e *entry) complete(ctx context.Context) error {
	if e.options.Complete == nil {
		return nil
	}
	m, err := e.candidates(ctx)
	if err != nil || len(m.candidates) == 0 {
		return err
	}
	if len(m.candidates) == 1 {
		e.accept(m.wordStart, m.candidates[0])
		return nil
	}
	m.typed = e.buffer.before[m.wordStart:]
	if shared := sharedPrefix(m.candidates); len(shared) > len(m.typed) {
		m.typed = shared
		e.buffer.replace(m.wordStart, shared)
	}
	e.terminal.menu = m
	return nil
}

// candidates goes on reading keys, so that Ctrl-C can stop the wait for a slow server.
func (e *entry) candidates(ctx context.Context) (*menu, error) {
	m := &menu{chosen: -1}
	line := e.buffer.before
	asking, stop := context.WithTimeout(ctx, completeTimeout)
	defer stop()
	found := make(chan struct{})
	go func() {
		defer close(found)
		m.wordStart, m.candidates = e.options.Complete(asking, line)
	}()
	for !bytes.Contains(e.input.typed, []byte(ctrlC)) && e.terminal.wait(asking, found) == nil {
		select {
		case <-found:
			return m, nil
		default:
		}
	}
	return &menu{}, ctx.Err()
}

func (e *entry) accept(wordStart int, c Candidate) {
	isWhole := c.Value != "" && !strings.ContainsAny(c.Value[len(c.Value)-1:], "=./:")
	if isWhole && !strings.HasPrefix(e.buffer.after, " ") {
		c.Value += " "
	}
	e.buffer.replace(wordStart, c.Value)
}

// menuKey reports whether the key was the menu's. Any other closes it.
func (e *entry) menuKey(k key) bool {
	m := e.terminal.menu
	switch k.code {
	case keyTab, keyDown:
		m.chosen = (m.chosen + 1) % len(m.candidates)
		e.buffer.replace(m.wordStart, m.candidates[m.chosen].Value)
		return true
	case shiftTab, keyUp:
		m.chosen = (max(m.chosen, 0) + len(m.candidates) - 1) % len(m.candidates)
		e.buffer.replace(m.wordStart, m.candidates[m.chosen].Value)
		return true
	}
	e.terminal.menu = nil
	switch {
	case k.code == keyEnter && m.chosen >= 0:
		e.accept(m.wordStart, m.candidates[m.chosen])
	case k.code == ctrlG, k.code == keyEscape:
		e.buffer.replace(m.wordStart, m.typed)
	default:
		return false
	}
	return true
}

// lines returns the page that holds the chosen candidate.
func (m *menu) lines(display *term.Stream) []string {
	first := max(m.chosen, 0) / menuRows * menuRows
	page := m.candidates[first:min(first+menuRows, len(m.candidates))]
	width := 0
	for _, c := range page {
		width = max(width, ansi.StringWidthWc(c.Value))
	}
	var lines []string
	for i, c := range page {
		mark, style := " ", term.Plain
		if first+i == m.chosen {
			mark, style = ">", term.Cyan
		}
		gap := strings.Repeat(" ", width-ansi.StringWidthWc(c.Value))
		line := display.Sprintf("%s %s%s  %s", mark, style.Of(c.Value), gap, term.Dim.Of(c.Description))
		lines = append(lines, strings.TrimRight(line, " "))
	}
	if len(page) < len(m.candidates) {
		count := fmt.Sprintf("%d to %d of %d; type more, or Tab to go on", first+1, first+len(page), len(m.candidates))
		lines = append(lines, display.Sprintf("  %s", term.Dim.Of(count)))
	}
	return lines
}

func sharedPrefix(candidates []Candidate) string {
	shared := candidates[0].Value
	for _, c := range candidates {
		for !strings.HasPrefix(c.Value, shared) {
			_, size := utf8.DecodeLastRuneInString(shared)
			shared = shared[:len(shared)-size]
		}
	}
	return strings.TrimSuffix(shared, `\`) // half of an escape
}
