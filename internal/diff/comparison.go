package diff

import (
	"slices"
	"strings"

	"mcpry/internal/rawjson"
)

// role says who makes the values of a schema, and so which way it may change.
type role int

const (
	input  role = iota // may widen: what clients sent must still be taken
	output             // may narrow: what is sent must still be what clients expect
)

// place names a path in a schema of this role.
func (r role) place(path string) string {
	switch {
	case r == output:
		return strings.TrimSpace("output " + strings.TrimPrefix(path, "."))
	case path == "":
		return "arguments"
	}
	return "argument " + strings.TrimPrefix(path, ".")
}

// effect is what a change does to the set of values that a schema allows.
type effect uint8

const (
	narrows effect = 1 << iota
	widens
	reshapes // it may do neither, but it is more than words
	both     = narrows | widens
)

func effectOf(narrower, wider bool) effect {
	e := reshapes
	if narrower {
		e |= narrows
	}
	if wider {
		e |= widens
	}
	return e
}

// finding is a change within a schema.
type finding struct {
	path     string // from the schemas that were compared
	message  phrase
	effect   effect // none for a description and its like
	breaking bool
	origin   int // the same wherever references repeat it
}

// maxRepeats bounds how often one change is reported, at the places that refer to it.
const maxRepeats = 4

// comparison compares two schemas. It is sound and not complete: a change that
// it cannot prove harmless is breaking.
type comparison struct {
	*budget
	role          role
	before, after *document
	known         map[pair][]finding // nil for a pair under way, which a cycle may take to be alike
	trail         []pair             // the keys of known, in order
	findings      int
	exact         bool // within a rule, where even a harmless change is too much
}

// pair has exact in it because a cycle may assume only what is being proved.
type pair struct {
	before, after string
	exact         bool
}

func compareSchemas(r role, before, after rawjson.Value) []finding {
	steps := baseSteps + stepsPerByte*(len(before.Raw())+len(after.Raw()))
	c := &comparison{role: r, budget: &budget{steps: steps}, known: map[pair][]finding{}}
	c.before, c.after = newDocument(before, c.budget), newDocument(after, c.budget)
	found := c.terms(c.before.root, c.after.root)
	if c.steps >= 0 {
		return found
	}
	if before.Equal(after) {
		return nil
	}
	const tooCostly = "the schema changed, and its references loop or multiply, or it nests too deeply"
	return c.change(both, unclassified(say(tooCostly)))
}

func (c *comparison) change(e effect, message phrase) []finding {
	c.findings++
	breaks := narrows
	if c.role == output {
		breaks = widens
	}
	return []finding{{message: message, effect: e, breaking: e&breaks != 0, origin: c.findings}}
}

func under(step string, findings []finding) []finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].path = step + findings[i].path
	}
	return findings
}

func anyBreaking(findings []finding) bool {
	return slices.ContainsFunc(findings, func(f finding) bool { return f.breaking })
}

func effects(findings []finding) (all effect) {
	for _, f := range findings {
		all |= f.effect
	}
	return all
}

// terms compares each pair once, however many references lead to it.
func (c *comparison) terms(was, is conjunction) []finding {
	identical := func(a, b *node) bool { return a.json.Raw() == b.json.Raw() && !hasReference(a.json) }
	if slices.EqualFunc(was, is, identical) {
		return nil
	}
	was, is = c.before.followed(was), c.after.followed(is)
	key := pair{was.key(), is.key(), c.exact}
	if found, ok := c.known[key]; ok {
		c.spend(len(found) / 8)
		return found
	}
	defer c.ascend()
	if !c.descend() {
		return nil
	}
	c.known[key] = nil
	c.trail = append(c.trail, key)
	found := tidy(c.shapeSets(c.before.shapes(was), c.after.shapes(is)))
	c.known[key] = found
	return found
}

// attempt runs a comparison whose findings may go unreported. If it is rejected,
// what it learnt is forgotten: that may rest on a cycle which proved not to be alike.
func (c *comparison) attempt(compare func() (accepted bool)) {
	mark := len(c.trail)
	if compare() {
		return
	}
	for _, key := range c.trail[mark:] {
		if !anyBreaking(c.known[key]) {
			delete(c.known, key)
		}
	}
	c.trail = c.trail[:mark]
}

// tidy drops what is said twice, and what references repeat too often.
func tidy(findings []finding) []finding {
	if len(findings) < 2 {
		return findings
	}
	said, repeats := map[[2]string]bool{}, map[int]int{}
	breaking := slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return !f.breaking })
	findings = append(breaking, findings...) // so they come first; their second mention is dropped below
	return slices.DeleteFunc(findings, func(f finding) bool {
		key := [2]string{f.path, f.message.whole}
		if said[key] {
			return true
		}
		said[key] = true
		repeats[f.origin]++
		return repeats[f.origin] > maxRepeats
	})
}

// shapeSets compares the types that two schemas allow, and then what they say of each type that both do.
func (c *comparison) shapeSets(was, is []*shape) []finding {
	var found []finding
	before, after := kindsOf(was), kindsOf(is)
	if before.String() != after.String() {
		found = c.change(effectOf(before&^after != 0, after&^before != 0), typeChange(before, after))
	}
	for _, kind := range []kinds{texts, numbers, booleans, arrays, objects, nulls} {
		if before&kind != 0 && after&kind != 0 {
			found = append(found, c.alternatives(kind, ofKind(was, kind), ofKind(is, kind))...)
		}
	}
	return found
}

func kindsOf(shapes []*shape) (all kinds) {
	for _, s := range shapes {
		all |= s.kinds
	}
	return all
}

func ofKind(shapes []*shape, kind kinds) []*shape {
	return slices.DeleteFunc(slices.Clone(shapes), func(s *shape) bool { return s.kinds&kind == 0 })
}
