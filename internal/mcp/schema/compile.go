package schema

import (
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"mcpry/internal/rawjson"
)

// Compile prepares a whole schema for Validate. It fails on one that it cannot
// use, such as one with a remote reference.
func (s Schema) Compile() (*Validator, error) {
	references, err := newGraph(s)
	if err != nil {
		return nil, err
	}
	var c copier
	resolved, err := c.resolve(s)
	if err != nil {
		return nil, err
	}
	slices.Sort(c.steps)
	return &Validator{Partial: c.loose, schema: s, resolved: resolved, references: references, steps: slices.Compact(c.steps), respelt: c.respelt}, nil
}

func (c *copier) resolve(s Schema) (*jsonschema.Resolved, error) {
	text := c.copy(s.node, 0)
	if c.loose {
		text = c.copy(s.node, 0)
	}
	if c.tooDeep {
		return nil, ErrTooCostly
	}
	if !jsontext.Value(text.Raw()).IsValid(jsontext.AllowInvalidUTF8(true)) { // the library would merge the two
		return nil, errors.New("an object in it has two members with one name")
	}
	// The library knows two dialects, each by one exact name.
	if strings.Contains(s.node.Get("$schema").Text(), "draft-0") {
		text = text.With("$schema", rawjson.String("http://json-schema.org/draft-07/schema#"))
	}
	var parsed jsonschema.Schema
	if err := json.Unmarshal([]byte(text.Raw()), &parsed); err != nil {
		return nil, err
	}
	return parsed.Resolve(nil)
}

// copier makes the library's copy of a schema, with only the keywords that
// constrain a value. The library reads $REF as $ref, and lets an $id move a
// reference, so with the rest it could run what was never measured.
type copier struct {
	// loose is set by a pattern that JavaScript knows and Go does not, as Zod
	// gives every email address. Then the copy must allow all that the schema does.
	loose   bool
	skipped []float64 // each multipleOf to leave out
	tooDeep bool

	steps   []float64 // each multipleOf that is a fraction
	respelt []string  // pairs of quoted patterns: Go's spelling, and the schema's
}

func (c *copier) copy(node rawjson.Value, depth int) rawjson.Value {
	if c.tooDeep = c.tooDeep || depth > maxNesting; c.tooDeep || !node.IsObject() {
		return node
	}
	var kept []rawjson.Member
	for _, keyword := range node.Members() {
		if keyword.Name == "pattern" && keyword.Value.IsString() {
			keyword.Value = c.respell(keyword.Value.Text())
		}
		if c.keeps(keyword, node) {
			keyword.Value = rewrite(keyword, func(child rawjson.Value) rawjson.Value { return c.copy(child, depth+1) })
			if c.loose && keyword.Name == "oneOf" {
				keyword.Name = "anyOf"
			}
			kept = append(kept, keyword)
		}
	}
	return rawjson.Object(kept...)
}

func (c *copier) respell(pattern string) rawjson.Value {
	forGo := goPattern(pattern)
	if forGo != pattern {
		c.respelt = append(c.respelt, strconv.Quote(forGo), strconv.Quote(pattern))
	}
	return rawjson.String(forGo)
}

func (c *copier) keeps(keyword rawjson.Member, node rawjson.Value) bool {
	switch keyword.Name {
	case "pattern":
		_, err := regexp.Compile(keyword.Value.Text())
		c.loose = c.loose || err != nil
		return err == nil
	case "multipleOf":
		if step := keyword.Value.Float(); step != math.Trunc(step) {
			c.steps = append(c.steps, step)
			return !slices.Contains(c.skipped, step)
		}
		return true
	case "not", "if", "maxContains", "unevaluatedProperties", "unevaluatedItems": // these forbid more as another part allows more
		return !c.loose
	case "oneOf":
		return !c.loose || !node.Get("anyOf").Exists()
	}
	return holdingOf(keyword) != noSchema || slices.Contains([]string{"$ref", "type", "enum", "const", "required", "dependentRequired",
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength",
		"minItems", "maxItems", "uniqueItems", "minContains", "minProperties", "maxProperties"}, keyword.Name)
}
