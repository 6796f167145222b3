package llm

import (
	"flag"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/testkit/fakemodel"
)

// FuzzDecoders holds that whatever a server streams, the calls are fit for a history.
func FuzzDecoders(f *testing.F) {
	f.Add(fakemodel.Chunk(`{"content":"a","reasoning_details":[{"text":"b"}],"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":"{"}},{"index":1,"id":"a","function":{"name":"g"}}]}`))
	f.Add(`{"type":"response.output_item.done","item":{"type":"function_call","name":"f","arguments":"[]"}}` + "\n" +
		`{"type":"response.completed","response":{}}`)
	f.Add(`{"type":"content_block_start","content_block":{"type":"tool_use","name":"f"}}` + "\n" +
		`{"type":"content_block_delta","delta":{"partial_json":"1"}}`)
	f.Fuzz(func(t *testing.T, stream string) {
		for _, api := range []API{Chat, Responses, Anthropic} {
			d := api.dialect().decode(new(answer))
			for line := range strings.Lines(stream) {
				event, _ := rawjson.Parse(line)
				d.add(event)
				_ = newRefusal(400, nil, line, []Tool{{Name: "f"}})
			}
			reply, _ := d.reply()
			reply.Role = Assistant
			if len(reply.Calls) == 0 {
				continue
			}
			results := Message{Role: Tools}
			for _, call := range reply.Calls {
				results.Results = append(results.Results, Result{CallID: call.ID})
			}
			history := []Message{reply.Message, results}
			if err := CheckHistory(history); err != nil {
				t.Fatalf("%s: %v", api, err)
			}
			body := (&Model{api: api, base: new(url.URL)}).encode(Request{Messages: history}, form{})
			if _, err := rawjson.Parse(body.Raw()); err != nil {
				t.Fatalf("%s: %v", api, err)
			}
		}
	})
}

// FuzzFitSchema holds that any schema comes out as one that a validator can compile.
func FuzzFitSchema(f *testing.F) {
	f.Add(`{"properties":{"a":{"$ref":"#/$defs/n","description":"d"},"$b":{"type":["array","null"],"minItems":1}},"$defs":{"n":{"properties":{"n":{"$ref":"#/$defs/n"}}}}}`)
	f.Add(`{"oneOf":[{"properties":{"a":{"allOf":[{"type":"strng","pattern":"(?=x)"}],"enum":[]}}},{"properties":{"a":{"items":[true],"multipleOf":0}}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		original, _ := rawjson.Parse(text)
		for _, m := range []*Model{{api: Anthropic}, {api: Chat}, {api: Chat, name: "gemini"}} {
			fitted := m.FitSchema(original, false).JSON
			_, err := schema.New(fitted).Compile()
			if err != nil && m.api == Chat { // a kept reference may loop, as the original did
				t.Fatalf("%s: %v", fitted.Raw(), err)
			}
		}
	})
}

func TestFitSchemaLeavesAGoodOneAlone(t *testing.T) {
	good := rawjson.MustParse(`{"type":"object","properties":{
		"city":{"type":"string","description":"A name","minLength":1,"pattern":"^[A-Z]"},
		"days":{"type":["integer","null"],"minimum":1,"default":3},
		"units":{"type":"string","enum":["C","F"]},
		"tree":{"$ref":"#/$defs/Node"}},"required":["city"],"additionalProperties":false,
		"$defs":{"Node":{"type":"object","properties":{"children":{"type":"array","items":{"$ref":"#/$defs/Node"}}}}}}`)
	if fitted := (&Model{api: Responses}).FitSchema(good, false).JSON; !fitted.Equal(good) {
		t.Errorf("got %s", fitted.Raw())
	}
}

func TestFitSchemaKeepsNullable(t *testing.T) {
	original := rawjson.MustParse(`{"properties":{"a":{"type":"string","enum":["x"],"nullable":true}}}`)
	for name, want := range map[string]string{
		"any":    `{"type":["string","null"],"enum":["x",null]}`,
		"gemini": `{"type":"string","nullable":true,"enum":["x"]}`,
	} {
		fitted := (&Model{api: Chat, name: name}).FitSchema(original, false).JSON
		if got := fitted.Get("properties", "a").Raw(); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestFitSchemaForbidsNothingThatTheToolTakes(t *testing.T) {
	const labels = `{"type":"object","patternProperties":{"^x-":{"type":"string"}},"additionalProperties":false}`
	const text, number = `{"type":"string"}`, `{"type":"number"}`
	for original, arguments := range map[string]string{
		labels:                                `{"x-a":"b"}`,
		`{"properties":{"a":` + labels + `}}`: `{"a":{"x-a":"b"}}`,

		`{"properties":{"a":{"prefixItems":[` + text + `],"items":` + number + `}}}`:     `{"a":["sum",1]}`,
		`{"properties":{"a":{"items":[` + text + `],"additionalItems":` + number + `}}}`: `{"a":["sum",1]}`,
	} {
		fitted := (&Model{api: Responses}).FitSchema(rawjson.MustParse(original), false).JSON
		validator, err := schema.New(fitted).Compile()
		if err == nil {
			err = validator.Validate(rawjson.MustParse(arguments))
		}
		if err != nil {
			t.Errorf("%s became %s: %v", original, fitted.Raw(), err)
		}
	}
}

func TestFitSchemaBoundsReferencesThatMultiply(t *testing.T) {
	definitions := `"d0":{"type":"string"}`
	for i := 1; i <= 40; i++ {
		ref := fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, i-1)
		definitions += fmt.Sprintf(`,"d%d":{"properties":{"a":%s,"b":%s,"c":%s}}`, i, ref, ref, ref)
	}
	bomb := rawjson.MustParse(`{"properties":{"x":{"$ref":"#/$defs/d40"}},"$defs":{` + definitions + `}}`)
	if size := len((&Model{api: Chat}).FitSchema(bomb, false).JSON.Raw()); size > 100_000 {
		t.Errorf("the schema grew to %d bytes", size)
	}
}

func TestClaimedNamesAreSafeAndUnique(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	rapid.Check(t, func(t *rapid.T) {
		names, given := Names{}, map[string]bool{}
		for _, wanted := range rapid.SliceOf(rapid.StringMatching(`(x{62})?[a2_./é-]{0,4}`)).Draw(t, "names") {
			name := names.Claim(wanted)
			if given[name] || len(name) > 64 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" ||
				!IsName(name) {
				t.Fatalf("%q became %q", wanted, name)
			}
			given[name] = true
		}
	})
}
