package llm

import (
	"fmt"
	"slices"

	"mcpry/internal/rawjson"
)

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

// portableIDLength is the length of call id that every API takes: Mistral takes no other.
const portableIDLength = 9

// portable returns a history that this model can take. A message from another
// model loses its native form, and its calls get new ids, since each API has
// its own rules for them.
func (m *Model) portable(history []Message, applied workaround) []Message {
	messages := slices.Clone(history)
	var ids map[string]string
	calls := 0
	for i := range messages {
		message := &messages[i]
		if message.Origin != m.origin || applied&withoutReplay != 0 {
			message.Native = rawjson.Value{}
		}
		message.Results = slices.Clone(message.Results)
		for j, result := range message.Results {
			if id, changed := ids[result.CallID]; changed {
				message.Results[j].CallID = id
			}
			message.Results[j].Parts = visible(result.Parts, applied)
		}
		message.Parts = visible(message.Parts, applied)
		ids = nil
		if !message.Native.Exists() && message.Calls != nil {
			message.Calls = slices.Clone(message.Calls)
			ids = map[string]string{}
			for j, call := range message.Calls {
				calls++
				ids[call.ID] = fmt.Sprintf("call%0*d", portableIDLength-len("call"), calls)
				message.Calls[j].ID = ids[call.ID]
			}
		}
	}
	return messages
}

func visible(parts []Part, applied workaround) []Part {
	if applied&withoutMedia != 0 && hasMedia(parts) {
		return WithoutMedia(parts)
	}
	return parts
}

// pdfName names a PDF for the APIs that require a file name.
const pdfName = "document.pdf"
