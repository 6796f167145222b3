package schema

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"mcpry/internal/rawjson"
)

// Property is a field of an object.
type Property struct {
	Schema
	Name     string
	Required bool
}

// fields is what the parts of a schema say of an object's fields. It is worked out once, so that work on each
// field of a large object stays in proportion.
type fields struct {
	list     []Property
	index    map[string]int   // into list
	required map[string]bool  // each name that a part requires; true if that part is certain
	others   Schema           // of a field that is not declared
	open     bool             // such a field may be sent
	variants func() []Variant // nil unless some part is one alternative of several
}

func (s Schema) fields() *fields {
	if s.memo == nil {
		return &fields{}
	}
	if s.memo.Load() == nil {
		s.memo.Store(s.readFields())
	}
	return s.memo.Load()
}

func (s Schema) readFields() *fields {
	f := &fields{required: map[string]bool{}}
	var order []string
	nodes := map[string][]rawjson.Value{}
	joiner := "allOf" // of the schemas that several parts give one field
	for _, p := range s.parts() {
		if !p.certain && f.variants == nil {
			joiner, f.variants = "anyOf", sync.OnceValue(s.readVariants)
		}
		for _, m := range p.node.Get("properties").Members() {
			if nodes[m.Name] == nil {
				order = append(order, m.Name)
			}
			nodes[m.Name] = append(nodes[m.Name], m.Value)
		}
		for name := range p.node.Get("required").Items() {
			f.required[name.Text()] = f.required[name.Text()] || p.certain
		}
		f.open = f.open || p.allowsMore()
	}
	f.index = make(map[string]int, len(order))
	for i, name := range order {
		f.index[name] = i
		f.list = append(f.list, Property{s.joined(joiner, nodes[name]), name, f.required[name]})
	}
	if !s.Keyword("patternProperties").Exists() {
		f.others = s.At(s.Keyword("additionalProperties"))
	}
	return f
}

// Properties returns the fields that any part of the schema declares, in order.
func (s Schema) Properties() []Property { return slices.Clone(s.fields().list) }

// Property returns the schema of one field, and whether it is declared. That
// of an undeclared field is the schema of additional properties.
func (s Schema) Property(name string) (Schema, bool) {
	f := s.fields()
	if i, declared := f.index[name]; declared {
		return f.list[i].Schema, true
	}
	return f.others, false
}

// Missing returns the required fields that an object lacks.
func (s Schema) Missing(object rawjson.Value) []Property {
	given := map[string]bool{}
	for _, m := range object.Members() {
		given[m.Name] = true
	}
	return slices.DeleteFunc(s.Properties(), func(p Property) bool { return !p.Required || given[p.Name] })
}

// Unfinished returns the required fields that an object lacks, and the fields that lack one further down.
func (s Schema) Unfinished(object rawjson.Value) []Property {
	if tag, isMissing := s.missingTag(object); isMissing {
		return []Property{tag}
	}
	return slices.DeleteFunc(s.Properties(), func(p Property) bool {
		if value := object.Get(p.Name); value.Exists() {
			return !errors.Is(p.findMistake(value, p.Name), ErrMissing)
		}
		return !p.Required
	})
}

// Read turns the texts typed for this one field into a value that fits, in its format too. Several make an array.
func (p Property) Read(texts ...string) (rawjson.Value, error) {
	assignments := make([]string, len(texts))
	for i, text := range texts {
		assignments[i] = "=" + text
	}
	value, err := Parser{}.combine(p.Schema, assignments)
	if err != nil {
		return value, err
	}
	alone := rawjson.Object(
		rawjson.Field("properties", rawjson.Object(rawjson.Field(p.Name, p.node))),
		rawjson.Field("$defs", p.doc.root.Get("$defs")),
		rawjson.Field("definitions", p.doc.root.Get("definitions")))
	field := rawjson.Object(rawjson.Field(p.Name, value))
	if err := New(alone).CheckArguments(field); err != nil {
		return value, err
	}
	if validator, err := New(alone).Compile(); err == nil {
		if violation, ok := errors.AsType[*Violation](validator.Validate(field)); ok && violation.FormatOnly {
			return value, fmt.Errorf("expected a value such as %s", p.Example().Text())
		}
	}
	return value, nil
}

// mayHave reports whether a field that is not declared may be sent all the same.
func (s Schema) mayHave(name string) bool {
	f := s.fields()
	_, isRequired := f.required[name]
	return len(f.list) == 0 || f.open || isRequired
}

// allowsMore reports whether a part says that undeclared fields may be sent, or cannot be read and so might.
func (p part) allowsMore() bool {
	allows := func(keyword string) bool {
		value := p.node.Get(keyword)
		return value.Exists() && value.Raw() != "false"
	}
	isFreeObject := p.node.Get("type").Text() == "object" && !p.node.Get("properties").Exists() && !p.certain
	return !p.node.Exists() || isFreeObject || slices.ContainsFunc([]string{
		"additionalProperties", "unevaluatedProperties", "patternProperties", "then", "else", "dependentSchemas",
	}, allows)
}

func names(properties []Property) []string {
	names := make([]string, len(properties))
	for i, p := range properties {
		names[i] = p.Name
	}
	return names
}
