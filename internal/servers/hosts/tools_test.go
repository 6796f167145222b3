package hosts

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpry/internal/mcp/filter"
)

func textOf(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 5), func(p []string) string {
		return strings.Join(p, "")
	})
}

func TestGlobsAfterAPrefixMatchTheSameTools(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		glob := textOf("a", "b", "_", "*", "*", "?").Draw(t, "glob")
		prefix := textOf("a", "b").Draw(t, "server") + "_"
		rests := afterPrefix(glob, prefix)
		for _, tool := range rapid.SliceOfN(textOf("a", "b", "_"), 20, 20).Draw(t, "tools") {
			if filter.MatchesAny(tool, rests) != filter.Match(prefix+tool, glob) {
				t.Fatalf("%q after %q is %q, which differs on %q", glob, prefix, rests, tool)
			}
		}
	})
}

func TestJoinedFiltersNeverKeepMore(t *testing.T) {
	keeps := func(r filter.Rules, tool string) bool {
		return (r.Only == nil || filter.MatchesAny(tool, r.Only)) && !filter.MatchesAny(tool, r.Hide)
	}
	globs := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "ab", "A", "a*", "*b", "?", "*", `\*`}), 0, 3)
	rules := rapid.Custom(func(t *rapid.T) filter.Rules {
		r := filter.Rules{Only: globs.Draw(t, "only")}
		if rapid.Bool().Draw(t, "hides") {
			r = filter.Rules{Hide: r.Only}
		}
		return r
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b := rules.Draw(t, "a"), rules.Draw(t, "b")
		both, isExact := a.And(b)
		for _, tool := range []string{"a", "b", "ab", "aab", "ba", "*"} {
			got, want := keeps(both, tool), keeps(a, tool) && keeps(b, tool)
			if got && !want || isExact && got != want {
				t.Fatalf("%+v and %+v is %+v, which differs on %q", a, b, both, tool)
			}
		}
	})
}

func TestMaskingKeepsReferences(t *testing.T) {
	for address, want := range map[string]string{
		"https://${HOST}:${PORT}/${file:~/a}?k=${KEY}#x": "https://${HOST}:${PORT}/${file:~/a}?k=***",
		"https://me:x${file:/a@b}y@host/mcp":             "https://***@host/mcp",
		"${BASE}/mcp?sesame":                             "${BASE}/mcp?***",
		"${BASE:-https://me:sesame@host}/${KEY:-sesame}": "https://***@host/${KEY}",
	} {
		if got := (Definition{URL: ParseText(address)}).Masked().URL; got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", address, got, want)
		}
	}
}
