package servers

import (
	"cmp"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/servers/hosts"
)

// filterByEntry applies the filter that was saved with a server, unless the flags lift it.
func (o Options) filterByEntry(s *Server, entry *hosts.Entry) {
	if entry.Tools.IsZero() || o.AllTools {
		return
	}
	reason := "its entry in " + hosts.Abbreviate(entry.File) + " filters it out; --all-tools lifts that for one run"
	s.wrap(filter.Wrap(s.Dialer, entry.Tools, reason, s.Names...))
}

// filterByFlags applies --only, --hide and --read-only.
func (o Options) filterByFlags(s *Server) error {
	if o.AllTools && s.Kind == Kept {
		return fault.Usage.Errorf("--all-tools cannot lift the filter of %s, which its keeper applies", s.Label).
			WithHint("run mcpry down, and then mcpry up with --all-tools")
	}
	if !o.Tools.IsZero() {
		s.wrap(filter.Wrap(s.Dialer, o.Tools, "--only, --hide or --read-only filters it out", s.Names...))
	}
	return nil
}

func (s *Server) wrap(f *filter.Filter) { s.Dialer, s.Filters = f, append(s.Filters, f) }

// WhyWithheld returns why a tool that the server has is not on offer, and nil for any other.
func (s *Server) WhyWithheld(tool string) (err error) {
	for _, f := range s.Filters {
		err = cmp.Or(err, f.Explain(tool))
	}
	return err
}
