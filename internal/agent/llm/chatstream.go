package llm

import (
	"cmp"
	"slices"
	"strings"

	"mcpry/internal/rawjson"
)

// chatDecoder gathers the chunks of a Chat Completions stream.
type chatDecoder struct {
	*answer
	finish    string
	usage     Usage
	calls     []*chatDraft
	byIndex   map[int64]*chatDraft
	byID      map[string]*chatDraft
	reasoning map[string]*strings.Builder // by the name that it came under
	details   []*reasoningDetail
	extra     rawjson.Value
}

// chatDraft is a call that is still arriving.
type chatDraft struct {
	id, name  string
	index     rawjson.Value
	arguments strings.Builder
	extra     rawjson.Value
}

// reasoningDetail is an entry of OpenRouter's reasoning_details, whose text comes in pieces.
type reasoningDetail struct {
	fields rawjson.Value
	text   strings.Builder
}

var reasoningNames = []string{"reasoning_content", "reasoning"}

func newChatDecoder(a *answer) decoder {
	return &chatDecoder{
		answer:    a,
		byIndex:   map[int64]*chatDraft{},
		byID:      map[string]*chatDraft{},
		reasoning: map[string]*strings.Builder{},
	}
}

func (d *chatDecoder) add(chunk rawjson.Value) (last bool) {
	if usage := chunk.Get("usage"); usage.IsObject() {
		d.usage = Usage{int(usage.Get("prompt_tokens").Int()), int(usage.Get("completion_tokens").Int())}
	}
	for choice := range chunk.Get("choices").Items() {
		d.finish = cmp.Or(choice.Get("finish_reason").Text(), d.finish)
		for _, m := range choice.Get("delta").Or(choice.Get("message")).Members() {
			d.addField(m.Name, m.Value.Indexed())
		}
	}
	return false // the usage follows the finish reason
}

func (d *chatDecoder) addField(name string, value rawjson.Value) {
	if strings.HasPrefix(name, "reasoning") && (value.Text() != "" || value.IsArray() && value.Len() > 0) {
		d.noteReasoning()
	}
	switch {
	case name == "content" && value.IsArray():
		for part := range value.Items() {
			d.say(part.Get("text").Text())
		}
	case name == "content", name == "refusal":
		d.say(value.Text())
	case name == "tool_calls":
		for delta := range value.Items() {
			d.addCall(delta)
		}
	case name == "reasoning_details":
		for detail := range value.Items() {
			d.addDetail(detail)
		}
	case slices.Contains(reasoningNames, name) && value.IsString():
		if d.reasoning[name] == nil {
			d.reasoning[name] = new(strings.Builder)
		}
		d.reasoning[name].WriteString(value.Text())
	case name == "extra_content" && value.IsSet():
		d.extra = d.extra.With(name, value)
	}
}

func (d *chatDecoder) addCall(delta rawjson.Value) {
	id, index, name := delta.Get("id").Text(), delta.Get("index"), delta.Get("function", "name").Text()
	call := d.continued(id, index, name)
	if call == nil {
		call = &chatDraft{index: index}
		d.calls = append(d.calls, call)
	}
	call.id, call.name = cmp.Or(call.id, id), cmp.Or(call.name, name)
	call.arguments.WriteString(delta.Get("function", "arguments").Text())
	d.byID[id] = call
	if index.IsSet() {
		d.byIndex[index.Int()] = call
	}
	for _, m := range delta.Members() {
		if m.Value.IsSet() && !slices.Contains([]string{"id", "index", "type", "function"}, m.Name) {
			call.extra = call.extra.With(m.Name, m.Value)
		}
	}
}

// continued returns the call that a delta goes on with, or nil if it opens one.
// Servers leave out the index, or the id, or give every call the same.
func (d *chatDecoder) continued(id string, index rawjson.Value, name string) *chatDraft {
	var call *chatDraft
	switch known := d.byID[id]; {
	case id != "" && known != nil && (!index.IsSet() || known.index.Equal(index)):
		call = known
	case index.IsSet():
		call = d.byIndex[index.Int()]
	case len(d.calls) > 0:
		call = d.calls[len(d.calls)-1]
	}
	if call == nil || name == "" && (id == "" || id == call.id || call.id == "") {
		return call
	}
	hasOtherID := id != "" && call.id != "" && id != call.id
	if hasOtherID || call.name != "" && (name != call.name || id == "" && call.isWhole()) {
		return nil
	}
	return call
}

func (c *chatDraft) isWhole() bool {
	if !strings.HasSuffix(strings.TrimSpace(c.arguments.String()), "}") {
		return false
	}
	_, err := rawjson.Parse(c.arguments.String())
	return err == nil
}

func (d *chatDecoder) addDetail(piece rawjson.Value) {
	last := len(d.details) - 1
	same := func(name string) bool { return d.details[last].fields.Get(name).Equal(piece.Get(name)) }
	if last < 0 || piece.Get("data").Exists() || !same("type") || !same("index") {
		d.details = append(d.details, new(reasoningDetail))
		last++
	}
	detail := d.details[last]
	detail.text.WriteString(piece.Get("text").Or(piece.Get("summary")).Text())
	for _, m := range piece.Members() {
		if m.Value.Text() != "" || !detail.fields.Get(m.Name).Exists() {
			detail.fields = detail.fields.With(m.Name, m.Value)
		}
	}
}

func (r *reasoningDetail) whole() rawjson.Value {
	for _, name := range []string{"text", "summary"} {
		if r.fields.Get(name).Exists() {
			return r.fields.With(name, rawjson.String(r.text.String()))
		}
	}
	return r.fields
}

func (d *chatDecoder) reply() (_ Reply, finished bool) {
	reply := Reply{Usage: d.usage}
	switch d.finish {
	case "length", "model_length", "error":
		reply.Stop = CutOff
	case "content_filter":
		reply.Stop = Filtered
	}
	var calls []rawjson.Value
	seen := map[string]bool{}
	for _, draft := range d.calls {
		if draft.name != "" {
			call := reply.addCall(draft.id, draft.name, draft.arguments.String(), seen)
			calls = append(calls, chatCall(call, draft.extra.Members()))
		}
	}
	extra := slices.Clone(d.extra.Members())
	for _, name := range reasoningNames {
		if reasoning := d.reasoning[name]; reasoning != nil {
			reply.Reasoning = reasoning.String()
			extra = append(extra, text(name, reply.Reasoning))
		}
	}
	extra = append(extra, when(d.details != nil, field("reasoning_details", each(d.details, (*reasoningDetail).whole))))
	reply.Native = chatMessage(d.content.String(), calls, extra)
	return reply, d.finish != ""
}
