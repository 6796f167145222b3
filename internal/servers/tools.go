package servers

import (
	"cmp"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/servers/hosts"
)

// filterByEntry applies the filter that was saved with a server, unless the flags lift it, and then its pin.
func (o Options) filterByEntry(s *Server, entry *hosts.Entry) {
	if !entry.Tools.IsZero() && !o.AllTools {
		reason := "its entry in " + hosts.Abbreviate(entry.File) + " filters it out; --all-tools lifts that for one run"
		// A host's list is not ours to mend, and a group may list only some of its members.
		s.filter(entry.Tools, reason, entry.IsOwn() && s.Kind != Group)
	}
	o.applyPin(s, entry)
}

// filterByFlags applies --only, --hide and --read-only.
func (o Options) filterByFlags(s *Server) error {
	if o.AllTools && s.IsUp() {
		return fault.Usage.Errorf("--all-tools cannot lift the filter of %s, which its keeper applies", s.Label).
			WithHint("run mcpry down, and then mcpry up with --all-tools")
	}
	if !o.Tools.IsZero() {
		s.filter(o.Tools, "--only, --hide or --read-only filters it out", false)
	}
	return nil
}

// toolsToSave returns the filter of a new entry: that of the flags, within that of the entry which it copies.
func (o Options) toolsToSave(copied filter.Rules, savedAs string, server Name) (filter.Rules, error) {
	if o.AllTools {
		copied = filter.Rules{}
	}
	_, withoutHost := hosts.SplitName(server.Word)
	names := []string{server.String(), withoutHost, savedAs}
	rules, isExact := unbind(copied, names...).And(unbind(o.Tools, names...))
	if !isExact {
		return rules, fault.Usage.Errorf("the patterns of --only cannot be joined with those saved for %s", server).
			WithHint("name the tools, or add --all-tools to leave its filter behind")
	}
	if len(rules.Only) == 0 && len(o.Tools.Only) > 0 {
		return rules, fault.Usage.Errorf("--only matches no tool that the filter of %s keeps", server).
			WithHint("add --all-tools to leave its filter behind")
	}
	return rules, nil
}

// unbind drops the server from each "server:glob", which would match nothing under another name.
func unbind(rules filter.Rules, names ...string) filter.Rules {
	rules.Only, rules.Hide = slices.Clone(rules.Only), slices.Clone(rules.Hide)
	for _, globs := range [][]string{rules.Only, rules.Hide} {
		for i := range globs {
			for _, name := range names {
				globs[i] = strings.TrimPrefix(globs[i], name+":")
			}
		}
	}
	return rules
}

func (s *Server) filter(rules filter.Rules, reason string, isSaved bool) {
	s.wrap(&filter.Filter{Rules: rules, Label: s.Label, Reason: reason, IsSaved: isSaved, ListsFirst: s.Kind == Group})
}

func (s *Server) wrap(f *filter.Filter) {
	f.Server, f.Matches = s.Dialer, s.Matches
	s.Dialer = f
	s.Filters = append(s.Filters, f)
}

// WhyWithheld returns why a tool or prompt that the server has is not on offer, and nil for any other.
func (s *Server) WhyWithheld(list *mcp.List, name string) (err error) {
	for _, f := range s.Filters {
		err = cmp.Or(err, f.Explain(list, name))
	}
	if member, own := s.Origin(name); member != s {
		err = cmp.Or(err, member.WhyWithheld(list, own))
	}
	return err
}
