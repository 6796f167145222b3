package schema

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
)

// invoice has the shapes that Pydantic and Zod write.
var invoice = New(rawjson.MustParse(`{"type":"object","properties":{
	"lines":{"type":"array","items":{"$ref":"#/$defs/Line"}},
	"grid":{"type":"array","items":{"type":"array","items":{"type":"integer"}}},
	"scores":{"type":"object","additionalProperties":{"type":"integer"}},
	"pay":{"anyOf":[{"$ref":"#/$defs/Pay"},{"type":"null"}],"default":null},
	"pays":{"type":"array","items":{"$ref":"#/$defs/Pay"}},
	"who":{"type":"object","properties":{"id":{"type":"integer"},"mail":{"type":"string"}},
		"oneOf":[{"required":["id"]},{"required":["mail"]}]},
	"to":{"anyOf":[{"type":"string"},{"$ref":"#/$defs/Line"},{"type":"object","properties":{"x":{}}}]},
	"shape":{"allOf":[{"properties":{"is":{"enum":["dot","box"]}},"required":["is"]},
		{"oneOf":[{"properties":{"is":{"const":"dot"}}},{"properties":{"is":{"const":"box"},"side":{}}}]}]},
	"twins":{"anyOf":[{"properties":{"a":{"type":"string"}}},{"properties":{"a":{"type":"boolean"}}}]},
	"size":{"anyOf":[{"type":"integer"},{"type":"string"}]},
	"maybe":{"anyOf":[{"$ref":"#/$defs/Line"},{"type":"null"}]}},
	"$defs":{
		"Line":{"title":"Line","type":"object","required":["label","count"],
			"properties":{"label":{"type":"string"},"count":{"type":"integer","minimum":1}}},
		"Pay":{"oneOf":[{"$ref":"#/$defs/Card"},{"$ref":"#/$defs/Bank"}],"discriminator":{"propertyName":"kind"}},
		"Card":{"type":"object","required":["kind","number"],
			"properties":{"kind":{"const":"card"},"number":{"type":"string"}}},
		"Bank":{"type":"object","required":["kind","number","iban"],
			"properties":{"kind":{"enum":["bank","giro"]},"number":{"type":"integer"},"iban":{"type":"string"}}}}}`))

