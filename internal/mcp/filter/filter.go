package filter

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/transport"
)

// Filter is a server with some of its tools taken out. Set its fields before its first use.
type Filter struct {
	Server transport.Dialer
	Rules  Rules
	// Reason says whose the rules are, as the hint of the error that a call to a filtered tool gets.
	Reason string
	// Matches reports whether a glob matches a tool of this server.
	Matches func(glob, tool string) bool
	// ListsFirst says that Matches can judge a tool only once the server has listed it.
	ListsFirst bool

	listed sync.Map // every tool that the server has listed, to whether it was kept
}

// Dial opens a connection to the server behind the filter.
func (f *Filter) Dial(ctx context.Context, link transport.Link) (transport.Transport, error) {
	c := &conn{Receiver: link.Receiver, filter: f, kept: map[string]bool{}}
	c.ctx, c.end = context.WithCancel(context.WithoutCancel(ctx))
	link.Receiver, link.Tap = c, c.narrowTap(link.Tap)
	var err error
	if c.server, err = f.Server.Dial(ctx, link); err != nil {
		c.end()
		return nil, err
	}
	return c, nil
}

// Matches reports whether a glob matches a tool of a server that goes by one of names.
func Matches(glob, tool string, names ...string) bool {
	return Match(tool, glob) || slices.ContainsFunc(names, func(name string) bool {
		rest, isBound := strings.CutPrefix(glob, name+":")
		return isBound && Match(tool, rest)
	})
}

// keepsName applies the rules that need only a tool's name.
func (f *Filter) keepsName(tool string) bool {
	matches := func(glob string) bool { return f.Matches(glob, tool) }
	isChosen := f.Rules.Only == nil || slices.ContainsFunc(f.Rules.Only, matches)
	return isChosen && !slices.ContainsFunc(f.Rules.Hide, matches)
}

func (f *Filter) keeps(tool mcp.Item) bool {
	kept := f.keepsName(tool.ID) && (tool.ReadOnly() || !f.Rules.ReadOnly)
	f.listed.Store(strings.Clone(tool.ID), kept)
	return kept
}

// HasListed reports whether a glob matches a tool that the server has listed, kept or not.
func (f *Filter) HasListed(glob string) bool {
	for tool := range f.listed.Range {
		if f.Matches(glob, tool.(string)) {
			return true
		}
	}
	return false
}

// Explain returns why a tool that the server lists is not on offer, and nil for any other.
func (f *Filter) Explain(tool string) error {
	if kept, isListed := f.listed.Load(tool); isListed && !kept.(bool) {
		return f.refusal(tool)
	}
	return nil
}

// Withheld is a call that a filter kept from its server.
type Withheld struct{ Tool string }

func (w *Withheld) Error() string {
	return fmt.Sprintf("tool %q is not on offer, so nothing was sent", fault.Excerpt(w.Tool, 200))
}

func (f *Filter) refusal(tool string) error {
	return &fault.Error{Kind: fault.Usage, Err: &Withheld{tool}, Hint: f.Reason}
}
