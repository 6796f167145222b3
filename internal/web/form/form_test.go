package form

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

const orderSchema = `{"type":"object","required":["lines","payment"],"properties":{
	"lines":{"type":"array","items":{"type":"object","required":["sku"],"properties":{
		"sku":{"type":"string","pattern":"^[A-Z]+$"},"count":{"type":"integer","default":1}}}},
	"payment":{"oneOf":[
		{"type":"object","required":["kind","number"],
			"properties":{"kind":{"const":"card"},"number":{"type":"integer"}}},
		{"type":"object","required":["kind"],"properties":{"kind":{"const":"bill"},"due":{"type":"string"}}}]},
	"address":{"type":"object","required":["street"],"properties":{"street":{"type":"string"}}},
	"speed":{"enum":["slow",2,null]},
	"gift":{"type":"boolean"},
	"a/b #c":{"type":"string"},
	"extra":{"anyOf":[{"type":"object"},{"type":"string"}]},
	"next":{"$ref":"#"}}}`

func parse(t testing.TB, text string) rawjson.Value {
	t.Helper()
	v, err := rawjson.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// typed returns a draft that has taken each post in turn. A post is written as a query.
func typed(t *testing.T, s schema.Schema, posts ...string) *Draft {
	t.Helper()
	d := new(Draft)
	for _, post := range posts {
		values, err := url.ParseQuery(post)
		if err != nil {
			t.Fatal(err)
		}
		d.Take(s, values)
	}
	return d
}

func TestWhatIsTypedBecomesArguments(t *testing.T) {
	const card = `"payment":{"kind":"card","number":12345678901234567890}`
	const least = "./lines/0/sku=A&./payment//number=12345678901234567890"
	for _, c := range []struct {
		name  string
		posts []string
		want  string
	}{
		{"blank fields are absent, and digits stay", nil, `{"lines":[{"sku":"A"}],` + card + `}`},
		{"choices keep their types", []string{"./speed=2&./gift=false"},
			`{"lines":[{"sku":"A"}],` + card + `,"speed":2,"gift":false}`},
		{"a list grows, and a blank item is absent",
			[]string{"change=add ./lines", "change=add ./lines", "./lines/2/sku=C"},
			`{"lines":[{"sku":"A"},{"sku":"C"}],` + card + `}`},
		{"an item keeps its text when an earlier one goes",
			[]string{"change=add ./lines", "./lines/1/sku=B&change=remove ./lines/0"},
			`{"lines":[{"sku":"B"}],` + card + `}`},
		{"only the chosen variant is sent", []string{"./payment%23variant=1&./payment//due=May"},
			`{"lines":[{"sku":"A"}],"payment":{"kind":"bill","due":"May"}}`},
		{"an optional object is sent once it is added", []string{"change=add ./address", "./address/street=5"},
			`{"lines":[{"sku":"A"}],` + card + `,"address":{"street":"5"}}`},
		{"an object is not sent as text", []string{`./extra%23json={"a":1}`},
			`{"lines":[{"sku":"A"}],` + card + `,"extra":{"a":1}}`},
		{"JSON and back loses nothing", []string{"change=switch .", "change=switch ."},
			`{"lines":[{"sku":"A"}],` + card + `}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := schema.New(parse(t, orderSchema))
			got, fits := typed(t, s, append([]string{least}, c.posts...)...).Submit(s)
			if !fits || got.Raw() != c.want {
				t.Errorf("got %s, fits %v\nwant %s", got.Raw(), fits, c.want)
			}
		})
	}
}

func TestAMistakeIsShownAtItsField(t *testing.T) {
	s := schema.New(parse(t, orderSchema))
	d := typed(t, s, "change=add ./lines", "./lines/1/sku=lower&./payment//number=many", "change=add ./address")
	if _, fits := d.Submit(s); fits {
		t.Fatal("the draft was taken")
	}
	var marked []string
	d.Form(s, "").Root.find(func(f *Field) bool {
		if f.Mistake != "" {
			marked = append(marked, f.Key)
		}
		return false
	})
	if got, want := strings.Join(marked, " "), "./lines/1/sku ./payment//number ./address/street"; got != want {
		t.Errorf("mistakes at %s, want %s", got, want)
	}
}

func randomValue(r *rand.Rand, depth int) rawjson.Value {
	names := strings.Split("lines,sku,count,payment,kind,number,address,speed,gift,a/b #c,next", ",")
	scalars := []string{`""`, `"card"`, `"bill"`, `"slow"`, `"2"`, `2`, `1e400`, `null`, `true`, `" a\r\nb"`, `"null"`}
	switch kind := r.IntN(4); {
	case depth == 0 || depth < 4 && kind < 2:
		object := rawjson.EmptyObject
		for range r.IntN(5) {
			object = object.With(names[r.IntN(len(names))], randomValue(r, depth+1))
		}
		return object
	case depth < 4 && kind == 2:
		items := make([]rawjson.Value, r.IntN(3))
		for i := range items {
			items[i] = randomValue(r, depth+1)
		}
		return rawjson.Array(items...)
	}
	scalar, _ := rawjson.Parse(scalars[r.IntN(len(scalars))])
	return scalar
}

func checkRoundTrip(t *testing.T, s schema.Schema, value rawjson.Value) {
	t.Helper()
	var d Draft
	d.Fill(s, value)
	if got, _ := d.Submit(s); !got.Equal(value) {
		t.Fatalf("filled with %s, the form gives %s", value.Raw(), got.Raw())
	}
}

func TestAFormGivesBackWhatItWasFilledWith(t *testing.T) {
	s, r := schema.New(parse(t, orderSchema)), rand.New(rand.NewPCG(1, 2))
	for range 300 {
		checkRoundTrip(t, s, randomValue(r, 0))
	}
}

func TestASchemaThatMultipliesHasABoundedForm(t *testing.T) {
	var properties, names []string
	for i := range 20 {
		properties = append(properties, fmt.Sprintf(`"p%d":{"$ref":"#"}`, i))
		names = append(names, fmt.Sprintf(`"p%d"`, i))
	}
	s := schema.New(parse(t,
		`{"required":[`+strings.Join(names, ",")+`],"properties":{`+strings.Join(properties, ",")+`}}`))
	fields := 0
	new(Draft).Form(s, "").Root.find(func(*Field) bool {
		fields++
		return false
	})
	if fields > 2*maxFields {
		t.Errorf("the form has %d fields", fields)
	}
}

func TestAChoiceAmongTooManyIsTyped(t *testing.T) {
	s := schema.New(parse(t, `{"properties":{"n":{"enum":[`+strings.Repeat("1,", maxOptions)+`2]}}}`))
	d := typed(t, s, "./n=2")
	if options := d.Form(s, "").Root.Fields[0].Options; options != nil {
		t.Errorf("the menu has %d options", len(options))
	}
	if got, fits := d.Submit(s); !fits || got.Raw() != `{"n":2}` {
		t.Errorf("got %s, fits %v", got.Raw(), fits)
	}
}

func FuzzDraft(f *testing.F) {
	f.Add(orderSchema, `{"lines":[{"sku":"A"}],"payment":{"kind":"bill"}}`, "change=add ./lines&./gift=x")
	f.Add(`{"properties":{"a":{"prefixItems":[{"type":"number"}],"type":"array"}}}`, `{"a":[1,2]}`, "change=switch ./a")
	f.Fuzz(func(t *testing.T, schemaText, valueText, post string) {
		definition, _ := rawjson.Parse(schemaText)
		s := schema.New(definition)
		if value, _ := rawjson.Parse(valueText); value.IsObject() {
			checkRoundTrip(t, s, value)
		}
		var d Draft
		posted, _ := url.ParseQuery(post)
		d.Take(s, posted)
		if value, fits := d.Submit(s); fits && len(s.Mistakes(value)) > 0 {
			t.Fatalf("%s was taken", value.Raw())
		}
	})
}
