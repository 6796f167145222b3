package filter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/pin"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
)

// Filter is a server with some of what it offers taken out. Set its fields before its first use.
type Filter struct {
	Server transport.Dialer
	Rules  Rules
	// Reason says whose the rules are, as the hint of the error that a call to a filtered tool gets.
	Reason string
	// Matches reports whether a glob matches a tool of this server.
	Matches func(glob, tool string) bool
	// ListsFirst says that Matches can judge a tool only once the server has listed it.
	ListsFirst bool
	// IsSaved says that the user saved the rules unchecked, so a glob that matches no tool is a warning.
	IsSaved bool

	// Pins, if set, withholds the tools, prompts and instructions that the server's current pin does not approve.
	Pins  *pin.Store
	Label string // names the server where the user is told of that
	// IsRelayed says that the client is another program, which must be told to expect changes.
	IsRelayed bool
	// IsShared says that one connection serves many commands, so a warning is repeated with each list.
	IsShared bool

	listed sync.Map // every listedItem, to whether it was kept
	told   sync.Map // the warnings so far
}

type listedItem struct {
	list *mcp.List
	name string
}

// noneReadOnly stands in told for the warning that no tool is marked read-only, which any that is makes needless.
type noneReadOnly struct{}

// lastList numbers the requests of all filters, since one may wrap another.
var lastList atomic.Int64

// Dial opens a connection to the server behind the filter.
func (f *Filter) Dial(ctx context.Context, link transport.Link) (transport.Transport, error) {
	c := &conn{Receiver: link.Receiver, filter: f, link: link,
		kept: map[*mcp.List]verdicts{}, partial: map[position]verdicts{}}
	c.ctx, c.end = context.WithCancel(context.WithoutCancel(ctx))
	link.Receiver, link.Tap = c, c.narrowTap(link.Tap)
	var err error
	if c.server, err = f.Server.Dial(ctx, link); err != nil {
		c.end()
		return nil, err
	}
	if f.Pins != nil {
		f.Pins.Follow(c.ctx, c.announcePin)
		c.refreshPin()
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
	if f.Rules.ReadOnly && !tool.ReadOnly() {
		return false
	}
	f.told.Store(noneReadOnly{}, true)
	return f.keepsName(tool.ID)
}

// HasListed reports whether a glob matches a tool that the server has listed, kept or not.
func (f *Filter) HasListed(glob string) bool {
	for key := range f.listed.Range {
		if item := key.(listedItem); item.list == mcp.Tools && f.Matches(glob, item.name) {
			return true
		}
	}
	return false
}

// warnOfSlips runs when the server has listed all its tools.
func (f *Filter) warnOfSlips(tap wire.Tap) {
	if _, isNeedless := f.told.LoadOrStore(noneReadOnly{}, true); !isNeedless && f.Rules.ReadOnly && f.HasListed("*") {
		tap.Warnf("%s marks no tool read-only, so its filter keeps none; choose tools with --only instead", f.Label)
	}
	for _, glob := range slices.Concat(f.Rules.Only, f.Rules.Hide) {
		if _, wasTold := f.told.LoadOrStore(glob, true); f.IsSaved && !wasTold && !f.HasListed(glob) {
			tap.Warnf("%s in the saved filter matches no tool; correct it with mcpry servers add --force", glob)
		}
	}
}

// Explain returns why an item that the server lists is not on offer, and nil for any other.
func (f *Filter) Explain(list *mcp.List, name string) error {
	if kept, isListed := f.listed.Load(listedItem{list, name}); isListed && !kept.(bool) {
		return f.refusal(list, name)
	}
	return nil
}

// Withheld is a request that a filter kept from its server.
type Withheld struct {
	List  *mcp.List
	Name  string
	ByPin bool
}

// IsWithheld reports whether a filter stopped a request, which so never reached the server.
func IsWithheld(err error) bool {
	_, withheld := errors.AsType[*Withheld](err)
	return withheld
}

func (w *Withheld) Error() string {
	state := "on offer"
	if w.ByPin {
		state = "approved by the server's pin"
	}
	return fmt.Sprintf("%s %q is not %s, so nothing was sent", w.List.Noun, fault.Excerpt(w.Name, 200), state)
}

func (f *Filter) refusal(list *mcp.List, name string) error {
	return &fault.Error{Kind: fault.Usage, Err: &Withheld{list, name, f.Pins != nil}, Hint: f.Reason}
}
