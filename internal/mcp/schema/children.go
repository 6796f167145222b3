package schema

import (
	"iter"
	"strconv"

	"mcpry/internal/rawjson"
)

// Child is a schema that is written directly inside another.
type Child struct {
	Schema
	Keyword string // the parent's keyword that holds it
	Name    string // its name or index, where that keyword holds several
}

// InPlace reports whether c adds conditions to the very value that its parent describes.
func (c Child) InPlace() bool { return KeywordNamed(c.Keyword).Role == InPlace }

// IsSchema reports whether a value has the type of a schema.
func IsSchema(v rawjson.Value) bool { return v.IsObject() || v.Kind() == rawjson.KindBool }

// Children yields the schemas directly inside s. It follows no reference.
func (s Schema) Children() iter.Seq[Child] {
	return func(yield func(Child) bool) {
		for _, keyword := range s.node.Members() {
			for _, m := range heldBy(keyword) {
				if IsSchema(m.Value) && !yield(Child{s.At(m.Value), keyword.Name, m.Name}) {
					return
				}
			}
		}
	}
}

// heldBy returns what a keyword has in the places of schemas, each with its name or index.
func heldBy(m rawjson.Member) (held []rawjson.Member) {
	switch keyword := KeywordNamed(m.Name); {
	case keyword.NamesSchemas():
		return m.Value.Members()
	case keyword.Holds == HoldsSchemaList, keyword.Holds == HoldsItemSchemas && m.Value.IsArray():
		for item := range m.Value.Items() {
			held = append(held, rawjson.Field(strconv.Itoa(len(held)), item))
		}
	case keyword.Holds == HoldsSchema, keyword.Holds == HoldsItemSchemas:
		return []rawjson.Member{{Value: m.Value}}
	}
	return held
}
