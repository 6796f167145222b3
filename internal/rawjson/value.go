// Package rawjson keeps JSON as the text that arrived, so that numbers, key
// order and unknown fields survive, and reads it through forgiving views:
// asking for something absent or of another kind gives a zero value.
package rawjson

import (
	"io"
	"iter"
	"strconv"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Value is one valid JSON value, or absent when zero. It is immutable, and
// its parts share its memory.
type Value struct {
	_       [0]func() // forbids ==, where Equal is meant
	raw     string
	members index // the children of an object or array, where already found
}

// index is a slice of members without its capacity. That keeps a Value to four words, which is the most that the
// compiler holds in registers. A larger one is copied through memory at every method call.
type index struct {
	first *Member
	count int
}

func indexOf(members []Member) index { return index{unsafe.SliceData(members), len(members)} }

func (i index) isKnown() bool { return i.first != nil }

func (i index) all() []Member { return unsafe.Slice(i.first, i.count) }

// Member is a name and value in an object.
type Member struct {
	Name  string
	Value Value
}

// Kind is a JSON type, spelt as JSON Schema spells it.
type Kind string

// The kinds of value.
const (
	KindAbsent Kind = ""
	KindNull   Kind = "null"
	KindBool   Kind = "boolean"
	KindNumber Kind = "number"
	KindString Kind = "string"
	KindArray  Kind = "array"
	KindObject Kind = "object"
)

// Raw returns the JSON text.
func (v Value) Raw() string { return v.raw }

// Exists reports whether there is a value, null included.
func (v Value) Exists() bool { return v.raw != "" }

// IsSet reports whether there is a value other than null.
func (v Value) IsSet() bool { return v.raw != "" && v.raw != "null" }

// IsZero lets `omitzero` leave an absent value out.
func (v Value) IsZero() bool { return v.raw == "" }

// Kind returns the JSON type.
func (v Value) Kind() Kind {
	if v.raw == "" {
		return KindAbsent
	}
	switch v.raw[0] {
	case '{':
		return KindObject
	case '[':
		return KindArray
	case '"':
		return KindString
	case 't', 'f':
		return KindBool
	case 'n':
		return KindNull
	}
	return KindNumber
}

// IsObject reports whether v is an object.
func (v Value) IsObject() bool { return v.raw != "" && v.raw[0] == '{' }

// IsArray reports whether v is an array.
func (v Value) IsArray() bool { return v.raw != "" && v.raw[0] == '[' }

// IsString reports whether v is a string.
func (v Value) IsString() bool { return v.raw != "" && v.raw[0] == '"' }

// Get follows member names down from v. Of two members with one name the last
// wins, as it does in JavaScript, Python and Go.
func (v Value) Get(path ...string) Value {
	for _, name := range path {
		members := v.Members()
		v = Value{}
		for i := len(members) - 1; i >= 0; i-- {
			if members[i].Name == name {
				v = members[i].Value
				break
			}
		}
	}
	return v
}

// Members returns an object's members in order. The caller must not change them.
func (v Value) Members() []Member {
	if !v.IsObject() {
		return nil
	}
	if v.members.isKnown() {
		return v.members.all()
	}
	return v.Indexed().members.all()
}

// Items yields an array's items.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if !v.IsArray() {
			return
		}
		if !v.members.isKnown() {
			scanItems(v.raw, yield)
		}
		for _, m := range v.members.all() {
			if !yield(m.Value) {
				return
			}
		}
	}
}

// Len counts an object's members or an array's items.
func (v Value) Len() (n int) {
	if v.members.isKnown() {
		return v.members.count
	}
	for range v.Items() {
		n++
	}
	return n + len(v.Members())
}

// Text returns a string's contents, nothing for null, and any other value's JSON.
func (v Value) Text() string {
	switch {
	case v.IsString():
		return unquote(v.raw)
	case v.IsSet():
		return v.raw
	}
	return ""
}

// Texts returns the Text of each item of an array.
func (v Value) Texts() []string {
	var texts []string
	for item := range v.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Bool reports whether v is true, or that word in quotes.
func (v Value) Bool() bool { return v.raw == "true" || v.raw == `"true"` }

// Float returns a number, quoted or not, and otherwise 0.
func (v Value) Float() float64 {
	f, _ := strconv.ParseFloat(v.Text(), 64)
	return f
}

// Int returns a number's whole part, quoted or not, and otherwise 0.
func (v Value) Int() int64 {
	if n, err := strconv.ParseInt(v.Text(), 10, 64); err == nil {
		return n
	}
	return int64(v.Float())
}

// Compact returns v without white space between its tokens.
func (v Value) Compact() Value {
	return v.reformat(jsontext.PreserveRawStrings(true))
}

// Plain returns v without white space and without needless escapes, such as
// \u00e9 for é, as a program that parsed it would write it again.
func (v Value) Plain() Value { return v.reformat() }

// Canonical returns v with sorted keys and one spelling of each string and
// fraction, for comparing. Integers keep every digit.
func (v Value) Canonical() Value {
	return v.reformat(jsontext.ReorderRawObjects(true), jsontext.CanonicalizeRawFloats(true))
}

// Equal reports whether two values mean the same.
func (v Value) Equal(w Value) bool {
	return v.raw == w.raw || v.Kind() == w.Kind() && v.Canonical().raw == w.Canonical().raw
}

func (v Value) reformat(opts ...jsontext.Options) Value {
	text, err := jsontext.AppendFormat(nil, v.raw, append(opts, lenient)...)
	if err != nil { // only an absent value fails
		return v
	}
	return Value{raw: asString(text)}
}

// Decode stores v in the Go value that target points to.
func (v Value) Decode(target any, opts ...json.Options) error {
	return json.Unmarshal(asBytes(v.raw), target, append(opts, lenient)...)
}

// Reader reads the JSON text.
func (v Value) Reader() io.Reader { return strings.NewReader(v.raw) }

// MarshalJSON writes an absent value as null.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.raw == "" {
		return []byte("null"), nil
	}
	return []byte(v.raw), nil
}

// UnmarshalJSON keeps a copy of the text.
func (v *Value) UnmarshalJSON(text []byte) error {
	*v = Value{raw: string(text)}
	return nil
}

func unquote(quoted string) string {
	if strings.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	// The only error left is broken Unicode, which comes out as U+FFFD.
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted)
	return asString(text)
}

// These two share memory rather than copy it: a result may be 256 MiB.
// Nothing writes to the bytes afterwards.
func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
func asBytes(s string) []byte  { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// OneLine returns the JSON text without line breaks, which can only be white
// space between its tokens.
func (v Value) OneLine() string {
	return strings.ReplaceAll(strings.ReplaceAll(v.raw, "\n", " "), "\r", " ")
}
