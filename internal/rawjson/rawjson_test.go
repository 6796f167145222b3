package rawjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

// tree rebuilds a value through the views alone.
func tree(v Value) any {
	switch v.Kind() {
	case KindObject:
		object := map[string]any{}
		for _, m := range v.Members() {
			object[m.Name] = tree(m.Value)
		}
		return object
	case KindArray:
		array := []any{}
		for item := range v.Items() {
			array = append(array, tree(item))
		}
		return array
	case KindString:
		return v.Text()
	case KindNumber:
		return json.Number(v.Raw())
	case KindBool:
		return v.Bool()
	}
	return nil
}

// FuzzParse holds the views against the standard library.
func FuzzParse(f *testing.F) {
	wide := `[` + strings.Repeat(`{"a":[1]},`, indexWidth+2) + `0]`
	for _, seed := range []string{
		`{"a":1,"a":{"b":[true,null,"\u00e9\n\ud83d\ude00\ud83d"]}}`, " [ ] ", `9007199254740993`,
		`{"k\"":{}}`, `[[[[[[{"deep":1}]]]]]]`,
		`{"x":` + wide + `,"after":1}`, wide, `{"a":}`, `{"a":1}x`, `[1,`, ``, `{1:2}`, "\"\xff\"", `[}`, `{"a":1]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := Parse(text)
		if (err == nil) != json.Valid([]byte(text)) {
			t.Fatalf("Parse gave %v, and the standard library disagrees", err)
		}
		if err != nil || !utf8.ValidString(text) {
			return
		}
		var want any
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&want); err != nil {
			t.Fatal(err)
		}
		if got := tree(v); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %#v, want %#v", got, want)
		}
		if got := v.Tree(); !reflect.DeepEqual(got, want) {
			t.Fatalf("the tree is %#v, want %#v", got, want)
		}
		if array, ok := want.([]any); ok && v.Len() != len(array) {
			t.Fatalf("counted %d items, want %d", v.Len(), len(array))
		}
		var compact bytes.Buffer
		_ = json.Compact(&compact, []byte(text))
		if v.Compact().Raw() != compact.String() {
			t.Fatalf("compacted to %s, want %s", v.Compact().Raw(), &compact)
		}
	})
}

func TestSyntaxErrorsGiveThePlace(t *testing.T) {
	for text, want := range map[string]SyntaxError{
		`{"é": x}`:                      {Offset: 7, Line: 1, Column: 7},
		"{\n  \"a\" 1}":                 {Offset: 8, Line: 2, Column: 7},
		`{"a": [1, `:                    {Offset: 10, Line: 1, Column: 11, Incomplete: true},
		`{} {}`:                         {Offset: 3, Line: 1, Column: 4},
		strings.Repeat("[", MaxDepth+1): {Offset: MaxDepth, Line: 1, Column: MaxDepth + 1, TooDeep: true},
	} {
		_, err := Parse(text)
		got, _ := errors.AsType[*SyntaxError](err)
		want.Reason = got.Reason
		if *got != want {
			t.Errorf("%.20q: got %+v, want %+v", text, *got, want)
		}
	}
}

func TestEditsKeepTheRest(t *testing.T) {
	v := MustParse(`{"z":1.50,"id":1,"a":9007199254740993}`)
	got := v.With("id", String("a\"b")).With("z", Value{}).With("new", Array(Int(1), Value{}, Null))
	if want := `{"id":"a\"b","a":9007199254740993,"new":[1,null]}`; got.Raw() != want {
		t.Errorf("got %s, want %s", got.Raw(), want)
	}
	if v.Get("z").Raw() != "1.50" || v.Get("z", "below").Exists() {
		t.Errorf("the original is now %s", v.Raw())
	}
}

func TestEqual(t *testing.T) {
	if !MustParse(`{"a":1.0,"b":"\u0041"}`).Equal(MustParse(`{ "b":"A", "a":1 }`)) {
		t.Error("two spellings of one value differ")
	}
	if Int(9007199254740993).Equal(Int(9007199254740992)) {
		t.Error("large integers were rounded")
	}
}

func TestValueBuiltTooDeepStillEnds(t *testing.T) {
	v := Value{raw: Array(MustParse(strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth))).Raw()}
	if _, isArray := v.Tree().([]any); !isArray || v.Len() > 1 {
		t.Errorf("got %d items", v.Len())
	}
}
