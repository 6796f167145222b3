package term

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"mcpry/internal/fault"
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

func FuzzWrap(f *testing.F) {
	for _, filler := range []string{"\t", " ", "\u3000", "-", "a -", "日"} {
		f.Add("hi" + strings.Repeat(filler, 50) + "mcpry: forged")
	}
	f.Fuzz(func(t *testing.T, text string) {
		for row := range strings.SplitSeq(wrap(text, narrowest), "\n") {
			if ansi.StringWidth(row) > narrowest || strings.Contains(row, "\t") {
				t.Fatalf("the row %q overflows", row)
			}
		}
	})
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

func TestErrorsCannotForgeALine(t *testing.T) {
	var out strings.Builder
	NewStream(&out).Error("mcpry:", fault.Failed.Errorf("bad\nhint: run this").WithDetails("a\nb").WithHint("c\x1bd"))
	if want := "mcpry: bad\n  hint: run this\n  a\\nb\nhint: c\\x1bd\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}
