package agent

import (
	"slices"
	"strings"

	"mcpry/internal/mcp/filter"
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

// Approves reports whether a tool runs without a question. What allowed it by name or by hint lapses when it changes.
func (a *Agent) Approves(t *Tool) bool {
	isAllowed := a.AllowReadOnly && t.ReadOnly() || slices.ContainsFunc(a.Allow, func(glob string) bool {
		return a.matches(glob, t)
	})
	return a.approvesAll(t.Server) || (isAllowed || t.always) && !t.hasChanged()
}

func (a *Agent) approvesAll(s *Server) bool { return a.AllowAll || s.Trusted }

// matches goes by the names that the user chose for a server, and never by the one that it claims. A tool cannot
// take another server's approval by having "server:" in its own name.
func (a *Agent) matches(glob string, t *Tool) bool {
	binds := func(s *Server) bool {
		return slices.ContainsFunc(s.names, func(name string) bool { return strings.HasPrefix(glob, name+":") })
	}
	return (binds(t.Server) || !slices.ContainsFunc(a.Servers, binds)) && filter.Matches(glob, t.ID, t.Server.names...)
}
