package schema

import (
	"math"
	"slices"
	"strings"

	"mcpry/internal/rawjson"
)

var knownTypes = []rawjson.Kind{rawjson.KindString, TypeInteger, rawjson.KindNumber, rawjson.KindBool,
	rawjson.KindArray, rawjson.KindObject, rawjson.KindNull}

// Choice is one allowed value.
type Choice struct {
	Value rawjson.Value
	Title string
}

// Types returns the types that a value may have, and nil when any will do.
func (s Schema) Types() []rawjson.Kind {
	steps := maxSteps
	var types []rawjson.Kind
	for _, kind := range allowed(s, Schema.ownTypes, &steps) {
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
	choices := allowed(s, Schema.ownChoices, &steps)
	if len(choices) == 1 && !choices[0].Value.IsSet() {
		return nil
	}
	return choices
}

// allowed returns what a schema itself lists, else what a conjunct does, else
// the union of what its alternatives do, provided that each lists something.
func allowed[T any](s Schema, own func(Schema) []T, steps *int) []T {
	if *steps--; *steps < 0 {
		return nil
	}
	if listed := own(s); listed != nil {
		return listed
	}
	for _, conjunct := range s.conjuncts() {
		if listed := allowed(conjunct, own, steps); listed != nil {
			return listed
		}
	}
	var union []T
	for _, alternative := range s.alternatives() {
		listed := allowed(alternative, own, steps)
		if listed == nil {
			return nil
		}
		union = append(union, listed...)
	}
	return union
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

// hasType reports whether v has one of the types. No types allow any value.
func hasType(v rawjson.Value, types []rawjson.Kind) bool {
	if types == nil || slices.Contains(types, v.Kind()) {
		return true
	}
	return v.Kind() == rawjson.KindNumber && slices.Contains(types, TypeInteger) && v.Float() == math.Trunc(v.Float())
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
		if texts[i] = choice.Value.Raw(); choice.Value.IsString() {
			texts[i] = choice.Value.Text()
		}
	}
	return texts
}
