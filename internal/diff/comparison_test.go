package diff

import (
	"fmt"
	"strings"
	"testing"

	"mcpry/internal/rawjson"
)

// parse reads JSON written with single quotes.
func parse(text string) rawjson.Value { return rawjson.MustParse(strings.ReplaceAll(text, "'", `"`)) }

// asField makes a schema that of the field x, and leaves its $defs where references expect them.
func asField(text string) rawjson.Value {
	s := parse(text)
	defs := s.Get("$defs")
	if defs.Exists() {
		s = s.With("$defs", rawjson.Value{})
	}
	properties := rawjson.Object(rawjson.Field("x", s))
	return rawjson.Object(rawjson.Field("properties", properties), rawjson.Field("$defs", defs))
}

func verdict(findings []finding) string {
	switch {
	case anyBreaking(findings):
		return "breaking"
	case len(findings) > 0:
		return "harmless"
	}
	return "same"
}

func summary(findings []finding) string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, f.path+": "+f.message.brief)
	}
	return strings.Join(lines, "\n")
}

func expectVerdict(t *testing.T, r role, before, after rawjson.Value, want string) []finding {
	t.Helper()
	found := compareSchemas(r, before, after)
	if got := verdict(found); got != want {
		t.Errorf("%s\nfrom %.300s\nto   %.300s\nis %s, want %s\n%s",
			r.place(""), before.Raw(), after.Raw(), got, want, summary(found))
	}
	return found
}

const (
	cat  = `{'type':'object','properties':{'kind':{'const':'cat'},'lives':{'type':'integer'}},'required':['kind']}`
	dog  = `{'type':'object','properties':{'kind':{'const':'dog'}},'required':['kind']}`
	tree = `{'$ref':'#/$defs/T','$defs':{'T':{'type':'object','properties':{'kids':{'type':'array','items':{'$ref':'#/$defs/T'}},'v':%s}}}}`
)

