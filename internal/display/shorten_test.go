package display

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestHeadlineMarksEveryCut(t *testing.T) {
	for text, want := range map[string]string{
		" Reads a file.\n":           "Reads a file.",
		"Reads a file.\r\nAnd more.": "Reads a file. …",
		strings.Repeat("a", 81):      strings.Repeat("a", 80) + "…",
	} {
		if got := Headline(text); got != want {
			t.Errorf("Headline(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestFirstSentence(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "",
		"\n  Reads a.txt.\n":                    "Reads a.txt.",
		"Reads a file. It may be large.":        "Reads a file. …",
		"Reads\r\n   a file.":                   "Reads a file.",
		"Reads a file\r\n  \r\n  path: where":   "Reads a file …",
		"Reads a file\nArgs: path":              "Reads a file …",
		"Finds a city, e.g. London.":            "Finds a city, e.g. London.",
		"Takes approx. one second":              "Takes approx. one second",
		"读取文件。然后返回。":                            "读取文件。 …",
		strings.Repeat("文", 20):                 strings.Repeat("文", 10) + "…",
		"Reads a file that is very long indeed": "Reads a file that is very long…",
		"Reads a file that is extremely long":   "Reads a file that is extremely…",
		"Reads a file that is uncommonly long":  "Reads a file that is…",
	} {
		if got := FirstSentence(text, 30); got != want {
			t.Errorf("FirstSentence(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestStartAndEndKeepsBothWithinTheLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "word ", "\n", "é", "文", "🙂"}
	for range 2000 {
		var b strings.Builder
		for range random.IntN(200) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		text, limit := b.String(), random.IntN(400)
		got := StartAndEnd(text, limit)
		if len(text) <= limit {
			if got != text {
				t.Fatalf("%q fits in %d bytes, but became %q", text, limit, got)
			}
			continue
		}
		start, rest, _ := strings.Cut(got, "\n[… ")
		_, end, isMarked := strings.Cut(rest, " cut …]\n")
		kept := len(start) + len(end)
		if !isMarked || !utf8.ValidString(got) || !strings.HasPrefix(text, start) || !strings.HasSuffix(text, end) ||
			kept > limit || kept < limit*3/4-8 {
			t.Fatalf("StartAndEnd(%q, %d) = %q", text, limit, got)
		}
	}
}
