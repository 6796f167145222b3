package suite

import (
	"strings"
	"testing"

	"mcpry/internal/rawjson"
)

func TestAnOrderingOfTwoTypesFailsWhereverItStands(t *testing.T) {
	for _, form := range []string{
		`X`, `[X] | all`, `. as $all | X`, `def small: X; small`, `{ok: (X)}.ok`, `"\(X)" == "true"`,
		`if false then false elif X then true else false end`, `reduce 1 as $i (true; . and ($ARG | X))`,
		`foreach 1 as $i (.; .; X)`, `try (X) catch error`, `label $out | X`,
	} {
		template := strings.NewReplacer("X", ".n < 50", "$ARG", "${input}").Replace(form)
		condition, err := compileExpression(template)
		if err != nil {
			t.Fatal(err)
		}
		for text, want := range map[string]string{`{"n":1}`: "true", `{}`: "cannot order null and 50"} {
			input := rawjson.MustParse(text)
			outputs, err := condition.evaluate(t.Context(), input, variables{"input": input})
			got := showOutputs(outputs)
			if err != nil {
				got = err.Error()
			}
			if !strings.HasSuffix(got, want) {
				t.Errorf("%s on %s: got %s, want %s", template, text, got, want)
			}
		}
	}
}
