package schema

import (
	"iter"
	"strconv"

	"mcpry/internal/rawjson"
)

// Holding is the kind of value that the meta-schema lets a keyword hold.
type Holding int

// The holdings.
const (
	HoldsAnything     Holding = iota
	HoldsTypes                // a type's name, or a list of them
	HoldsSchema               // one schema
	HoldsItemSchemas          // one schema, or before 2020-12 a list
	HoldsSchemaList           // an array of schemas
	HoldsSchemaMap            // a schema for each name
	HoldsDependencies         // a schema or a list of names, for each name
	HoldsNames                // an array of distinct names
	HoldsText                 // a string
	HoldsBool                 // true or false
	HoldsNumber               // any number
	HoldsCount                // a whole number from 0 up
	HoldsStep                 // a number above 0
	HoldsOpenBound            // a number, or in draft 4 a boolean
	HoldsArray                // any array
)

// Role is what a keyword does.
type Role int

// The roles.
const (
	Unknown    Role = iota
	Annotation      // it describes the value, and forbids nothing
	Assertion       // it constrains the value, and holds no schema
	InPlace         // its schemas apply to the same value
	Inner           // its schemas apply to parts of the value
	Definition      // its schemas apply only where a reference leads to them
	Reference       // it leads to another schema
	Identity        // it names the schema or its dialect
)

// Keyword is what JSON Schema says of one keyword, in any dialect from draft 4 to 2020-12.
type Keyword struct {
	Role  Role
	Holds Holding
}

// KeywordNamed is the one table of keywords. It also has the annotations that generators commonly add.
func KeywordNamed(name string) Keyword {
	switch name {
	case "title", "description", "$comment":
		return Keyword{Annotation, HoldsText}
	case "readOnly", "writeOnly":
		return Keyword{Annotation, HoldsBool}
	case "examples":
		return Keyword{Annotation, HoldsArray}
	case "default", "deprecated", "example", "enumNames", "enumDescriptions", "markdownDescription", "discriminator",
		"_meta":
		return Keyword{Annotation, HoldsAnything}

	case "type":
		return Keyword{Assertion, HoldsTypes}
	case "const", "dependentRequired", "nullable":
		return Keyword{Assertion, HoldsAnything}
	case "enum":
		return Keyword{Assertion, HoldsArray}
	case "required":
		return Keyword{Assertion, HoldsNames}
	case "format", "pattern", "contentEncoding", "contentMediaType":
		return Keyword{Assertion, HoldsText}
	case "uniqueItems":
		return Keyword{Assertion, HoldsBool}
	case "minimum", "maximum":
		return Keyword{Assertion, HoldsNumber}
	case "exclusiveMinimum", "exclusiveMaximum":
		return Keyword{Assertion, HoldsOpenBound}
	case "multipleOf":
		return Keyword{Assertion, HoldsStep}
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains",
		"maxContains":
		return Keyword{Assertion, HoldsCount}

	case "not", "if", "then", "else":
		return Keyword{InPlace, HoldsSchema}
	case "allOf", "anyOf", "oneOf":
		return Keyword{InPlace, HoldsSchemaList}
	case "dependentSchemas":
		return Keyword{InPlace, HoldsSchemaMap}
	case "dependencies":
		return Keyword{InPlace, HoldsDependencies}

	case "additionalProperties", "unevaluatedProperties", "additionalItems", "unevaluatedItems", "contains",
		"propertyNames", "contentSchema":
		return Keyword{Inner, HoldsSchema}
	case "items":
		return Keyword{Inner, HoldsItemSchemas}
	case "prefixItems":
		return Keyword{Inner, HoldsSchemaList}
	case "properties", "patternProperties":
		return Keyword{Inner, HoldsSchemaMap}

	case "$defs", "definitions":
		return Keyword{Definition, HoldsSchemaMap}
	case "$ref":
		return Keyword{Reference, HoldsText}
	case "$dynamicRef", "$recursiveRef":
		return Keyword{Reference, HoldsAnything}
	case "$schema", "$id", "$anchor":
		return Keyword{Identity, HoldsText}
	}
	return Keyword{}
}

// NamesSchemas reports whether the keyword holds an object whose members are schemas.
func (k Keyword) NamesSchemas() bool {
	return k.Holds == HoldsSchemaMap || k.Holds == HoldsDependencies
}

// HoldsData reports whether the keyword is known, and holds no schema.
func (k Keyword) HoldsData() bool {
	return k.Role != Unknown && k.Role != InPlace && k.Role != Inner && k.Role != Definition
}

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
