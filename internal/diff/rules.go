package diff

import (
	"cmp"
	"slices"

	"mcpry/internal/rawjson"
)

// rules pairs off the rules that stayed the same, and reports the rest.
func (c *comparison) rules(kind kinds, before, after []rule) []finding {
	applying := func(rules []rule) []rule {
		return slices.DeleteFunc(slices.Clone(rules), func(r rule) bool { return r.kinds&kind == 0 })
	}
	var found []finding
	var removed []rule
	added := applying(after)
	for _, was := range applying(before) {
		twin := slices.IndexFunc(added, func(is rule) bool {
			notes, same := c.sameRule(was, is)
			found = append(found, notes...)
			return same
		})
		if twin < 0 {
			removed = append(removed, was)
		} else {
			added = slices.Delete(added, twin, twin+1)
		}
	}
	for _, was := range removed {
		i := slices.IndexFunc(added, func(is rule) bool { return is.name == was.name })
		if i >= 0 && c.spend(i) {
			found = append(found, c.ruleChange(was, added[i], both, "changed")...)
			added = slices.Delete(added, i, i+1)
		} else {
			found = append(found, c.ruleChange(was, rule{}, widens, "removed")...)
		}
	}
	for _, is := range added {
		found = append(found, c.ruleChange(rule{}, is, narrows, "added")...)
	}
	return found
}

// ruleChange reports a rule that differs. The zero rule stands for the side that lacks it.
func (c *comparison) ruleChange(was, is rule, e effect, verb string) []finding {
	name := cmp.Or(was.name, is.name)
	message := say("%s %s", name, verb)
	if was.value.Exists() || is.value.Exists() {
		message = describe(name, was.value, is.value)
	}
	if e == both || was.unknown || is.unknown {
		return c.change(both, unclassified(message))
	}
	return c.change(e, message)
}

// sameRule reports whether two rules mean the same, and how their descriptions differ if so.
func (c *comparison) sameRule(was, is rule) (notes []finding, same bool) {
	if !c.spend(1) || was.name != is.name || was.key != is.key || len(was.schemas) != len(is.schemas) {
		return nil, false
	}
	left := slices.Clone(is.schemas)
	for _, before := range was.schemas {
		candidates := left
		if !was.unordered {
			candidates = left[:1]
		}
		twin, described := c.twin(before, candidates)
		if twin < 0 {
			return nil, false
		}
		left = slices.Delete(left, twin, twin+1)
		notes = append(notes, described...)
	}
	return notes, true
}

// twin finds the candidate that means what a schema does, at best in the same words. It returns -1 for none.
func (c *comparison) twin(before *node, candidates []*node) (index int, notes []finding) {
	defer func(outer bool) { c.exact = outer }(c.exact)
	c.exact = true
	index = -1
	for i := 0; i < len(candidates) && (index < 0 || len(notes) > 0) && c.spend(1); i++ {
		c.attempt(func() bool {
			found := c.terms(conjunction{before}, conjunction{candidates[i]})
			if effects(found) == 0 && (index < 0 || len(found) < len(notes)) {
				index, notes = i, found
			}
			return effects(found) == 0
		})
	}
	return index, notes
}

// rule is a constraint of which we can only say whether it is the same. To add
// one narrows a schema, and to drop one widens it.
type rule struct {
	name      string
	kinds     kinds         // the values that it applies to
	value     rawjson.Value // for messages
	key       string        // equal in equal rules
	schemas   []*node       // which must mean the same in equal rules
	unordered bool
	unknown   bool // not even its effect is known
}

func valueRule(name string, applies kinds, value rawjson.Value) rule {
	return rule{name: name, kinds: applies, value: value, key: inAnyOrder(value)}
}

func unknownRule(name string, value rawjson.Value) rule {
	r := valueRule(name, anything, value)
	r.unknown = true
	return r
}

// contextRule is a keyword whose meaning depends on what is around it. It is the same only where all of that is.
func (d *document) contextRule(name string, surroundings rawjson.Value) rule {
	if name == "$ref" || hasReference(surroundings) {
		surroundings = d.view.JSON()
	}
	if !d.spend(len(surroundings.Raw()) / 8) {
		return rule{}
	}
	return rule{name: "a schema with " + name, kinds: anything, key: surroundings.Canonical().Raw(), unknown: true}
}
