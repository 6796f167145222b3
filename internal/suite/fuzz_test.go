package suite

import (
	"os"
	"path/filepath"
	"testing"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
)

func FuzzParse(f *testing.F) {
	sample, _ := os.ReadFile(filepath.Join("testdata", "version1.yaml"))
	f.Add(sample)
	f.Add([]byte("tests: [{call: a, args: &a {b: [1, !!int 2]}, save: {v: .a}}, {raw: b, args: {<<: *a, c: '${v}'}}]"))
	f.Add([]byte("tests:\n- app: a\n  do: [{fill: {b: 1}}, {click: c}]\n  expect: {calls: []}"))
	f.Add([]byte("tests:\n- ask: a\n  expect: {jq: '.a < ${env:B}', matches: a, calls: [{tool: b}], within: 1s}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var file File
		if err := file.parse(data); err != nil {
			if fault.KindOf(err) != fault.Usage {
				t.Errorf("%v has the kind %d", err, fault.KindOf(err))
			}
			return
		}
		for _, test := range file.tests {
			variables{}.json(test.args, schema.Schema{})
		}
	})
}

// Whatever a step held, its draft loads, and sends the same once its variables are set.
func FuzzDraft(f *testing.F) {
	f.Add("password", "hunter2 $", "it is ${a}", "a1b2c3d4")
	f.Add("dsn", "use pg://u:hunter2@h/d or token=abc", "made a1b2c3d4", "Bearer a1b2c3d4")
	f.Fuzz(func(t *testing.T, name, first, said, second string) {
		var steps []draftStep
		for _, text := range []string{first, second} {
			arguments := rawjson.Object(rawjson.Field(name, rawjson.String(text))).Plain()
			steps = append(steps, draftStep{
				verb: session.VerbCall, name: "t", arguments: arguments, text: rawjson.String(said).Text(),
			})
		}
		w := &draftWriter{vault: newVault()}
		text, err := dump(put(newMap(), "tests", w.tests(steps)))
		var file File
		if err == nil {
			err = file.parse(text)
		}
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		values := variables{}
		for hidden, variable := range w.vault.variables {
			values[envPrefix+variable] = rawjson.String(hidden.value)
		}
		for i, step := range steps {
			if got := values.json(file.tests[i].args, schema.Schema{}); !got.Equal(step.arguments) {
				t.Fatalf("%s\nwas written as\n%s\nand read as %s", step.arguments.Raw(), text, got.Raw())
			}
		}
	})
}

func FuzzExpression(f *testing.F) {
	f.Add(`.a < ${n} and (.b | test("^${n}"))`)
	f.Add(`def f: . >= 1; [.[] | select(f)] as [$x] | {a: $x} == ${n}`)
	f.Fuzz(func(t *testing.T, template string) {
		if compiled, err := compileExpression(template); err == nil && compiled.query == nil {
			t.Errorf("%q has neither a query nor an error", template)
		}
	})
}
