package agent

import (
	"slices"
	"strings"

	"github.com/tidwall/match"
)

// Policy says which tools a model may use without asking.
// A glob matches a tool's own name; "server:glob" binds it to one server.
type Policy struct {
	Allow         []string
	AllowReadOnly bool // believes the servers' readOnlyHint
	AllowAll      bool
}

// Decision is the user's answer on one call.
type Decision int

// The decisions.
const (
	No Decision = iota
	Yes
	Always // for this tool, until its definition changes
)

// Approves reports whether a tool runs without a question.
func (a *Agent) Approves(t *Tool) bool {
	return t.Server.Trusted || t.always || a.AllowAll || a.AllowReadOnly && t.ReadOnly() ||
		a.matches(a.Allow, t.Server, t.ID)
}

// matches goes by the server's label, which the user chose, and never by the name that it claims.
func (a *Agent) matches(globs []string, server *Server, tool string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		if rest, bound := strings.CutPrefix(glob, server.Label+":"); bound {
			return match.Match(tool, rest)
		}
		isForAnother := slices.ContainsFunc(
			a.Servers,
			func(other *Server) bool { return strings.HasPrefix(glob, other.Label+":") },
		)
		return !isForAnother && match.Match(tool, glob)
	})
}
