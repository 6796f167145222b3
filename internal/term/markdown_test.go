package term

import (
	"flag"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"
)

// styledMarkdown returns what a colour terminal of 30 columns is sent.
func styledMarkdown(pieces ...string) string {
	var out strings.Builder
	s := NewStream(&out)
	s.colour = true
	m := s.Markdown(Plain.Of("AI: "))
	m.width = 30
	for _, piece := range pieces {
		m.Add(piece)
	}
	m.Close()
	return out.String()
}

var markdownSamples = map[string]string{
	"\nIt is **very _warm_** in `a*b`, 2 * 3.\n\n\n": "AI: It is <1>very</> <1;3>warm</> in <36>a*b</>, 2\n* 3.\n",
	"2*3*4 (a)**2+b**2\npkg/__init__.py **ok**":      "AI: 2*3*4 (a)**2+b**2\npkg/__init__.py <1>ok</>\n",
	"# Title\nsnake_case_name stays":                 "AI: \n<1>Title</>\nsnake_case_name stays\n",
	"Steps:\n\n1. one two three four five six seven\n  - inner\n> quoted\n---": "AI: Steps:\n\n1. one two three four five\n   six seven\n  • inner\n<2>│ </>quoted\n<2>" +
		strings.Repeat("─", 40) + "</>\n",
	"```go\n# not **styled**\n\n```\nend":           "AI: \n<2>```go</>\n<36># not **styled**</>\n\n<2>```</>\nend\n",
	"| a | b |\n|---|:-:|\n| *long* | c\\|d |\nend": "AI: \n<1>a</>   <2> │ </><1>b</>\n<3>long</><2> │ </>c|d\nend\n",
	"[my bank](http://e.x) <b>":                     "AI: <4>my</> <4>bank</> <2>(http://e.x)</> <b>\n",
	"\x1b[2J &#27;[2J":                              "AI: \\x1b[2J \\x1b[2J\n",
	"今日は**晴れ**です":                                   "AI: 今日は<1>晴れ</>です\n",
}

func TestMarkdownIsTheSameHoweverItIsCut(t *testing.T) {
	marks := strings.NewReplacer("\x1b[0m", "</>", "\x1b[1m", "<1>", "\x1b[2m", "<2>", "\x1b[3m", "<3>", "\x1b[4m",
		"<4>", "\x1b[36m", "<36>", "\x1b[1;3m", "<1;3>")
	for text, want := range markdownSamples {
		for _, pieces := range [][]string{{text}, strings.Split(text, "")} {
			if got := marks.Replace(styledMarkdown(pieces...)); got != want {
				t.Errorf("%q in %d pieces:\n got %q\nwant %q", text, len(pieces), got, want)
			}
		}
	}
}

func TestMarkdownShowsWordsAsTheyCome(t *testing.T) {
	var out strings.Builder
	s := NewStream(&out)
	s.colour = true
	m := s.Markdown(Span{})
	m.Add("One two thr")
	if out.String() != "One two" {
		t.Errorf("got %q", out.String())
	}
	m.Add("ee * ")
	for range longestHold {
		m.Add("x ")
	}
	if !strings.Contains(out.String(), "three * x x") {
		t.Errorf("an unclosed mark holds the text back: %q", out.String())
	}
}

func TestMarkdownLosesNoLetter(t *testing.T) {
	letters := func(text string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) {
				return r
			}
			return -1
		}, text)
	}
	_ = flag.Set("rapid.seed", "1")
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{"a", "bc", "晴", " ", "\t", "\n", "*", "**", "_", "`", "```",
			"|", "# ", "- ", "1. ", "> ", "[", "]", `\`})).Draw(t, "pieces")
		got, want := letters(ansi.Strip(styledMarkdown(pieces...))), "AI"+letters(strings.Join(pieces, ""))
		if got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func FuzzMarkdown(f *testing.F) {
	for text := range markdownSamples {
		f.Add(text, "")
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		shown := styledMarkdown(first, second)
		for _, sequence := range strings.Split(shown, "\x1b")[1:] {
			if !strings.HasPrefix(strings.TrimLeft(sequence, "[0123456789;"), "m") {
				t.Fatalf("an escape that is no style: %q", shown)
			}
		}
		if plain := ansi.Strip(shown); safe(plain) != plain {
			t.Fatalf("a control character: %q", shown)
		}
	})
}
