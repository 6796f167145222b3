package schema

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
)

var search = New(rawjson.MustParse(`{"type":"object","required":["city"],"properties":{
	"city":{"type":"string"}, "n":{"type":"integer","minimum":1}, "x":{"type":"number"}, "on":{"type":"boolean"},
	"either":{"type":["integer","string"]}, "maybe":{"anyOf":[{"type":"integer"},{"type":"null"}]},
	"tags":{"type":"array","items":{"type":"string"}}, "ids":{"type":"array","items":{"type":"integer"}},
	"unit":{"enum":["metric","imperial",3]}, "a.b":{"type":"integer"}, "free":{},
	"filter":{"anyOf":[{"$ref":"#/$defs/Filter"},{"type":"null"}]},
	"counts":{"type":"object","additionalProperties":{"type":"integer"}}},
	"$defs":{"Filter":{"type":"object","required":["top"],"properties":{"top":{"type":"integer","maximum":9},
		"next":{"$ref":"#/$defs/Filter"}}}}}`))

func parseAndCheck(words ...string) (rawjson.Value, error) {
	arguments, err := Parser{Schema: search}.Parse(words)
	if err == nil {
		err = search.CheckArguments(arguments)
	}
	return arguments, err
}

func TestWordsAreTypedByTheSchema(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("notes.md", []byte("\uFEFFa\r\nb"), 0o600); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		`n=5 x=.5 on=TRUE`:                `"n":5,"x":0.5,"on":true`,
		`n=9007199254740993 x=1.50`:       `"n":9007199254740993,"x":1.50`,
		`either=5 free=5 maybe=null`:      `"either":"5","free":"5","maybe":null`,
		`tags=a tags=1 ids=7`:             `"tags":["a","1"],"ids":[7]`,
		`tags=["a","b"] ids=[]`:           `"tags":["a","b"],"ids":[]`,
		`tags=[a-z]*`:                     `"tags":["[a-z]*"]`,
		`unit=3 a.b=4`:                    `"unit":3,"a.b":4`,
		`filter.top=5 filter.next.top=6`:  `"filter":{"top":5,"next":{"top":6}}`,
		`filter={"top":1} counts.any=2`:   `"filter":{"top":1},"counts":{"any":2}`,
		`free:={"a":[1.0]} either=@alice`: `"free":{"a":[1.0]},"either":"@alice"`,
		`free@=notes.md either=a=b:=c`:    `"free":"a\r\nb","either":"a=b:=c"`,
	} {
		got, err := parseAndCheck(append([]string{"city=01234"}, strings.Fields(line)...)...)
		want = `{"city":"01234",` + want + `}`
		if err != nil || got.Raw() != want {
			t.Errorf("%s: got %s, %v; want %s", line, got.Raw(), err, want)
		}
	}
}

