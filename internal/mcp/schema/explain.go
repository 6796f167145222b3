package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"mcpry/internal/fault"
)

const fitsNoForm = "fits none of the allowed forms"

// flaw is one leaf of the library's tree of errors.
type flaw struct {
	path []string
	kind jsonschema.ErrorKind
	// guessed is set in a union where several branches came equally near, and this is a flaw of the first.
	guessed bool
}

// explain picks one flaw from the library's tree of errors about a decoded value, and words it.
func explain(failure *jsonschema.ValidationError, value any) *Violation {
	flaws := slices.SortedStableFunc(slices.Values(flawsOf(failure)), compareFlaws)
	f := flaws[0]
	path, got := locate(value, f.path)
	reason := describe(f.kind, got)
	if f.guessed {
		reason += " (it " + fitsNoForm + "; this is the nearest)"
	}
	return &Violation{Path: fault.Excerpt(path, 200), Reason: fault.Excerpt(reason, 400), flaws: flaws}
}

// compareFlaws puts flaws in a fixed order, since the library finds them in that of a map.
func compareFlaws(a, b flaw) int {
	if order := slices.CompareFunc(a.path, b.path, shortFirst); order != 0 {
		return order
	}
	nameA, isNameA := a.kind.(*kind.PropertyNames)
	nameB, isNameB := b.kind.(*kind.PropertyNames)
	if isNameA && isNameB {
		return strings.Compare(nameA.Property, nameB.Property)
	}
	return 0
}

// shortFirst orders the steps of a path, so that item 9 comes before item 10.
func shortFirst(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b)) }

// flawsOf returns at least one flaw. Of a union, it has those of the branch that was meant.
func flawsOf(e *jsonschema.ValidationError) (flaws []flaw) {
	switch e.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		if len(e.Causes) > 0 {
			return meantBranch(e)
		}
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			flaws = append(flaws, flawsOf(cause)...)
		}
		return flaws
	case *kind.PropertyNames: // the library goes on to overwrite this one's location
		return []flaw{{kind: e.ErrorKind}}
	}
	return []flaw{{path: e.InstanceLocation, kind: e.ErrorKind}}
}

// distance is how plainly a value was not meant for a branch of a union.
type distance int

const (
	near          distance = iota
	offList                // one of its fields is not in an enum, which may be a tag
	otherTag               // one of its fields is not a constant
	otherConstant          // it is not among the branch's constants
	otherType
)

// branch is a failed alternative, with the flaw that sets it farthest from the value.
type branch struct {
	flaws    []flaw
	distance distance
	telling  flaw
}

func newBranch(e *jsonschema.ValidationError, depth int) branch {
	b := branch{flaws: flawsOf(e)}
	for _, f := range b.flaws {
		_, isType := f.kind.(*kind.Type)
		choices := len(choicesOf(f.kind))
		d := near
		switch below := len(f.path) - depth; {
		case below == 0 && isType:
			d = otherType
		case below == 0 && choices > 0:
			d = otherConstant
		case below == 1 && choices == 1:
			d = otherTag
		case below == 1 && choices > 1:
			d = offList
		}
		if d > b.distance || d == b.distance && compareFlaws(f, b.telling) < 0 {
			b.distance = d
			b.telling = f
		}
	}
	return b
}

func meantBranch(union *jsonschema.ValidationError) []flaw {
	var nearest []branch
	for _, cause := range union.Causes {
		switch b := newBranch(cause, len(union.InstanceLocation)); {
		case nearest == nil || b.distance < nearest[0].distance:
			nearest = []branch{b}
		case b.distance == nearest[0].distance:
			nearest = append(nearest, b)
		}
	}
	if len(nearest) == 1 {
		return nearest[0].flaws
	}
	if joined, ok := joinTelling(nearest); ok {
		return []flaw{joined}
	}
	flaws := slices.MinFunc(nearest, func(a, b branch) int { return cmp.Compare(len(a.flaws), len(b.flaws)) }).flaws
	for i := range flaws {
		flaws[i].guessed = true
	}
	return flaws
}

