package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mcpry/internal/agent/llm"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/servers"
	"mcpry/internal/session"
)

// Sampler answers a server's sampling requests through a model. It runs no tool: the server runs its own.
type Sampler struct{ *llm.Model }

// Sample takes the params of sampling/createMessage and returns its result.
func (s Sampler) Sample(ctx context.Context, params rawjson.Value) (rawjson.Value, error) {
	var items []mcp.Item
	for tool := range params.Get("tools").Items() {
		items = append(items, mcp.Tools.Item(tool))
	}
	var box toolbox
	box.update(&servers.Server{}, items)
	request := llm.Request{
		System:    params.Get("systemPrompt").Text(),
		Tools:     box.describe(s.Model, box.listed),
		MaxTokens: int(params.Get("maxTokens").Int()),
	}
	if temperature := params.Get("temperature"); temperature.Kind() == rawjson.KindNumber {
		request.Temperature = temperature
	}
	mode := llm.ToolChoice(params.Get("toolChoice", "mode").Text())
	if mode == llm.ChoiceRequired || mode == llm.ChoiceNone {
		request.Choice = mode
	}
	for _, message := range mcp.Messages(params) {
		request.Messages = append(request.Messages, box.sampledMessages(message)...)
	}
	if err := llm.CheckHistory(request.Messages); err != nil {
		return rawjson.Value{}, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
	}
	reply, err := s.answer(ctx, request)
	if err != nil {
		return rawjson.Value{}, err
	}
	return box.sampledResult(reply, s.Name(), params.Get("stopSequences").Texts())
}

// answer never returns an empty reply. A model that thinks can spend a small limit before its first word. Where
// the user's --max-tokens is larger it gets that much, and the answer is cut to what the server asked for.
func (s Sampler) answer(ctx context.Context, request llm.Request) (llm.Reply, error) {
	isEmpty := func(reply llm.Reply) bool {
		return strings.TrimSpace(llm.Text(reply.Parts)) == "" && (len(reply.Calls) == 0 || reply.Stop != llm.Finished)
	}
	asked := request.MaxTokens
	reply, err := s.Complete(ctx, request)
	if err == nil && isEmpty(reply) && reply.Stop == llm.CutOff && asked > 0 && s.MaxTokens() > asked {
		request.MaxTokens = s.MaxTokens()
		reply, err = s.Complete(ctx, request)
		if text := llm.Text(reply.Parts); len(text) > asked*bytesPerToken {
			reply.Parts = []llm.Part{{Text: strings.ToValidUTF8(text[:asked*bytesPerToken], "")}}
			reply.Stop = llm.CutOff
		}
	}
	switch {
	case err != nil || !isEmpty(reply):
		return reply, err
	case reply.Stop == llm.Filtered:
		return reply, filteredError(s.Model, reply)
	case reply.Stop == llm.CutOff:
		return reply, fault.Failed.Errorf("%s ran out of tokens before it answered the server", s.Name()).
			WithHint("give it room to think with a larger --max-tokens, such as 8000")
	}
	return reply, fault.Failed.Errorf("%s gave the server an empty answer", s.Name())
}

// sampledMessages translates one message. Its tool results, if any, become a message of their own.
func (b *toolbox) sampledMessages(from mcp.Message) []llm.Message {
	results := llm.Message{Role: llm.Tools}
	message := llm.Message{Role: RoleOf(from)}
	for _, c := range from.Content {
		switch c.Type {
		case "tool_use":
			message.Calls = append(message.Calls, b.sampledCall(c.JSON))
		case "tool_result":
			result := mcp.ToolResult{JSON: c.JSON}
			results.Results = append(results.Results, llm.Result{
				CallID: c.JSON.Get("toolUseId").Text(), Parts: ResultParts(result), IsError: result.IsError(),
			})
		default:
			message.Parts = append(message.Parts, MessageParts(message.Role, []mcp.Content{c})...)
		}
	}
	isEmpty := func(m llm.Message) bool { return len(m.Parts)+len(m.Calls)+len(m.Results) == 0 }
	return slices.DeleteFunc([]llm.Message{results, message}, isEmpty)
}

