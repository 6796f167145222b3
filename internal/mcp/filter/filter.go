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

// Filter is a server with some of its tools taken out.
type Filter struct {
	server transport.Dialer
	rules  Rules
	names  []string
	reason string

	mu     sync.Mutex
	listed map[string]bool // every tool that the server has listed, and whether it was kept
}

// Wrap filters a server. A glob of the form "server:glob" holds for it if it starts with one of names.
// reason says whose the rules are, as the hint of the error that a call to a filtered tool gets.
func Wrap(server transport.Dialer, rules Rules, reason string, names ...string) *Filter {
	return &Filter{server: server, rules: rules, reason: reason, names: names, listed: map[string]bool{}}
}

// Dial opens a connection to the server behind the filter.
func (f *Filter) Dial(ctx context.Context, link transport.Link) (transport.Transport, error) {
	c := &conn{Receiver: link.Receiver, filter: f, readOnly: map[string]bool{}}
	c.ctx, c.end = context.WithCancel(context.WithoutCancel(ctx))
	link.Receiver, link.Tap = c, c.narrowTap(link.Tap)
	var err error
	if c.server, err = f.server.Dial(ctx, link); err != nil {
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
	matches := func(glob string) bool { return Matches(glob, tool, f.names...) }
	isChosen := f.rules.Only == nil || slices.ContainsFunc(f.rules.Only, matches)
	return isChosen && !slices.ContainsFunc(f.rules.Hide, matches)
}

func (f *Filter) keeps(tool mcp.Item) bool {
	kept := f.keepsName(tool.ID) && (tool.ReadOnly() || !f.rules.ReadOnly)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.listed[strings.Clone(tool.ID)] = kept
	return kept
}

// HasListed reports whether a glob matches a tool that the server has listed, kept or not.
func (f *Filter) HasListed(glob string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for tool := range f.listed {
		if Matches(glob, tool, f.names...) {
			return true
		}
	}
	return false
}

// Explain returns why a tool that the server lists is not on offer, and nil for any other.
func (f *Filter) Explain(tool string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if kept, isListed := f.listed[tool]; isListed && !kept {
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
	return &fault.Error{Kind: fault.Usage, Err: &Withheld{tool}, Hint: f.reason}
}
