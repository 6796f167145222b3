package suite

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/session"
)

func TestScalarsAreTypedByTheSchema(t *testing.T) {
	const (
		text    = `{"type":"string"}`
		integer = `{"type":"integer"}`
		number  = `{"type":"number"}`
		boolean = `{"type":"boolean"}`
		none    = `{}`
	)
	values := variables{"n": rawjson.Int(5), "s": rawjson.String("5"), "env:N": rawjson.String("007")}
	for _, c := range [][3]string{
		{"01234", text, `"01234"`}, {"01234", integer, `1234`}, {"01234", none, `"01234"`}, {"no", text, `"no"`},
		{"no", boolean, `false`}, {"no", none, `"no"`}, {"On", boolean, `true`}, {"true", text, `"true"`},
		{"True", none, `true`}, {"2024-01-02", text, `"2024-01-02"`},
		{"2024-01-02 10:00:00", none, `"2024-01-02 10:00:00"`}, {"12:30", none, `"12:30"`}, {"1.10", text, `"1.10"`},
		{"1.10", number, `1.10`}, {"1.10", `{"type":["integer","string"]}`, `"1.10"`}, {"1e3", text, `"1e3"`},
		{"9007199254740993", integer, `9007199254740993`},
		{"123456789012345678901234567890", none, `123456789012345678901234567890`}, {"0x1F", integer, `31`},
		{"0x1F", text, `"0x1F"`}, {"1_000", number, `1000`}, {".5", number, `0.5`},
		{"+15550100", none, `"+15550100"`}, {".inf", number, `".inf"`},
		{"~", `{"anyOf":[{"type":"string"},{"type":"null"}]}`, `null`}, {"'null'", text, `"null"`},
		{"'5'", integer, `"5"`}, {"!!int 5", text, `5`}, {"!!str 5", none, `"5"`}, {"1", `{"enum":["1",2]}`, `"1"`},
		{"2", `{"enum":["1",2]}`, `2`}, {"no", `{"enum":["yes","no"]}`, `"no"`},
		{"[01, 2]", `{"type":"array","items":{"$ref":"#/$defs/S"},"$defs":{"S":` + text + `}}`, `["01","2"]`},
		{"[1, 2]", `{"type":"array","prefixItems":[` + text + `,` + integer + `]}`, `["1",2]`},
		{"{1: 1.0, <<: {1: x, 2: 2}}", `{"additionalProperties":` + text + `}`, `{"1":"1.0","2":"2"}`},
		{"${n}", none, `5`}, {"'${n}'", text, `5`}, {"${s}", integer, `"5"`}, {"${n}${n}", none, `"55"`},
		{"'${env:N}'", integer, `7`}, {"${env:N}", none, `"007"`}, {"$${n} $$${n} $5 $$", none, `"${n} $5 $5 $$"`},
	} {
		n, err := parseYAML([]byte("v: " + c[0]))
		if err != nil {
			t.Fatal(err)
		}
		if got := values.json(get(n, "v"), schema.New(rawjson.MustParse(c[1]))).Raw(); got != c[2] {
			t.Errorf("%s under %s is %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func randomJSON(random *rand.Rand, depth int) rawjson.Value {
	pieces := []string{"$", "{", "}", "${", "a", " ", "\n", "\r", "\t", "#", ": ", "- ", "'", `"`, `\`, "0", "1.10",
		"e9999", "no", "null", "~", "<<", "*", "&", "!", "é", "😀", "\x00", "\x1b", "\u0085", "\u2028", "\ufeff",
		"\uffff", "2024-01-02", "---", "[", ",", "?", "|", "%"}
	text := func() string {
		var b strings.Builder
		for range random.IntN(4) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		return b.String()
	}
	switch kind := random.IntN(6); {
	case kind == 0:
		literals := strings.Fields(
			"null true false 0 -0 1.10 1e400 -1E-2 9007199254740993 123456789012345678901234567890")
		return rawjson.MustParse(literals[random.IntN(len(literals))])
	case kind > 2 || depth == 0:
		return rawjson.String(text())
	case kind == 1:
		return rawjson.Array(randomJSON(random, depth-1), randomJSON(random, depth-1))
	}
	object := rawjson.EmptyObject
	for range random.IntN(5) {
		object = object.With(text(), randomJSON(random, depth-1))
	}
	return object
}

func TestADraftsArgumentsReadBackExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		arguments := rawjson.Object(rawjson.Field("v", randomJSON(random, 3)))
		step := draftStep{verb: session.VerbCall, name: "t", arguments: arguments, text: randomJSON(random, 0).Text()}
		tests := (&draftWriter{vault: newVault()}).tests([]draftStep{step})
		text, err := dump(put(&yaml.Node{Kind: yaml.MappingNode}, "tests", tests))
		var f File
		if err == nil {
			err = f.parse(text)
		}
		if err != nil {
			t.Fatalf("%s: %v\n%s", arguments.Raw(), err, text)
		}
		if got := (variables{}).json(f.tests[0].args, schema.Schema{}); got.Raw() != arguments.Raw() {
			t.Fatalf("%s\nwas written as\n%s\nand read as %s", arguments.Raw(), text, got.Raw())
		}
	}
}

func TestADraftIsBounded(t *testing.T) {
	var d Draft
	large := rawjson.Object(rawjson.Field("text", rawjson.String(strings.Repeat("x", 1<<20))))
	result := large.With("content", rawjson.Array())
	for range 20 {
		d.Add(session.Step{Verb: session.VerbCall, Name: "t", Arguments: large, Result: result})
	}
	if d.size > maxDraftSize || len(d.steps) != 7 || d.overflow != 13 || d.steps[0].result.Exists() {
		t.Errorf("it holds %d steps in %d bytes, and left out %d", len(d.steps), d.size, d.overflow)
	}
}

func TestCredentialsInAServersNameBecomeVariables(t *testing.T) {
	for word, want := range map[string]string{
		"https://host/mcp":              "https://host/mcp",
		"https://host/mcp?key=abc&x=1":  "https://host/mcp?key=${env:MCP_KEY}",
		"https://user:pw@host/mcp":      "${env:MCP_URL}",
		"--token=abc":                   "--token=${env:MCP_TOKEN}",
		"Authorization: Bearer abc":     "Authorization:${env:MCP_AUTHORIZATION}",
		"--db=postgres://user:pw@db/my": "${env:MCP_URL}",
	} {
		w := &draftWriter{vault: newVault()}
		got := w.hideIn(word, secret.MaskArgs([]string{word})[0], "")
		values := variables{}
		for c, name := range w.vault.variables {
			values[envPrefix+name] = rawjson.String(c.value)
		}
		if got != want || values.text(got) != word {
			t.Errorf("%s is saved as %s, and read as %s", word, got, values.text(got))
		}
	}
}

func TestCredentialsInArgumentsBecomeVariables(t *testing.T) {
	secret.Add("known only to the run")
	const whole = "${env:MCP_V}"
	for _, c := range []struct{ name, text, want string }{
		{"v", "postgres://u:hunter2@h/d", whole},
		{"v", "try mysql://u:hunter2@h/d now", "try " + whole + " now"},
		{"v", "u:hunter2@tcp(h)/d", whole},
		{"v", "Host=db;Password=two words;Port=1", whole},
		{"v", "host=db password=hunter2", "host=db " + whole},
		{"v", "https://h/x?token=abc", whole},
		{"v", "Bearer abc123def", "Bearer " + whole},
		{"v", `{"password": "two words", "n": 1}`, `{"` + whole + `, "n": 1}`},
		{"v", "use sk-a1B2c3D4e5F6g7H8i9J0k1 $", "use " + whole + " $"},
		{"v", "$known only to the run!", "$$" + whole + "!"},
		{"v", `{"password": "two words","k":"sk-a1B2c3D4e5F6g7H8i9J0k1"}`, `{"` + whole},
		{"v", "known only to the runtoken=abc12", whole},
		{"password", "test", "${env:MCP_PASSWORD}"},
		{"secretKey", "plain", "${env:MCP_SECRETKEY}"},
		{"key", "a1b2c3d4e5f6", "${env:MCP_KEY}"},
		{"key", "colour", "colour"},
		{"author", "J. O'Neil <j@example.com>", "J. O'Neil <j@example.com>"},
		{"v", "https://h/search?q=cats&page=2", "https://h/search?q=cats&page=2"},
		{"v", "da39a3ee5e6b4b0d3255bfef95601890afd80709", "da39a3ee5e6b4b0d3255bfef95601890afd80709"},
		{"v", "Token bucket explained", "Token bucket explained"},
	} {
		v := newVault()
		got := v.template(c.name, c.text)
		values := variables{}
		for hidden, name := range v.variables {
			values[envPrefix+name] = rawjson.String(hidden.value)
		}
		if got != c.want || values.text(got) != c.text {
			t.Errorf("%s=%s is saved as %s, and read as %s", c.name, c.text, got, values.text(got))
		}
	}
}

func TestEachCredentialGetsAVariableOfItsOwn(t *testing.T) {
	v := newVault()
	references := []string{v.hide("KEY", "first"), v.hide("KEY_3", "second"), v.hide("KEY", "third")}
	if want := []string{"${env:KEY}", "${env:KEY_3}", "${env:KEY_4}"}; !slices.Equal(references, want) {
		t.Errorf("got %v, want %v", references, want)
	}
}

func TestADraftHidesCredentialsInAnswersAndReplies(t *testing.T) {
	tests := (&draftWriter{vault: newVault()}).tests([]draftStep{
		{verb: session.VerbCall, name: "a", text: "it is hunter2"},
		{verb: session.VerbCall, name: "b", reply: "say hunter2",
			answer: rawjson.MustParse(`{"db":"pg://u:hunter2@h"}`)},
		{verb: session.VerbRead, name: "db://u:hunter3@h/table"},
	})
	text, err := dump(tests)
	if err != nil || strings.Contains(string(text), "hunter") || !strings.Contains(string(text), "say ${env:") {
		t.Errorf("%v:\n%s", err, text)
	}
}
