package servers

import (
	"cmp"
	"context"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/servers/hosts"
)

// Candidate is one of several servers that are to be looked at apart. It has a Server, an Err or a Why.
type Candidate struct {
	Name   string       // without credentials
	Entry  *hosts.Entry // nil unless it is saved
	Server *Server
	Err    error  // it could not be resolved
	Why    string // it is not to be started
}

// Candidates resolves each name, and takes a group for its members. With no name, it returns every server
// that has one, and resolves those that may be started unasked.
func (o Options) Candidates(ctx context.Context, names ...Name) (all []Candidate, _ error) {
	o.NotAlone = len(names) != 1
	if o.URL != "" && o.NotAlone {
		return nil, errURLForOne()
	}
	if len(names) == 0 {
		return o.listedCandidates(ctx)
	}
	unfiltered := o
	unfiltered.Tools = filter.Rules{}
	for _, name := range names {
		c := Candidate{Name: name.Masked()}
		c.Entry, _ = o.FindSaved(name.Word) // Resolve meets the same error
		c.Server, c.Err = unfiltered.Resolve(ctx, name)
		if c.Entry == nil && fault.KindOf(c.Err) == fault.Usage {
			return nil, c.Err
		}
		all = append(all, o.leaves(c)...)
	}
	return startedOnce(all), nil
}

func (o Options) listedCandidates(ctx context.Context) (all []Candidate, _ error) {
	listed, err := o.List()
	unfiltered := o
	unfiltered.Tools = filter.Rules{}
	for _, l := range listed {
		c := Candidate{Name: cmp.Or(l.Word, l.Name), Entry: l.Entry}
		switch {
		case l.MayStart():
			c.Server, c.Err = unfiltered.ResolveUnattended(ctx, l.Word, l.Entry)
		case l.Disabled:
			c.Why = "it is disabled"
		case l.HiddenBy != "":
			c.Why = "an entry in " + hosts.Abbreviate(l.HiddenBy) + " hides it"
		case l.InHost:
			c.Why = "only its host can start it"
		default:
			c.Why = "you have not approved it; name it, or add --trust"
		}
		for _, leaf := range o.leaves(c) {
			if leaf.Err != nil { // which is no fault of the command line
				leaf.Err = fault.Unreachable.Errorf("%w", leaf.Err)
			}
			if leaf.Entry == nil || leaf.Entry == l.Entry { // a group's saved member is listed on its own
				all = append(all, leaf)
			}
		}
	}
	return startedOnce(all), err
}

// leaves returns the members of a group, or else the server itself, under the filter of the flags.
func (o Options) leaves(c Candidate) (all []Candidate) {
	if c.Err == nil && c.Server != nil {
		c.Server.Options.Tools = o.Tools
		c.Err = cmp.Or(c.Server.Err, o.filterByFlags(c.Server))
	}
	if c.Err != nil {
		c.Server = nil
	}
	if c.Server == nil || c.Server.Kind != Group {
		return []Candidate{c}
	}
	for _, member := range c.Server.Members {
		entry, _ := o.FindSaved(member.Name.Word) // its Err has that error
		all = append(all, o.leaves(Candidate{Name: member.Name.Masked(), Entry: entry, Server: member})...)
	}
	return all
}

// startedOnce drops a server that is named twice, and starts only the first of several hosts' copies of one.
func startedOnce(candidates []Candidate) (all []Candidate) {
	first := map[string]string{}
	for _, c := range candidates {
		if c.Server != nil {
			identity := c.Server.Name.String()
			if c.Entry != nil {
				identity = c.Entry.Identity()
			}
			name, isCopy := first[identity]
			switch {
			case !isCopy:
				first[identity] = c.Name
			case name == c.Name:
				continue
			default:
				c.Server, c.Why = nil, "it is the same as "+name
			}
		}
		all = append(all, c)
	}
	return all
}
