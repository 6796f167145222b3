package llm

import (
	"fmt"
	"slices"

	"mcpry/internal/rawjson"
)

// form is how requests are put to one server. Servers that speak the same API disagree on these points, and
// only a refusal tells which side one is on.
type form struct {
	applied      workaround
	stale        []string // the native messages whose reasoning the server no longer takes
	refusedMedia []string // the data of each image and PDF that it will not have
}

// workaround is a set of changes to a request.
type workaround uint32

const (
	withoutReplay        workaround = 1 << iota // no encrypted or signed reasoning is asked for or sent back
	withoutUsage                                // no stream_options
	withoutTemperature                          // reasoning models take none
	withoutMedia                                // a note stands in for each image and PDF
	withoutCaching                              // no cache_control
	withCompletionTokens                        // max_completion_tokens, for OpenAI behind another address
	withSignatures                              // Gemini wants one on every call
	withReasoning                               // DeepSeek and Kimi want some on every message
	withResponses                               // the Responses API in place of Chat Completions
)

func (f form) has(w workaround) bool { return f.applied&w != 0 }

// form returns the form that worked last, or else the one to start with.
func (m *Model) form() form {
	if learnt := m.learnt.Load(); learnt != nil {
		return *learnt
	}
	if m.isFamily("gemini") {
		return form{applied: withSignatures}
	}
	return form{}
}

// apiFor returns the API to speak. One that the user named is never left.
func (m *Model) apiFor(f form) API {
	if f.has(withResponses) && m.config.API == "" {
		return Responses
	}
	return m.api
}

// origin marks this model's messages in a history. Saved chats hold it.
func (m *Model) origin(f form) string {
	return string(m.apiFor(f)) + " " + m.base.Hostname() + " " + m.name
}

// encode returns the body of a request.
func (m *Model) encode(r Request, f form) rawjson.Value {
	r.Messages = m.portable(r.Messages, f)
	if f.has(withoutTemperature) {
		r.Temperature = rawjson.Value{}
	}
	return m.apiFor(f).dialect().encode(m, r, f.applied)
}

// portableIDLength is the length of call id that every API takes: Mistral takes no other.
const portableIDLength = 9

// portable returns a history that this model can take. A message from another
// model loses its native form, and its calls get new ids, since each API has
// its own rules for them.
func (m *Model) portable(history []Message, f form) []Message {
	messages := slices.Clone(history)
	var ids map[string]string
	calls := 0
	origin := m.origin(f)
	for i := range messages {
		message := &messages[i]
		isStale := slices.Contains(f.stale, message.Native.Raw())
		if message.Origin != origin || f.has(withoutReplay) || isStale {
			message.Native = rawjson.Value{}
		}
		message.Results = slices.Clone(message.Results)
		for j, result := range message.Results {
			if id, changed := ids[result.CallID]; changed {
				message.Results[j].CallID = id
			}
			message.Results[j].Parts = f.visible(result.Parts)
		}
		message.Parts = f.visible(message.Parts)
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

// visible returns parts with a note in place of the media that the server refuses.
func (f form) visible(parts []Part) []Part {
	parts = slices.Clone(parts)
	for i, part := range parts {
		if part.IsMedia() && (f.has(withoutMedia) || slices.Contains(f.refusedMedia, part.Data)) {
			parts[i] = Part{Text: "[" + part.MIMEType + " content, which cannot be shown here]"}
		}
	}
	return parts
}
