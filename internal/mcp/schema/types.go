package schema

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"mcpry/internal/rawjson"
)

var knownTypes = []rawjson.Kind{rawjson.KindString, TypeInteger, rawjson.KindNumber, rawjson.KindBool,
	rawjson.KindArray, rawjson.KindObject, rawjson.KindNull}

// IsType reports whether a name is that of one of JSON Schema's types.
func IsType(name string) bool { return slices.Contains(knownTypes, rawjson.Kind(name)) }

// Choice is one allowed value.
type Choice struct {
	Value rawjson.Value
	Title string
}

// Types returns the types that a value may have, and nil when any will do. OpenAPI's nullable adds null.
func (s Schema) Types() []rawjson.Kind {
	steps := maxSteps
	var types []rawjson.Kind
	for _, kind := range allowed(s, Schema.ownTypes, rawjson.KindNull, &steps) {
		if !slices.Contains(knownTypes, kind) {
			return nil
		}
		if !slices.Contains(types, kind) {
			types = append(types, kind)
		}
	}
	return types
}

// Choices returns the values allowed by enum and const, and nil when they are not listed.
func (s Schema) Choices() []Choice {
	steps := maxSteps
	choices := allowed(s, Schema.ownChoices, Choice{Value: rawjson.Null}, &steps)
	isNull := func(c Choice) bool { return !c.Value.IsSet() }
	if first := slices.IndexFunc(choices, isNull); first >= 0 { // once is enough
		choices = append(choices[:first+1], slices.DeleteFunc(choices[first+1:], isNull)...)
	}
	if len(choices) == 1 && isNull(choices[0]) {
		return nil
	}
	return choices
}

// allowed returns what a schema itself lists, else what a conjunct does, else the union of what its alternatives
// do, provided that each lists something. Where the schema is nullable, null is added.
func allowed[T any](s Schema, own func(Schema) []T, null T, steps *int) []T {
	*steps--
	if *steps < 0 {
		return nil
	}
	listed := own(s)
	for _, conjunct := range s.conjuncts() {
		if listed == nil {
			listed = allowed(conjunct, own, null, steps)
		}
	}
	if listed == nil {
		for _, alternative := range s.alternatives() {
			more := allowed(alternative, own, null, steps)
			if more == nil {
				return nil
			}
			listed = append(listed, more...)
		}
	}
	if listed != nil && s.node.Get("nullable").Raw() == "true" {
		listed = append(listed, null)
	}
	return listed
}

func (s Schema) ownTypes() []rawjson.Kind {
	var types []rawjson.Kind
	declared := s.node.Get("type")
	if declared.IsString() {
		types = append(types, rawjson.Kind(declared.Text()))
	}
	for name := range declared.Items() {
		types = append(types, rawjson.Kind(name.Text()))
	}
	if types == nil {
		for _, choice := range s.ownChoices() {
			types = append(types, choice.Value.Kind())
		}
	}
	return types
}

func (s Schema) ownChoices() []Choice {
	if value := s.node.Get("const"); value.Exists() {
		return []Choice{{value, s.node.Get("title").Text()}}
	}
	if s.node.Get("type").Text() == "null" {
		return []Choice{{Value: rawjson.Null}}
	}
	var choices []Choice
	titles := s.node.Get("enumNames").Texts()
	for value := range s.node.Get("enum").Items() {
		choice := Choice{Value: value}
		if len(choices) < len(titles) {
			choice.Title = titles[len(choices)]
		}
		choices = append(choices, choice)
	}
	return choices
}

// TypeName describes the type in a few words, as in "string[]" or "integer|null".
func (s Schema) TypeName() string {
	const deepestArray = 3
	return s.typeName(deepestArray)
}

func (s Schema) typeName(depth int) string {
	var names []string
	for _, kind := range s.Types() {
		name := string(kind)
		if kind == rawjson.KindArray && depth > 0 {
			if item := s.Items().typeName(depth - 1); strings.Contains(item, "|") {
				name = "(" + item + ")[]"
			} else if item != "any" {
				name = item + "[]"
			}
		}
		names = append(names, name)
	}
	if names == nil {
		return "any"
	}
	return strings.Join(names, "|")
}

// Constraints returns the keywords that limit a value and that a person would want to know, beside its type and
// its choices. What generators add to every field of a kind is left out.
func (s Schema) Constraints() (constraints []rawjson.Member) {
	for _, name := range []string{"format", "pattern", "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum",
		"multipleOf", "minLength", "maxLength", "minItems", "maxItems"} {
		if value := s.Keyword(name); value.IsSet() && !s.isNoise(name, value) {
			constraints = append(constraints, rawjson.Field(name, value))
		}
	}
	return constraints
}

func (s Schema) isNoise(keyword string, value rawjson.Value) bool {
	const largestSafeInteger, longestReadable = 1<<53 - 1, 40
	switch keyword {
	case "pattern": // Zod spells out each format, and Pydantic the text of a decimal number
		format := s.Keyword("format").Text()
		saysAll := slices.Contains([]string{"date", "date-time", "time", "uuid"}, format)
		return saysAll || format != "" && len(value.Text()) > longestReadable ||
			slices.Contains(s.Types(), rawjson.KindNumber) && strings.Contains(value.Text(), "[+-]?")
	case "minLength", "minItems":
		return value.Float() == 0
	}
	return math.Abs(value.Float()) >= largestSafeInteger
}

// hasType reports whether v has one of the types. No types allow any value.
func hasType(v rawjson.Value, types []rawjson.Kind) bool {
	if types == nil || slices.Contains(types, v.Kind()) {
		return true
	}
	return v.Kind() == rawjson.KindNumber && slices.Contains(types, TypeInteger) && isWhole(v)
}

// isWhole reports whether a number has no fraction, however many digits it has.
func isWhole(number rawjson.Value) bool {
	if isHuge(number.Raw()) {
		return !strings.Contains(number.Raw()[1:], "-")
	}
	exact, ok := new(big.Rat).SetString(number.Raw())
	return ok && exact.IsInt()
}

func isAmong(v rawjson.Value, choices []Choice) bool {
	return slices.ContainsFunc(choices, func(c Choice) bool {
		if v.IsString() && c.Value.IsString() { // far cheaper, over a long enum
			return v.Text() == c.Value.Text()
		}
		return v.Equal(c.Value)
	})
}

// ChoiceTexts returns each choice as a person would type it.
func ChoiceTexts(choices []Choice) []string {
	texts := make([]string, len(choices))
	for i, choice := range choices {
		texts[i] = choice.Value.Raw()
		if choice.Value.IsString() {
			texts[i] = choice.Value.Text()
		}
	}
	return texts
}