func TestMistakesAreExplained(t *testing.T) {
	for line, want := range map[string]string{
		`n=1`:                                  "missing required argument city (string)",
		`cty=x`:                                "did you mean city?",
		`London`:                               "write city=value",
		`city=a city=b`:                        "more than once",
		`city=a n=1.5`:                         `n: expected integer, got "1.5"`,
		`city=a n=0`:                           "argument n: minimum: 0 is less than 1",
		`city:=5`:                              "city: expected string, got 5",
		`city=a unit=metrik`:                   "did you mean metric?",
		`city=a ids=[1,"x"]`:                   "ids[1]: expected integer",
		`city=a tags=["a",`:                    "invalid JSON",
		`city=a filter.tpo=1`:                  "unknown argument filter.tpo",
		`city=a filter.next.top=1`:             "filter.top (integer)",
		`city=a filter.top=10`:                 "maximum: 10 is greater than 9",
		`city=a filter.top=1 filter={"top":2}`: "already set",
		`city@=` + filepath.Join("no", "file"): "cannot read",
		`{"city":"a","dry_rn":true}`:           "unknown argument dry_rn",
		"city=\xff":                            "UTF-8",
	} {
		_, err := parseAndCheck(strings.Fields(line)...)
		_, hint := fault.Explain(err)
		if got := fmt.Sprint(err, " ", hint); fault.KindOf(err) != fault.Usage || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestUndeclaredNamesPassWhereTheSchemaSaysSo(t *testing.T) {
	for text, passes := range map[string]bool{
		`{"type":"object"}`: true,
		`{"properties":{}}`: true,
		`{"properties":{"a":{}},"additionalProperties":true}`:         true,
		`{"properties":{"a":{}},"patternProperties":{"^b":{}}}`:       true,
		`{"allOf":[{"properties":{"a":{}}},{"properties":{"b":{}}}]}`: true,
		`{"properties":{"a":{}},"required":["b"]}`:                    true,
		`{"properties":{"a":{}}}`:                                     false,
		`{"additionalProperties":false}`:                              false,
	} {
		if err := New(rawjson.MustParse(text)).CheckArguments(rawjson.MustParse(`{"b":1}`)); (err == nil) != passes {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestWordsGiveTheArgumentsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.OneOf(rapid.SampledFrom(names(search.Properties())), rapid.StringMatching(`[-a.:@={]{0,3}`))
		value := rapid.OneOf(
			rapid.Map(rapid.String(), rawjson.String),
			rapid.Map(rapid.Int64(), rawjson.Int),
			rapid.Map(rapid.SampledFrom(strings.Fields(`null true "5" "null" ["a"] [] {"top":1} "[1]"`)),
				rawjson.MustParse))
		arguments := rawjson.EmptyObject
		for range rapid.IntRange(0, 4).Draw(t, "count") {
			arguments = arguments.With(name.Draw(t, "name"), value.Draw(t, "value"))
		}
		words := search.Words(arguments)
		if got, err := (Parser{Schema: search}).Parse(words); err != nil || !got.Equal(arguments) {
			t.Fatalf("%s became %q, and then %s, %v", arguments.Raw(), words, got.Raw(), err)
		}
	})
}

func FuzzArguments(f *testing.F) {
	f.Add(search.JSON().Raw(), "filter.next.top=1", "tags=a")
	f.Add(`{"$ref":"#","items":{"$ref":"#"},"type":"array","properties":{"a":{"$ref":"#"}},"required":["a"]}`,
		"a=1", "a.a:=[")
	f.Add(`{"properties":{"a":{"$ref":"#/properties/a/anyOf/0","anyOf":[false]}},"type":7}`, `{"a":1}`, "=")
	f.Fuzz(func(t *testing.T, text, first, second string) {
		root, err := rawjson.Parse(text)
		if err != nil || strings.Contains(first+second, "@=") { // that reads a file
			return
		}
		s := New(root)
		arguments, err := Parser{Schema: s}.Parse([]string{first, second})
		if err == nil {
			if _, err := rawjson.Parse(arguments.Raw()); err != nil {
				t.Fatalf("built %s: %v", arguments.Raw(), err)
			}
			err = s.CheckArguments(arguments)
		}
		if kind := fault.KindOf(err); kind != fault.None && kind != fault.Usage || !s.Example().Exists() {
			t.Fatalf("got %v, of kind %d", err, kind)
		}
	})
}

func TestHintsForArraysCanBeFollowed(t *testing.T) {
	s := New(rawjson.MustParse(`{"properties":{"values":{"type":"array","items":{"type":"number"}},
		"people":{"type":"array","items":{"properties":{"age":{}},"required":["age"]}}}}`))
	for word, want := range map[string]string{
		"values=1,2":  "repeat the name",
		"people=[{}]": "add people.0.age=...",
	} {
		arguments, err := Parser{Schema: s}.Parse([]string{word})
		if err == nil {
			err = s.CheckArguments(arguments)
		}
		if _, hint := fault.Explain(err); !strings.Contains(hint, want) {
			t.Errorf("%s: the hint is %q, want %q", word, hint, want)
		}
	}
}

func TestTupleItemsAreTypedByPlace(t *testing.T) {
	for _, keyword := range []string{"prefixItems", "items"} {
		s := New(rawjson.MustParse(`{"properties":{"p":{"type":"array",
			"` + keyword + `":[{"type":"integer"},{"type":"string"}]}}}`))
		if got, err := (Parser{Schema: s}).Parse([]string{"p=1", "p=2"}); err != nil || got.Raw() != `{"p":[1,"2"]}` {
			t.Errorf("%s: got %s, %v", keyword, got.Raw(), err)
		}
	}
}

// An example is made, worded and checked field by field, and no step may read all the fields again.
func TestWorkOnFieldsStaysInProportion(t *testing.T) {
	allocations := func(count int) float64 {
		var properties []rawjson.Member
		var required []string
		for i := range count {
			required = append(required, fmt.Sprint("p", i))
			properties = append(properties, rawjson.Field(required[i], rawjson.MustParse(`{"type":"string"}`)))
		}
		root := rawjson.Object(rawjson.Field("properties", rawjson.Object(properties...)),
			rawjson.Field("required", rawjson.From(required)))
		return bytesAllocated(func() {
			s := New(root)
			example := s.Example()
			_ = s.CheckArguments(example) // past its budget an example has nulls, so only the cost matters
			if words := s.Words(example); len(words) != count {
				t.Errorf("the example of %d fields has %d words", count, len(words))
			}
		})
	}
	if small, large := allocations(300), allocations(3000); large > 20*small {
		t.Errorf("ten times the fields take %.0f times the memory", large/small)
	}
}

func bytesAllocated(work func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}
