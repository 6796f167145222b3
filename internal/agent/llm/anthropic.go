package llm

import (
	"cmp"
	"slices"
	"strings"

	"mcpry/internal/rawjson"
)

const (
	anthropicVersion = "2023-06-01"
	// anthropicMaxTokens stands in for --max-tokens, since this API requires a limit.
	anthropicMaxTokens = 8192
)

func (m *Model) encodeAnthropic(r Request, applied workaround) rawjson.Value {
	choice := map[ToolChoice]string{ChoiceRequired: "any", ChoiceNone: "none"}[r.Choice]
	return object(
		text("model", m.name),
		number("max_tokens", cmp.Or(r.MaxTokens, anthropicMaxTokens)),
		optional("system", r.System),
		field("messages", each(r.Messages, anthropicMessage)),
		when(len(r.Tools) > 0, field("tools", each(r.Tools, func(t Tool) rawjson.Value {
			return object(text("name", t.Name), optional("description", t.Description), field("input_schema", t.Schema))
		}))),
		when(choice != "", field("tool_choice", typed(choice))),
		field("temperature", r.Temperature),
		when(m.wantsCaching(r, applied), field("cache_control", typed("ephemeral"))),
		field("stream", rawjson.True))
}

func anthropicMessage(message Message) rawjson.Value {
	role := message.Role
	blocks := message.Native
	switch {
	case blocks.Exists():
	case role == Tools:
		role = User
		blocks = each(message.Results, func(result Result) rawjson.Value {
			return typed("tool_result", text("tool_use_id", result.CallID),
				field("content", content(result.Parts, anthropicPart)),
				when(result.IsError, field("is_error", rawjson.True)))
		})
	case message.Calls == nil:
		blocks = content(message.Parts, anthropicPart)
	default:
		values := slices.Collect(each(message.Parts, anthropicPart).Items())
		for _, call := range message.Calls {
			values = append(values,
				typed("tool_use", text("id", call.ID), text("name", call.Name), field("input", call.Arguments)))
		}
		blocks = rawjson.Array(values...)
	}
	return object(text("role", string(role)), field("content", blocks))
}

func anthropicPart(p Part) rawjson.Value {
	source := field("source", typed("base64", text("media_type", p.MIMEType), text("data", p.Data)))
	switch {
	case p.MIMEType == MediaPDF:
		return typed("document", source)
	case p.IsMedia():
		return typed("image", source)
	case strings.TrimSpace(p.Text) == "": // which the API refuses
		return rawjson.Value{}
	}
	return typed("text", text("text", p.Text))
}

// anthropicDecoder gathers the blocks of a Messages stream.
type anthropicDecoder struct {
	*answer
	blocks  []*anthropicBlock
	byIndex map[int64]*anthropicBlock
	ending  rawjson.Value // has the stop_reason
	usage   rawjson.Value
}

type anthropicBlock struct {
	start     rawjson.Value
	body      strings.Builder // the text, the thinking, or the JSON of the input
	signature strings.Builder
}

func newAnthropicDecoder(a *answer) decoder {
	return &anthropicDecoder{answer: a, byIndex: map[int64]*anthropicBlock{}}
}

func (d *anthropicDecoder) add(event rawjson.Value) (last bool) {
	switch event.Get("type").Text() {
	case "message_start":
		d.count(event.Get("message", "usage"))
	case "content_block_start":
		d.byIndex[event.Get("index").Int()] = d.open(event.Get("content_block"))
	case "content_block_delta":
		if block := d.byIndex[event.Get("index").Int()]; block != nil {
			d.extend(block, event.Get("delta"))
		}
	case "message_delta":
		if event.Get("delta", "stop_reason").IsSet() {
			d.ending = event.Get("delta")
		}
		d.count(event.Get("usage"))
	case "message": // a server that does not stream
		for block := range event.Get("content").Items() {
			d.open(block)
		}
		d.ending = event
		d.count(event.Get("usage"))
	case "message_stop":
		return true
	}
	return false
}

func (d *anthropicDecoder) open(start rawjson.Value) *anthropicBlock {
	if strings.HasSuffix(start.Get("type").Text(), "thinking") {
		d.noteReasoning()
	}
	block := &anthropicBlock{start: start}
	d.blocks = append(d.blocks, block)
	d.extend(block, start)
	return block
}

func (d *anthropicDecoder) extend(block *anthropicBlock, delta rawjson.Value) {
	d.say(delta.Get("text").Text())
	block.body.WriteString(delta.Get("text").Or(delta.Get("thinking")).Or(delta.Get("partial_json")).Text())
	block.signature.WriteString(delta.Get("signature").Text())
}

// count takes running totals, of which each event may give only some.
func (d *anthropicDecoder) count(usage rawjson.Value) {
	for _, m := range usage.Members() {
		if m.Value.Int() > 0 {
			d.usage = d.usage.With(m.Name, m.Value)
		}
	}
}

func (d *anthropicDecoder) reply() (_ Reply, finished bool) {
	tokens := func(name string) int { return int(d.usage.Get(name).Int()) }
	reply := Reply{Usage: Usage{
		Input:  tokens("input_tokens") + tokens("cache_creation_input_tokens") + tokens("cache_read_input_tokens"),
		Output: tokens("output_tokens"),
	}}
	stop := d.ending.Get("stop_reason").Text()
	switch stop {
	case "max_tokens", "model_context_window_exceeded":
		reply.Stop = CutOff
	case "refusal":
		reply.Stop = Filtered
		details := d.ending.Get("stop_details")
		reply.Why = cmp.Or(details.Get("explanation").Text(), details.Get("category").Text())
	}
	native := make([]rawjson.Value, len(d.blocks))
	seen := map[string]bool{}
	for i, block := range d.blocks {
		switch body := block.body.String(); block.start.Get("type").Text() {
		case "text":
			native[i] = anthropicPart(Part{Text: body})
		case "thinking":
			reply.Reasoning = body
			if block.signature.Len() > 0 { // an unsigned one is refused
				native[i] = block.start.With("thinking", rawjson.String(body)).
					With("signature", rawjson.String(block.signature.String()))
			}
		case "tool_use":
			arguments := cmp.Or(body, block.start.Get("input").Raw())
			call := reply.addCall(block.start.Get("id").Text(), block.start.Get("name").Text(), arguments, seen)
			native[i] = block.start.With("id", rawjson.String(call.ID)).With("input", call.Arguments)
		default:
			native[i] = block.start
		}
	}
	reply.Native = rawjson.Array(native...)
	return reply, stop != ""
}
