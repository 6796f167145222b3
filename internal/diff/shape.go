package diff

import (
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"mcpry/internal/rawjson"
)

// kinds is a set of JSON types, with whole numbers apart from the rest.
type kinds uint8

const (
	texts kinds = 1 << iota
	integers
	fractions
	booleans
	arrays
	objects
	nulls

	numbers  = integers | fractions
	anything = nulls<<1 - 1
)

// kindNames has number before integer, which it includes.
var kindNames = []struct {
	kinds kinds
	name  string
}{
	{texts, "string"}, {numbers, "number"}, {integers, "integer"}, {booleans, "boolean"},
	{arrays, "array"}, {objects, "object"}, {nulls, "null"},
}

func kindsNamed(name string) kinds {
	for _, k := range kindNames {
		if k.name == name {
			return k.kinds
		}
	}
	return 0
}

func (set kinds) String() string {
	switch set {
	case anything:
		return "any"
	case 0:
		return "nothing"
	}
	var names []string
	for _, k := range kindNames {
		if set&k.kinds != 0 && (k.kinds != numbers || set&fractions != 0) {
			names = append(names, k.name)
			set &^= k.kinds
		}
	}
	return strings.Join(names, "|")
}

// choice is a value of an enum.
type choice struct {
	json   rawjson.Value // canonical
	kind   kinds
	number *big.Rat
}

func newChoice(v rawjson.Value) choice {
	c := choice{json: v.Canonical(), kind: kindsNamed(string(v.Kind())), number: exactNumber(v)}
	if c.number != nil && c.number.IsInt() {
		c.kind = integers
	} else if c.number != nil {
		c.kind = fractions
	}
	return c
}

// exactNumber is nil for other values, and for a number too large to hold.
func exactNumber(v rawjson.Value) *big.Rat {
	const longest, longestExponent = 400, len("+308")
	_, exponent, _ := strings.Cut(strings.ToLower(v.Raw()), "e")
	if v.Kind() != rawjson.KindNumber || len(v.Raw()) > longest || len(exponent) > longestExponent {
		return nil
	}
	number, _ := new(big.Rat).SetString(v.Raw())
	return number
}

// limit is one end of a range.
type limit struct {
	at        *big.Rat // nil for no limit
	text      string
	exclusive bool
}

// The limits of a shape. An even one is a lower limit.
const (
	minimum = iota
	maximum
	minLength
	maxLength
	minItems
	maxItems
	minProperties
	maxProperties
)

var (
	limitNames = [...]string{
		"minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties",
	}
	limitKinds = [...]kinds{numbers, numbers, texts, texts, arrays, arrays, objects, objects}
)

// tighter is above zero where a allows less than b, as the limit of this index.
func tighter(index int, a, b limit) int {
	rank := func(b bool) int {
		if b {
			return 1
		}
		return 0
	}
	if a.at == nil || b.at == nil {
		return rank(a.at != nil) - rank(b.at != nil)
	}
	if order := a.at.Cmp(b.at); order != 0 {
		return order * (1 - 2*(index%2))
	}
	return rank(a.exclusive) - rank(b.exclusive)
}

// whole returns the limit that allows the same integers, and is itself one of them.
func (l limit) whole(index int) limit {
	if l.at == nil {
		return l
	}
	at := new(big.Int).Div(l.at.Num(), l.at.Denom()) // rounds down
	if index == minimum && (l.exclusive || !l.at.IsInt()) {
		at.Add(at, big.NewInt(1))
	} else if index == maximum && l.exclusive && l.at.IsInt() {
		at.Sub(at, big.NewInt(1))
	}
	return limit{at: new(big.Rat).SetInt(at)}
}

// shape is one form that a value may take: all that a schema says, once its
// $ref and allOf are merged in and one branch of each anyOf is chosen.
type shape struct {
	kinds    kinds
	listed   bool // only the choices are allowed
	choices  []choice
	limits   [len(limitNames)]limit
	divisors []limit // multipleOf
	required []string
	fields   []fieldSet
	items    []itemSet
	rules    []rule
	notes    []rawjson.Member // keywords that describe, and forbid nothing
}

// fieldSet is one schema's properties and additionalProperties.
type fieldSet struct {
	named map[string]*node // nil without properties
	rest  *node
}