func (b *toolbox) sampledCall(use rawjson.Value) llm.Call {
	name := use.Get("name").Text()
	call := llm.Call{
		ID:        use.Get("id").Text(),
		Name:      llm.Names{}.Claim(name),
		Arguments: use.Get("input").Or(rawjson.EmptyObject),
	}
	if tool := b.known[name]; tool != nil {
		call.Name = tool.Name
	}
	return call
}

func (b *toolbox) sampledResult(reply llm.Reply, model string, stopSequences []string) (rawjson.Value, error) {
	text := llm.Text(reply.Parts)
	reasons := map[llm.Stop]string{llm.Finished: "endTurn", llm.CutOff: "maxTokens", llm.Filtered: "refusal"}
	reason := reasons[reply.Stop]
	for _, sequence := range stopSequences { // applied here, since not every API takes them
		if before, _, found := strings.Cut(text, sequence); found && sequence != "" {
			text, reason = before, "stopSequence"
			reply.Calls = nil
		}
	}
	content := mcp.TextBlock(text)
	if len(reply.Calls) > 0 && reply.Stop == llm.Finished { // the server must not run a call that was cut off
		var blocks []rawjson.Value
		if text != "" {
			blocks = append(blocks, content)
		}
		for _, call := range reply.Calls {
			tool := b.byName[call.Name]
			if tool == nil || call.Flaw != "" {
				return rawjson.Value{}, fmt.Errorf("%s made a call of %s that is unusable", model, call.Name)
			}
			blocks = append(blocks, rawjson.Object(
				rawjson.Field("type", rawjson.String("tool_use")),
				rawjson.Field("id", rawjson.String(call.ID)),
				rawjson.Field("name", rawjson.String(tool.ID)),
				rawjson.Field("input", tool.restore(call.Arguments))))
		}
		content, reason = rawjson.Array(blocks...), "toolUse"
	}
	return rawjson.Object(
		rawjson.Field("role", rawjson.String(string(llm.Assistant))),
		rawjson.Field("content", content),
		rawjson.Field("model", rawjson.String(model)),
		rawjson.Field("stopReason", rawjson.String(reason))), nil
}

// Models holds the one model that a run's chats and sampling share. Set its fields before its first use.
type Models struct {
	Config llm.Config
	TLS    servers.TLSOptions

	mu      sync.Mutex
	current *llm.Model
}

// Open returns the current model, or makes the one of this name current. It names a new one on the tap,
// before anything is sent to it.
func (m *Models) Open(ctx context.Context, name string) (*llm.Model, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current != nil && name == "" {
		return m.current, nil
	}
	variables, err := llm.ReadVariables()
	if err != nil {
		return nil, err
	}
	config := m.Config
	config.Model = cmp.Or(name, config.Model)
	config.TLS, err = m.TLS.Config()
	if err != nil {
		return nil, err
	}
	model, err := config.Open(ctx, variables)
	if err != nil {
		return nil, err
	}
	config.Tap.Text(wire.Notice, "model: "+model.String())
	m.current = model
	return model, nil
}

// Sampler returns the configured model, or nil when there is none. A server's wish is no reason to go
// looking for a local one.
func (m *Models) Sampler(ctx context.Context) (session.Sampler, error) {
	m.mu.Lock()
	isOpen := m.current != nil
	m.mu.Unlock()
	if !isOpen {
		variables, err := llm.ReadVariables()
		if err != nil || !m.Config.NamesModel(variables) {
			return nil, err
		}
	}
	model, err := m.Open(ctx, "")
	if err != nil {
		return nil, err
	}
	return Sampler{Model: model}, nil
}
