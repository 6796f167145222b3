package schema

import (
	"iter"
	"slices"
	"strconv"

	"mcpry/internal/rawjson"
)

// holding is how a keyword holds schemas.
type holding int

const (
	noSchema holding = iota
	oneSchema
	schemaList
	schemaMap
)

func holdingOf(keyword rawjson.Member) holding {
	switch keyword.Name {
	case "additionalProperties", "unevaluatedProperties", "additionalItems", "unevaluatedItems", "contains", "propertyNames",
		"not", "if", "then", "else", "contentSchema":
		return oneSchema
	case "items":
		if keyword.Value.IsArray() { // a tuple, before 2020-12
			return schemaList
		}
		return oneSchema
	case "allOf", "anyOf", "oneOf", "prefixItems":
		return schemaList
	case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
		return schemaMap
	}
	return noSchema
}

// Child is a schema that is written directly inside another.
type Child struct {
	Schema
	Keyword string // the parent's keyword that holds it
	Name    string // its name or index, where that keyword holds several
}

// InPlace reports whether c adds conditions to the very value that its parent describes.
func (c Child) InPlace() bool {
	switch c.Keyword {
	case "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies":
		return true
	}
	return false
}

// IsSchema reports whether a value has the type of a schema.
func IsSchema(v rawjson.Value) bool { return v.IsObject() || v.Kind() == rawjson.KindBool }

// Children yields the schemas directly inside s. It follows no reference.
func (s Schema) Children() iter.Seq[Child] {
	return func(yield func(Child) bool) {
		for _, keyword := range s.node.Members() {
			var held []rawjson.Member
			switch holdingOf(keyword) {
			case oneSchema:
				held = []rawjson.Member{{Value: keyword.Value}}
			case schemaList:
				for item := range keyword.Value.Items() {
					held = append(held, rawjson.Field(strconv.Itoa(len(held)), item))
				}
			case schemaMap:
				held = keyword.Value.Members()
			}
			for _, m := range held {
				if IsSchema(m.Value) && !yield(Child{s.At(m.Value), keyword.Name, m.Name}) {
					return
				}
			}
		}
	}
}

// rewrite returns the value of a keyword with each schema in it changed.
func rewrite(keyword rawjson.Member, change func(rawjson.Value) rawjson.Value) rawjson.Value {
	switch holds, value := holdingOf(keyword), keyword.Value; {
	case holds == oneSchema:
		return change(value)
	case holds == schemaList && value.IsArray():
		items := slices.Collect(value.Items())
		for i, item := range items {
			items[i] = change(item)
		}
		return rawjson.Array(items...)
	case holds == schemaMap && value.IsObject():
		members := slices.Clone(value.Members())
		for i, m := range members {
			members[i].Value = change(m.Value)
		}
		return rawjson.Object(members...)
	}
	return keyword.Value
}
