// Package diff compares what two servers offer, and says which changes break a client of the older one.
//
// Compare takes the lists of each server, and returns a Report. Most of the package compares two schemas
// by the values that they allow. A document expands a schema into shapes, one for each form that a value may take,
// with references and allOf merged in. A comparison then pairs each form that is sent with one that the receiver
// knows: an input may widen, and an output may narrow. What cannot be proved harmless counts as breaking.
package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
)

// Report is all the differences between two servers.
type Report struct {
	Breaking int      `json:"breaking"`          // how many changes break a client, unaccepted; they come first
	Accepted int      `json:"accepted,omitzero"` // how many more do, and were accepted; they come next
	Changes  []Change `json:"changes"`
}

// Change is one difference.
type Change struct {
	Breaking bool   `json:"breaking"`
	Accepted bool   `json:"accepted,omitzero"`
	Subject  string `json:"subject"`
	Message  string `json:"message"`
	Brief    string `json:"-"` // Message with its long values cut
	tool     string // the one that it concerns, if any
}

// Accept marks the changes to some tools as meant, and reports whether there are any.
func (r *Report) Accept(matches func(tool string) bool) (found bool) {
	for i, change := range r.Changes {
		if change.tool != "" && matches(change.tool) {
			r.Changes[i].Accepted = true
			found = true
		}
	}
	*r = reportOf(r.Changes)
	return found
}

func reportOf(found changes) Report {
	var breaking, accepted, compatible changes
	for _, change := range found {
		switch {
		case !change.Breaking:
			compatible = append(compatible, change)
		case change.Accepted:
			accepted = append(accepted, change)
		default:
			breaking = append(breaking, change)
		}
	}
	return Report{len(breaking), len(accepted), append([]Change{}, slices.Concat(breaking, accepted, compatible)...)}
}

type changes []Change

func (c *changes) add(breaking bool, subject string, message phrase) {
	*c = append(*c, Change{Breaking: breaking, Subject: subject, Message: message.whole, Brief: message.brief})
}

// Compare returns the changes from before to after.
// The order of lists and keys is no change, and neither is the server's version. A list that failed is passed over.
func Compare(before, after session.Members) Report {
	var found changes
	areAlike := isSavedList(before.Server) == isSavedList(after.Server)
	if areAlike {
		found.server(before.Server, after.Server)
	}
	for _, list := range mcp.Lists {
		was, is := before.Of(list), after.Of(list)
		if !was.Failed() && !is.Failed() && (areAlike || tellsOf(before.Server, list) && tellsOf(after.Server, list)) {
			found.list(list, was.Items, is.Items)
		}
	}
	return reportOf(found)
}

// isSavedList reports whether all that is known of the server is some of its lists.
func isSavedList(s mcp.Server) bool { return s.Info.Equal(mcp.SavedListInfo()) }

func tellsOf(s mcp.Server, list *mcp.List) bool {
	return !isSavedList(s) || s.Supports(list.Capability)
}

func (c *changes) server(before, after mcp.Server) {
	const subject = "server"
	if before.Revision != after.Revision {
		isOlder := after.Revision < before.Revision
		c.add(isOlder, subject, say("revision changed from %s to %s", before.Revision, after.Revision))
	}
	if before.Name() != after.Name() {
		c.add(false, subject, describe("name", before.Info.Get("name"), after.Info.Get("name")))
	}
	if before.Instructions != after.Instructions {
		was, is := rawjson.String(before.Instructions), rawjson.String(after.Instructions)
		c.add(false, subject, describe("instructions", was, is))
	}
	c.capabilities("capability ", before.Capabilities, after.Capabilities, 0)
}

func (c *changes) capabilities(prefix string, before, after rawjson.Value, depth int) {
	const deepest = 8
	offered := func(v rawjson.Value) bool { return v.IsSet() && v.Raw() != "false" }
	for _, field := range changedFields(before, after) {
		switch subject, was, is := prefix+field.name, field.before, field.after; {
		case was.IsObject() && is.IsObject() && depth < deepest:
			c.capabilities(subject+".", was, is, depth+1)
		case offered(was) && offered(is):
			c.add(true, subject, unclassified(describe("value", was, is)))
		case offered(was):
			c.add(true, subject, say("removed"))
		case offered(is):
			c.add(false, subject, say("added"))
		}
	}
}

func (c *changes) list(list *mcp.List, before, after []mcp.Item) {
	was, is := byID(before), byID(after)
	for _, id := range unionOfKeys(was, is) {
		subject := list.Noun + " " + cmp.Or(id, "without a "+list.Key)
		start := len(*c)
		for i := range max(len(was[id]), len(is[id])) {
			if i > 0 {
				subject = fmt.Sprintf("%s %s (duplicate %d)", list.Noun, id, i)
			}
			switch {
			case i >= len(is[id]):
				c.add(true, subject, say("removed"))
			case i >= len(was[id]):
				c.add(false, subject, say("added"))
			case was[id][i].Raw() != is[id][i].Raw():
				c.item(list, subject, was[id][i], is[id][i])
			}
		}
		for i := start; list == mcp.Tools && i < len(*c); i++ {
			(*c)[i].tool = id
		}
	}
}

// byID keeps the items that wrongly share an ID, in an order of their own.
func byID(items []mcp.Item) map[string][]rawjson.Value {
	grouped := make(map[string][]rawjson.Value, len(items))
	for _, item := range items {
		grouped[item.ID] = append(grouped[item.ID], item.JSON)
	}
	for _, group := range grouped {
		if len(group) > 1 {
			for i := range group {
				group[i] = group[i].Canonical()
			}
			slices.SortFunc(group, func(a, b rawjson.Value) int { return cmp.Compare(a.Raw(), b.Raw()) })
		}
	}
	return grouped
}

func unionOfKeys[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.AppendSeq(make([]string, 0, len(a)+len(b)), maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
