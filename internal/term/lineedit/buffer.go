package lineedit

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// buffer is the text being edited, and the states that it can be put back to.
type buffer struct {
	state
	earlier []state
	typing  bool // the last change was typing, which the next joins in one step of undo
}

// state is a text, split at the cursor.
type state struct{ before, after string }

func (s state) text() string { return s.before + s.after }
func (s state) empty() bool  { return s == state{} }

func (b *buffer) change(to state) {
	if to != b.state {
		b.earlier = append(b.earlier, b.state)
		b.state = to
	}
	b.typing = false
}

func (b *buffer) undo() {
	if last := len(b.earlier) - 1; last >= 0 {
		b.state = b.earlier[last]
		b.earlier = b.earlier[:last]
	}
	b.typing = false
}

func (b *buffer) insert(text string) {
	if b.typing {
		b.before += text
	} else {
		b.replace(len(b.before), text)
	}
	b.typing = true
}

// replace puts text in the place of the bytes from start to the cursor.
func (b *buffer) replace(start int, text string) { b.change(state{b.before[:start] + text, b.after}) }

func (b *buffer) set(text string) { b.change(state{before: text}) }

// moveTo puts the cursor at an offset in the text.
func (b *buffer) moveTo(at int) {
	text := b.text()
	b.state = state{text[:at], text[at:]}
	b.typing = false
}

// deleteTo removes and returns the text between the cursor and an offset.
func (b *buffer) deleteTo(at int) (deleted string) {
	text := b.text()
	start, end := min(at, len(b.before)), max(at, len(b.before))
	b.change(state{text[:start], text[end:]})
	return text[start:end]
}

// The functions below return the offset that a key moves the cursor to, or deletes up to.

func toEnd(s state) int { return len(s.before) + len(s.after) }

func characterLeft(s state) int {
	lineStart := strings.LastIndexByte(strings.TrimSuffix(s.before, "\n"), '\n') + 1
	at := lineStart
	for rest := s.before[lineStart:]; rest != ""; rest = rest[len(firstCharacter(rest)):] {
		at = len(s.before) - len(rest)
	}
	return at
}

func characterRight(s state) int { return len(s.before) + len(firstCharacter(s.after)) }

func wordLeft(s state) int {
	return len(strings.TrimRightFunc(strings.TrimRightFunc(s.before, unicode.IsSpace), isInWord))
}

func wordRight(s state) int {
	return toEnd(s) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(s.after, unicode.IsSpace), isInWord))
}

func isInWord(r rune) bool { return !unicode.IsSpace(r) }

// firstCharacter returns what a person sees as one, such as a letter with its accent.
func firstCharacter(text string) string {
	if text == "" {
		return ""
	}
	character, _ := ansi.FirstGraphemeCluster(text, ansi.WcWidth)
	return character
}

// moveLine moves the cursor a line up (-1) or down (+1), if there is one.
func (b *buffer) moveLine(direction int) bool {
	lineStart := strings.LastIndexByte(b.before, '\n') + 1
	column := ansi.StringWidthWc(b.before[lineStart:])
	switch lineEnd := strings.IndexByte(b.after, '\n'); {
	case direction < 0 && lineStart > 0:
		b.moveTo(strings.LastIndexByte(b.before[:lineStart-1], '\n') + 1)
	case direction > 0 && lineEnd >= 0:
		b.moveTo(len(b.before) + lineEnd + 1)
	default:
		return false
	}
	rest := b.after
	for column > 0 && rest != "" && rest[0] != '\n' {
		character := firstCharacter(rest)
		column -= ansi.StringWidthWc(character)
		rest = rest[len(character):]
	}
	b.moveTo(toEnd(b.state) - len(rest))
	return true
}
