package llm

import "mcpry/internal/rawjson"

// Shorthands for the JSON of a request.

func object(members ...rawjson.Member) rawjson.Value { return rawjson.Object(members...) }

func field(name string, value rawjson.Value) rawjson.Member { return rawjson.Field(name, value) }

func text(name, value string) rawjson.Member { return field(name, rawjson.String(value)) }

func number(name string, n int) rawjson.Member { return field(name, rawjson.Int(int64(n))) }

// typed returns an object whose first member is its type.
func typed(kind string, members ...rawjson.Member) rawjson.Value {
	return object(append([]rawjson.Member{text("type", kind)}, members...)...)
}

// when leaves a member out unless it is wanted.
func when(wanted bool, member rawjson.Member) rawjson.Member {
	if !wanted {
		return rawjson.Member{}
	}
	return member
}

// optional leaves an empty text out.
func optional(name, value string) rawjson.Member { return when(value != "", text(name, value)) }

func each[T any](items []T, encode func(T) rawjson.Value) rawjson.Value {
	values := make([]rawjson.Value, len(items))
	for i, item := range items {
		values[i] = encode(item)
	}
	return rawjson.Array(values...)
}

// content returns plain text as a string, which every server takes, and anything else as a list.
func content(parts []Part, encode func(Part) rawjson.Value) rawjson.Value {
	if !hasMedia(parts) {
		return rawjson.String(Text(parts))
	}
	return each(parts, encode)
}

// pdfName names a PDF for the APIs that require a file name.
const pdfName = "document.pdf"
