package web

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"mcpry/internal/check"
	"mcpry/internal/display"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/mcp/skill"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/session"
)

// The tabs.
const (
	tabTools     = "tools"
	tabResources = "resources"
	tabPrompts   = "prompts"
	tabSkills    = "skills"
	tabHistory   = "history"
)

// catalog is what a server offers. It is never changed once it is shown.
type catalog struct {
	session.Members
	Report  *check.Report   // nil until the lists are checked
	General []check.Finding // for the overview: all errors and warnings, and notes on no tool

	entries  map[string][]*entry // by tab
	failures map[string]error
	reviews  map[itemKey]review
}

// review is what check makes of one tool.
type review struct {
	Tokens        int
	Faults, Notes []check.Finding // the worst first
}

// itemKey names an entry across restarts.
type itemKey struct{ tab, id string }

// entry is a tool, resource, template, prompt or skill.
type entry struct {
	mcp.Item
	ID             string // masked, since it goes into addresses
	Label, Summary string
	list           *mcp.List
	words          string // what a filter looks in
}

func newCatalog(ctx context.Context, s *session.Session, members session.Members) *catalog {
	skills, err := s.Skills(ctx)
	c := &catalog{Members: members, entries: map[string][]*entry{}, failures: map[string]error{}}
	c.add(tabSkills, session.Listing{List: skill.List, Items: skills, Err: err})
	for _, listing := range members.Listings {
		c.add(listing.List.Capability, listing)
	}
	return c
}

func (c *catalog) add(tab string, listing session.Listing) {
	if !errors.Is(listing.Err, client.ErrUnsupported) {
		c.failures[tab] = cmp.Or(c.failures[tab], listing.Err)
	}
	for _, item := range listing.Items {
		e := &entry{Item: item, ID: secret.Mask(item.ID), list: listing.List}
		e.Label, e.Summary = cmp.Or(item.Name(), item.ID, "(malformed)"), item.About()
		if tab == tabSkills {
			listed, _ := skill.Parse(item.JSON) // an invalid one is refused when it is read
			e.Label, e.Summary = cmp.Or(listed.Name, e.Label), listed.Description
		}
		e.words = strings.ToLower(e.Label + " " + e.ID + " " + e.Summary)
		c.entries[tab] = append(c.entries[tab], e)
	}
}

// checked returns a copy that also has each tool's cost and findings.
func (c catalog) checked(s *session.Session) *catalog {
	c.Report = check.Lists(s, c.Members, check.Options{})
	c.reviews = map[itemKey]review{}
	for _, cost := range c.Report.ToolTokens {
		c.reviews[itemKey{tabTools, cost.Name}] = review{Tokens: cost.Tokens}
	}
	for _, finding := range c.Report.Findings {
		isNote := finding.Rule.Level == check.Note
		if !isNote || finding.Tools() == nil {
			c.General = append(c.General, finding)
		}
		for _, place := range slices.CompactFunc(slices.Clone(finding.Places), isSameTool) {
			finding.Subject, finding.Places = strings.TrimPrefix(place.Subject, place.Tool+": "), nil
			key := itemKey{tabTools, place.Tool}
			r := c.reviews[key]
			if isNote {
				r.Notes = append(r.Notes, finding)
			} else {
				r.Faults = append(r.Faults, finding)
			}
			c.reviews[key] = r
		}
	}
	return &c
}

func isSameTool(a, b check.Place) bool { return a.Tool == b.Tool }

func (c *catalog) find(key itemKey) (*entry, bool) {
	i := slices.IndexFunc(c.entries[key.tab], func(e *entry) bool { return e.ID == key.id })
	if i < 0 || key.id == "" {
		return nil, false
	}
	return c.entries[key.tab][i], true
}

// matching returns a tab's entries that hold the words of a filter, first those that hold them in their name.
func (c *catalog) matching(tab, filter string) []*entry {
	matches := matcher(filter)
	var named, described []*entry
	for _, e := range c.entries[tab] {
		if matches(e.Label) {
			named = append(named, e)
		} else if matches(e.words) {
			described = append(described, e)
		}
	}
	return append(named, described...)
}

// Brief returns the start of the description.
func (e entry) Brief() string { return display.FirstSentence(shorten(e.Summary, keptLine), 120) }

// verbOf returns what running an entry of a tab does.
func verbOf(tab string) session.Verb {
	switch tab {
	case tabTools:
		return session.VerbCall
	case tabPrompts:
		return session.VerbPrompt
	}
	return session.VerbRead
}

// Hints returns the entry's annotations in a word or two each.
func (e entry) Hints() []string {
	var hints []string
	words := strings.NewReplacer("Hint", "", "Only", "-only", "World", " world")
	for _, m := range e.Annotations().Members() {
		name := words.Replace(m.Name)
		switch {
		case m.Name == "title":
		case e.ReadOnly() && (name == "idempotent" || name == "destructive"): // they then mean nothing
		case m.Value.Kind() != rawjson.KindBool:
			hints = append(hints, name+" "+m.Value.Text())
		case m.Value.Bool():
			hints = append(hints, name)
		default:
			hints = append(hints, "not "+name)
		}
	}
	if e.ViewURI() != "" {
		hints = append(hints, "has a view")
	}
	if !e.VisibleToModel() {
		hints = append(hints, "hidden from the model")
	}
	return hints
}

// schema describes the entry's arguments. Those of a skill say which of its files to read.
func (e entry) schema() schema.Schema {
	if e.list != skill.List {
		return session.ArgumentSchema(e.list, e.Item)
	}
	file := field{Type: "string", Default: skill.MainFile}
	listed, _ := skill.Parse(e.JSON)
	for _, f := range listed.Files {
		file.Enum = append(file.Enum, f.Path)
	}
	return file.named("file")
}

// field is the schema of the one field of a form that is our own.
type field struct {
	Type    string   `json:"type"`
	Format  string   `json:"format,omitzero"`
	Default string   `json:"default,omitzero"`
	Enum    []string `json:"enum,omitempty"`
}

func (f field) named(name string) schema.Schema {
	properties := rawjson.Object(rawjson.Field(name, rawjson.From(f)))
	return schema.New(rawjson.Object(rawjson.Field("properties", properties)))
}
