package display

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Escape makes visible every character that could drive a terminal, reorder
// what it shows, or hide words in it. Newlines and tabs stay, and CRLF becomes a newline.
func Escape(text string) string { return escape(text, true, isUnsafe) }

// EscapeLine is Escape for text that must stay on one line.
func EscapeLine(text string) string { return escape(text, false, isUnsafe) }

// Reveal is Escape for text that a person approves. It shows even the unseen
// characters that emoji and some scripts need, since they can carry data.
func Reveal(text string) string {
	return escape(text, true, func(r rune) bool {
		return !unicode.IsGraphic(r) ||
			unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
	})
}

func isUnsafe(r rune) bool {
	isTag := 0xE0000 <= r && r <= 0xE007F // a copy of ASCII, which a model reads and a terminal hides
	return isTag || unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func escape(text string, multiline bool, needsEscape func(rune) bool) string {
	var b strings.Builder
	copied := 0
	for i, r := range text {
		if ' ' <= r && r <= '~' || multiline && (r == '\n' || r == '\t') {
			continue
		}
		_, size := utf8.DecodeRuneInString(text[i:])
		broken := r == utf8.RuneError && size == 1
		if !broken && !needsEscape(r) {
			continue
		}
		b.WriteString(text[copied:i])
		copied = i + size
		switch {
		case multiline && strings.HasPrefix(text[i:], "\r\n"):
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r == '\t':
			b.WriteString(`\t`)
		case broken || r < ' ':
			fmt.Fprintf(&b, `\x%02x`, text[i])
		default: // in JSON's notation, so that escaped JSON stays valid
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&b, `\u%04x`, unit)
			}
		}
	}
	if copied == 0 {
		return text
	}
	b.WriteString(text[copied:])
	return b.String()
}
