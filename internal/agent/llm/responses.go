package llm

import (
	"slices"

	"mcpry/internal/rawjson"
)

func (m *Model) encodeResponses(r Request, applied workaround) rawjson.Value {
	const fewestTokens = 16 // the API refuses a lower limit
	var input []rawjson.Value
	for _, message := range r.Messages {
		input = append(input, responsesItems(message)...)
	}
	return object(
		text("model", m.name),
		optional("instructions", r.System),
		field("input", rawjson.Array(input...)),
		when(len(r.Tools) > 0, field("tools", each(r.Tools, func(t Tool) rawjson.Value {
			// Left out, strict is tried, and the model invents values for optional fields.
			return typed("function", text("name", t.Name), optional("description", t.Description),
				field("parameters", t.Schema), field("strict", rawjson.False))
		}))),
		optional("tool_choice", string(r.Choice)),
		when(r.MaxTokens > 0, number("max_output_tokens", max(r.MaxTokens, fewestTokens))),
		field("temperature", r.Temperature),
		field("stream", rawjson.True),
		field("store", rawjson.False),
		when(applied&withoutReplay == 0,
			field("include", rawjson.Array(rawjson.String("reasoning.encrypted_content")))),
	)
}

func responsesItems(message Message) []rawjson.Value {
	if message.Native.Exists() {
		return slices.Collect(message.Native.Items())
	}
	var items []rawjson.Value
	if len(message.Parts) > 0 {
		items = append(items, typed("message", text("role", string(message.Role)),
			field("content", content(message.Parts, responsesPart))))
	}
	for _, call := range message.Calls {
		items = append(items, typed("function_call", text("call_id", call.ID), text("name", call.Name),
			text("arguments", call.Arguments.Raw())))
	}
	for _, result := range message.Results {
		items = append(items, typed("function_call_output", text("call_id", result.CallID),
			field("output", content(flagged(result), responsesPart))))
	}
	return items
}

func responsesPart(p Part) rawjson.Value {
	switch {
	case p.MIMEType == MediaPDF:
		return typed("input_file", text("filename", pdfName), text("file_data", p.dataURL()))
	case p.IsMedia():
		return typed("input_image", text("image_url", p.dataURL()), text("detail", "auto"))
	}
	return typed("input_text", text("text", p.Text))
}

// responsesDecoder shows text as it comes, and takes all else from the finished items.
type responsesDecoder struct {
	*answer
	items    []rawjson.Value
	response rawjson.Value
}

func newResponsesDecoder(a *answer) decoder { return &responsesDecoder{answer: a} }

func (d *responsesDecoder) add(event rawjson.Value) (last bool) {
	switch event.Get("type").Text() {
	case "response.output_text.delta", "response.refusal.delta":
		d.say(event.Get("delta").Text())
	case "response.output_item.added":
		if event.Get("item", "type").Text() == "reasoning" {
			d.noteReasoning()
		}
	case "response.output_item.done":
		d.items = append(d.items, event.Get("item"))
	case "response.completed", "response.incomplete":
		d.response = event.Get("response")
	case "":
		if event.Get("output").IsArray() { // a server that does not stream
			d.response = event
		}
	}
	return d.response.Exists()
}

func (d *responsesDecoder) reply() (_ Reply, finished bool) {
	usage := d.response.Get("usage")
	reply := Reply{Usage: Usage{int(usage.Get("input_tokens").Int()), int(usage.Get("output_tokens").Int())}}
	if d.response.Get("incomplete_details", "reason").Text() == "content_filter" {
		reply.Stop = Filtered
	} else if d.response.Get("status").Text() == "incomplete" {
		reply.Stop = CutOff
	}
	items := d.items
	if output := d.response.Get("output"); output.Len() > len(items) {
		items = slices.Collect(output.Items())
	}
	streamed := d.content.Len() > 0
	replayable := reply.Stop == Finished
	seen := map[string]bool{}
	for i, item := range items {
		switch item.Get("type").Text() {
		case "function_call":
			arguments := item.Get("arguments").Text()
			call := reply.addCall(item.Get("call_id").Text(), item.Get("name").Text(), arguments, seen)
			items[i] = item.With("call_id", rawjson.String(call.ID)).
				With("arguments", rawjson.String(call.Arguments.Raw()))
		case "message":
			for part := range item.Get("content").Items() {
				if !streamed {
					d.say(part.Get("text").Or(part.Get("refusal")).Text())
				}
			}
		case "reasoning":
			// The API refuses one that nothing follows, and one that it would have to look up by its id.
			isWhole := item.Get("encrypted_content").IsSet() || item.Get("content").Len() > 0
			replayable = replayable && isWhole && i+1 < len(items)
		}
	}
	if replayable && len(items) > 0 {
		reply.Native = rawjson.Array(items...)
	}
	return reply, d.response.Exists()
}
