package jq

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpry/internal/rawjson"
)

func outputs(t *rapid.T, expression string, input rawjson.Value) (shown []string) {
	query, err := Compile(expression)
	if err != nil {
		t.Fatal(err)
	}
	for value, err := range query.Run(t.Context(), input) {
		shown = append(shown, fmt.Sprint(value.Raw(), err))
	}
	return shown
}

// A query that starts with `. |` has all of its input decoded.
func TestDecodingLessChangesNoOutput(t *testing.T) {
	input := rawjson.MustParse(`{"a":{"a":[{"b":1},[2,9007199254740993]],"b":"a"},"b":[{"a":null},"x"],"n":1,"n":0}`)
	steps := rapid.SampledFrom(strings.Fields(`.a .b .a .c [0] [1] [5] [-1] [] ? [.n] ["a"] [1:] [0,1]`))
	endings := rapid.SampledFrom([]string{"", " | length", ", .n", " as $x | .n", " = 3", " // .n", " | keys | .[0]"})
	rapid.Check(t, func(t *rapid.T) {
		expression := rapid.SampledFrom([]string{".a", ".b", ".n"}).Draw(t, "start")
		for _, next := range rapid.SliceOfN(steps, 0, 4).Draw(t, "steps") {
			expression += next
		}
		expression += endings.Draw(t, "ending")
		got, want := outputs(t, expression, input), outputs(t, ". | "+expression, input)
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("%s gave %q, want %q", expression, got, want)
		}
	})
}

func TestOnlyThePathIsDecoded(t *testing.T) {
	query, _ := Compile(".a[1].b[] | .c")
	got := decodeAlong(rawjson.MustParse(`{"a":[1,{"b":[2],"c":3},4],"d":5}`), query.reach)
	if want := "map[a:[<nil> map[b:[2]]]]"; fmt.Sprint(got) != want {
		t.Errorf("decoded %v, want %s", got, want)
	}
}
