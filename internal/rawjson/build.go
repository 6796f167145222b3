package rawjson

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Values that need no building.
var (
	Null        = Value{raw: "null"}
	True        = Value{raw: "true"}
	False       = Value{raw: "false"}
	EmptyObject = Value{raw: "{}", members: indexOf([]Member{})}
)

// String returns s as a JSON string. Broken UTF-8 becomes U+FFFD.
func String(s string) Value { return Value{raw: asString(appendQuoted(make([]byte, 0, len(s)+2), s))} }

// Int returns n as a JSON number.
func Int(n int64) Value { return Value{raw: strconv.FormatInt(n, 10)} }

// Field pairs a name with a value, for Object.
func Field(name string, value Value) Member { return Member{name, value} }

// Object builds an object in the order given, leaving out absent values.
func Object(members ...Member) Value { return build('{', append([]Member{}, members...), '}') }

// Envelope is Object for a value that will be sent rather than read: it keeps the text alone.
func Envelope(members ...Member) Value { return Value{raw: encode('{', members, '}')} }

// Array builds an array, leaving out absent values.
func Array(items ...Value) Value {
	members := make([]Member, len(items))
	for i, item := range items {
		members[i].Value = item
	}
	return build('[', members, ']')
}

// From encodes a Go value of one of our own types, where failure is a bug.
func From(value any) Value {
	text, err := json.Marshal(value, lenient, json.Deterministic(true), jsontext.PreserveRawStrings(true))
	if err != nil {
		panic(fmt.Sprintf("rawjson: encoding %T: %v", value, err))
	}
	return Value{raw: asString(text)}
}

// With returns the object with one member replaced in place or added at the
// end, or removed if value is absent. Any other v counts as an empty object.
func (v Value) With(name string, value Value) Value {
	old := v.Members()
	members := append(make([]Member, 0, len(old)+1), old...)
	if !slices.ContainsFunc(old, func(m Member) bool { return m.Name == name }) {
		members = append(members, Member{Name: name})
	}
	for i := range members {
		if members[i].Name == name {
			members[i].Value = value
		}
	}
	return build('{', members, '}')
}

// Or returns v, or fallback where v is absent or null.
func (v Value) Or(fallback Value) Value {
	if v.IsSet() {
		return v
	}
	return fallback
}

// build takes ownership of members.
func build(opener byte, members []Member, closer byte) Value {
	members = slices.DeleteFunc(members, func(m Member) bool { return !m.Value.Exists() })
	return Value{raw: encode(opener, members, closer), members: indexOf(members)}
}

func encode(opener byte, members []Member, closer byte) string {
	size := 2
	for i := range members {
		size += len(members[i].Name) + len(members[i].Value.raw) + len(`"":,`)
	}
	text := append(make([]byte, 0, size), opener)
	for i := range members {
		m := &members[i]
		if !m.Value.Exists() {
			continue
		}
		if len(text) > 1 {
			text = append(text, ',')
		}
		if opener == '{' {
			text = append(appendQuoted(text, m.Name), ':')
		}
		text = append(text, m.Value.raw...)
	}
	return asString(append(text, closer))
}

func appendQuoted(text []byte, s string) []byte {
	text, _ = jsontext.AppendQuote(text, s) // it reports broken UTF-8, but has replaced it
	return text
}
