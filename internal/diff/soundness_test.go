package diff

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

var pairs = flag.Int("pairs", 600, "pairs of schemas that the property tests draw")

// generator draws from few names and values, so that schemas and values often meet.
type generator struct{ *rand.Rand }

var (
	fieldNames = []string{"p", "q", "r"}
	scalars    = strings.Fields(`null true false -1 0 1 2 3 6 0.5 1.5 "" "a" "b" "ab" "abc"`)
	typeNames  = strings.Fields(`"string" "integer" "number" "boolean" "null" "array" "object" "object"`)
	keywords   = strings.Fields(`type type type enum const minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
		minLength maxLength pattern minItems maxItems uniqueItems minProperties maxProperties required required
		description $ref $ref properties properties properties additionalProperties items prefixItems allOf anyOf anyOf
		oneOf oneOf not if then else contains patternProperties nullable`)
)

func pick[T any](g generator, from []T) T { return from[g.IntN(len(from))] }

func (g generator) list(item func() rawjson.Value) rawjson.Value {
	items := make([]rawjson.Value, 1+g.IntN(3))
	for i := range items {
		items[i] = item()
	}
	return rawjson.Array(items...)
}

func (g generator) object(value func() rawjson.Value) rawjson.Value {
	var members []rawjson.Member
	for _, name := range fieldNames {
		if g.IntN(2) == 0 {
			members = append(members, rawjson.Field(name, value()))
		}
	}
	return rawjson.Object(members...)
}

func (g generator) of(texts ...string) rawjson.Value { return rawjson.MustParse(pick(g, texts)) }

func (g generator) value(depth int) rawjson.Value {
	inner := func() rawjson.Value { return g.value(depth - 1) }
	switch n := g.IntN(5); {
	case depth > 0 && n == 0:
		return g.list(inner)
	case depth > 0 && n <= 2:
		return g.object(inner)
	}
	return g.of(append(scalars, "[]")...)
}

func (g generator) keyword(name string, depth int) rawjson.Value {
	inner := func() rawjson.Value { return g.schema(depth - 1) }
	switch name {
	case "type":
		typeName := func() rawjson.Value { return g.of(typeNames...) }
		return pick(g, []rawjson.Value{typeName(), typeName(), g.list(typeName)})
	case "enum":
		return g.list(func() rawjson.Value { return g.of(scalars...) })
	case "const":
		return g.of(scalars...)
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		return g.of("-1", "0", "0.5", "1", "2", "3")
	case "multipleOf":
		return g.of("0.5", "1", "2", "3", "6")
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		return g.of("0", "1", "2")
	case "pattern", "description":
		return g.of(`"a"`, `"b"`)
	case "uniqueItems", "nullable":
		return g.of("true", "false")
	case "required":
		return g.of(`["p"]`, `["q"]`, `["p","q"]`)
	case "$ref":
		return g.of(`"#/$defs/A"`, `"#/$defs/B"`)
	}
	switch {
	case depth == 0:
		return rawjson.Value{}
	case name == "properties" || name == "patternProperties":
		return g.object(inner)
	case name == "prefixItems" || strings.HasSuffix(name, "Of"):
		return g.list(inner)
	}
	return inner()
}

func (g generator) schema(depth int) rawjson.Value {
	if g.IntN(12) == 0 {
		return g.of("true", "false")
	}
	s := rawjson.EmptyObject
	for range 1 + g.IntN(3) {
		name := pick(g, keywords)
		s = s.With(name, g.keyword(name, depth))
	}
	return s
}

func (g generator) document() rawjson.Value {
	return g.schema(2).With("$defs", rawjson.Object(rawjson.Field("A", g.schema(2)), rawjson.Field("B", g.schema(1))))
}

