//go:build interop

package interop

import (
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
	"mcpry/internal/testkit"
)

var verdictSeed = flag.Uint64("verdict-seed", 1, "seeds the schemas and values that verdicts are compared on")

// verdictCase is an outputSchema with some structured results.
type verdictCase struct {
	Schema rawjson.Value   `json:"schema"`
	Values []rawjson.Value `json:"values"`
}

// newVerdictCase puts a schema and its values under one field, since a result must be an object.
func newVerdictCase(root, field rawjson.Value, values []rawjson.Value) verdictCase {
	under := func(v rawjson.Value) rawjson.Value { return rawjson.Object(rawjson.Field("v", v)) }
	c := verdictCase{Schema: root.With("type", rawjson.String("object")).With("properties", under(field))}
	for _, value := range values {
		c.Values = append(c.Values, under(value))
	}
	return c
}

// drawer draws from few names and values, so that schemas and values often meet. Its numbers are exact in
// binary, since the TypeScript client rounds the others.
type drawer struct {
	*rand.Rand
	isDraft7 bool
}

const (
	drawnScalars = `null true false -1 0 1 1.0 2 3 6 0.5 1.5 1e2 "" "a" "b" "ab" "a1" "a\n" "é" "😀" "2030-01-31"`
	drawnTypes   = `"string" "integer" "number" "boolean" "null" "array" "object" ["string","null"] ["integer","array"]`
	drawnRegexps = `"a" "^a$" "^(?!a)" "(?<=a)\\d" "^.$" "^\\w+$" "\\s" "^\\p{L}+$" "(.)\\1" "\\bb"`
)

func (d drawer) of(texts string) rawjson.Value {
	choices := strings.Fields(texts)
	return rawjson.MustParse(choices[d.IntN(len(choices))])
}

func (d drawer) list(item func() rawjson.Value) rawjson.Value {
	items := make([]rawjson.Value, 1+d.IntN(3))
	for i := range items {
		items[i] = item()
	}
	return rawjson.Array(items...)
}

func (d drawer) object(value func() rawjson.Value) rawjson.Value {
	object := rawjson.EmptyObject
	for _, name := range []string{"a", "b", "ab"} {
		if d.IntN(2) == 0 {
			object = object.With(name, value())
		}
	}
	return object
}

func (d drawer) value(depth int) rawjson.Value {
	inner := func() rawjson.Value { return d.value(depth - 1) }
	switch n := d.IntN(4); {
	case depth > 0 && n == 0:
		return d.list(inner)
	case depth > 0 && n == 1:
		return d.object(inner)
	}
	return d.of(drawnScalars)
}

func (d drawer) schema(depth int, mayRefer bool) rawjson.Value {
	if mayRefer && d.IntN(8) == 0 {
		return d.of(`{"$ref":"#/definitions/shared"} {"$ref":"#/definitions/shared","type":"string"}`)
	}
	inner := func() rawjson.Value { return d.schema(depth-1, mayRefer) }
	one := func(texts string) func() rawjson.Value { return func() rawjson.Value { return d.of(texts) } }
	several := func() rawjson.Value { return d.list(inner) }
	named := func() rawjson.Value { return d.object(inner) }
	keywords := map[string]func() rawjson.Value{
		"type":  one(drawnTypes),
		"const": one(drawnScalars),
		"enum":  func() rawjson.Value { return d.list(one(drawnScalars)) },
		"minimum maximum exclusiveMinimum exclusiveMaximum":                 one(`-1 0 0.5 1 2`),
		"minLength maxLength minItems maxItems minProperties maxProperties": one(`0 1 2`),
		"multipleOf":  one(`0.5 2 3`),
		"pattern":     one(drawnRegexps),
		"format":      one(`"date" "int32" "unheard-of"`),
		"uniqueItems": one(`true false`),
		"required":    one(`["a"] ["b"] ["a","ab"]`),
	}
	if depth > 0 {
		keywords["allOf anyOf oneOf"] = several
		keywords["properties"] = named
		keywords["patternProperties dependencies"] = named
		keywords["not if then else propertyNames"] = inner
		keywords["items contains additionalProperties"] = inner
	}
	if depth > 0 && !d.isDraft7 {
		keywords["dependentSchemas"] = named
		keywords["dependentRequired"] = one(`{"a":["b"]}`)
		keywords["prefixItems"] = several
	}
	groups := slices.Sorted(maps.Keys(keywords))
	s := rawjson.EmptyObject
	for range 1 + d.IntN(3) {
		group := groups[d.IntN(len(groups))]
		names := strings.Fields(group)
		s = s.With(names[d.IntN(len(names))], keywords[group]())
	}
	// Beside a combinator, the TypeScript client lets nullable widen the type alone.
	isCombined := s.Get("allOf").Or(s.Get("anyOf")).Or(s.Get("oneOf")).Exists()
	if s.Get("type").Exists() && !isCombined && d.IntN(3) == 0 {
		s = s.With("nullable", rawjson.True)
	}
	return s
}

