package diff

import (
	"cmp"
	"slices"
	"strings"

	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

// hasReference may err towards true: the text can be in a description.
func hasReference(v rawjson.Value) bool {
	return strings.Contains(v.Raw(), `ef"`) || strings.Contains(v.Raw(), `\u00`)
}

// isNullable reports whether a schema admits null in OpenAPI's way.
func isNullable(json rawjson.Value) bool { return json.Get("nullable").Raw() == "true" }

// ownShape reads what a schema says without its $ref, allOf, anyOf and oneOf.
func (d *document) ownShape(json rawjson.Value) *shape {
	s := &shape{kinds: anything}
	d.spend(json.Len())
	for _, m := range json.Members() {
		if !s.readValueKeyword(m.Name, m.Value) && !d.readSchemaKeyword(s, json, m.Name, m.Value) {
			s.rules = append(s.rules, unknownRule(m.Name, m.Value))
		}
	}
	if isNullable(json) {
		s.kinds |= nulls
	}
	d.readFields(s, json)
	d.readItems(s, json)
	return s.settled()
}

// readValueKeyword reads a keyword that holds no schema. It reports false for any other, and for a malformed one.
func (a *shape) readValueKeyword(name string, value rawjson.Value) bool {
	if role := schema.KeywordNamed(name).Role; role == schema.Annotation || role == schema.Identity {
		a.notes = append(a.notes, rawjson.Field(name, value))
		return true
	}
	switch name {
	case "nullable":
		return value.Kind() == rawjson.KindBool
	case "type":
		return a.readType(value)
	case "const":
		return a.readChoices(rawjson.Array(value))
	case "enum":
		return a.readChoices(value)
	case "required":
		a.required = value.Texts()
		return value.IsArray()
	case "multipleOf":
		divisor := exactNumber(value)
		if divisor == nil || divisor.Sign() <= 0 {
			return false
		}
		a.divisors = append(a.divisors, limit{at: divisor, text: value.Raw()})
	case "pattern", "contentEncoding", "contentMediaType":
		a.rules = append(a.rules, valueRule(name, texts, value))
	case "format":
		a.rules = append(a.rules, valueRule(name, texts|numbers, value))
	case "uniqueItems":
		if value.Raw() != "false" {
			a.rules = append(a.rules, valueRule(name, arrays, value))
		}
	case "dependentRequired":
		for _, m := range value.Members() {
			a.rules = append(a.rules, valueRule(name+"."+m.Name, objects, m.Value))
		}
		return value.IsObject()
	case "exclusiveMinimum":
		return a.readLimit(minimum, value, true)
	case "exclusiveMaximum":
		return a.readLimit(maximum, value, true)
	default:
		index := slices.Index(limitNames[:], name)
		return index >= 0 && a.readLimit(index, value, false)
	}
	return true
}

func (a *shape) readType(value rawjson.Value) bool {
	names := value.Texts()
	if value.IsString() {
		names = []string{value.Text()}
	}
	var set kinds
	for _, name := range names {
		if kindsNamed(name) == 0 {
			return false
		}
		set |= kindsNamed(name)
	}
	a.kinds = cmp.Or(set, anything)
	return set != 0
}

func (a *shape) readChoices(values rawjson.Value) bool {
	var choices []choice
	for value := range values.Items() {
		choices = append(choices, newChoice(value))
	}
	isTooLarge := func(c choice) bool { return c.kind == numbers } // to be told whole from fractional
	if !values.IsArray() || slices.ContainsFunc(choices, isTooLarge) {
		return false
	}
	if a.listed {
		choices = without(choices, without(choices, a.choices))
	}
	a.listed = true
	a.choices = choices
	return true
}

func (a *shape) readLimit(index int, value rawjson.Value, exclusive bool) bool {
	l := limit{exactNumber(value), value.Raw(), exclusive}
	if l.at == nil {
		return false
	}
	saysNothing := index != minimum && index%2 == 0 && l.at.Sign() == 0
	if !saysNothing && tighter(index, l, a.limits[index]) > 0 {
		a.limits[index] = l
	}
	return true
}

// readSchemaKeyword reads a keyword that holds schemas, or passes one that is read elsewhere.
func (d *document) readSchemaKeyword(s *shape, json rawjson.Value, name string, value rawjson.Value) bool {
	add := func(name string, applies kinds, key string, schemas ...rawjson.Value) {
		r := rule{name: name, kinds: applies, key: key}
		for _, part := range schemas {
			r.schemas = append(r.schemas, d.node(part.Or(rawjson.True)))
		}
		s.rules = append(s.rules, r)
	}
	switch name {
	case "$defs", "definitions", "additionalProperties", "items", "additionalItems", "then", "else",
		"minContains", "maxContains":
	case "$ref":
		return value.IsString()
	case "allOf", "anyOf", "oneOf", "prefixItems":
		return value.IsArray() && value.Len() > 0
	case "properties":
		return value.IsObject()
	case "not":
		add(name, anything, "", value)
	case "propertyNames":
		add(name, objects, "", value)
	case "if":
		add("if/then/else", anything, "", value, json.Get("then"), json.Get("else"))
	case "contains":
		add(name, arrays, json.Get("minContains").Raw()+" "+json.Get("maxContains").Raw(), value)
	case "patternProperties", "dependentSchemas", "dependencies":
		for _, m := range value.Members() {
			add(name+"."+m.Name, objects, "", m.Value)
		}
		rest := json.Get("additionalProperties") // it covers what neither names
		if name == "patternProperties" && rest.Exists() {
			add("additionalProperties", objects, sortedNames(json.Get("properties"))+sortedNames(value), rest)
		}
		return value.IsObject()
	case "unevaluatedProperties", "unevaluatedItems":
		s.rules = append(s.rules, d.contextRule(name, json))
	case "$dynamicRef", "$recursiveRef":
		s.rules = append(s.rules, d.contextRule(name, d.view.JSON()))
	default:
		return false
	}
	return true
}

func sortedNames(object rawjson.Value) string {
	return rawjson.From(unionOfKeys(setMembers(object), nil)).Raw()
}

func (d *document) readFields(s *shape, json rawjson.Value) {
	set := fieldSet{rest: d.node(json.Get("additionalProperties"))}
	if json.Get("patternProperties").Exists() { // a rule has the rest
		set.rest = d.node(rawjson.True)
	}
	if properties := json.Get("properties").Indexed(); properties.IsObject() {
		set.named = make(map[string]*node, properties.Len())
		for _, m := range properties.Members() {
			set.named[m.Name] = d.node(m.Value)
		}
	}
	if set.named != nil || set.rest != nil {
		s.fields = append(s.fields, set)
	}
}

func (d *document) readItems(s *shape, json rawjson.Value) {
	first, rest := json.Get("prefixItems"), json.Get("items")
	if rest.IsArray() { // a tuple as draft 7 writes it
		first, rest = rest, json.Get("additionalItems")
	}
	if first.Exists() || rest.Exists() {
		s.items = append(s.items, itemSet{d.each(first), d.node(rest)})
	}
}
