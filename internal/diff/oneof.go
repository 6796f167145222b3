package diff

import (
	"cmp"
	"slices"
)

// exclusive reports whether no value can fit two branches, so that oneOf means what anyOf does.
func (d *document) exclusive(own *shape, branches []*node) bool {
	var lists, others []*shape // of the branches so far
	listed := map[string]bool{}
	isListed := func(c choice) bool { return listed[c.json.Raw()] }
	tags := map[*shape]tag{}
	for _, branch := range branches {
		shapes := d.product([]*shape{{kinds: own.kinds, required: own.required}}, d.expand(branch))
		for _, s := range shapes {
			if s.kinds == objects {
				tags[s] = d.tagOf(s)
			}
			t := tags[s]
			overlaps := func(other *shape) bool { return !t.excludes(tags[other]) && !d.disjoint(s, other) }
			if slices.ContainsFunc(s.choices, isListed) || slices.ContainsFunc(others, overlaps) ||
				!s.listed && slices.ContainsFunc(lists, overlaps) {
				return false
			}
		}
		for _, s := range shapes {
			for _, c := range s.choices {
				listed[c.json.Raw()] = true
			}
			if s.listed {
				lists = append(lists, s)
			} else {
				others = append(others, s)
			}
		}
	}
	return true
}

// tag is a required field that has one value, and so tells a form of object from the others. The zero tag is none.
type tag struct{ field, value string }

// excludes reports whether no object can have both tags. It spares a large union the comparison of every pair.
func (t tag) excludes(other tag) bool { return t.field == other.field && t.value != other.value }

func (d *document) tagOf(s *shape) tag {
	for _, name := range slices.Sorted(slices.Values(s.required)) {
		if values := d.tagValues(s, name); len(values) == 1 && name != "" {
			return tag{name, values[0].json.Raw()}
		}
	}
	return tag{}
}

// disjoint reports whether two shapes differ in type, or in a required field that tags which one a value has.
func (d *document) disjoint(a, b *shape) bool {
	shared := a.kinds & b.kinds
	if !d.spend(1) || shared == 0 {
		return true
	}
	return shared == objects && slices.ContainsFunc(slices.Concat(a.required, b.required), func(name string) bool {
		as, bs := d.tagValues(a, name), d.tagValues(b, name)
		return as != nil && bs != nil && len(without(as, bs)) == len(as)
	})
}

// tagValues returns the values that a field is limited to. It expands nothing,
// since the field may lead back to the very schema that is being expanded.
func (d *document) tagValues(s *shape, name string) []choice {
	for _, n := range s.field(name) {
		n.json = n.json.Indexed()
		n = cmp.Or(d.target(n.json), n)
		var choices []choice
		if constant := n.json.Get("const"); constant.Exists() {
			choices = append(choices, newChoice(constant))
		}
		for value := range n.json.Get("enum").Items() {
			choices = append(choices, newChoice(value))
		}
		if d.spend(1+len(choices)) && choices != nil {
			return choices
		}
	}
	return nil
}
