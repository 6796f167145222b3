package schema

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpry/internal/rawjson"
)

// verdict words what a schema says of a value.
func verdict(schema, value string) string {
	validator, err := New(rawjson.MustParse(schema)).Compile()
	if err == nil {
		err = validator.Validate(rawjson.MustParse(value))
	}
	switch _, broken := errors.AsType[*Violation](err); {
	case err == nil:
		return "fits"
	case broken:
		return "breaks"
	case errors.Is(err, ErrTooCostly):
		return "too costly"
	}
	return "unusable"
}

// doubling is a schema whose alternatives double at each of some levels.
func doubling(levels int) string {
	definitions := `"d0":{"type":"integer"}`
	for i := range levels {
		definitions += fmt.Sprintf(`,"d%d":{"anyOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i+1, i)
	}
	return fmt.Sprintf(`{"properties":{"a":{"$ref":"#/$defs/d%d"}},"$defs":{%s}}`, levels, definitions)
}

func TestValidationIsBounded(t *testing.T) {
	nested := func(open, middle, end string, depth int) string {
		return strings.Repeat(open, depth) + middle + strings.Repeat(end, depth)
	}
	file := filepath.ToSlash(filepath.Join(t.TempDir(), "schema.json"))
	if err := os.WriteFile(file, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	const (
		twice   = `{"type":"array","prefixItems":[{"$ref":"#/$defs/a"}],"contains":{"$ref":"#/$defs/a"}}`
		defused = `{"type":"array","items":{"$ref":"#/$defs/a"},"contains":{"$ref":"#/$defs/a"}}`
		forking = `{"anyOf":[{"type":"array","items":{"$ref":"#"}},{"type":"array","prefixItems":[{"$ref":"#"}]}]}`
		anyJSON = `{"anyOf":[{"type":"integer"},{"type":"array","items":{"$ref":"#"}},{"type":"object","additionalProperties":{"$ref":"#"}}]}`
	)
	for _, c := range []struct{ name, schema, value, want string }{
		{"a bomb", doubling(60), `{"a":"x"}`, "too costly"},
		{"a bomb that the value does not set off", doubling(60), `{"a":1}`, "fits"},
		{"a bomb under not", `{"not":{"$ref":"#/$defs/a"},"$defs":{"a":` + twice + `}}`,
			nested("[", "1", "]", 60), "too costly"},
		{"a bomb that its first fault defuses", `{"not":{"$ref":"#/$defs/a"},"$defs":{"a":` + defused + `}}`,
			nested("[", "1", "]", 60), "fits"},
		{"a pattern that backtracks", `{"pattern":"^(a|aa)+$"}`, `"` + strings.Repeat("a", 90) + `b"`, "too costly"},
		{"a long text under a group", `{"pattern":"^([a-z]{2})*$"}`, `"` + strings.Repeat("a", 1<<18) + `"`, "fits"},
		{"a vast number", `{"minimum":1}`, `1e999999999`, "too costly"},
		{"a vast bound", `{"enum":[1e999999]}`, `1`, "too costly"},
		{"a vast value", `{}`, `"` + strings.Repeat("a", maxValueBytes) + `"`, "too costly"},
		{"a step of nothing", `{"items":[{"multipleOf":0}]}`, `[1]`, "unusable"},
		{"a remote reference", `{"$ref":"https://example.invalid/a.json"}`, `1`, "unusable"},
		{"a reference to a file", `{"$ref":"file://` + file + `"}`, `1`, "unusable"},
		{"a small bomb", doubling(10), `{"a":1}`, "fits"},
		{"a small bomb on a large value", doubling(10), `{"a":"` + strings.Repeat("x", 1<<20) + `"}`, "too costly"},
		{"a loop", `{"not":{"$ref":"#"}}`, `1`, "too costly"},
		{"a fork at each level of a shallow value", forking, nested("[", "1", "]", 5), "breaks"},
		{"a fork at each level of a deep value", forking, nested("[", "1", "]", 60), "too costly"},
		{"recursion in a deep value", anyJSON, nested(`{"a":[`, "1", "]}", 50), "fits"},
		{"recursion in a long value", anyJSON, "[" + strings.Repeat(`{"a":[1]},`, 20000) + "1]", "fits"},
		{"a keyword in another case", `{"$REF":"#","ALLOF":[{"$ref":"#"}]}`, `1`, "fits"},
		{"a keyword given twice", `{"not":{"$ref":"#/$defs/a"},"not":{},"$defs":{"a":false}}`, `1`, "breaks"},
		{"a reference in a default", `{"type":"object","default":{"$ref":"x"}}`, `1`, "breaks"},
		{"deep nesting", nested(`{"$defs":{"a":`, "{}", "}}", 1000), `1`, "too costly"},
	} {
		if got := verdict(c.schema, c.value); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
	if err := New(rawjson.MustParse(doubling(60))).CheckArguments(rawjson.MustParse(`{"a":1.5}`)); err != nil {
		t.Errorf("a bomb stops a call: %v", err)
	}
}

// Each part that fails every branch of a wide union would otherwise leave an error for each branch.
func TestTheFirstFaultEndsTheWork(t *testing.T) {
	branches, items, fields := make([]string, 200), make([]string, 20000), make([]string, 20000)
	for i := range branches {
		branches[i] = fmt.Sprintf(`{"type":"object","required":["kind"],"properties":{"kind":{"const":%d}}}`, i)
	}
	for i := range items {
		items[i] = `{"kind":"none"}`
		fields[i] = fmt.Sprintf(`"n%d":%s`, i, items[i])
	}
	items[0] = `{"kind":1}`
	union := `{"oneOf":[` + strings.Join(branches, ",") + `]}`
	array, object := "["+strings.Join(items, ",")+"]", "{"+strings.Join(fields, ",")+"}"
	for _, c := range []struct{ schema, value, want string }{
		{`{"items":` + union + `}`, array, "[1].kind"},
		{`{"$schema":"http://json-schema.org/draft-07/schema#","items":` + union + `}`, array, "[1].kind"},
		{`{"prefixItems":[{},{}],"items":` + union + `,"unevaluatedItems":false}`, array, "[2].kind"},
		{`{"properties":{"n0":{}},"additionalProperties":` + union + `}`, object, "n1.kind"},
		{`{"patternProperties":{"^n":` + union + `,"1$":{}},"additionalProperties":false}`, object, "n0.kind"},
	} {
		validator, err := New(rawjson.MustParse(c.schema)).Compile()
		if err == nil {
			err = validator.Validate(rawjson.MustParse(c.value))
		}
		if violation, ok := errors.AsType[*Violation](err); !ok || violation.Path != c.want {
			t.Errorf("%.60s: got %.100v, want a fault at %s", c.schema, err, c.want)
		}
	}
}

func TestLookaheads(t *testing.T) {
	const noA, noB = `{"type":"string","pattern":"^(?!a)"}`, `{"type":"string","pattern":"^(?!b)"}`
	const form = `{"properties":{"mail":` + noA + `,
		"not":{"minimum":1},"pattern":{"pattern":"^p"}},"additionalProperties":false}`
	for _, c := range []struct{ schema, value, want string }{
		{form, `{"mail":"b","not":1,"pattern":"p"}`, "fits"},
		{form, `{"mail":"a"}`, "breaks"},
		{form, `{"not":0}`, "breaks"},
		{form, `{"pattern":"q"}`, "breaks"},
		{`{"oneOf":[` + noA + `,` + noB + `]}`, `"a"`, "fits"},
		{`{"oneOf":[` + noA + `,` + noB + `]}`, `1`, "breaks"},
		{`{"not":{"$ref":"#/$defs/a"},"$defs":{"a":` + noA + `}}`, `"a"`, "fits"},
		{`{"if":` + noA + `,"then":false}`, `"a"`, "fits"},
	} {
		if got := verdict(c.schema, c.value); got != c.want {
			t.Errorf("%s on %s: got %q, want %q", c.schema, c.value, got, c.want)
		}
	}
	if err := New(rawjson.MustParse(form)).CheckArguments(rawjson.MustParse(`{"not":0}`)); err == nil {
		t.Error("an argument below its minimum passed")
	}
}

func TestExamplesFit(t *testing.T) {
	for schema, want := range map[string]string{
		`{"anyOf":[{"type":"null"},{"type":"boolean"}]}`:                 `true`,
		`{"enum":[null,"a"]}`:                                            `"a"`,
		`{"type":"array","items":{"format":"email"}}`:                    `["name@example.com"]`,
		`{"type":"string","pattern":"^\\d{3}$"}`:                         `"111"`,
		`{"type":"integer","minimum":3,"multipleOf":5}`:                  `5`,
		`{"type":"integer","minimum":1700000000000001,"multipleOf":1}`:   `1700000000000001`,
		`{"type":"number","minimum":1.15,"multipleOf":0.1}`:              `1.2`,
		`{"properties":{"a":{"type":"string"},"b":{}},"required":["a"]}`: `{"a":"text"}`,
	} {
		if got := New(rawjson.MustParse(schema)).Example().Raw(); got != want {
			t.Errorf("%s: got %s, want %s", schema, got, want)
		}
	}
}

func TestDecimalStepsAndJavaScriptPatterns(t *testing.T) {
	const price = `{"properties":{"p":{"multipleOf":0.01,"maximum":99.5},"n":{"multipleOf":0.5},"m":{"not":{"const":1}}}}`
	for _, c := range []struct{ schema, value, want string }{
		{price, `{"p":19.99}`, "<nil>"},
		{price, `{"p":19.995}`, "p: multipleOf: 19.995 is not a multiple of 0.01"},
		{price, `{"p":99.99}`, "p: maximum: 99.99 is greater than 99.5"},
		{price, `{"p":19.99,"n":0.3}`, "n: multipleOf: 0.3 is not a multiple of 0.5"},
		{price, `{"p":19.99,"m":1}`, "m: not: 1 is ruled out"},
		{`{"pattern":"^[a\\s-_]$"}`, `"!"`, `pattern: "!" does not match regular expression "^[a\\s-_]$"`},
		{`{"items":{"anyOf":[{"multipleOf":0.1},{"type":"null"}]}}`, `[0.3,0.7,null]`, "<nil>"},
		{`{"pattern":"^a\\sb[\\s,]$"}`, `"a\u00a0b\u3000"`, "<nil>"},
		{`{"pattern":"^[^\\s]+$"}`, `"1/2\u00a0"`,
			"pattern: \"1/2\u00a0\"" + ` does not match regular expression "^[^\\s]+$"`},
		{`{"pattern":"^\\\\s$"}`, `"\\s"`, "<nil>"},
		{`{"pattern":"^[\\u4e00-\\u9fa5]$"}`, `"晴"`, "<nil>"},
		{`{"pattern":"^\\u4e00$"}`, `"a"`, `pattern: "a" does not match regular expression "^\\u4e00$"`},
		{`{"pattern":"^\\ud83d\\ude00$"}`, `"😀"`, "<nil>"},
	} {
		validator, err := New(rawjson.MustParse(c.schema)).Compile()
		if err == nil {
			err = validator.Validate(rawjson.MustParse(c.value))
		}
		if got := fmt.Sprint(err); got != c.want {
			t.Errorf("%s on %s: got %q, want %q", c.schema, c.value, got, c.want)
		}
	}
}

func TestVerdictsAreExact(t *testing.T) {
	const draft4 = `"$schema":"http://json-schema.org/draft-04/schema#",`
	for _, c := range []struct{ schema, fits, breaks string }{
		{`{"items":{"multipleOf":0.01}}`, `[19.99,0.07]`, `[19.99,0.005]`},
		{`{"pattern":"^(?=.*\\d).+$"}`, `"a1"`, `"ab"`},
		{`{"pattern":"^(?P<year>\\d+)$"}`, `"12"`, `"12\n"`},
		{`{"pattern":"^\\p{L}\\-$"}`, `"é-"`, `"1-"`},
		{`{"maximum":9007199254740992}`, `9007199254740992`, `9007199254740993`},
		{`{"type":"integer"}`, `1.0e30`, `9007199254740993.5`},
		{`{` + draft4 + `"minimum":1,"exclusiveMinimum":true,"required":[]}`, `2`, `1`},
		{`{"minimum":1,"exclusiveMinimum":true,"maximum":2,"exclusiveMaximum":false}`, `2`, `1`},
		{`{"$ref":"#n","$defs":{"a":{"$anchor":"n","type":"integer"}}}`, `1`, `"1"`},
		{`{"$ref":"item","$defs":{"a":{"$id":"item","type":"integer"}}}`, `1`, `"1"`},
		{`{"$dynamicAnchor":"n","type":"array","items":{"$dynamicRef":"#n"}}`, `[[]]`, `[1]`},
		{`{"items":[{"type":"integer"}],"additionalItems":false}`, `[1]`, `[1,2]`},
		{`{"description":null,"examples":{},"maximum":null,"required":["a","a"]}`, `{"a":1}`, `{}`},
		{`{"type":"string","nullable":true}`, `null`, `1`},
		{`{"type":"string","nullable":false}`, `"a"`, `null`},
		{`{"nullable":true,"allOf":[{"$ref":"#/$defs/a"}],"$defs":{"a":{"type":"string"}}}`, `null`, `1`},
		{`{"$ref":"#/components/a","components":{"a":{"type":"string","nullable":true}}}`, `null`, `1`},
		{`{"properties":{"title":{"type":"string"},"nullable":true}}`, `{"title":"a"}`, `{"title":null}`},
		{`{"format":"date-time"}`, `"2030-01-31 12:00:00+0100"`, `"2030-01-31T12:00:00.123456"`},
		{`{` + draft4 + `"$ref":"#/definitions/a","minimum":2,"definitions":{"a":{"enum":[1,1.0,2]}}}`, `2`, `1`},
		{`{"allOf":[{"items":{"type":"integer"}}],"unevaluatedItems":false}`, `[1,2]`, `[1,"a"]`},
		{`{"allOf":[{"additionalProperties":{"minimum":1}}],"unevaluatedProperties":false}`, `{"a":1}`, `{"a":0}`},
		{`{"patternProperties":{"^a":{}},"additionalProperties":{"minimum":1}}`, `{"a":0}`, `{"b":0}`},
		{`{"not":{"items":{"type":"integer"}}}`, `[1,"a"]`, `[1,2]`},
		{`{"format":"regex"}`, `"(?=a)"`, `"("`},
		{`{"oneOf":[{"format":"date"},{"format":"email"}]}`, `"2030-01-31"`, `"neither"`},
	} {
		if got := verdict(c.schema, c.fits); got != "fits" {
			t.Errorf("%s on %s: got %q, want it to fit", c.schema, c.fits, got)
		}
		if got := verdict(c.schema, c.breaks); got != "breaks" {
			t.Errorf("%s on %s: got %q, want it to break", c.schema, c.breaks, got)
		}
	}
}

func TestAUnionIsExplainedByTheBranchThatWasMeant(t *testing.T) {
	const definitions = `"$defs":{
		"bank":{"type":"object","required":["kind"],"properties":{"kind":{"const":"bank"}}},
		"card":{"type":"object","required":["kind","last4"],
			"properties":{"kind":{"enum":["card"]},"brand":{"enum":["a","b"]},"last4":{"type":"string"}}}}`
	const branches = `[{"type":"null"},{"$ref":"#/$defs/bank"},{"$ref":"#/$defs/card"}]`
	for value, want := range map[string]string{
		`{"kind":"card"}`:                         `pay[0]: last4 is required`,
		`{"kind":"card","last4":1}`:               `pay[0].last4: expected string, got 1`,
		`{"kind":"card","last4":"1","brand":"c"}`: `pay[0].brand: expected one of "a", "b", got "c"`,
		`{"kind":"cash"}`:                         `pay[0].kind: expected one of "bank", "card", got "cash"`,

		`{}`: `pay[0]: kind is required (it fits none of the allowed forms; this is the nearest)`,
		`5`:  `pay[0]: expected null or object, got 5`,
	} {
		for _, union := range []string{"anyOf", "oneOf"} {
			text := `{"properties":{"pay":{"items":{"` + union + `":` + branches + `}}},` + definitions + `}`
			validator, err := New(rawjson.MustParse(text)).Compile()
			if err == nil {
				err = validator.Validate(rawjson.MustParse(`{"pay":[` + value + `]}`))
			}
			if got := fmt.Sprint(err); got != want {
				t.Errorf("%s on %s: got %q, want %q", union, value, got, want)
			}
		}
	}
}

func TestAFormatAloneIsToldApart(t *testing.T) {
	for _, dialect := range []string{"", `"$schema":"http://json-schema.org/draft-07/schema#",`} {
		s := New(rawjson.MustParse(`{` + dialect + `"properties":{"at":{"format":"date","maxLength":5}}}`))
		validator, err := s.Compile()
		if err != nil {
			t.Fatal(err)
		}
		for text, formatOnly := range map[string]bool{`{"at":"today"}`: true, `{"at":"tomorrow"}`: false} {
			value := rawjson.MustParse(text)
			violation, ok := errors.AsType[*Violation](validator.Validate(value))
			if !ok || violation.FormatOnly != formatOnly {
				t.Errorf("%s: got %#v", text, violation)
			}
			if err := s.CheckArguments(value); (err == nil) != formatOnly {
				t.Errorf("%s as arguments: got %v", text, err)
			}
		}
	}
}

func TestNullableArgumentsTakeNull(t *testing.T) {
	for _, field := range []string{`"type":"string"`, `"type":"string","enum":["a"]`, `"$ref":"#/$defs/a"`} {
		s := New(rawjson.MustParse(`{"properties":{"x":{"nullable":true,` + field + `}},
			"$defs":{"a":{"type":"string"}}}`))
		if err := s.CheckArguments(rawjson.MustParse(`{"x":null}`)); err != nil {
			t.Errorf("%s: %v", field, err)
		}
		if x, _ := s.Property("x"); x.TypeName() != "string|null" {
			t.Errorf("%s has the type %s", field, x.TypeName())
		}
	}
}

func TestEqualSchemasAreCompiledOnce(t *testing.T) {
	first, _ := New(rawjson.MustParse(orderSchema)).Compile()
	second, _ := New(rawjson.MustParse(orderSchema)).Compile()
	if first == nil || first != second {
		t.Errorf("got the validators %p and %p", first, second)
	}
}

func FuzzValidate(f *testing.F) {
	f.Add(orderSchema, `{"id":"AB-123","lines":[{"count":5}]}`)
	f.Add(`{"items":{"anyOf":[{"propertyNames":{"pattern":"("}},{"not":{"$ref":"#"}}]},"nullable":true}`, `[{"a":1e9}]`)
	f.Fuzz(func(t *testing.T, schema, value string) {
		_, schemaErr := rawjson.Parse(schema)
		_, valueErr := rawjson.Parse(value)
		if schemaErr != nil || valueErr != nil {
			return
		}
		if first, again := verdict(schema, value), verdict(schema, value); first != again {
			t.Errorf("the verdict changed from %q to %q", first, again)
		}
	})
}
