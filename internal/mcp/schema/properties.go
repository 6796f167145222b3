package schema

import (
	"slices"

	"mcpry/internal/rawjson"
)

// Property is a field of an object.
type Property struct {
	Schema
	Name     string
	Required bool
}

// Properties returns the fields that any part of the schema declares, in order.
func (s Schema) Properties() []Property {
	var names []string
	nodes, required := map[string][]rawjson.Value{}, map[string]bool{}
	for _, p := range s.parts() {
		for _, m := range p.node.Get("properties").Members() {
			if nodes[m.Name] == nil {
				names = append(names, m.Name)
			}
			nodes[m.Name] = append(nodes[m.Name], m.Value)
		}
		for name := range p.node.Get("required").Items() {
			required[name.Text()] = required[name.Text()] || p.certain
		}
	}
	properties := make([]Property, len(names))
	for i, name := range names {
		properties[i] = Property{s.anyOf(nodes[name]), name, required[name]}
	}
	return properties
}

// Property returns the schema of one field, and whether it is declared. That
// of an undeclared field is the schema of additional properties.
func (s Schema) Property(name string) (Schema, bool) {
	var nodes []rawjson.Value
	for _, p := range s.parts() {
		if node := p.node.Get("properties", name); node.Exists() {
			nodes = append(nodes, node)
		}
	}
	if nodes == nil && !s.Keyword("patternProperties").Exists() {
		return s.At(s.Keyword("additionalProperties")), false
	}
	return s.anyOf(nodes), nodes != nil
}

// Missing returns the required fields that an object lacks.
func (s Schema) Missing(object rawjson.Value) []Property {
	return slices.DeleteFunc(s.Properties(), func(p Property) bool { return !p.Required || object.Get(p.Name).Exists() })
}

// Read turns the texts typed for this one field into a checked value. Several make an array.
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
	return value, New(alone).CheckArguments(rawjson.Object(rawjson.Field(p.Name, value)))
}

// allowsMore reports whether the schema says that undeclared fields may be
// sent, or has a part that cannot be read and so might.
func (s Schema) allowsMore() bool {
	return slices.ContainsFunc(s.parts(), func(p part) bool {
		allows := func(keyword string) bool { v := p.node.Get(keyword); return v.Exists() && v.Raw() != "false" }
		isFreeObject := p.node.Get("type").Text() == "object" && !p.node.Get("properties").Exists() && !p.certain
		return !p.node.Exists() || isFreeObject || slices.ContainsFunc([]string{
			"additionalProperties", "unevaluatedProperties", "patternProperties", "then", "else", "dependentSchemas",
		}, allows)
	})
}

func names(properties []Property) []string {
	names := make([]string, len(properties))
	for i, p := range properties {
		names[i] = p.Name
	}
	return names
}
