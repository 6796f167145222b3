package schema

import (
	"strings"
	"testing"

	"mcpry/internal/rawjson"
)

func TestUnusedDefinitionsAreLeftOut(t *testing.T) {
	const same = "same"
	for text, want := range map[string]string{
		`{'type':'object','$defs':{'a':{'$ref':'#/$defs/a'}}}`: `{'type':'object'}`,
		`{'items':[{'$ref':'#/$defs/a/not'}],'$defs':{'a':{'not':{'$ref':'#/definitions/b~1c'}},'z':{}},` +
			`'definitions':{'b/c':{'maximum':1.50},'y':{}}}`: `{'items':[{'$ref':'#/$defs/a/not'}],` +
			`'$defs':{'a':{'not':{'$ref':'#/definitions/b~1c'}}},'definitions':{'b/c':{'maximum':1.50}}}`,
		`{'$ref':'#/$defs/a%20b','$defs':{'a b':{}}}`:                     same,
		`{'$ref':'#name','$defs':{'a':{'$anchor':'name'},'b':{}}}`:        same,
		`{'$dynamicRef':'other.json','$defs':{'a':{'$id':'other.json'}}}`: same,
		`{'properties':{'definitions':{'type':'string'}}}`:                same,
	} {
		if want == same {
			want = text
		}
		got := WithoutUnusedDefinitions(rawjson.MustParse(strings.ReplaceAll(text, "'", `"`))).Raw()
		if strings.ReplaceAll(got, `"`, "'") != want {
			t.Errorf("%s became %s", text, got)
		}
	}
}