func TestInputsMayWidenAndOutputsMayNarrow(t *testing.T) {
	for _, c := range []struct{ narrow, wide, says string }{
		{`{'type':'integer'}`, `{'type':'number'}`, ".x: type changed from number to integer"},
		{`{'type':'string'}`, `{'type':'string','nullable':true}`, ".x: type changed from string|null to string"},
		{`{'type':'string'}`, `{'type':['string','null']}`, ".x: type changed from string|null to string"},
		{`{'type':'string'}`, `{'anyOf':[{'type':'string'},{'type':'null'}]}`,
			".x: type changed from string|null to string"},
		{`{'type':'string'}`, `{}`, ".x: type changed from any to string"},
		{`false`, `true`, ".x: type changed from any to nothing"},
		{`{'enum':['a']}`, `{'enum':['b','a']}`, `.x: can no longer be "b"`},
		{`{'const':'a'}`, `{'oneOf':[{'const':'a'},{'const':'b'}]}`, `.x: can no longer be "b"`},
		{`{'const':true}`, `{'type':'boolean'}`, ".x: can no longer be false"},
		{`{'enum':[1,2]}`, `{'type':'integer','minimum':1,'maximum':9}`, ".x: now limited to 1, 2"},
		{`{'type':'number','maximum':9007199254740992}`, `{'type':'number','maximum':9007199254740993}`,
			".x: maximum changed from 9007199254740993 to 9007199254740992"},
		{`{'type':'number','exclusiveMinimum':0}`, `{'type':'number','minimum':0}`,
			".x: minimum changed from 0 to 0 (exclusive)"},
		{`{'type':'number','multipleOf':0.3}`, `{'type':'number','multipleOf':0.1}`,
			".x: multipleOf changed from 0.1 to 0.3"},
		{`{'type':'string','maxLength':5}`, `{'type':'string'}`, ".x: maxLength added: 5"},
		{`{'type':'string','pattern':'^a'}`, `{'type':'string'}`, `.x: pattern added: "^a"`},
		{`{'type':'string','format':'uri'}`, `{'type':'string'}`, `.x: format added: "uri"`},
		{`{'type':'array','uniqueItems':true}`, `{'type':'array'}`, ".x: uniqueItems added: true"},
		{`{'type':'array','items':{'type':'array','minItems':1}}`, `{'type':'array','items':{'type':'array'}}`,
			".x[]: minItems added: 1"},
		{`{'prefixItems':[{},{'type':'integer'}]}`, `{'items':[{},{'type':'number'}]}`,
			".x[1]: type changed from number to integer"},
		{`{'properties':{'a':{}},'required':['a']}`, `{'properties':{'a':{}}}`, ".x.a: now required"},
		{`{'properties':{'a':{}},'additionalProperties':false}`, `{'properties':{'a':{}}}`,
			".x: no longer allows other fields"},
		{`{'additionalProperties':{'type':'integer'}}`, `{'additionalProperties':{'type':'number'}}`,
			".x.*: type changed from number to integer"},
		{`{'allOf':[{'type':'number'},{'minimum':2},{'minimum':1}]}`, `{'type':'number','minimum':1}`,
			".x: minimum changed from 1 to 2"},
		{cat, `{'oneOf':[` + dog + `,` + cat + `]}`, `.x: no longer takes an object with kind="dog"`},
		{`{'type':'string','not':{'const':''}}`, `{'type':'string'}`, ".x: not added"},
		{fmt.Sprintf(tree, `{'type':'integer'}`), fmt.Sprintf(tree, `{'type':'number'}`),
			".x.v: type changed from number to integer"},
	} {
		narrow, wide := asField(c.narrow), asField(c.wide)
		if said := summary(expectVerdict(t, input, wide, narrow, "breaking")); said != c.says {
			t.Errorf("from %s to %s it says\n%s\nwant\n%s", c.wide, c.narrow, said, c.says)
		}
		expectVerdict(t, input, narrow, wide, "harmless")
		expectVerdict(t, output, wide, narrow, "harmless")
		expectVerdict(t, output, narrow, wide, "breaking")
	}
}

func TestChangesThatAreAlikeInEveryDirection(t *testing.T) {
	for _, c := range []struct{ a, b, want string }{
		{`{'type':['null','string'],'enum':['a','b']}`, `{'enum':['b','a'],'type':['string','null']}`, "same"},
		{`{'type':['string','null']}`, `{'anyOf':[{'type':'null'},{'type':'string'}]}`, "same"},
		{`{'properties':{'a':{},'b':{}},'required':['a','b']}`, `{'required':['b','a'],'properties':{'b':{},'a':{}}}`,
			"same"},
		{`{'oneOf':[` + cat + `,` + dog + `]}`, `{'anyOf':[` + dog + `,` + cat + `]}`, "same"},
		{`{'oneOf':[{'required':['a']},{'required':['b']}]}`, `{'oneOf':[{'required':['b']},{'required':['a']}]}`,
			"same"},
		{`{'$ref':'#/$defs/A','$defs':{'A':` + cat + `}}`, cat, "same"},
		{fmt.Sprintf(tree, `{}`), strings.ReplaceAll(fmt.Sprintf(tree, `{}`), "T", "Node"), "same"},
		{`{'type':'integer','exclusiveMinimum':0}`, `{'type':'integer','minimum':1.0}`, "same"},
		{`{'type':'string','minLength':0,'minimum':3}`, `{'type':'string'}`, "same"},
		{`{'description':'a','default':1}`, `{'description':'b','default':2}`, "harmless"},
		{`{'not':{'const':1,'title':'a'}}`, `{'not':{'const':1,'title':'b'}}`, "harmless"},
		{`{'type':'string'}`, `{'type':'integer'}`, "breaking"},
		{`{'pattern':'a'}`, `{'pattern':'b'}`, "breaking"},
		{`{'x-mcp-header':'A'}`, `{}`, "breaking"},
		{`{'type':'strng'}`, `{'type':'string'}`, "breaking"},
		{`{'maximum':1e999999}`, `{'maximum':5}`, "breaking"},
		{`{'$ref':'https://example.com/a'}`, `{'$ref':'https://example.com/b'}`, "breaking"},
		{`{'$ref':'#a','$defs':{'A':{'$anchor':'a','type':'string'}}}`,
			`{'$ref':'#a','$defs':{'A':{'$anchor':'a','type':'null'}}}`, "breaking"},
		{`{'not':{'$ref':'#/$defs/A'},'$defs':{'A':{'minimum':1}}}`,
			`{'not':{'$ref':'#/$defs/A'},'$defs':{'A':{'minimum':2}}}`, "breaking"},
		{`{'oneOf':[{'minimum':5},{'maximum':3}]}`, `{'oneOf':[{'minimum':1},{'maximum':3}]}`, "breaking"},
		{`{'allOf':[{'properties':{'a':{}}}],'unevaluatedProperties':false}`,
			`{'allOf':[{'unevaluatedProperties':false}],'properties':{'a':{}}}`, "breaking"},
	} {
		for _, r := range []role{input, output} {
			expectVerdict(t, r, asField(c.a), asField(c.b), c.want)
			expectVerdict(t, r, asField(c.b), asField(c.a), c.want)
		}
	}
}

