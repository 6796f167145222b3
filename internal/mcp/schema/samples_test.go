package schema

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"mcpry/internal/rawjson"
)

const orderSchema = `{"type":"object","additionalProperties":false,"required":["id","lines"],"properties":{
	"id":{"type":"string","pattern":"^[A-Z]{2}-\\d+(x|y)?$","minLength":6},
	"ratio":{"type":"number","exclusiveMinimum":0,"exclusiveMaximum":1},
	"mail":{"type":"string","format":"email"},
	"note":{"anyOf":[{"type":"string","maxLength":3},{"type":"null"}]},
	"lines":{"type":"array","minItems":1,"maxItems":3,"items":{"$ref":"#/$defs/line"}}},
	"$defs":{"line":{"type":"object","required":["count"],"properties":{
		"count":{"type":"integer","minimum":5,"maximum":50,"multipleOf":5},
		"unit":{"enum":["kg","l"]},"part":{"$ref":"#/$defs/line"}}}}}`

func TestSamplesAreSeededAndTrulyJudged(t *testing.T) {
	s := New(rawjson.MustParse(orderSchema))
	validator, err := s.Compile()
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(20) {
		samples := s.Sampler().Samples(seed, 200)
		if !reflect.DeepEqual(samples, s.Sampler().Samples(seed, 200)) {
			t.Fatalf("seed %d gave two sets of samples", seed)
		}
		if samples[0].Verdict != Valid || samples[0].Value.Len() != 2 {
			t.Errorf("seed %d starts with %+v, want the required fields, valid", seed, samples[0])
		}
		for _, sample := range samples {
			if fits := validator.breach(sample.Value) == nil; fits != (sample.Verdict == Valid) {
				t.Errorf("%s has verdict %d", sample.Value.Raw(), sample.Verdict)
			}
		}
	}
}

func TestSamplesReachTheEdges(t *testing.T) {
	samples := New(rawjson.MustParse(orderSchema)).Sampler().Samples(1, 1000)
	for part, verdict := range map[string]Verdict{
		`"count":50}`: Valid, `"count":51}`: Invalid, `"count":4}`: Invalid,
		`"lines":[]`: Invalid, `"lines":[{}]`: Invalid,
		`"note":"aaa"`: Valid, `"note":"aaaa"`: Invalid, `"note":null`: Valid,
		`"ratio":0.5`: Valid, `"ratio":1}`: Invalid,
		`"ratio":null`: Untidy, `],"mcpry_undeclared"`: Untidy,
		`"unit":"l"`: Valid, `"mail":"name@example.invalid"`: Valid,
	} {
		isIt := func(s Sample) bool { return s.Verdict == verdict && strings.Contains(s.Value.Raw(), part) }
		if !slices.ContainsFunc(samples, isIt) {
			t.Errorf("no sample with %s has verdict %d", part, verdict)
		}
	}
}

func TestShrinkKeepsOnlyWhatMatters(t *testing.T) {
	sampler := New(rawjson.MustParse(`{"type":"object","required":["a"],
		"properties":{"a":{"type":"string"},"b":{"type":"array"},"c":{}}}`)).Sampler()
	large := Sample{Value: rawjson.MustParse(`{"a":"long text","b":[1,"say \"it\"",3],"c":{"d":1}}`)}
	got := sampler.Shrink(large, 100, func(s Sample) bool { return strings.Contains(s.Value.Get("b").Raw(), `\"`) })
	if want := `{"a":"l","b":["\""]}`; got.Value.Raw() != want {
		t.Errorf("got %s, want %s", got.Value.Raw(), want)
	}
}

func FuzzSamples(f *testing.F) {
	for _, seed := range []string{orderSchema, `{"$ref":"#"}`,
		`{"properties":{"a":{"$ref":"#"},"b":{"$ref":"#"}},"required":["a","b"]}`,
		`{"properties":{"a":{"type":"array","minItems":1e9,"items":{"minLength":1e99}},"n":{"type":"integer","minimum":1e999}},"required":["a","n"]}`,
		`{"properties":{"a":{"pattern":"((a*)*)*[^\\s\\S]","minLength":9999}},"required":["a"]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := rawjson.Parse(text)
		if err != nil {
			return
		}
		for _, sample := range New(parsed).Sampler().Samples(1, 20) {
			if _, err := rawjson.Parse(sample.Value.Raw()); err != nil || !sample.Value.IsObject() {
				t.Errorf("generated %s", sample.Value.Raw())
			}
		}
	})
}
