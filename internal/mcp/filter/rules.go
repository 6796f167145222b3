// Package filter narrows the tools that a server offers. It is a server that wraps a server, so a tool that
// it takes out is gone for every command alike: it is not listed, and a call to it never leaves mcpry.
//
// A Filter goes by Rules, or by the server's pin, which also covers prompts and instructions. It judges each item
// as a list passes. Where the verdict needs the whole item, a call waits until the filter has seen the whole list.
package filter

import (
	"slices"
	"strings"

	"github.com/tidwall/match"
)

// Rules say which tools stay. The zero value keeps them all.
type Rules struct {
	// Only holds globs, one of which a tool must match. Nil keeps every tool, and an empty list keeps none.
	Only []string `json:"only,omitzero"`
	// Hide holds globs that take a tool out, whatever Only says.
	Hide []string `json:"hide,omitempty"`
	// ReadOnly keeps the tools that their server marks read-only.
	ReadOnly bool `json:"readOnly,omitzero"`
}

// IsZero reports whether the rules keep every tool.
func (r Rules) IsZero() bool { return r.Only == nil && len(r.Hide) == 0 && !r.ReadOnly }

// And returns the rules that keep a tool just where both r and other do. No glob says what two patterns of Only
// have in common. There the result keeps less than it might, and is not exact.
func (r Rules) And(other Rules) (both Rules, exact bool) {
	both = Rules{Hide: union(r.Hide, other.Hide), ReadOnly: r.ReadOnly || other.ReadOnly}
	switch {
	case r.Only == nil || slices.Contains(r.Only, "*") && other.Only != nil:
		both.Only = other.Only
		return both, true
	case other.Only == nil || slices.Contains(other.Only, "*"):
		both.Only = r.Only
		return both, true
	}
	ours, oursLeft := within(r.Only, other.Only)
	theirs, theirsLeft := within(other.Only, r.Only)
	both.Only = append([]string{}, union(ours, theirs)...)
	return both, !oursLeft || !theirsLeft
}

// within returns the globs whose every tool the others keep too, and whether a pattern had to be left out.
func within(globs, others []string) (kept []string, leftOut bool) {
	for _, glob := range globs {
		name, isName := Name(glob)
		if slices.Contains(others, glob) || isName && MatchesAny(name, others) {
			kept = append(kept, glob)
		} else if !isName {
			leftOut = true
		}
	}
	return kept, leftOut
}

func union(a, b []string) (all []string) {
	seen := map[string]bool{}
	for _, glob := range slices.Concat(a, b) {
		if !seen[glob] {
			seen[glob] = true
			all = append(all, glob)
		}
	}
	return all
}

// MatchesAny reports whether a name matches one of the globs.
func MatchesAny(name string, globs []string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return Match(name, glob) })
}

// Name is the reverse of Literal. It reports false for a glob that has a wildcard.
func Name(glob string) (name string, ok bool) {
	name = strings.NewReplacer(`\\`, `\`, `\*`, "*", `\?`, "?").Replace(glob)
	return name, Literal(name) == glob
}

// Match reports whether a name matches a glob, in any letter case. A backslash takes the next character literally.
func Match(name, glob string) bool { return match.MatchNoCase(name, glob) }

// Literal returns the glob that matches this name alone.
func Literal(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`).Replace(name)
}
