// Package schema reads JSON Schemas, in two ways.
//
// A Schema is a forgiving view. It says what type a field has, which values it may take and whether it is
// required, and where it cannot tell, it allows anything. On it stand the Parser, which turns name=value words
// into arguments, CheckArguments, which words the commonest mistakes, and the examples and samples.
//
// A Validator is exact: numbers are never rounded, patterns are ECMAScript's, and formats are read as real clients
// read them. Its Validate has three answers: nil, a *Violation, or another error for a value that could not be
// judged, as when it is past the limits in cost.go. No schema is ever fetched.
package schema

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"mcpry/internal/rawjson"
)

// TypeInteger is the one JSON Schema type that is no kind of JSON value.
const TypeInteger rawjson.Kind = "integer"

// maxSteps bounds one walk over references and combinators, which may loop or
// multiply. Past it, the schema is taken to say nothing more.
const maxSteps = 1000

// Schema is a forgiving view of a schema, or of a part of one. It sees through
// local $ref, allOf, anyOf and oneOf. The zero Schema allows anything.
type Schema struct {
	doc  *document
	node rawjson.Value
	memo *atomic.Pointer[fields] // nil unless node is an object
}

// document holds what the parts of one schema share. Any goroutine may use it.
type document struct {
	root        rawjson.Value
	definitions map[string]rawjson.Value // by reference, for the usual two homes of one
	resolved    sync.Map                 // reference to rawjson.Value; finding one may scan the whole schema
}

// New returns a view of a whole schema.
func New(root rawjson.Value) Schema {
	doc := &document{root: root.Indexed(), definitions: map[string]rawjson.Value{}}
	for _, home := range []string{"$defs", "definitions"} {
		for _, definition := range doc.root.Get(home).Members() {
			doc.definitions["#"+string(jsontext.Pointer("/"+home).AppendToken(definition.Name))] = definition.Value
		}
	}
	return Schema{doc: doc}.At(doc.root)
}

// JSON returns the schema's own text.
func (s Schema) JSON() rawjson.Value { return s.node }

// At returns the view of a subschema of the same document.
func (s Schema) At(node rawjson.Value) Schema {
	at := Schema{doc: s.doc, node: node.Indexed()}
	if node.IsObject() {
		at.memo = new(atomic.Pointer[fields])
	}
	return at
}

// Resolve follows a JSON Pointer reference within the document, such as
// "#/$defs/Point". Nothing is ever fetched.
func (s Schema) Resolve(ref string) (Schema, bool) {
	if s.doc == nil {
		return Schema{}, false
	}
	found, known := s.doc.resolved.Load(ref)
	if !known {
		found = s.doc.find(ref).Indexed()
		s.doc.resolved.Store(ref, found)
	}
	node := found.(rawjson.Value)
	return s.At(node), node.Exists()
}

func (d *document) find(ref string) rawjson.Value {
	if node, ok := d.definitions[ref]; ok {
		return node
	}
	fragment, local := strings.CutPrefix(ref, "#")
	fragment, err := url.PathUnescape(fragment)
	if !local || err != nil || !jsontext.Pointer(fragment).IsValid() {
		return rawjson.Value{}
	}
	node := d.root
	for token := range jsontext.Pointer(fragment).Tokens() {
		if i, err := strconv.Atoi(token); err == nil && node.IsArray() && 0 <= i && i < node.Len() {
			node = slices.Collect(node.Items())[i]
		} else {
			node = node.Get(token)
		}
	}
	return node
}

// conjuncts returns the schemas that hold wherever s does: its $ref and allOf.
func (s Schema) conjuncts() []Schema {
	conjuncts := s.each("allOf")
	if ref := s.node.Get("$ref"); ref.IsString() {
		target, _ := s.Resolve(ref.Text())
		conjuncts = append(conjuncts, target)
	}
	return conjuncts
}

func (s Schema) alternatives() []Schema { return append(s.each("anyOf"), s.each("oneOf")...) }

func (s Schema) alternativesButNull() []Schema {
	return slices.DeleteFunc(s.alternatives(), func(a Schema) bool { return a.node.Get("type").Text() == "null" })
}

func (s Schema) each(keyword string) []Schema {
	var schemas []Schema
	for node := range s.node.Get(keyword).Items() {
		schemas = append(schemas, s.At(node))
	}
	return schemas
}

// part is a schema that describes the same value as another. It is certain if
// it must hold for every value but null, rather than being one alternative.
type part struct {
	Schema
	certain bool
}

func (s Schema) parts() []part {
	parts := []part{{s, true}}
	for i := 0; i < len(parts) && len(parts) < maxSteps; i++ {
		p := parts[i]
		for _, conjunct := range p.conjuncts() {
			parts = append(parts, part{conjunct, p.certain})
		}
		alternatives := p.alternativesButNull()
		for _, alternative := range alternatives {
			parts = append(parts, part{alternative, p.certain && len(alternatives) == 1})
		}
	}
	return parts
}

// Keyword returns the first value that the schema or a part of it gives a keyword.
func (s Schema) Keyword(name string) rawjson.Value {
	for _, p := range s.parts() {
		if value := p.node.Get(name); value.Exists() {
			return value
		}
	}
	return rawjson.Value{}
}

// Description returns the description.
func (s Schema) Description() string { return s.Keyword("description").Text() }

// Default returns the default value.
func (s Schema) Default() rawjson.Value { return s.Keyword("default") }

// Items returns the schema of an array's items. That of a tuple is empty.
func (s Schema) Items() Schema {
	var nodes []rawjson.Value
	for _, p := range s.parts() {
		if items := p.node.Get("items"); items.IsObject() && !p.node.Get("prefixItems").Exists() {
			nodes = append(nodes, items)
		} else if p.node.Get("type").Text() == "array" {
			return Schema{}
		}
	}
	return s.joined("anyOf", nodes)
}

// ItemsByPlace returns the schema of each item of an array. A tuple gives each place its own.
func (s Schema) ItemsByPlace() func(i int) Schema {
	tuple, rest := slices.Collect(s.Keyword("prefixItems").Or(s.Keyword("items")).Items()), s.Items()
	return func(i int) Schema {
		if i < len(tuple) {
			return s.At(tuple[i])
		}
		return rest
	}
}

// joined returns one schema for several, which anyOf or allOf holds together.
func (s Schema) joined(keyword string, nodes []rawjson.Value) Schema {
	switch len(nodes) {
	case 0:
		return Schema{}
	case 1:
		return s.At(nodes[0])
	}
	return s.At(rawjson.Object(rawjson.Field(keyword, rawjson.Array(nodes...))))
}