// rewrite returns a schema with each of its subschemas, and then itself, passed through edit.
func rewrite(s rawjson.Value, edit func(rawjson.Value) rawjson.Value) rawjson.Value {
	for _, m := range s.Members() {
		switch m.Name {
		case "properties", "patternProperties", "$defs":
			for _, inner := range m.Value.Members() {
				m.Value = m.Value.With(inner.Name, rewrite(inner.Value, edit))
			}
		case "allOf", "anyOf", "oneOf", "prefixItems":
			var items []rawjson.Value
			for item := range m.Value.Items() {
				items = append(items, rewrite(item, edit))
			}
			m.Value = rawjson.Array(items...)
		case "additionalProperties", "items", "not", "if", "then", "else", "contains":
			m.Value = rewrite(m.Value, edit)
		}
		s = s.With(m.Name, m.Value)
	}
	return edit(s)
}

// mutate drops, redraws or adds a keyword here and there.
func (g generator) mutate(s rawjson.Value) rawjson.Value {
	return rewrite(s, func(s rawjson.Value) rawjson.Value {
		name := pick(g, keywords)
		if s.Len() > 0 && g.IntN(4) > 0 {
			name = pick(g, s.Members()).Name
		}
		switch {
		case g.IntN(5) > 0 || name == "$defs":
			return s
		case g.IntN(3) == 0:
			return s.With(name, rawjson.Value{})
		}
		return s.With(name, g.keyword(name, 1))
	})
}

// explicit says of every object that it takes other fields. Where a schema does
// not, diff assumes that nobody sends them, and a validator cannot know that.
func explicit(s rawjson.Value) rawjson.Value {
	return rewrite(s, func(s rawjson.Value) rawjson.Value {
		if s.Raw() == "false" || s.Get("additionalProperties").Exists() {
			return s
		}
		return s.With("additionalProperties", rawjson.EmptyObject)
	})
}

// Where diff calls a change harmless, an input that was valid still is, and an output that is valid was.
func TestHarmlessChangesAreHarmlessToTheValidator(t *testing.T) {
	g, judged := generator{rand.New(rand.NewPCG(1, 2))}, 0
	values := make([]rawjson.Value, 100)
	for pair := range *pairs {
		if pair%100 == 0 {
			for i := range values {
				values[i] = g.value(3)
			}
		}
		drawn := g.document()
		before, after := explicit(drawn), explicit(g.mutate(drawn))
		was, errBefore := schema.New(before).Compile()
		is, errAfter := schema.New(after).Compile()
		for r, sides := range map[role][2]*schema.Validator{input: {was, is}, output: {is, was}} {
			isPair := errBefore == nil && errAfter == nil && before.Raw() != after.Raw()
			if !isPair || anyBreaking(compareSchemas(r, before, after)) {
				continue
			}
			judged++
			for _, v := range values {
				if sides[1].Validate(v) != nil && sides[0].Validate(v) == nil {
					t.Fatalf("%s: called harmless, but %s tells them apart\nfrom %s\nto   %s",
						r.place(""), v.Raw(), before.Raw(), after.Raw())
				}
			}
		}
	}
	t.Logf("%d harmless changes were judged", judged)
	if judged < *pairs/4 {
		t.Errorf("too few changes were harmless for this test to mean much")
	}
}

func TestOrderIsNoChange(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(3, 4))}
	for range *pairs {
		before := g.document()
		if _, err := schema.New(before).Compile(); err != nil { // its references loop
			continue
		}
		after := rewrite(before, func(s rawjson.Value) rawjson.Value {
			members := slices.Clone(s.Members())
			for i, m := range members {
				items := slices.Collect(m.Value.Items())
				if items != nil && m.Name != "prefixItems" && m.Name != "const" {
					slices.Reverse(items)
					members[i].Value = rawjson.Array(items...)
				}
			}
			slices.Reverse(members)
			if !s.IsObject() {
				return s
			}
			return rawjson.Object(members...)
		})
		expectVerdict(t, input, before, after, "same")
		if t.Failed() {
			t.Fatalf("%s\n%s", before.Raw(), after.Raw())
		}
	}
}
