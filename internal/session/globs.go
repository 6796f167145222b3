package session

import (
	"cmp"
	"context"
	"slices"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/filter"
)

// CheckGlobs lists a session's tools, and then applies CheckListed. Without --only or --hide, it contacts nobody.
func CheckGlobs(ctx context.Context, s *Session) error {
	if rules := s.Server.Options.Tools; rules.Only == nil && rules.Hide == nil {
		return nil
	}
	members, err := s.Members(ctx, mcp.Tools)
	if err := cmp.Or(err, members.Err()); err != nil {
		return err
	}
	return CheckListed(s)
}

// CheckListed holds the globs of --only and --hide to the tools that the servers have listed so far.
// It is an error if one of --only matches none, and a warning if one of --hide does.
func CheckListed(sessions ...*Session) error {
	var filters []*filter.Filter
	for _, s := range sessions {
		filters = append(filters, s.Server.Filters...)
	}
	matchesNothing := func(glob string) bool {
		return !slices.ContainsFunc(filters, func(f *filter.Filter) bool { return f.HasListed(glob) })
	}
	first := sessions[0]
	for _, glob := range first.Server.Options.Tools.Only {
		if matchesNothing(glob) {
			line := display.Quote([]string{"mcpry", "tools", first.Server.Name.Masked()})
			return fault.Usage.Errorf("--only %s matches no tool", glob).WithHint("see their names with: %s", line)
		}
	}
	for _, glob := range first.Server.Options.Tools.Hide {
		if matchesNothing(glob) {
			first.Tap.Warnf("--hide %s matches no tool", glob)
		}
	}
	return nil
}