func TestAddedAndRemovedFields(t *testing.T) {
	const a, ab = `'properties':{'a':{}}`, `'properties':{'a':{},'b':{'type':'string'}}`
	for _, c := range []struct{ before, after, asInput, asOutput string }{
		{a, ab, "harmless", "harmless"},
		{`'type':'object'`, `'type':'object',` + ab, "harmless", "harmless"},
		{`'properties':{'x':{'type':'object'}}`, `'properties':{'x':{'type':'object',` + ab + `}}`,
			"breaking", "harmless"},
		{a, ab + `,'required':['b']`, "breaking", "harmless"},
		{a + `,'additionalProperties':false`, ab + `,'additionalProperties':false`, "harmless", "breaking"},
		{a + `,'additionalProperties':true`, ab + `,'additionalProperties':true`, "breaking", "harmless"},
		{a + `,'additionalProperties':{'type':'string'}`, ab + `,'additionalProperties':{'type':'string'}`,
			"harmless", "harmless"},
		{ab, a, "breaking", "breaking"},
	} {
		before, after := parse("{"+c.before+"}"), parse("{"+c.after+"}")
		expectVerdict(t, input, before, after, c.asInput)
		expectVerdict(t, output, before, after, c.asOutput)
	}
}

// definitions returns a schema of many levels, each written by a function of a reference to the next.
func definitions(level func(next string) string, last string) rawjson.Value {
	const n = 100
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, `'d%d':%s,`, i, level(fmt.Sprintf(`{'$ref':'#/$defs/d%d'}`, i+1)))
	}
	return parse(fmt.Sprintf(`{'$ref':'#/$defs/d0','$defs':{%s'd%d':%s}}`, b.String(), n, last))
}

func TestReferencesThatLoopOrMultiplyAreBounded(t *testing.T) {
	const narrow, wide = `{'type':'integer'}`, `{'type':'number'}`
	fields := func(next string) string { return `{'properties':{'a':` + next + `,'b':` + next + `}}` }
	expectVerdict(t, input, definitions(fields, narrow), definitions(fields, wide), "harmless")
	found := expectVerdict(t, input, definitions(fields, wide), definitions(fields, narrow), "breaking")
	if len(found) > maxRepeats {
		t.Errorf("one change is reported %d times", len(found))
	}
	for _, level := range []func(string) string{
		func(next string) string { return `{'anyOf':[` + next + `,` + next + `]}` },
		func(next string) string { return `{'allOf':[` + next + `,` + next + `],'title':'t'}` },
		func(next string) string { return `{'allOf':[` + next + `,{'$ref':'#'}]}` },
	} {
		found := expectVerdict(t, input, definitions(level, narrow), definitions(level, wide), "breaking")
		if !strings.Contains(summary(found), "loop or multiply") {
			t.Errorf("it says %s", summary(found))
		}
		expectVerdict(t, input, definitions(level, wide), definitions(level, wide), "same")
	}
	deep := func(leaf string) rawjson.Value {
		return parse(strings.Repeat(`{'items':`, 5000) + leaf + strings.Repeat("}", 5000))
	}
	expectVerdict(t, input, deep(wide), deep(narrow), "breaking")
}

