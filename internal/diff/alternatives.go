package diff

import "slices"

// alternatives finds, for each form that is sent, one that the receiver knows.
func (c *comparison) alternatives(kind kinds, was, is []*shape) []finding {
	if len(was) == 1 && len(is) == 1 {
		return c.shapes(kind, was[0], is[0])
	}
	sent, known := c.before.labels(was, kind), c.after.labels(is, kind)
	compare := func(s, k int) []finding { return c.shapes(kind, was[s], is[k]) }
	unknown := func(l label) []finding { return c.change(narrows, say("no longer takes %s", l.name)) }
	unsent := func(l label) []finding { return c.change(widens, say("now also takes %s", l.name)) }
	if c.role == output {
		sent, known = known, sent
		compare = func(s, k int) []finding { return c.shapes(kind, was[k], is[s]) }
		unknown = func(l label) []finding { return c.change(widens, say("may now be %s", l.name)) }
		unsent = func(l label) []finding { return c.change(narrows, say("can no longer be %s", l.name)) }
	}
	var found []finding
	used := make([]bool, len(known))
	for s, l := range sent {
		best, findings := c.closest(s, l, known, func(k int) []finding { return compare(s, k) })
		if anyBreaking(findings) && known[best] != l && (len(sent) > len(known) || l.tag.field != "") {
			found = append(found, unknown(l)...)
			continue
		}
		found = append(found, findings...)
		used[best] = true
	}
	for k, l := range known {
		if used[k] {
			continue
		}
		c.attempt(func() bool { // it may only say again what another form says
			if _, findings := c.closest(k, l, sent, func(s int) []finding { return compare(s, k) }); len(findings) > 0 {
				found = append(found, unsent(l)...)
			}
			return false
		})
	}
	return found
}

// breakingCost outweighs any number of harmless findings.
const breakingCost = 1 << 16

// closest returns the candidate with the fewest breaking findings, and then the fewest in all.
// It tries those of the same label first, from the same position on.
func (c *comparison) closest(position int, l label, candidates []label, compare func(int) []finding) (int, []finding) {
	best, lowest := -1, 0
	for _, alike := range []bool{true, false} {
		for offset := 0; offset < len(candidates) && (best < 0 || lowest > 0 && c.steps >= 0); offset++ {
			i := (position + offset) % len(candidates)
			if best >= 0 && l.tag.excludes(candidates[i].tag) || (candidates[i] == l) != alike {
				continue
			}
			cost := c.costOf(func() []finding { return compare(i) })
			if best < 0 || cost < lowest && (alike || cost < breakingCost || candidates[best] != l) {
				best, lowest = i, cost
			}
		}
		if best >= 0 && lowest < breakingCost {
			break
		}
	}
	if lowest == 0 {
		return best, nil
	}
	return best, compare(best)
}

// costOf weighs the findings of a comparison, without reporting them.
func (c *comparison) costOf(compare func() []finding) (cost int) {
	c.attempt(func() bool {
		for _, f := range compare() {
			cost++
			if f.breaking {
				cost += breakingCost
			}
		}
		return cost == 0
	})
	return cost
}

// label names a form in a message: by the field that tags it, or else by what it requires.
type label struct {
	name phrase
	tag  tag
}

func (d *document) labels(shapes []*shape, kind kinds) []label {
	labels := make([]label, len(shapes))
	for i, s := range shapes {
		labels[i] = d.label(s, kind)
	}
	return labels
}

func (d *document) label(s *shape, kind kinds) label {
	switch {
	case s.listed:
		return label{name: showChoices(s.choicesOf(kind))}
	case kind != objects || len(s.required) == 0:
		return label{name: say("another form of %s", kind)}
	}
	if t := d.tagOf(s); t.field != "" {
		return label{say("an object with %s=%s", t.field, showList([]string{t.value})), t}
	}
	return label{name: say("an object with %s", showList(slices.Compact(slices.Sorted(slices.Values(s.required)))))}
}
