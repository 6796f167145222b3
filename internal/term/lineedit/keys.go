package lineedit

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/nyaosorg/go-readline-ny/keys"
)

// key is a key press, or a run of typed or pasted text.
type key struct {
	code string // as package keys names it
	text string
}

const altEnter = keys.Escape + keys.Enter

// synonyms are the other codes that terminals send for a key.
var synonyms = map[string]string{
	"\n": keys.Enter, keys.CtrlH: keys.Backspace, "\x1b\x7f": keys.AltBackspace,
	"\x1bOA": keys.Up, "\x1bOB": keys.Down, "\x1bOC": keys.Right, "\x1bOD": keys.Left,
	"\x1bOH": keys.Home, "\x1b[1~": keys.Home, "\x1b[7~": keys.Home,
	"\x1bOF": keys.End, "\x1b[4~": keys.End, "\x1b[8~": keys.End,
	"\x1b[1;3D": keys.CtrlLeft, "\x1b[1;3C": keys.CtrlRight,
}

// decode returns the first key of typed and its size, which is 0 until all of it has come.
func decode(typed []byte) (key, int) {
	if rest, ok := bytes.CutPrefix(typed, []byte(ansi.BracketedPasteStart)); ok {
		pasted, rest, ok := bytes.Cut(rest, []byte(ansi.BracketedPasteEnd))
		if !ok {
			return key{}, 0
		}
		return key{text: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(pasted))}, len(typed) - len(rest)
	}
	size := 0
	for utf8.FullRune(typed[size:]) {
		r, n := utf8.DecodeRune(typed[size:])
		if r < utf8.RuneSelf && unicode.IsControl(r) {
			break
		}
		size += n
	}
	if size > 0 {
		return key{text: string(typed[:size])}, size
	}
	size = codeSize(typed)
	code := string(typed[:size])
	if usual, ok := synonyms[code]; ok {
		code = usual
	}
	return key{code: code}, size
}

func codeSize(typed []byte) int {
	switch {
	case !utf8.FullRune(typed):
		return 0
	case typed[0] != ansi.ESC:
		return 1
	case len(typed) == 1:
		return 0
	case typed[1] == '[' || typed[1] == 'O':
		// Parameters run up to a final letter. A control key ends them too.
		end := bytes.IndexFunc(typed[2:], func(r rune) bool { return r < ' ' || r > '?' })
		if end < 0 {
			return 0
		}
		if final := typed[2+end]; final < '@' || final > '~' {
			return 2 + end
		}
		return 2 + end + 1
	case typed[1] == ansi.ESC || typed[1] == ansi.ETX || typed[1] >= utf8.RuneSelf:
		return 1
	}
	return 2 // a key with Alt
}
