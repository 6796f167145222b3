package command

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/rawjson"
	"mcpry/internal/term"
)

// Members shows all that a server offers.
var Members = &Command{
	Name:     "members",
	Summary:  "List all of a server's tools, prompts and resources",
	Help:     "Its JSON can be saved, and then stands in for the server in list commands and diff.",
	Examples: []string{`members demo`, `members demo --json`},
	Run:      runMembers,
}

// section is one list, or the reason that it is missing.
type section struct {
	list  *mcp.List
	items []mcp.Item
	err   error
	glob  string // that the items were chosen by, if any
}

func (s section) failed() bool { return s.err != nil && !errors.Is(s.err, client.ErrUnsupported) }

func (s section) whyEmpty() string {
	switch {
	case s.err != nil:
		return "None available: the server does not support " + s.list.Capability
	case s.glob != "":
		return "None match " + s.glob
	}
	return "None available"
}

// fetchSections gets several lists at once.
func fetchSections(ctx context.Context, c *client.Client, lists []*mcp.List) []section {
	sections := make([]section, len(lists))
	var fetches sync.WaitGroup
	for i, list := range lists {
		fetches.Go(func() {
			items, err := c.List(ctx, list)
			sections[i] = section{list: list, items: items, err: withData(err)}
		})
	}
	fetches.Wait()
	return sections
}

// sectionsError names the sections that failed, with the first one's cause.
func sectionsError(sections []section) error {
	var methods []string
	var first error
	for _, s := range sections {
		if s.failed() {
			methods, first = append(methods, s.list.Method), cmp.Or(first, s.err)
		}
	}
	if first == nil {
		return nil
	}
	return fault.KindOf(first).Errorf("%s failed: %w", strings.Join(methods, " and "), first)
}

func runMembers(ctx context.Context, s *Session, _ []string, o Options) error {
	c, err := s.Client(ctx)
	if err != nil {
		return err
	}
	sections := fetchSections(ctx, c, mcp.Lists)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if o.WantsJSON() {
		members := c.Server().JSON().Members()
		for _, section := range sections {
			if !section.failed() { // an empty list would be a lie
				members = append(members, rawjson.Field(section.list.Field, mcp.ItemsJSON(section.items)))
			}
		}
		o.ForPeople = true
		return cmp.Or(o.Print(ctx, s.Console.Out, rawjson.Object(members...)), sectionsError(sections))
	}
	s.Console.Out.Batch(func(out *term.Stream) {
		server := c.Server()
		out.Printf("%s %s\n\n", term.Bold.Of(cmp.Or(server.Name(), s.Target.Label)), term.Dim.Of(server.Version()))
		showSections(out, sections, showBriefly)
	})
	return sectionsError(sections)
}

func showSections(out *term.Stream, sections []section, show func(*term.Stream, *mcp.List, mcp.Item)) {
	for i, s := range sections {
		if s.list == mcp.Templates && len(s.items) == 0 && !s.failed() {
			continue
		}
		if i > 0 {
			out.Printf("\n")
		}
		title := term.Bold.Of(strings.ToUpper(s.list.Noun) + "S")
		if s.failed() {
			out.Printf("%s\n  %s %v\n", title, term.Red.Of("Error:"), s.err)
			continue
		}
		out.Printf("%s (%d)\n", title, len(s.items))
		if len(s.items) == 0 {
			out.Printf("  %s\n", term.Dim.Of(s.whyEmpty()))
		}
		for _, item := range s.items {
			show(out, s.list, item)
		}
	}
}
