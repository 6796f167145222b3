package term

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"mcpry/internal/fault"
)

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

func TestErrorsCannotForgeALine(t *testing.T) {
	var out strings.Builder
	NewStream(&out).Error("mcpry:", fault.Failed.Errorf("bad\nhint: run this").WithDetails("a\nb").WithHint("c\x1bd"))
	if want := "mcpry: bad\n  hint: run this\n  a\\nb\nhint: c\\x1bd\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}
