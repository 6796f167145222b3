package agent

import (
	"slices"
)

// Policy says which tools a model may use without asking.
// A glob matches a tool's own name; "server:glob" and "MEMBER__glob" bind it to one server.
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
		return a.Session.Server.MatchesStrictly(glob, t.ID)
	})
	return a.approvesAll(t) || (isAllowed || t.always) && !t.hasChanged()
}

func (a *Agent) approvesAll(t *Tool) bool { return a.AllowAll || t.Server.IsDemo() }
