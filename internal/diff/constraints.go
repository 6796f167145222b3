package diff

import (
	"fmt"
	"slices"

	"mcpry/internal/rawjson"
)

// shapes compares what two forms say of the values of one kind.
func (c *comparison) shapes(kind kinds, was, is *shape) []finding {
	if !c.spend(was.weight() + is.weight()) {
		return nil
	}
	found := c.choices(kind, was, is)
	if kind&(arrays|objects) != 0 || !was.listed && !is.listed { // a scalar's limits are already in its list
		found = append(found, c.limits(kind, was, is)...)
	}
	switch kind {
	case numbers:
		found = append(found, c.numbers(was, is)...)
	case arrays:
		found = append(found, c.items(was, is)...)
	case objects:
		found = append(found, c.fields(was, is)...)
	}
	return slices.Concat(found, c.rules(kind, was.rules, is.rules), c.notes(was.notes, is.notes))
}

// choicesOf returns the values of a kind that a shape takes, and nil where they are countless.
func (a *shape) choicesOf(kind kinds) []choice {
	switch {
	case kind == nulls:
		return []choice{{json: rawjson.Null, kind: kind}}
	case kind == booleans && !a.listed:
		return []choice{{json: rawjson.True, kind: kind}, {json: rawjson.False, kind: kind}}
	}
	return slices.DeleteFunc(slices.Clone(a.choices), func(c choice) bool { return c.kind&kind == 0 })
}

func (c *comparison) choices(kind kinds, was, is *shape) []finding {
	before, after := was.choicesOf(kind), is.choicesOf(kind)
	refused := func(choices []choice, by *shape) bool {
		return slices.ContainsFunc(choices, func(value choice) bool { return !by.admits(value) })
	}
	switch {
	case before == nil && after == nil:
		return nil
	case before == nil:
		return c.change(effectOf(true, refused(after, was)), say("now limited to %s", showChoices(after)))
	case after == nil:
		return c.change(effectOf(refused(before, is), true), say("no longer limited to %s", showChoices(before)))
	}
	var found []finding
	if removed := without(before, after); len(removed) > 0 {
		found = c.change(narrows, say("can no longer be %s", showChoices(removed)))
	}
	if added := without(after, before); len(added) > 0 {
		found = append(found, c.change(widens, say("can now be %s", showChoices(added)))...)
	}
	return found
}

func (c *comparison) limits(kind kinds, was, is *shape) []finding {
	var found []finding
	for i, name := range limitNames {
		before, after := was.limits[i], is.limits[i]
		if limitKinds[i] != kind {
			continue
		}
		order := tighter(i, after, before)
		if kind == numbers && order != 0 && was.kinds&is.kinds&fractions == 0 { // only integers can have both
			order = tighter(i, after.whole(i), before.whole(i))
		}
		switch {
		case order == 0:
		case before.at == nil:
			found = append(found, c.change(narrows, say("%s added: %s", name, after))...)
		case after.at == nil:
			found = append(found, c.change(widens, say("%s removed; it was %s", name, before))...)
		default:
			message := say("%s changed from %s to %s", name, before, after)
			found = append(found, c.change(effectOf(order > 0, order < 0), message)...)
		}
	}
	return found
}

func (l limit) String() string {
	if l.exclusive {
		return l.text + " (exclusive)"
	}
	return l.text
}

// numbers compares what two forms say a number is a multiple of. An integer is one of 1.
func (c *comparison) numbers(was, is *shape) []finding {
	if was.listed || is.listed {
		return nil
	}
	var found []finding
	if before, after := was.kinds&numbers, is.kinds&numbers; before != after {
		found = c.change(effectOf(after == integers, before == integers), typeChange(was.kinds, is.kinds))
	}
	implies := func(a, b []limit) bool {
		return !slices.ContainsFunc(b, func(wanted limit) bool {
			isMultiple := func(had limit) bool { return divides(wanted.at, had.at) }
			return !c.spend(len(a)) || !slices.ContainsFunc(a, isMultiple)
		})
	}
	narrower, wider := !implies(was.divisors, is.divisors), !implies(is.divisors, was.divisors)
	if narrower || wider {
		first := func(divisors []limit) rawjson.Value {
			if len(divisors) == 0 {
				return rawjson.Value{}
			}
			return rawjson.MustParse(divisors[0].text)
		}
		message := describe("multipleOf", first(was.divisors), first(is.divisors))
		found = append(found, c.change(effectOf(narrower, wider), message)...)
	}
	return found
}