func drawnCases(seed uint64) (cases []verdictCase) {
	const schemas, valuesEach = 600, 25
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range schemas {
		d := drawer{random, i%3 == 0}
		definitions := rawjson.Object(rawjson.Field("shared", d.schema(1, false)))
		root := rawjson.Object(rawjson.Field("definitions", definitions))
		if d.isDraft7 {
			root = root.With("$schema", rawjson.String("http://json-schema.org/draft-07/schema#"))
		}
		values := make([]rawjson.Value, valuesEach)
		for i := range values {
			values[i] = d.value(2)
		}
		cases = append(cases, newVerdictCase(root, d.schema(2, true), values))
	}
	return cases
}

// formatCases holds each format against the texts of all, as servers write them and get them wrong.
func formatCases() (cases []verdictCase) {
	values := slices.Collect(rawjson.MustParse(`["", "text", "two words", "é", "(", 1, 1.5, 3000000000,
		"2030-01-31", "2030-02-30", "2030-1-1", "12:00:00", "12:00:00Z", "25:00:00Z", "12:00:00.5+01:00",
		"2030-01-31T12:00:00", "2030-01-31T12:00:00.123456", "2030-01-31T12:00:00Z", "2030-01-31t12:00:00z",
		"2030-01-31 12:00:00+00:00", "2030-01-31T12:00:00+0100", "2030-01-31T12:00:00-01", "2030-01-31T12:00Z",
		"P1D", "PT1H30M", "PT1.5S", "P1W", "P1Y2D", "PT1H5S", "P", "-P1D",
		"a@example.com", "a@localhost", "a.b+c@x.example.com", "a@@example.com", "Ada <a@example.com>",
		"é@example.com",
		"https://example.com/a?b=c#d", "https://example.com/a b", "https://example.com/é", "https://example.com/%zz",
		"file:///tmp/a", "urn:x:y", "/a/b", "../a", "#/a", "/a~2", "0/a", "x://{name}", "x://{name", "http://[::1]:80/",
		"example.com", "example.com.", "-a.example.com", "a_b.example.com", "10.0.0.1", "10.0.0.256", "10.0.0.01",
		"::1", "fe80::1%eth0", "123e4567-e89b-42d3-a456-426614174000", "123e4567e89b42d3a456426614174000",
		"urn:uuid:123e4567-e89b-42d3-a456-426614174000", "aGk=", "aGk"]`).Items())
	for format := range strings.FieldsSeq(`date time date-time duration email uri uri-reference uri-template hostname
		ipv4 ipv6 uuid regex json-pointer relative-json-pointer byte int32 int64 float binary iri semver`) {
		field := rawjson.Object(rawjson.Field("format", rawjson.String(format)))
		cases = append(cases, newVerdictCase(rawjson.EmptyObject, field, values))
	}
	return cases
}

func TestVerdictsAgreeWithTheTypeScriptClient(t *testing.T) {
	u := testkit.NewUser(t)
	modules := filepath.Join(testkit.NPM(t, "@modelcontextprotocol/client@2.6.0"), "node_modules")
	script, err := os.ReadFile(filepath.Join("testdata", "verdicts.mjs"))
	if err == nil {
		err = os.Symlink(modules, filepath.Join(u.Dir, "node_modules"))
	}
	if err != nil {
		t.Fatal(err)
	}
	cases := append(drawnCases(*verdictSeed), formatCases()...)
	u.Write("verdicts.mjs", string(script))
	u.Write("cases.json", rawjson.From(cases).Raw())
	theirs := slices.Collect(u.StartCommand(u.Command("node", "verdicts.mjs")).Wait().Exit(0).JSON().Items())

	compared, refused := 0, 0
	for _, c := range cases {
		tool := mcp.Tools.Item(rawjson.Object(rawjson.Field("outputSchema", c.Schema)))
		for _, value := range c.Values {
			result := rawjson.Object(rawjson.Field("structuredContent", value))
			ours := session.Step{Verb: session.VerbCall, Item: tool, Result: result}.Judge()
			if (ours != nil) != theirs[compared].IsSet() {
				t.Errorf("%s on %s\nours:   %v\ntheirs: %s", c.Schema.Raw(), value.Raw(), ours, theirs[compared].Raw())
			}
			compared++
			if ours != nil {
				refused++
			}
		}
	}
	t.Logf("%d results were compared, and %d refused", compared, refused)
	if refused < compared/5 || refused > compared*4/5 {
		t.Error("the verdicts are too one-sided for this test to mean much")
	}
}
