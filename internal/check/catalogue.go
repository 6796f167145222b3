package check

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/session"
)

// catalogue is what a server offers on one revision.
type catalogue struct {
	server  mcp.Server
	lists   map[*mcp.List][]mcp.Item
	filters []*filter.Filter // which know the tools that the lists leave out
}

func catalogueOf(s *session.Session, members session.Members) *catalogue {
	c := &catalogue{members.Server, map[*mcp.List][]mcp.Item{}, s.Server.Filters}
	for _, listing := range members.Listings {
		c.lists[listing.List] = listing.Items
	}
	return c
}

func (c *catalogue) isLike(other *catalogue) bool {
	sameItem := func(a, b mcp.Item) bool { return a.JSON.Raw() == b.JSON.Raw() }
	sameList := func(a, b []mcp.Item) bool { return slices.EqualFunc(a, b, sameItem) }
	return other != nil && c.server.Instructions == other.server.Instructions &&
		c.server.Info.Raw() == other.server.Info.Raw() && maps.EqualFunc(c.lists, other.lists, sameList)
}

// forModel returns the tools that a host passes on to a model.
func forModel(tools []mcp.Item) []mcp.Item {
	return slices.DeleteFunc(slices.Clone(tools), func(t mcp.Item) bool { return !t.VisibleToModel() })
}

// entry is one item of a catalogue.
type entry struct {
	mcp.Item
	list       *mcp.List
	revision   mcp.Revision
	position   int
	*listJudge // nil outside one
}

func (e *entry) isTool() bool { return e.list == mcp.Tools }

// subject names a part of the item. The path is empty or starts with a dot.
func (e *entry) subject(path string) string {
	name := subjectOf(e.list, e.Item)
	if e.ID == "" {
		name = fmt.Sprintf("%s number %d", e.list.Noun, e.position+1)
	}
	if path == "" {
		return name
	}
	return name + ": " + path[1:]
}

// finding returns one about a part of the item, which is at the end of a path.
func (e *entry) finding(rule *Rule, path, part, message string) Finding {
	f := Finding{Rule: rule, Subject: e.subject(path + part), Message: message, part: e.list.Noun + part}
	if e.isTool() {
		f.tool = e.ID
	}
	return f
}

// subjectOf names an item: a tool by its name alone.
func subjectOf(list *mcp.List, item mcp.Item) string {
	if list == mcp.Tools {
		return brief(item.ID)
	}
	return list.Noun + " " + brief(item.ID)
}

// listJudge judges catalogues, newest revision first. An item that several
// revisions list is judged once.
type listJudge struct {
	*catalogue            // the one that is being judged
	modelTools []mcp.Item // those of its tools that a model gets
	hosts      hostChoice
	found      findings
	// strictest has the shapes of items that every other revision accepts too.
	strictest    *grammar
	wellFormed   map[string]bool // by the JSON of each item that has been judged
	hasMalformed bool

	itemRules, subschemaRules []*Rule
	rule                      *Rule  // the one that is running
	entry                     *entry // what it is judging
	node                      *schemaNode

	patterns map[string]string // what is wrong with each, if anything
	keywords [foreignDialect + 1]map[schema.Holding]shape
}

func newListJudge(hosts hostChoice) *listJudge {
	return &listJudge{
		hosts: hosts, strictest: newGrammar(mcp.Revision20251125),
		wellFormed: map[string]bool{}, patterns: map[string]string{},
		itemRules:      rulesThat(func(r *Rule) bool { return r.item != nil }),
		subschemaRules: rulesThat(func(r *Rule) bool { return r.subschema != nil }),
	}
}

// reporterAt reports on the part that is being judged. With no level, the rule's own holds.
func (j *listJudge) reporterAt(level Level) reporter {
	return func(part, format string, args ...any) {
		// A subject is spelt out only for a finding, which most parts do not have.
		f := j.entry.finding(j.rule, j.node.path(), part, fmt.Sprintf(format, args...))
		f.level = level
		j.found.add(f)
	}
}

func (j *listJudge) judge(c *catalogue) {
	if c.isLike(j.catalogue) && !j.hasMalformed { // what is malformed depends on the revision
		return
	}
	j.catalogue, j.modelTools = c, forModel(c.lists[mcp.Tools])
	for _, j.rule = range rulesThat(func(r *Rule) bool { return r.catalogue != nil }) {
		j.rule.catalogue(j, j.found.reporter(j.rule))
	}
	var unjudged []*entry
	grammar := newGrammar(c.server.Revision)
	revisions := []mcp.Revision{c.server.Revision}
	for _, list := range mcp.Lists {
		counts := make(map[string]int, len(c.lists[list]))
		for position, item := range c.lists[list] {
			counts[item.ID]++
			e := &entry{item, list, c.server.Revision, position, j}
			if counts[item.ID] == 2 && item.ID != "" {
				j.found.add(e.finding(duplicateName, "", "", "is listed more than once"))
			}
			wellFormed, judged := j.wellFormed[item.JSON.Raw()]
			if !judged {
				wellFormed = j.strictest.items[list](item.JSON) == nil
				j.wellFormed[item.JSON.Raw()] = wellFormed
				unjudged = append(unjudged, e)
			}
			if wellFormed {
				continue
			}
			j.hasMalformed = true
			for _, f := range grammar.items[list](item.JSON) {
				finding := e.finding(malformedItem, "", f.path, f.problem)
				finding.Revisions = revisions
				j.found.add(finding)
			}
		}
	}
	var reading sync.WaitGroup // the texts take as long as all else
	reading.Go(func() {
		texts := newTextJudge(c, &j.found)
		texts.judgeServer()
		for _, e := range unjudged {
			texts.judgeEntry(e)
		}
	})
	for _, e := range unjudged {
		j.judgeEntry(e)
	}
	reading.Wait()
}

func (j *listJudge) judgeEntry(e *entry) {
	if !e.JSON.IsObject() {
		return
	}
	j.entry, j.node = e, nil
	report := j.reporterAt("")
	for _, j.rule = range j.itemRules {
		j.rule.item(e, report)
	}
	for j.node = range j.subschemas(e) {
		for _, j.rule = range j.subschemaRules {
			j.rule.subschema(j.node, report)
		}
	}
}
