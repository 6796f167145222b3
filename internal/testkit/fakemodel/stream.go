package fakemodel

import (
	"fmt"
	"slices"
	"strings"
)

// What a thinking model wants back, unchanged.
const (
	thought   = "Let me see."
	signature = "c2lnbmVk"
)

// outputTokens is what every reply is said to cost.
const outputTokens = 7

var streams = map[string]func(reply Reply, number int) []string{"chat": chatStream, "responses": responsesStream,
	"anthropic": anthropicStream}

// pieces cuts a text into JSON strings of a few characters each.
func pieces(text string) []string {
	runes := []rune(text)
	var quoted []string
	for piece := range slices.Chunk(runes, max(7, len(runes)/50)) {
		quoted = append(quoted, quote(string(piece)))
	}
	return quoted
}

type events []string

func (e *events) add(format string, args ...any) { *e = append(*e, fmt.Sprintf(format, args...)) }

func (r Reply) ending(finished, calling, cutOff string) string {
	switch {
	case r.CutOff:
		return cutOff
	case len(r.Calls) > 0:
		return calling
	}
	return finished
}

// Chunk returns a Chat Completions event with this delta.
func Chunk(delta string) string {
	return `{"object":"chat.completion.chunk","choices":[{"index":0,"delta":` + delta + `,"finish_reason":null}]}`
}

// Finish returns the Chat Completions event that gives a finish reason.
func Finish(reason string) string {
	return `{"object":"chat.completion.chunk","choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}`
}

func chatStream(reply Reply, _ int) []string {
	e := events{Chunk(`{"role":"assistant","content":null}`)}
	extra := ""
	if reply.Think {
		for _, piece := range pieces(thought) {
			e.add(Chunk(`{"reasoning_content":%s}`), piece)
		}
		extra = `,"extra_content":{"google":{"thought_signature":"` + signature + `"}}`
	}
	for _, piece := range pieces(reply.Text) {
		e.add(Chunk(`{"content":%s}`), piece)
	}
	for i, call := range reply.Calls {
		e.add(Chunk(`{"tool_calls":[{"index":%d,"id":%s,"type":"function","function":{"name":%s,"arguments":""}%s}]}`),
			i, quote(call.ID), quote(call.Name), extra)
		for _, piece := range pieces(call.Arguments) {
			e.add(Chunk(`{"tool_calls":[{"index":%d,"function":{"arguments":%s}}]}`), i, piece)
		}
	}
	e = append(e, Finish(reply.ending("stop", "tool_calls", "length")))
	e.add(`{"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d}}`, reply.Tokens, outputTokens)
	return append(e, "[DONE]")
}

func responsesStream(reply Reply, number int) []string {
	e := events{`{"type":"response.created","response":{"status":"in_progress","error":null,"output":[]}}`}
	var items events
	done := func(format string, args ...any) {
		items.add(format, args...)
		e.add(`{"type":"response.output_item.done","output_index":%d,"item":%s}`, len(items)-1, items[len(items)-1])
	}
	if reply.Think {
		done(`{"type":"reasoning","id":"rs_%d","summary":[],"encrypted_content":"%s"}`, number, signature)
	}
	if reply.Text != "" {
		for _, piece := range pieces(reply.Text) {
			e.add(`{"type":"response.output_text.delta","output_index":%d,"content_index":0,"delta":%s}`, len(items),
				piece)
		}
		done(`{"type":"message","id":"msg_%d","role":"assistant","status":"completed","content":[{"type":"output_text","text":%s,"annotations":[]}]}`,
			number, quote(reply.Text))
	}
	for i, call := range reply.Calls {
		for _, piece := range pieces(call.Arguments) {
			e.add(`{"type":"response.function_call_arguments.delta","output_index":%d,"delta":%s}`, len(items), piece)
		}
		done(`{"type":"function_call","id":"fc_%d_%d","call_id":%s,"name":%s,"arguments":%s,"status":"completed"}`,
			number, i, quote(call.ID), quote(call.Name), quote(call.Arguments))
	}
	status := reply.ending("completed", "completed", "incomplete")
	e.add(`{"type":"response.%s","response":{"status":"%s","error":null,"incomplete_details":%s,"output":[%s],"usage":{"input_tokens":%d,"output_tokens":%d}}}`,
		status, status, reply.ending("null", "null", `{"reason":"max_output_tokens"}`), strings.Join(items, ","),
		reply.Tokens, outputTokens)
	return e
}

func anthropicStream(reply Reply, _ int) []string {
	var e events
	e.add(`{"type":"message_start","message":{"role":"assistant","content":[],"usage":{"input_tokens":%d,"output_tokens":1}}}`,
		reply.Tokens)
	e.add(`{"type":"ping"}`)
	index := 0
	block := func(start, delta, text string) {
		e.add(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, start)
		for _, piece := range pieces(text) {
			e.add(`{"type":"content_block_delta","index":%d,"delta":{%s:%s}}`, index, delta, piece)
		}
		e.add(`{"type":"content_block_stop","index":%d}`, index)
		index++
	}
	if reply.Think { // with no text, as newer models send it
		block(`{"type":"thinking","thinking":"","signature":""}`, `"type":"signature_delta","signature"`, signature)
		block(`{"type":"redacted_thinking","data":"`+signature+`"}`, "", "")
	}
	if reply.Text != "" {
		block(`{"type":"text","text":""}`, `"type":"text_delta","text"`, reply.Text)
	}
	for _, call := range reply.Calls {
		block(fmt.Sprintf(`{"type":"tool_use","id":%s,"name":%s,"input":{}}`, quote(call.ID), quote(call.Name)),
			`"type":"input_json_delta","partial_json"`, call.Arguments)
	}
	e.add(`{"type":"message_delta","delta":{"stop_reason":"%s"},"usage":{"output_tokens":%d}}`,
		reply.ending("end_turn", "tool_use", "max_tokens"), outputTokens)
	return append(e, `{"type":"message_stop"}`)
}
