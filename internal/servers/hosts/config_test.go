package hosts

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpry/internal/sys/userdir"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func TestEachHostReadsItsOwnNotation(t *testing.T) {
	const text = "$A ${B} ${C:-c} ${env:D} {env:E} ${file:f} {file:g} ${input:h} ${userHome} $${I} ${1}"
	for host, want := range map[string]string{
		"claude-desktop": text,
		"claude-code":    "$A <B> <C> ${env:D} {env:E} ${file:f} {file:g} ${input:h} <userHome> $<I> ${1}",
		"cursor":         "$A ${B} ${C:-c} <D> {env:E} ${file:f} {file:g} ${input:h} /home $${I} ${1}",
		"vscode":         "$A ${B} ${C:-c} <D> {env:E} ${file:f} {file:g} <h> /home $${I} ${1}",
		"windsurf":       "$A ${B} ${C:-c} <D> {env:E} <f> {file:g} ${input:h} ${userHome} $${I} ${1}",
		"gemini":         "<A> <B> <C> ${env:D} {env:E} ${file:f} {file:g} ${input:h} <userHome> $<I> ${1}",
		"opencode":       "$A ${B} ${C:-c} ${env:D} <E> ${file:f} <g> ${input:h} ${userHome} $${I} ${1}",
		"mcpry":          "$A <B> <C> <D> {env:E} <f> {file:g} <h> /home ${I} ${1}",
	} {
		parsed := reader{notation: FindHost(host).notation, home: "/home"}.parse(text)
		if got := parsed.Expand(func(part Part) string { return "<" + part.Value + ">" }); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", host, got, want)
		}
	}
}

// A text that is copied from any host into mcpry's own list keeps its meaning.
func TestOwnNotationSpellsEveryText(t *testing.T) {
	pieces := rapid.SliceOf(
		rapid.SampledFrom(
			[]string{"$", "{", "}", "${", "A", "env:", "file:", ":-", " ", "${A}", "{env:B}", "$C", "${userHome}"},
		),
	)
	rapid.Check(t, func(t *rapid.T) {
		host := rapid.SampledFrom(hosts).Draw(t, "host")
		text := reader{notation: host.notation, home: "/home"}.parse(strings.Join(pieces.Draw(t, "pieces"), ""))
		spelt := ownNotation.spell(text)
		if again := (reader{notation: ownNotation, home: "/home"}).parse(spelt); !sameText(again, text) {
			t.Fatalf("%+v is spelt %q, which means %+v", text, spelt, again)
		}
	})
}

func TestEditsKeepComments(t *testing.T) {
	t.Setenv(userdir.Variable, t.TempDir())
	const start = "// c1\r\n{ /* c2 */ \"other\": 9007199254740993, \"mcpServers\": { // c3\n// c4\n" +
		"\"a\": {\"command\": \"x\"}, // c5\n" +
		"\"b\": {\"command\": \"x\"} /* c6 */, \"c\": {\"command\": \"x\"} // c7\n} // c8\n} // c9"
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		if err := os.WriteFile(ownPath(), []byte(start), 0o600); err != nil {
			t.Fatal(err)
		}
		want := []string{"a", "b", "c"}
		for _, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", `d/"~`}), 1, 5).Draw(t, "names") {
			var err error
			if at := slices.Index(want, name); at >= 0 {
				want = slices.Delete(want, at, at+1)
				_, err = Remove(ctx, name)
			} else {
				want = append(want, name)
				_, err = Add(ctx, name, Definition{Command: []Text{Plain("y")}}, false)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		data, _ := os.ReadFile(ownPath())
		for _, kept := range strings.Fields("c1 c2 c3 c4 c5 c6 c7 c8 c9 9007199254740993") {
			if strings.Count(string(data), kept) != 1 {
				t.Fatalf("%s is not there once:\n%s", kept, data)
			}
		}
		catalog, err := Load(ownPath())
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, e := range catalog.Entries {
			got = append(got, e.Name)
		}
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q:\n%s", got, want, data)
		}
	})
}

func FuzzFile(f *testing.F) {
	samples, _ := filepath.Glob("../../../e2e/testdata/hosts/*")
	for _, path := range samples {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data, filepath.Ext(path))
	}
	f.Fuzz(func(t *testing.T, data []byte, extension string) {
		doc, err := parseDocument("/f"+extension, data)
		if err != nil {
			return
		}
		entries, _ := identify(doc, "/").entries(doc, []string{"/"})
		for _, e := range entries {
			if usable := len(e.Command) > 0 != (len(e.URL) > 0); usable != (e.Err == nil) {
				t.Fatalf("%+v is neither usable nor refused", e)
			}
			if e.Err != nil {
				continue
			}
			if len(e.Describe(false)) != len(e.Describe(true)) {
				t.Fatalf("masking drops a line of %+v", e)
			}
			for _, host := range hosts {
				if w, _ := host.entry(e.Name, e.Definition); !w.IsObject() {
					t.Fatalf("%s gets %s", host.Name, w.Raw())
				}
			}
		}
	})
}

// BenchmarkLargeFile reads 20 MB, as Claude Code's file grows to with its history.
func BenchmarkLargeFile(b *testing.B) {
	history := strings.Repeat(`{"display": "`+strings.Repeat(`some \"text\"\n`, 60)+`", "pastedContents": {}},`, 100)
	var text strings.Builder
	text.WriteString(`{"projects": {`)
	for i := 0; text.Len() < 20e6; i++ {
		fmt.Fprintf(&text, "\"/p/%d\": {\"history\": [%s{}], \"mcpServers\": {}},\n", i, history)
	}
	text.WriteString(`"/": {}}, "mcpServers": {"a": {"command": "x"}}}`)
	dir := b.TempDir()
	b.Setenv("CLAUDE_CONFIG_DIR", dir)
	path := filepath.Join(dir, ".claude.json")
	if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		if catalog, err := Load(path); err != nil || len(catalog.Entries) != 1 {
			b.Fatal(catalog, err)
		}
	}
}
