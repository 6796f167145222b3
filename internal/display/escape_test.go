package display

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestEscape(t *testing.T) {
	const text = "é日\x1b[2J\ta\r\nb\rc\u009b\u202e\xff"
	if got, want := Escape(text), "é日\\x1b[2J\ta\nb\\rc\\u009b\\u202e\\xff"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUnseenCharacters(t *testing.T) {
	const text = "é\U000e0041\u200d\ufe0f\u3164"
	if got, want := Escape(text), "é\\udb40\\udc41\u200d\ufe0f\u3164"; got != want {
		t.Errorf("Escape gave %q, want %q", got, want)
	}
	if got, want := Reveal(text), `é\udb40\udc41\u200d\ufe0f\u3164`; got != want {
		t.Errorf("Reveal gave %q, want %q", got, want)
	}
}

func FuzzEscapeLine(f *testing.F) {
	f.Add("plain \uFFFD")
	f.Add("\x00\n\x7f\xc2\x9b\xc2")
	f.Fuzz(func(t *testing.T, text string) {
		got := EscapeLine(text)
		if !utf8.ValidString(got) || strings.ContainsFunc(got, unicode.IsControl) || EscapeLine(got) != got {
			t.Fatalf("got %q", got)
		}
	})
}
