package lineedit

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// key is a key press, or a run of typed or pasted text.
type key struct {
	code string // one of the constants below, or a sequence that means nothing here
	text string
}

// The usual code of each key.
const (
	ctrlA = "\x01"
	ctrlB = "\x02"
	ctrlC = "\x03"
	ctrlD = "\x04"
	ctrlE = "\x05"
	ctrlF = "\x06"
	ctrlG = "\x07"
	ctrlK = "\x0b"
	ctrlL = "\x0c"
	ctrlN = "\x0e"
	ctrlP = "\x10"
	ctrlR = "\x12"
	ctrlU = "\x15"
	ctrlW = "\x17"
	ctrlY = "\x19"
	ctrlZ = "\x1a"

	ctrlUnderscore = "\x1f"
	keyTab         = "\t"
	keyEnter       = "\r"
	keyEscape      = "\x1b"
	keyBackspace   = "\x7f"
	keyUp          = "\x1b[A"
	keyDown        = "\x1b[B"
	keyRight       = "\x1b[C"
	keyLeft        = "\x1b[D"
	keyEnd         = "\x1b[F"
	keyHome        = "\x1b[H"
	keyDelete      = "\x1b[3~"
	shiftTab       = "\x1b[Z"
	altB           = "\x1bb"
	altD           = "\x1bd"
	altF           = "\x1bf"
	altEnter       = "\x1b\r"
)

// synonyms are the other codes that terminals send for a key, and the keys that do the same as another.
var synonyms = map[string]string{
	"\n": keyEnter, "\b": keyBackspace,
	"\x1bOA": keyUp, "\x1bOB": keyDown, "\x1bOC": keyRight, "\x1bOD": keyLeft,
	"\x1bOH": keyHome, "\x1b[1~": keyHome, "\x1b[7~": keyHome,
	"\x1bOF": keyEnd, "\x1b[4~": keyEnd, "\x1b[8~": keyEnd,
	"\x1b[1;3D": altB, "\x1b[1;5D": altB, // Alt-Left, Ctrl-Left
	"\x1b[1;3C": altF, "\x1b[1;5C": altF, // Alt-Right, Ctrl-Right
	"\x1b[1;5H": ctrlU, "\x1b[1;5F": ctrlK, // Ctrl-Home, Ctrl-End
	"\x1b\x7f": ctrlW, "\x1b\b": ctrlW, // Alt-Backspace
}

// decode returns the first key of typed and its size, which is 0 until all of it has come.
func decode(typed []byte) (key, int) {
	if rest, ok := bytes.CutPrefix(typed, []byte(ansi.BracketedPasteStart)); ok {
		pasted, rest, ok := bytes.Cut(rest, []byte(ansi.BracketedPasteEnd))
		if !ok {
			return key{}, 0
		}
		text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(pasted))
		return key{text: text}, len(typed) - len(rest)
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
