// Package filter narrows the tools that a server offers. It is a server that wraps a server, so a tool that
// it takes out is gone for every command alike: it is not listed, and a call to it never leaves mcpry.
package filter

import (
	"strings"

	"github.com/tidwall/match"
)

// Rules say which tools stay. The zero value keeps them all.
type Rules struct {
	// Only holds globs, one of which a tool must match. Nil keeps every tool, and an empty list keeps none.
	Only []string
	// Hide holds globs that take a tool out, whatever Only says.
	Hide []string
	// ReadOnly keeps the tools that their server marks read-only.
	ReadOnly bool
}

// IsZero reports whether the rules keep every tool.
func (r Rules) IsZero() bool { return r.Only == nil && len(r.Hide) == 0 && !r.ReadOnly }

// Match reports whether a name matches a glob, in any letter case. A backslash takes the next character literally.
func Match(name, glob string) bool { return match.MatchNoCase(name, glob) }

// Literal returns the glob that matches this name alone.
func Literal(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`).Replace(name)
}