// joinTelling makes one flaw of branches that each want another type or constant in the same place.
func joinTelling(branches []branch) (joined flaw, ok bool) {
	first := branches[0]
	var choices []any
	var types kind.Type
	for _, b := range branches {
		if b.distance == near || !slices.Equal(b.telling.path, first.telling.path) {
			return flaw{}, false
		}
		choices = append(choices, choicesOf(b.telling.kind)...)
		if wrong, ok := b.telling.kind.(*kind.Type); ok {
			types.Want = append(types.Want, wrong.Want...)
		}
	}
	if first.distance == otherType {
		slices.Sort(types.Want)
		types.Want = slices.Compact(types.Want)
		return flaw{path: first.telling.path, kind: &types}, true
	}
	return flaw{path: first.telling.path, kind: &kind.Enum{Want: distinct(choices)}}, true
}

func choicesOf(k jsonschema.ErrorKind) []any {
	switch k := k.(type) {
	case *kind.Const:
		return []any{k.Want}
	case *kind.Enum:
		return k.Want
	}
	return nil
}

// locate spells a path as in lines[0].count, and returns the part of a decoded value that it leads to.
func locate(value any, path []string) (string, any) {
	var text strings.Builder
	for _, step := range path {
		if items, ok := value.([]any); ok {
			i, _ := strconv.Atoi(step)
			value = items[i]
			fmt.Fprintf(&text, "[%d]", i)
			continue
		}
		fields, _ := value.(map[string]any)
		value = fields[step]
		text.WriteString("." + step)
	}
	return strings.TrimPrefix(text.String(), "."), value
}

// describe words a flaw of a value. The library's own words round numbers, and quote whole texts.
func describe(k jsonschema.ErrorKind, value any) string {
	got := show(value)
	switch k := k.(type) {
	case *kind.Type:
		return fmt.Sprintf("expected %s, got %s", strings.Join(k.Want, " or "), got)
	case *kind.Const:
		return fmt.Sprintf("expected %s, got %s", show(k.Want), got)
	case *kind.Enum:
		texts := make([]string, len(k.Want))
		for i, choice := range k.Want {
			texts[i] = show(choice)
		}
		return fmt.Sprintf("expected one of %s, got %s", fault.Excerpt(strings.Join(texts, ", "), 200), got)
	case *kind.Required:
		return listed(k.Missing, "required")
	case *kind.AdditionalProperties:
		return listed(slices.Sorted(slices.Values(k.Properties)), "not allowed")
	case *kind.PropertyNames:
		return fmt.Sprintf("propertyNames: %s is not allowed as a name", show(k.Property))
	case *kind.FalseSchema:
		return "no value is allowed here"
	case *kind.Not:
		return fmt.Sprintf("not: %s is ruled out", got)
	case *kind.OneOf:
		return fmt.Sprintf("oneOf: %s fits more than one form", got)
	case *kind.Format:
		return fmt.Sprintf("format: %s is not a valid %s", got, k.Want)
	case *kind.Pattern:
		return fmt.Sprintf("pattern: %s does not match regular expression %q", got, k.Want)
	case *kind.Minimum:
		return fmt.Sprintf("minimum: %s is less than %s", got, decimal(k.Want))
	case *kind.Maximum:
		return fmt.Sprintf("maximum: %s is greater than %s", got, decimal(k.Want))
	case *kind.ExclusiveMinimum:
		return fmt.Sprintf("exclusiveMinimum: %s is not greater than %s", got, decimal(k.Want))
	case *kind.ExclusiveMaximum:
		return fmt.Sprintf("exclusiveMaximum: %s is not less than %s", got, decimal(k.Want))
	case *kind.MultipleOf:
		return fmt.Sprintf("multipleOf: %s is not a multiple of %s", got, decimal(k.Want))
	}
	return k.LocalizedString(message.NewPrinter(language.English))
}

func listed(names []string, state string) string {
	if len(names) == 1 {
		return fault.Excerpt(names[0], 200) + " is " + state
	}
	return fault.Excerpt(strings.Join(names, ", "), 200) + " are " + state
}

func decimal(n *big.Rat) string {
	places, _ := n.FloatPrec()
	return n.FloatString(places)
}

// show returns the start of a decoded value's JSON, with its fields in a fixed order.
func show(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return fault.Excerpt(strings.TrimSpace(text.String()), 60)
}
