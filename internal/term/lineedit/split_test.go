package lineedit

import (
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"pgregory.net/rapid"
)

func TestSplit(t *testing.T) {
	for line, want := range map[string][]string{
		``:                                   {},
		` call  echo	a=1 `:                   {"call", "echo", "a=1"},
		`a="b c" 'd "e"' f\ g ''`:            {"a=b c", `d "e"`, "f g", ""},
		`add {"a": 5, "b": "} it's"} --jq .`: {"add", `{"a": 5, "b": "} it's"}`, "--jq", "."},
		`x:={"a": [1, 2]} y=["a b", "\""]`:   {`x:={"a": [1, 2]}`, `y=["a b", "\""]`},
		`x:="a \"b\"" y:='{"a": 1}'`:         {`x:="a \"b\""`, `y:={"a": 1}`},
		`greeting://{name} a=b={c d}`:        {"greeting://{name}", "a=b={c", "d}"},
		`p=C:\data\1 "\d\n\$\\" $HOME *`:     {`p=C:\data\1`, `\d\n\$\`, "$HOME", "*"},
		`r=\d+\.\[\$ p=C:\me\.ssh t=\[x`:     {`r=\d+\.\[\$`, `p=C:\me\.ssh`, "t=[x"},
		"a \\\n b\\\nc {\n\"é\": 1\n}":       {"a", "bc", "{\n\"é\": 1\n}"},
	} {
		if got, err := Split(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("Split(%q) = %q, %v; want %q", line, got, err, want)
		}
	}
}

func TestOpenEnds(t *testing.T) {
	for _, c := range []struct {
		line, message string
		continues     bool
	}{
		{`call x {"a": [1,`, "column 10: the text ends too early", true},
		{`call x {a: 1`, "invalid JSON at column 2", false},
		{`call x {"a": "b}`, "the text ends too early", false},
		{`é m="two`, `the " at column 5 is never closed`, true},
		{`echo m=it's`, "the ' at column 10 is never closed", false},
		{`echo \`, "ends in a backslash", true},
	} {
		if _, err := Split(c.line); err == nil || !strings.Contains(err.Error(), c.message) {
			t.Errorf("Split(%q) gave %v, want %q", c.line, err, c.message)
		}
		if got := Unfinished()(c.line); got != c.continues {
			t.Errorf("Unfinished(%q) = %v", c.line, got)
		}
	}
}

func TestSplitUndoesShellQuoting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(rapid.StringOf(rapid.RuneFrom([]rune("a1é \t\n'\"\\=:&")))).Draw(t, "words")
		if got, err := Split(shellquote.Join(want...)); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s gave %q, %v", shellquote.Join(want...), got, err)
		}
	})
}

// The lines that mcpry offers for pasting are in single quotes, which hold any character.
func TestSplitUndoesSingleQuotes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringOf(rapid.RuneFrom([]rune("a1é \t\n'\"\\{}[]=:&$"))).Draw(t, "word")
		line := "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		if got, err := Split(line); err != nil || !slices.Equal(got, []string{word}) {
			t.Fatalf("%s gave %q, %v", line, got, err)
		}
	})
}

func TestSplitUndoesescape(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringOfN(rapid.RuneFrom([]rune("aé \t'\"\\{}[=:")), 1, -1, -1).Draw(t, "word")
		if got, err := Split(escape(word)); err != nil || !slices.Equal(got, []string{word}) {
			t.Fatalf("%s gave %q, %v", escape(word), got, err)
		}
	})
}

func FuzzSplit(f *testing.F) {
	f.Add("call x {\"a\":\n[1]} b:=\"c\" 'd\ne' \\\n")
	f.Fuzz(func(t *testing.T, text string) {
		unfinished, end := Unfinished(), 0
		for line := range strings.Lines(text) {
			end += len(line)
			so := strings.TrimSuffix(text[:end], "\n")
			words, err := Words(so)
			if open := unfinished(so); open != Unfinished()(so) || open && err == nil {
				t.Fatalf("%q: unfinished is %v, and the error %v", so, open, err)
			}
			if !slices.IsSortedFunc(words, func(a, b Word) int { return a.End - b.Start }) {
				t.Fatalf("%q: the words overlap: %v", so, words)
			}
		}
	})
}