func TestVariantsHaveLabelsTagsAndRequiredFields(t *testing.T) {
	for name, want := range map[string]string{
		"pay":   `kind=card {kind "card"} [kind number]; kind=bank|giro {kind "bank"} [kind number iban]`,
		"who":   `object with id { } [id]; object with mail { } [mail]`,
		"to":    `string { } []; Line { } [label count]; object with x { } []`,
		"shape": `is=dot {is "dot"} [is]; is=box {is "box"} [is]`,
		"twins": `object with a { } []; object with a (2) { } []`,
		"size":  ``,
		"maybe": ``,
	} {
		field, _ := invoice.Property(name)
		var got []string
		for _, v := range field.Variants() {
			required := names(v.Missing(rawjson.EmptyObject))
			got = append(got, fmt.Sprintf("%s {%s %s} %v", v.Label, v.Tag.Name, v.Tag.Value.Raw(), required))
		}
		if got := strings.Join(got, "; "); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestAValueFindsItsVariant(t *testing.T) {
	for _, c := range []struct {
		name, value string
		want        int
	}{
		{"pay", `{"kind":"giro"}`, 1}, {"pay", `{"kind":"card","iban":"x"}`, 0}, {"pay", `{"iban":"x"}`, 1},
		{"pay", `null`, -1}, {"who", `{"mail":"a"}`, 1}, {"to", `"a"`, 0}, {"to", `{"label":"a"}`, 1},
		{"to", `{"x":1}`, 2}, {"size", `1`, -1},
	} {
		if field, _ := invoice.Property(c.name); field.VariantOf(rawjson.MustParse(c.value)) != c.want {
			t.Errorf("%s: %s is not of variant %d", c.name, c.value, c.want)
		}
	}
}

func TestWordsReachItemsAndVariants(t *testing.T) {
	for line, want := range map[string]string{
		`lines.0.label=7 lines.0.count=7`:                  `{"lines":[{"label":"7","count":7}]}`,
		`grid.1.0=3 grid.0=1 grid.0=2 scores.0=1`:          `{"grid":[[1,2],[3]],"scores":{"0":1}}`,
		`{"lines":[{"label":"a"}]} lines.0.count=2`:        `{"lines":[{"label":"a","count":2}]}`,
		`pay.number=12 pay.iban=x pay.kind=bank`:           `{"pay":{"number":12,"iban":"x","kind":"bank"}}`,
		`pays.0.kind=card pays.0.number=12`:                `{"pays":[{"kind":"card","number":"12"}]}`,
		`{"pay":{"kind":"giro"}} pay.number=12 pay.iban=x`: `{"pay":{"kind":"giro","number":12,"iban":"x"}}`,
		`lines.1.label=a`:                                  `argument lines.1: the next item is lines.0`,
		`lines.99999999999.label=a`:                        `the next item is lines.0`,
		`lines.0.label=a lines.x=1`:                        `argument lines.x: the next item is lines.1`,
		`lines.-1.label=a`:                                 `the next item is lines.0`,
		`grid.0.0=1 grid.0.00=2`:                           `argument grid.0.00: the next item is grid.0.1`,
		`lines[0].label=a lines.0.count=2 grid[0][0]=1`:    `{"lines":[{"label":"a","count":2}],"grid":[[1]]}`,
		`scores.a[0]=1`:                                    `{"scores":{"a[0]":1}}`,
		`lines.label=a`:                                    `add an index, as in lines.0.label`,
		`lines.0.count=many`:                               `argument lines.0.count: expected integer`,
		`lines.0.label=a`:                                  `add lines.0.count=...`,
		`pay.kind=bank pay.number=1`:                       `missing required argument pay.iban`,
		`pay.kind=card pay.number=1 pay.iban=x`:            `unknown argument pay.iban`,

		`pays.0.iban=x`: `argument pays[0].kind (one of card, bank, giro) add pays.0.kind=...`,
	} {
		value, err := Parser{Schema: invoice}.Parse(strings.Fields(line))
		if err == nil {
			err = invoice.CheckArguments(value)
		}
		got := value.Raw()
		if _, hint := fault.Explain(err); err != nil {
			got = err.Error() + " " + hint
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestAHintNamesAFieldOfAMissingObject(t *testing.T) {
	strict := New(invoice.node.With("required", rawjson.From([]string{"lines", "grid", "pay"})))
	_, hint := fault.Explain(strict.CheckArguments(rawjson.EmptyObject))
	if want := "add lines.0.label=... grid=... pay.kind=..."; hint != want {
		t.Errorf("got %q, want %q", hint, want)
	}
}

func TestNestedArgumentsAreSpeltByIndexAndComeBack(t *testing.T) {
	const given = `{"lines":[{"label":"a","count":1},{"label":5}],"grid":[[1]],"pay":{"kind":"bank","number":1}}`
	const want = `lines.0.label=a lines.0.count=1 lines.1.label:=5 grid=[[1]] pay.kind=bank pay.number=1`
	if got := strings.Join(invoice.Words(rawjson.MustParse(given)), " "); got != want {
		t.Errorf("got %s", got)
	}
	for seed := range uint64(200) {
		arguments := invoice.generate(rand.New(rand.NewPCG(seed, 0)), true)
		words := invoice.Words(arguments)
		if got, err := (Parser{Schema: invoice}).Parse(words); err != nil || !got.Equal(arguments) {
			t.Fatalf("%s became %q, and then %s, %v", arguments.Raw(), words, got.Raw(), err)
		}
	}
}

func TestEachMistakeHasItsFieldsPath(t *testing.T) {
	var got []string
	for _, m := range invoice.Mistakes(rawjson.MustParse(`{"lines":[{"count":0}],"pay":{"kind":"bank"}}`)) {
		got = append(got, strings.Join(m.Path, ".")+": "+m.Reason)
	}
	want := []string{"pay.number: a value is required", "pay.iban: a value is required",
		"lines.0.label: a value is required", "lines.0.count: minimum: 0 is less than 1"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestConstraintsLeaveOutGeneratedNoise(t *testing.T) {
	for text, want := range map[string]string{
		`{"format":"date","pattern":"^\\d{4}-\\d\\d-\\d\\d$"}`:           `{"format":"date"}`,
		`{"format":"email","pattern":"` + strings.Repeat("a", 90) + `"}`: `{"format":"email"}`,
		`{"format":"email","pattern":"@a.test$"}`:                        `{"format":"email","pattern":"@a.test$"}`,
		`{"minimum":-9007199254740991,"maximum":9007199254740991}`:       `{}`,
		`{"minimum":0,"maximum":1.8e308,"minItems":0}`:                   `{"minimum":0}`,

		`{"anyOf":[{"type":"number","minimum":0},{"type":"string","pattern":"^[+-]?0*\\d*$"}]}`: `{"minimum":0}`,
	} {
		if got := rawjson.Object(New(rawjson.MustParse(text)).Constraints()...).Raw(); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
