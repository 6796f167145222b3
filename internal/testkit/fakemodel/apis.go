package fakemodel

import (
	"slices"
	"strings"

	"mcpry/internal/rawjson"
)

// isOpenAI reports whether the model's name is that of one of OpenAI's reasoning models.
func (r *reader) isOpenAI() bool { return strings.HasPrefix(r.Body.Get("model").Text(), "gpt-") }

// content reads a string, or a list of parts of these types.
func (r *reader) content(message Message, content rawjson.Value, types string) Message {
	r.require(content.IsString() || content.Len() > 0, "a message has no content")
	if content.IsString() {
		message.Text = content.Text()
	}
	for part := range content.Items() {
		part = part.Indexed()
		r.require(slices.Contains(strings.Fields(types), part.Get("type").Text()),
			"content of type %s is not allowed for the role %s", part.Get("type").Raw(), message.Role)
		image := part.Get("image_url", "url").Or(part.Get("image_url"))
		address := image.Or(part.Get("file_data")).Or(part.Get("file", "file_data"))
		switch {
		case address.Exists():
			r.checkDataURL(address)
			message.Media++
		case part.Get("source").Exists():
			r.checkMedia(part.Get("source", "media_type").Text(), part.Get("source", "data").Text())
			message.Media++
		case part.Get("text").Exists():
			r.require(strings.TrimSpace(part.Get("text").Text()) != "", "a text block is blank")
			message.Text += part.Get("text").Text()
		}
	}
	return message
}

func (r *reader) readChat() {
	limit := map[bool]string{true: "max_completion_tokens", false: "max_tokens"}[r.isOpenAI()]
	allowed := "model messages tools tool_choice temperature stream stream_options " + limit
	if strings.Contains(r.Body.Get("model").Text(), "claude") { // as at OpenRouter
		allowed += " cache_control"
	}
	r.only(r.Body, allowed)
	r.require(r.Body.Get("tools").Len() <= 128 || !r.isOpenAI(), "Invalid 'tools': array too long")
	for tool := range r.Body.Get("tools").Items() {
		r.require(tool.Get("type").Text() == "function", "a tool is no function")
		r.addTool(tool.Get("function"), "parameters")
	}
	for v := range r.Body.Get("messages").Items() {
		v = v.Indexed()
		role, types := v.Get("role").Text(), "text"
		if role == "user" {
			types += " image_url file"
		}
		message := r.content(Message{Role: role, CallID: v.Get("tool_call_id").Text()}, v.Get("content"), types)
		r.require(!v.Get("tool_calls").Exists() || v.Get("tool_calls").Len() > 0, "tool_calls is empty")
		for call := range v.Get("tool_calls").Items() {
			id, signed := call.Get("id").Text(), call.Get("extra_content", "google", "thought_signature").Text()
			r.require(call.Get("type").Text() == "function" && call.Get("function", "arguments").IsString(),
				"the call %s is malformed", id)
			r.require(!r.thoughts[id] || v.Get("reasoning_content").Text() == thought && signed == signature,
				"the reasoning of %s did not come back", id)
			r.require(!isGemini(r.Body) || signed != "", "the call %s has no signature", id)
			message.Calls = append(message.Calls,
				Call{id, call.Get("function", "name").Text(), call.Get("function", "arguments").Text()})
		}
		if role == "system" && len(r.Messages) == 0 {
			r.System = message.Text
		} else {
			r.Messages = append(r.Messages, message)
		}
	}
}

func (r *reader) readResponses() {
	r.only(r.Body, "model instructions input tools tool_choice max_output_tokens temperature stream store include")
	limit := r.Body.Get("max_output_tokens")
	r.require(!limit.Exists() || limit.Int() >= 16, "max_output_tokens is below 16")
	r.System = r.Body.Get("instructions").Text()
	for tool := range r.Body.Get("tools").Items() {
		r.require(tool.Get("type").Text() == "function" && tool.Get("strict").Raw() == "false",
			"a tool is no function, or would be strict")
		r.addTool(tool, "parameters")
	}
	reasoned, awaitsFollower := false, false
	for item := range r.Body.Get("input").Items() {
		item = item.Indexed()
		kind, id := item.Get("type").Text(), item.Get("call_id").Text()
		r.require(!awaitsFollower || item.Get("id").Exists(), "a reasoning item lacks its follower")
		awaitsFollower = kind == "reasoning"
		switch kind {
		case "reasoning":
			r.require(item.Get("encrypted_content").Text() == signature,
				"the item %s was not found, since store is false", item.Get("id").Text())
			reasoned = true
		case "function_call":
			r.require(!r.thoughts[id] || reasoned, "the call %s lacks its reasoning item", id)
			if len(r.Messages) == 0 || r.Last().Role != "assistant" {
				r.Messages = append(r.Messages, Message{Role: "assistant"})
			}
			last := &r.Messages[len(r.Messages)-1]
			last.Calls = append(last.Calls, Call{id, item.Get("name").Text(), item.Get("arguments").Text()})
		case "function_call_output":
			r.Messages, reasoned = append(r.Messages,
				r.content(Message{Role: "tool", CallID: id}, item.Get("output"), "input_text input_image input_file")),
				false
		default:
			role := item.Get("role").Text()
			types := map[string]string{
				"user":      "input_text input_image input_file",
				"assistant": "output_text refusal",
			}[role]
			r.Messages = append(r.Messages, r.content(Message{Role: role}, item.Get("content"), types))
		}
	}
}

func (r *reader) readAnthropic() {
	r.only(r.Body, "model max_tokens system messages tools tool_choice temperature cache_control stream")
	r.require(r.Header.Get("Anthropic-Version") != "", "the anthropic-version header is required")
	r.require(r.Body.Get("max_tokens").Int() > 0, "max_tokens is required")
	r.System = r.Body.Get("system").Text()
	for tool := range r.Body.Get("tools").Items() {
		r.only(tool, "name description input_schema")
		r.addTool(tool, "input_schema")
	}
	for v := range r.Body.Get("messages").Items() {
		r.readAnthropicMessage(v.Indexed())
	}
}

func (r *reader) readAnthropicMessage(v rawjson.Value) {
	r.only(v, "role content")
	role := v.Get("role").Text()
	types := map[string]string{
		"user":      "text image document tool_result",
		"assistant": "text thinking redacted_thinking tool_use",
	}[role]
	message := r.content(Message{Role: role}, v.Get("content"), types)
	thinking, results := "", 0
	for block := range v.Get("content").Items() {
		switch id := block.Get("id").Text(); block.Get("type").Text() {
		case "thinking":
			r.require(block.Get("thinking").IsString() && block.Get("signature").Text() == signature,
				"a thinking block is incomplete or forged")
			thinking += "t"
		case "redacted_thinking":
			thinking += "r"
		case "tool_use":
			r.require(!r.thoughts[id] || thinking == "tr", "the thinking before %s did not come back in order", id)
			message.Calls = append(message.Calls, Call{id, block.Get("name").Text(), block.Get("input").Raw()})
		case "tool_result":
			result := Message{
				Role:    "tool",
				CallID:  block.Get("tool_use_id").Text(),
				IsError: block.Get("is_error").Bool(),
			}
			r.Messages = append(r.Messages, r.content(result, block.Get("content"), "text image document"))
			results++
		}
	}
	if results == 0 || results < v.Get("content").Len() {
		r.Messages = append(r.Messages, message)
	}
}
