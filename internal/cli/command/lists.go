package command

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/match"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/term"
)

// The commands that show one kind of member.
var (
	Tools = listCommand("tools", "List tools with their parameters, or show one in full",
		[]string{`tools demo`, `tools demo get_current_weather`, `tools demo 'get_*' --jq '.[].name'`}, mcp.Tools)
	Resources = listCommand("resources", "List resources and resource templates",
		[]string{`resources demo`}, mcp.Resources, mcp.Templates)
	Prompts = listCommand("prompts", "List prompts with their arguments",
		[]string{`prompts demo`}, mcp.Prompts)
)

func listCommand(name, summary string, examples []string, lists ...*mcp.List) *Command {
	return &Command{
		Name: name, Args: "[name or glob]", Summary: summary, Examples: examples, MaxArgs: 1,
		Run: func(ctx context.Context, s *Session, args []string, o Options) error {
			return runList(ctx, s, lists, strings.Join(args, ""), o)
		},
		Complete: func(ctx context.Context, s *Session, args []string, typed string) []Candidate {
			if len(args) > 0 {
				return nil
			}
			return completeItem(lists...)(ctx, s, nil, typed)
		},
	}
}

func runList(ctx context.Context, s *Session, lists []*mcp.List, pattern string, o Options) error {
	c, err := s.Client(ctx)
	if err != nil {
		return err
	}
	sections := fetchSections(ctx, c, lists)
	if errors.Is(sections[0].err, client.ErrUnsupported) {
		return sections[0].err
	}
	if !slices.ContainsFunc(sections, func(s section) bool { return s.err == nil }) {
		return sectionsError(sections)
	}
	var all, shown []mcp.Item
	for i := range sections {
		section := &sections[i]
		if pattern != "" {
			all, section.glob = append(all, section.items...), pattern
			section.items = slices.DeleteFunc(slices.Clone(section.items), func(item mcp.Item) bool {
				return item.ID != pattern && !match.Match(item.ID, pattern) && !match.Match(item.Name(), pattern)
			})
		}
		shown = append(shown, section.items...)
	}
	named := pattern != "" && !match.IsPattern(pattern)
	switch {
	case named && len(shown) == 0:
		return cmp.Or(sectionsError(sections), c.NotFound(lists[0], pattern, all))
	case o.WantsJSON():
		return cmp.Or(o.Print(ctx, s.Console.Out, mcp.ItemsJSON(shown)), sectionsError(sections))
	}
	s.Console.Out.Batch(func(out *term.Stream) {
		if !named {
			showSections(out, sections, showWithParameters)
			return
		}
		for _, section := range sections {
			for _, item := range section.items {
				s.showInFull(out, section.list, item)
			}
		}
	})
	return sectionsError(sections)
}
