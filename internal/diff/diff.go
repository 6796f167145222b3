// Package diff compares what two servers offer, and says which changes break a client of the older one.
package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
)

// Change is one difference between two servers.
type Change struct {
	Breaking bool   `json:"breaking"`
	Subject  string `json:"subject"`
	Message  string `json:"message"`
}

const unclassified = "; this cannot be classified, so it counts as breaking"

// Changes are all the differences, the breaking ones first.
type Changes []Change

func (c *Changes) add(breaking bool, subject, message string) {
	*c = append(*c, Change{breaking, subject, message})
}

// Compare returns the changes from before to after.
// The order of lists and keys is no change, and neither is the server's version.
func Compare(before, after Interface) Changes {
	var found Changes
	found.server(before.Server, after.Server)
	for _, list := range mcp.Lists {
		found.list(list, before.Lists[list], after.Lists[list])
	}
	return breakingFirst(found, func(c Change) bool { return c.Breaking })
}

func breakingFirst[T any](all []T, isBreaking func(T) bool) []T {
	sorted := make([]T, 0, len(all))
	for _, breaking := range []bool{true, false} {
		for _, one := range all {
			if isBreaking(one) == breaking {
				sorted = append(sorted, one)
			}
		}
	}
	return sorted
}

func (c *Changes) server(before, after mcp.Server) {
	const subject = "server"
	if before.Revision != after.Revision {
		c.add(after.Revision < before.Revision, subject, fmt.Sprintf("revision changed from %s to %s", before.Revision, after.Revision))
	}
	if before.Name() != after.Name() {
		c.add(false, subject, describe("name", before.Info.Get("name"), after.Info.Get("name")))
	}
	if before.Instructions != after.Instructions {
		c.add(false, subject, describe("instructions", rawjson.String(before.Instructions), rawjson.String(after.Instructions)))
	}
	c.capabilities("capability ", before.Capabilities, after.Capabilities, 0)
}

func (c *Changes) capabilities(prefix string, before, after rawjson.Value, depth int) {
	const deepest = 8
	offered := func(v rawjson.Value) bool { return v.IsSet() && v.Raw() != "false" }
	for _, field := range changedFields(before, after) {
		switch subject, was, is := prefix+field.name, field.before, field.after; {
		case was.IsObject() && is.IsObject() && depth < deepest:
			c.capabilities(subject+".", was, is, depth+1)
		case offered(was) && offered(is):
			c.add(true, subject, describe("value", was, is)+unclassified)
		case offered(was):
			c.add(true, subject, "removed")
		case offered(is):
			c.add(false, subject, "added")
		}
	}
}

func (c *Changes) list(list *mcp.List, before, after []mcp.Item) {
	was, is := byID(before), byID(after)
	for _, id := range unionOfKeys(was, is) {
		subject := list.Noun + " " + cmp.Or(id, "without a "+list.Key)
		for i := range max(len(was[id]), len(is[id])) {
			if i > 0 {
				subject = fmt.Sprintf("%s %s (duplicate %d)", list.Noun, id, i)
			}
			switch {
			case i >= len(is[id]):
				c.add(true, subject, "removed")
			case i >= len(was[id]):
				c.add(false, subject, "added")
			case was[id][i].Raw() != is[id][i].Raw():
				c.item(list, subject, was[id][i], is[id][i])
			}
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
