package llm

import (
	"slices"

	"mcpry/internal/rawjson"
)

func (m *Model) encodeChat(r Request, applied workaround) rawjson.Value {
	var messages []rawjson.Value
	if r.System != "" {
		messages = append(messages, object(text("role", "system"), text("content", r.System)))
	}
	for _, message := range r.Messages {
		switch message.Role {
		case Assistant:
			messages = append(messages, chatAssistant(message, applied))
		case Tools:
			messages = append(messages, chatResults(message.Results)...)
		case User:
			messages = append(messages, chatUser(message.Parts))
		}
	}
	// OpenAI refuses the old name. Others refuse or ignore the new one.
	limit := "max_tokens"
	if m.atVendor || applied&withCompletionTokens != 0 {
		limit = "max_completion_tokens"
	}
	return object(
		text("model", m.name),
		field("messages", rawjson.Array(messages...)),
		when(len(r.Tools) > 0, field("tools", each(r.Tools, chatTool))),
		optional("tool_choice", string(r.Choice)),
		when(r.MaxTokens > 0, number(limit, r.MaxTokens)),
		field("temperature", r.Temperature),
		when(m.wantsCaching(r, applied), field("cache_control", typed("ephemeral"))),
		field("stream", rawjson.True),
		when(applied&withoutUsage == 0, field("stream_options", object(field("include_usage", rawjson.True)))))
}

func chatTool(t Tool) rawjson.Value {
	function := object(text("name", t.Name), optional("description", t.Description), field("parameters", t.Schema))
	return typed("function", field("function", function))
}

func chatUser(parts []Part) rawjson.Value {
	return object(text("role", "user"), field("content", content(parts, func(p Part) rawjson.Value {
		switch {
		case p.MIMEType == MediaPDF:
			return typed("file", field("file", object(text("filename", pdfName), text("file_data", p.dataURL()))))
		case p.IsMedia():
			return typed("image_url", field("image_url", object(text("url", p.dataURL()))))
		}
		return typed("text", text("text", p.Text))
	})))
}

func chatAssistant(message Message, applied workaround) rawjson.Value {
	encoded := message.Native
	if !encoded.Exists() {
		var extra []rawjson.Member
		if applied&withSignatures != 0 { // Google's stand-in, for a call that Gemini did not make
			signature := object(text("thought_signature", "skip_thought_signature_validator"))
			extra = append(extra, field("extra_content", object(field("google", signature))))
		}
		calls := make([]rawjson.Value, len(message.Calls))
		for i, call := range message.Calls {
			calls[i] = chatCall(call, extra)
		}
		encoded = chatMessage(Text(message.Parts), calls, nil)
	}
	if applied&withReasoning != 0 && !encoded.Get("reasoning_content").Exists() {
		return encoded.With("reasoning_content", rawjson.String(" ")) // some servers take "" for missing
	}
	return encoded
}

func chatMessage(said string, calls []rawjson.Value, extra []rawjson.Member) rawjson.Value {
	return object(append([]rawjson.Member{text("role", "assistant"), text("content", said),
		when(len(calls) > 0, field("tool_calls", rawjson.Array(calls...)))}, extra...)...)
}

func chatCall(call Call, extra []rawjson.Member) rawjson.Value {
	return typed("function", append([]rawjson.Member{text("id", call.ID),
		field("function", object(text("name", call.Name), text("arguments", call.Arguments.Raw())))}, extra...)...)
}

// chatResults returns a message for each result, and then one with all their
// media, since a tool's message takes text only.
func chatResults(results []Result) []rawjson.Value {
	var messages []rawjson.Value
	var media []Part
	for _, result := range results {
		said := flagged(result)
		if hasMedia(result.Parts) {
			said = append(slices.Clip(said), Part{Text: "[The result's media follows in the next user message.]"})
			media = append(media, Part{Text: "From the result of tool call " + result.CallID + ":"})
			media = append(media, Media(result.Parts)...)
		}
		messages = append(messages,
			object(text("role", "tool"), text("tool_call_id", result.CallID), text("content", Text(said))))
	}
	if media != nil {
		messages = append(messages, chatUser(media))
	}
	return messages
}

// flagged returns a result's parts for an API that has no field to mark an error with.
func flagged(result Result) []Part {
	if !result.IsError {
		return result.Parts
	}
	return append([]Part{{Text: "Error:"}}, result.Parts...)
}