func (c *comparison) items(was, is *shape) []finding {
	fixed := 0
	for _, set := range slices.Concat(was.items, is.items) {
		fixed = max(fixed, len(set.first))
	}
	var found []finding
	for i := 0; i < fixed && c.spend(len(was.items)+len(is.items)); i++ {
		found = append(found, under(fmt.Sprintf("[%d]", i), c.terms(was.item(i), is.item(i)))...)
	}
	return append(found, under("[]", c.terms(was.item(fixed), is.item(fixed)))...)
}

func (c *comparison) fields(was, is *shape) []finding {
	var found []finding
	before, after := was.names(), is.names()
	for _, name := range unionOfKeys(before, after) {
		if !c.spend(len(was.fields) + len(is.fields) + 1) {
			return nil
		}
		var changes []finding
		wasRequired, existed := before[name]
		switch isRequired, exists := after[name]; {
		case !exists: // even where it may still be sent, it no longer does anything
			changes = c.change(both, say("removed"))
		case !existed:
			changes = c.addedField(was, is.field(name), isRequired)
		case isRequired && !wasRequired:
			changes = append(c.change(narrows, say("now required")), c.terms(was.field(name), is.field(name))...)
		case wasRequired && !isRequired:
			changes = append(c.change(widens, say("no longer required")), c.terms(was.field(name), is.field(name))...)
		default:
			changes = c.terms(was.field(name), is.field(name))
		}
		found = append(found, under("."+name, changes)...)
	}
	switch before, after := was.otherFields(), is.otherFields(); {
	case before.isFalse() == after.isFalse():
		return append(found, under(".*", c.terms(before, after))...)
	case after.isFalse():
		return append(found, c.change(narrows, say("no longer allows other fields"))...)
	}
	return append(found, c.change(widens, say("now allows other fields"))...)
}

// addedField takes it that nobody used the name before, unless the older schema
// invited it: by additionalProperties, or by being an object with no properties.
func (c *comparison) addedField(was *shape, is conjunction, required bool) []finding {
	e, message := reshapes, "added"
	isRoot := c.depth == 1
	if others := was.otherFields(); len(others) > 0 || len(was.fields) == 0 && !isRoot {
		c.attempt(func() bool {
			e |= effects(c.terms(others, is))
			return false
		})
		if e&widens != 0 && c.role == output {
			message += ", which the older additionalProperties does not allow"
		} else if e&narrows != 0 && c.role == input && !required {
			message += ", and takes less than the older schema took under this name"
		}
	}
	if required && c.role == input {
		message = "added, and required"
	}
	return c.change(e|effectOf(required, false), say("%s", message))
}

// notes compares descriptions, defaults and their like. A merged shape may have several of each.
func (c *comparison) notes(before, after []rawjson.Member) []finding {
	identical := func(a, b rawjson.Member) bool { return a.Name == b.Name && a.Value.Raw() == b.Value.Raw() }
	if slices.EqualFunc(before, after, identical) {
		return nil
	}
	byName := func(notes []rawjson.Member) map[string][]choice {
		grouped := map[string][]choice{}
		for _, note := range notes {
			grouped[note.Name] = append(grouped[note.Name], choice{json: note.Value.Canonical()})
		}
		return grouped
	}
	first := func(values []choice) rawjson.Value {
		if len(values) == 0 {
			return rawjson.Value{}
		}
		return values[0].json
	}
	var found []finding
	was, is := byName(before), byName(after)
	for _, name := range unionOfKeys(was, is) {
		removed, added := first(without(was[name], is[name])), first(without(is[name], was[name]))
		if (removed.Exists() || added.Exists()) && (name == "default" || !sameItems(removed, added)) {
			found = append(found, c.change(0, describe(name, removed, added))...)
		}
	}
	return found
}
