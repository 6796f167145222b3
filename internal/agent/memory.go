package agent

import (
	"cmp"
	"context"
	"slices"

	"mcpry/internal/agent/llm"
)

// Sizes are estimated, since each model has its own tokenizer and loading one
// would cost more than all the rest of a question.
const (
	bytesPerToken    = 4
	tokensPerMessage = 4
	tokensPerMedia   = 1000
	// smallestContext is one that any model has.
	smallestContext = 2048
	// assumedContext stands in for one that the server does not state, as OpenAI's does not.
	assumedContext = 128_000
)

// memory is the history, and how much of it the model still sees.
type memory struct {
	Summary Summary

	history []llm.Message
	kept    []keptText // the long results, newest first
	first   int        // the model sees the messages from here on; the summary reaches here, unless it has failed
	turn    int        // where the current question begins
	scale   float64    // true tokens to an estimated one

	summaryFailed bool // during the current question
	warnedOfCut   bool // by a server that reads only part of a request
}

// History returns the whole conversation, with the turns that the model no longer sees.
func (m *memory) History() []llm.Message { return m.history }

// Size estimates the tokens that the next request will have, before its question.
func (a *Agent) Size(ctx context.Context) int {
	return int(a.scale * float64(requestTokens(a.request(ctx))))
}

func (a *Agent) context(ctx context.Context) int { return cmp.Or(a.Model.Context(ctx), assumedContext) }

// beginTurn adds messages. Neighbours of one role become one, since some chat templates insist on alternation.
func (m *memory) beginTurn(messages []llm.Message) {
	m.turn = len(m.history)
	m.first, m.summaryFailed = m.Summary.Covers, false
	for _, message := range messages {
		if last := len(m.history) - 1; last >= m.turn && m.history[last].Role == message.Role {
			m.history[last].Parts = slices.Concat(m.history[last].Parts, message.Parts)
		} else {
			m.history = append(m.history, message)
		}
	}
}

func partsTokens(parts []llm.Part) int {
	tokens := 0
	for _, part := range parts {
		tokens += len(part.Text) / bytesPerToken
		if part.IsMedia() {
			tokens += tokensPerMedia
		}
	}
	return tokens
}

func messagesTokens(messages []llm.Message) int {
	tokens := 0
	for _, message := range messages {
		tokens += tokensPerMessage + partsTokens(message.Parts)
		for _, call := range message.Calls {
			tokens += tokensPerMessage + (len(call.Name)+len(call.Arguments.Raw()))/bytesPerToken
		}
		for _, result := range message.Results {
			tokens += tokensPerMessage + partsTokens(result.Parts)
		}
	}
	return tokens
}

func toolsTokens(tools []llm.Tool) int {
	size := 0
	for _, tool := range tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema.Raw())
	}
	return size / bytesPerToken
}

func requestTokens(r llm.Request) int {
	return len(r.System)/bytesPerToken + toolsTokens(r.Tools) + messagesTokens(r.Messages)
}

// request returns the next one as things stand.
func (a *Agent) request(ctx context.Context) llm.Request {
	system := a.systemPrompt(ctx) // first, since long instructions add a tool to read them with
	return llm.Request{System: system, Tools: a.describe(a.Model, a.offer(ctx)), Messages: a.visible()}
}

// fit returns the next request, with as much of the history as the context holds. An eighth stays free for the reply.
func (a *Agent) fit(ctx context.Context, audience Audience) llm.Request {
	r := a.request(ctx)
	room := int(float64(a.Model.Context(ctx)) / a.scale)
	if room > 0 && requestTokens(r) > room*7/8 && a.first < a.turn {
		a.retireTurns(ctx, audience, requestTokens(r)-room*3/4)
		r = a.request(ctx)
	}
	if room > 0 && requestTokens(r) > room*7/8 {
		a.cutResults(requestTokens(r) - room*3/4)
		r = a.request(ctx)
	}
	return r
}

// cutResults shortens the results of the current question, oldest first, when it alone is too large.
func (a *Agent) cutResults(wanted int) {
	const shortest = 100 // tokens
	freed := 0
	for _, message := range a.history[a.turn:] {
		for i, result := range message.Results {
			size := partsTokens(result.Parts)
			if freed >= wanted || size <= 2*shortest {
				continue
			}
			asText := []llm.Part{{Text: llm.Text(llm.WithoutMedia(result.Parts))}}
			message.Results[i].Parts = a.cut(asText, max(shortest, size-(wanted-freed)-shortest)*denseBytesPerToken)
			freed += size - partsTokens(message.Results[i].Parts)
		}
	}
	if freed > 0 {
		a.Tap.Warnf("this question's results have outgrown the model's context; the oldest were shortened")
	}
}

// makeRoom learns the context from a refusal, and reports whether the next request will be smaller.
func (a *Agent) makeRoom(ctx context.Context, audience Audience, refusal *llm.Refusal, estimate int) bool {
	if !refusal.Overflow {
		return false
	}
	a.Model.LearnContext(cmp.Or(refusal.Context, int(a.scale*float64(estimate))))
	a.scale = max(a.scale, float64(a.context(ctx))/float64(max(estimate, 1))) // if it seemed to fit, that was low
	return requestTokens(a.fit(ctx, audience)) < estimate
}

// calibrate compares an estimate with what the server says that it read.
func (a *Agent) calibrate(reported, estimate int) {
	const densest = 4
	if reported <= 0 || estimate < smallestContext/4 { // in a small request, the chat template outweighs all else
		return
	}
	a.scale = min(max(float64(reported)/float64(estimate), 1), densest)
	if reported < estimate/2 && estimate > smallestContext && a.Model.MayTruncate() && !a.warnedOfCut {
		a.warnedOfCut = true
		a.Tap.Warnf("the server read %d tokens of about %d, so it may have cut the conversation short; "+
			"give the model a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH), or state it with --context",
			reported, estimate)
	}
}
