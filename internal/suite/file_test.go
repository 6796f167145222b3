package suite

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

func TestMistakesNameTheirLineAndCause(t *testing.T) {
	const start = "server: demo\ntests:\n  - call: echo\n"
	bomb := "x-0: &a0 [x, x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct{ text, want string }{
		{"", ":1: there are no tests"},
		{"# nothing\nserver: demo\ntests: []", ":3: there are no tests"},
		{"server: demo", ":1: there are no tests"},
		{"server: demo\ntest:\n  - call: echo", `:2: unknown key "test" in a test file; did you mean tests?`},
		{"server: demo\ntests:\n  call: echo", ":3: tests must be a list"},
		{"version: 2\nnewer: key\n" + start, ":1: this file has format 2"},
		{start + "    expects: {}", `:4: unknown key "expects" in a test; did you mean expect?`},
		{start + "    Args: {}", "did you mean args?"},
		{start + "    expect:\n    contains: x", `:5: unknown key "contains" in a test; indent it under expect:`},
		{start + "    expect:", ":4: expect is empty"},
		{start + "    expect: {contain: x}", "did you mean contains?"},
		{start + "    expect:\n      contains: #1", ":5: contains is empty"},
		{start + "    expect: {contains: []}", "contains is an empty list"},
		{start + "    expect: {matches: '('}", "missing closing )"},
		{start + "    expect: {jq: '.a >'}", "bad jq expression"},
		{start + "    expect: {within: 500}", "with its unit"},
		{start + "    expect: {error: not found}", "error must be true, false or a JSON-RPC code"},
		{start + "    expect: {calls: []}", "calls does not apply to call"},
		{start + "    expect: {snapshot: maybe}", "snapshot must be true or false"},
		{start + "    expect: {snapshot: {ignor: .a}}", "did you mean ignore?"},
		{start + "    expect: {snapshot: {ignore: '.a['}}", ":4: bad jq expression"},
		{start + "  - {ask: hi, expect: {snapshot: true}}", "snapshot does not apply to ask"},
		{start + "protocol: [2025-11-25, 2025-01-01]", ":4: unknown revision 2025-01-01"},
		{start + "protocol: []", "protocol is an empty list"},
		{start + "    runs: 2", "runs does not apply to call"},
		{start + "    read: x", ":4: this test has both call and read"},
		{start + "    call: again", ":4: call is given twice; the first is on line 3"},
		{start + "    args: [a]", "args must be a map"},
		{start + "  - name: idle", ":4: this test does nothing"},
		{start + "  - {ask: hi, runs: 2, pass: 3}", "only 2 runs"},
		{start + "    do: [{click: a}]", "do does not apply to call"},
		{start + "  - {app: a, do: {click: b}}", "do must be a list"},
		{start + "  - {app: a, do: [b]}", "an action must be a map"},
		{start + "  - {app: a, do: [{clik: b}]}", "did you mean click?"},
		{start + "  - {app: a, do: [{click: b, fill: {c: d}}]}", "both click and fill"},
		{start + "  - {app: a, do: [{fill: {}}]}", "this action does nothing"},
		{start + "  - {app: a, do: [{fill: b}]}", "fill must be a map"},
		{start + "  - {app: a, do: [{fill: {b: '${c}'}}]}", "no earlier step saves ${c}"},
		{start + "  - {ask: hi, pass: 0}", "above zero"},
		{start + "    save: {town: .a}\n  - call: ${twon}", ":5: no earlier step saves ${twon}; did you mean ${town}?"},
		{start + "    args: {a: '${a b'}", "a variable is written as"},
		{start + "    args: {a: ${b}}",
			":4: this is not YAML: did not find expected ',' or '}'; inside { } or [ ], put a variable in quotes"},
		{"```yaml\n" + start, "remove the lines of ```"},
		{"server:\u00a0demo\ntests: []", "line 1 has a no-break space"},
		{start + "\targs: {}", "indent with spaces"},
		{start + "    name: caf\xe9 au lait\n", ":4: this is not UTF-8 text"},
		{start + "    args: !!binary aGk=", "tag !!binary is not supported"},
		{start + "---\n" + start, ":5: a second YAML document"},
		{start + "    args: &a {b: *a}", "inside its own anchor"},
		{start + bomb, "the aliases expand to more than"},
		{start + "    args: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "nested more than 200"},
		{start + "    args: " + strings.Repeat("[", 1<<16), ":4: this is nested more than 200"},
		{start + "    args: [" + strings.Repeat("a,", 1<<21) + "]", "too many values; split it"},
	} {
		f := &File{Path: "t.yaml"}
		err := f.parse([]byte(c.text))
		if err == nil {
			t.Errorf("%q was accepted", c.text)
			continue
		}
		_, hint := fault.Explain(err)
		said := f.locate(err).Error() + "; " + hint
		if !strings.Contains(said, c.want) || fault.KindOf(err) != fault.Usage {
			t.Errorf("%.200q\ngives %s\nwant %s", c.text, said, c.want)
		}
	}
}

// Version 1 must load in every later release, and editors must agree with mcpry on it.
func TestSamplesLoadAndFitTheSchema(t *testing.T) {
	validator, err := schema.New(rawjson.MustParse(Schema)).Compile()
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"testdata/version1.yaml", "../../examples/demo.yaml"} {
		if _, err := Load(path); err != nil {
			t.Error(err)
		}
		var document any
		data, _ := os.ReadFile(path)
		undated := strings.ReplaceAll(string(data), "2025-11-25", "'2025-11-25'")
		if err := yaml.Unmarshal([]byte(undated), &document); err != nil {
			t.Fatal(err)
		}
		if err := validator.Validate(rawjson.From(document)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestTheSchemaHasTheParsersKeys(t *testing.T) {
	document := rawjson.MustParse(Schema)
	same := func(what string, got []string, want ...[]string) {
		all := slices.Concat(want...)
		slices.Sort(got)
		slices.Sort(all)
		if !slices.Equal(got, all) {
			t.Errorf("%s: the schema has %v, and the parser %v", what, got, all)
		}
	}
	var keys []string
	for _, m := range document.Get("properties").Members() {
		keys = append(keys, m.Name)
	}
	same("a file", keys, fileKeys)
	same("protocol", document.Get("definitions", "revision", "enum").Texts(), rawjson.From(mcp.Revisions).Texts())
	forms := itemsOf(document.Get("definitions", "test", "oneOf"))
	for verb := range stepKeys {
		form := forms[slices.Index(verbs, string(verb))]
		same(string(verb), form.Get("propertyNames", "enum").Texts(),
			[]string{string(verb)}, commonStepKeys, stepKeys[verb])
		same(string(verb)+"'s expect", form.Get("properties", "expect", "propertyNames", "enum").Texts(),
			commonExpectKeys, expectKeys[verb])
	}
}