// itemSet is one schema's prefixItems and items.
type itemSet struct {
	first []*node
	rest  *node
}

// and returns the shape of the values that have both.
func (a *shape) and(b *shape) *shape {
	both := &shape{kinds: a.kinds & b.kinds, listed: a.listed || b.listed,
		divisors: slices.Concat(a.divisors, b.divisors), required: slices.Concat(a.required, b.required),
		fields: slices.Concat(a.fields, b.fields), items: slices.Concat(a.items, b.items),
		rules: slices.Concat(a.rules, b.rules), notes: slices.Concat(a.notes, b.notes)}
	for i := range both.limits {
		both.limits[i] = a.limits[i]
		if tighter(i, b.limits[i], a.limits[i]) > 0 {
			both.limits[i] = b.limits[i]
		}
	}
	both.choices = slices.Concat(a.choices, b.choices)
	if a.listed && b.listed {
		both.choices = without(a.choices, without(a.choices, b.choices))
	}
	return both.settled()
}

// settled drops the choices that the rest of a shape forbids, and the kinds that then have none.
func (a *shape) settled() *shape {
	if a.listed {
		a.choices = slices.DeleteFunc(a.choices, func(c choice) bool { return !a.admits(c) })
		a.kinds = 0
		for _, c := range a.choices {
			a.kinds |= c.kind
		}
	}
	return a
}

// admits holds a value to the shape's kinds, and to its limits on numbers and strings.
func (a *shape) admits(c choice) bool {
	within := func(size *big.Rat, lower, upper int) bool {
		exactly := limit{at: size}
		return tighter(lower, a.limits[lower], exactly) <= 0 && tighter(upper, a.limits[upper], exactly) <= 0
	}
	switch {
	case a.kinds&c.kind == 0:
		return false
	case c.number != nil:
		leavesRest := func(d limit) bool { return !divides(d.at, c.number) }
		return within(c.number, minimum, maximum) && !slices.ContainsFunc(a.divisors, leavesRest)
	case c.kind == texts && (a.limits[minLength].at != nil || a.limits[maxLength].at != nil):
		return within(big.NewRat(int64(utf8.RuneCountInString(c.json.Text())), 1), minLength, maxLength)
	}
	return true
}

func divides(divisor, n *big.Rat) bool { return new(big.Rat).Quo(n, divisor).IsInt() }

// without returns the choices of a that b lacks.
func without(a, b []choice) []choice {
	has := make(map[string]bool, len(b))
	for _, c := range b {
		has[c.json.Raw()] = true
	}
	return slices.DeleteFunc(slices.Clone(a), func(c choice) bool { return has[c.json.Raw()] })
}

// isList reports whether a shape says nothing but which values it takes.
func (a *shape) isList() bool {
	return a.listed && a.kinds&(arrays|objects) == 0 && len(a.rules) == 0
}

// weight is about what it costs to copy a shape.
func (a *shape) weight() int {
	return 1 + len(a.choices) + len(a.divisors) + len(a.required) + len(a.fields) + len(a.items) +
		len(a.rules) + len(a.notes)
}

// names returns the fields that a shape mentions, each with whether it is required.
func (a *shape) names() map[string]bool {
	names := map[string]bool{}
	for _, set := range a.fields {
		for name := range set.named {
			names[name] = false
		}
	}
	for _, name := range a.required {
		names[name] = true
	}
	return names
}

// field returns the schemas that a field must meet.
func (a *shape) field(name string) conjunction {
	var t conjunction
	for _, set := range a.fields {
		if named := set.named[name]; named != nil {
			t = append(t, named)
		} else if set.rest != nil {
			t = append(t, set.rest)
		}
	}
	return t
}

// otherFields returns the schemas that a field must meet which the shape does not name.
func (a *shape) otherFields() conjunction {
	var t conjunction
	for _, set := range a.fields {
		if set.rest != nil {
			t = append(t, set.rest)
		}
	}
	return t
}

// item returns the schemas that the item at an index must meet.
func (a *shape) item(index int) conjunction {
	var t conjunction
	for _, set := range a.items {
		if index < len(set.first) {
			t = append(t, set.first[index])
		} else if set.rest != nil {
			t = append(t, set.rest)
		}
	}
	return t
}