func TestLargeOrdinarySchemasAreClassified(t *testing.T) {
	build := func(n int, format, item string) rawjson.Value {
		items := make([]string, n)
		for i := range items {
			items[i] = strings.ReplaceAll(item, "N", fmt.Sprint(n-i))
		}
		return parse(fmt.Sprintf(format, strings.Join(items, ",")))
	}
	for _, c := range []struct {
		n            int
		format, item string
	}{
		{5000, `{'properties':{%s}}`, `'pN':{'type':'string'}`},
		{5000, `{'enum':[%s]}`, `'vN'`},
		{5000, `{'oneOf':[%s]}`, `{'const':N,'title':'tN'}`},
		{200, `{'oneOf':[%s]}`,
			`{'type':'object','properties':{'op':{'const':'oN'},'n':{'type':'integer'}},'required':['op']}`},
	} {
		expectVerdict(t, input, build(c.n, c.format, c.item), build(c.n+1, c.format, c.item), "harmless")
	}
}

// A is first met within a branch that then fails, and must not be remembered as alike.
func TestACycleThatFailsInOneBranchIsNotTrustedInAnother(t *testing.T) {
	const document = `{'properties':{'first':{'anyOf':[{'$ref':'#/$defs/P'}%s]},'second':{'$ref':'#/$defs/Q'}},'$defs':{
		'P':{'type':'object','properties':{'q':{'$ref':'#/$defs/Q'},'v':{'type':'%s'}}},
		'Q':{'type':'object','properties':{'p':{'$ref':'#/$defs/P'}}},
		'OldP':{'type':'object','properties':{'q':{'$ref':'#/$defs/OldQ'},'v':{'type':'number'}}},
		'OldQ':{'type':'object','properties':{'p':{'$ref':'#/$defs/OldP'}}}}}`
	found := expectVerdict(t, input, parse(fmt.Sprintf(document, "", "number")),
		parse(fmt.Sprintf(document, `,{'$ref':'#/$defs/OldP'}`, "integer")), "breaking")
	if !strings.Contains(summary(found), ".second.p.v: type changed") {
		t.Errorf("it says %s", summary(found))
	}
}

func FuzzCompareSchemas(f *testing.F) {
	f.Add(asField(cat).Raw(), asField(fmt.Sprintf(tree, `{'enum':[1,'a'],'multipleOf':2}`)).Raw())
	f.Add(`{"oneOf":[{"$ref":"#"},{"not":{"minimum":1e3}}]}`,
		`{"items":[true],"patternProperties":{"a":{}},"required":["a"]}`)
	f.Fuzz(func(t *testing.T, a, b string) {
		before, errBefore := rawjson.Parse(a)
		after, errAfter := rawjson.Parse(b)
		if errBefore != nil || errAfter != nil {
			return
		}
		compareSchemas(input, before, after)
		compareSchemas(output, before, after)
		expectVerdict(t, input, before, before, "same")
	})
}

// Under not, a definition must stay the same. That it only widened is not enough.
func TestACycleThroughNotDoesNotHideAChange(t *testing.T) {
	const document = `{'maximum':%d,'properties':{'p':{'not':{'$ref':'#'}}}}`
	expectVerdict(t, input, parse(fmt.Sprintf(document, 5)), parse(fmt.Sprintf(document, 9)), "breaking")
}
