package schema

import (
	"errors"
	"fmt"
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
	const (
		forking = `{"anyOf":[{"type":"array","items":{"$ref":"#"}},{"type":"array","prefixItems":[{"$ref":"#"}]}]}`
		anyJSON = `{"anyOf":[{"type":"integer"},{"type":"array","items":{"$ref":"#"}},{"type":"object","additionalProperties":{"$ref":"#"}}]}`
	)
	for _, c := range []struct{ name, schema, value, want string }{
		{"a bomb", doubling(60), `{"a":1}`, "too costly"},
		{"a small bomb", doubling(10), `{"a":1}`, "fits"},
		{"a small bomb that quotes a large value", doubling(10), `{"a":"` + strings.Repeat("x", 1<<20) + `"}`, "too costly"},
		{"a loop", `{"not":{"$ref":"#"}}`, `1`, "too costly"},
		{"a fork at each level of a shallow value", forking, nested("[", "1", "]", 5), "breaks"},
		{"a fork at each level of a deep value", forking, nested("[", "1", "]", 60), "too costly"},
		{"recursion in a deep value", anyJSON, nested(`{"a":[`, "1", "]}", 50), "fits"},
		{"recursion in a long value", anyJSON, "[" + strings.Repeat(`{"a":[1]},`, 20000) + "1]", "fits"},
		{"a keyword in another case", `{"$REF":"#","ALLOF":[{"$ref":"#"}]}`, `1`, "fits"},
		{"an id that would move a reference", `{"items":{"$id":"urn:a","$ref":"#"}}`, `[1]`, "fits"},
		{"a keyword given twice", `{"not":{"$ref":"#/$defs/a"},"not":{},"$defs":{"a":{}}}`, `1`, "unusable"},
		{"a reference in a default", `{"type":"object","default":{"$ref":"x"}}`, `1`, "breaks"},
		{"deep nesting", nested(`{"$defs":{"a":`, "{}", "}}", 1000), `1`, "too costly"},
	} {
		if got := verdict(c.schema, c.value); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
	if err := New(rawjson.MustParse(doubling(60))).CheckArguments(rawjson.MustParse(`{"a":1}`)); err != nil {
		t.Errorf("a bomb stops a call: %v", err)
	}
}

// A pattern that Go cannot run hides no other fault, and causes none.
func TestForeignPatterns(t *testing.T) {
	const noA, noB = `{"type":"string","pattern":"^(?!a)"}`, `{"type":"string","pattern":"^(?!b)"}`
	const form = `{"properties":{"mail":` + noA + `,"not":{"minimum":1},"pattern":{"pattern":"^p"}},"additionalProperties":false}`
	for _, c := range []struct{ schema, value, want string }{
		{form, `{"mail":"b","not":1,"pattern":"p"}`, "fits"},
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
		{price, `{"p":19.99,"m":1}`, "m: not: validated against <anonymous schema>"},
		{`{"pattern":"^[a\\s-_]$"}`, `"!"`, `pattern: "!" does not match regular expression "^[a\\s-_]$"`},
		{`{"items":{"anyOf":[{"multipleOf":0.1},{"type":"null"}]}}`, `[0.3,0.7,null]`, "<nil>"},
		{`{"pattern":"^a\\sb[\\s,]$"}`, `"a\u00a0b\u3000"`, "<nil>"},
		{`{"pattern":"^[^\\s]+$"}`, `"1/2\u00a0"`, `pattern: "1/2\u00a0" does not match regular expression "^[^\\s]+$"`},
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
