package agent

import (
	"context"
	"slices"

	"mcpry/internal/agent/llm"
	"mcpry/internal/display"
)

// Sizes are estimated, since each model has its own tokenizer and loading one
// would cost more than all the rest of a question.
const (
	bytesPerToken    = 4
	tokensPerMessage = 4
	tokensPerMedia   = 1000
	// smallestContext is one that any model has, so a smaller request needs no asking.
	smallestContext = 2048
)

// memory is the history, and how much of it the model still sees.
type memory struct {
	history []llm.Message
	first   int     // the model sees the messages from here on
	turn    int     // where the current question begins
	scale   float64 // true tokens to an estimated one
	refused int     // the estimated size of a request that overflowed a context of unknown size

	warnedOfCut   bool // by a server that reads only part of a request
	warnedOfTools bool // that leave no room in the context
}

// History returns the whole conversation, with the turns that the model no longer sees.
func (m *memory) History() []llm.Message { return m.history }

// Size estimates the tokens that the next request will have, before its question.
func (a *Agent) Size() int {
	tools, _ := a.offer(a.Model) // too many is for the next question to report
	request := llm.Request{System: a.System, Tools: tools, Messages: a.history[a.first:]}
	return int(a.scale * float64(requestTokens(request)))
}

// beginTurn adds messages. Neighbours of one role become one, since some chat templates insist on alternation.
func (m *memory) beginTurn(messages []llm.Message) {
	m.turn = len(m.history)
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

func requestTokens(r llm.Request) int {
	size := len(r.System)
	for _, tool := range r.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema.Raw())
	}
	return size/bytesPerToken + messagesTokens(r.Messages)
}

// fit gives a request as much of the history as the context holds, and returns its estimated size.
func (a *Agent) fit(ctx context.Context, r *llm.Request) int {
	r.Messages = a.history[a.first:]
	estimate := requestTokens(*r)
	limit := a.Model.KnownContext()
	if float64(estimate)*a.scale > smallestContext*3/4 {
		limit = a.Model.Context(ctx)
	}
	a.checkRoomBesideTools(*r, limit)
	// An eighth stays free for the reply. Cutting to less than would fit spares
	// the next turns a cut of their own, each of which empties the server's cache.
	if room := int(float64(limit) / a.scale); limit > 0 && estimate > room*7/8 {
		estimate -= a.dropTurns(estimate - room*3/4)
		if estimate > room*7/8 {
			estimate -= a.cutResults(estimate - room*3/4)
		}
		r.Messages = a.history[a.first:]
	}
	return estimate
}

// checkRoomBesideTools warns of tools that fill the context, for which no cut of the history can make up.
func (a *Agent) checkRoomBesideTools(r llm.Request, limit int) {
	r.Messages = nil
	fixed := int(a.scale * float64(requestTokens(r)))
	if limit > 0 && fixed > limit*7/8 && !a.warnedOfTools {
		a.warnedOfTools = true
		a.Tap.Warnf("the tools and instructions alone take about %d tokens, and the model's context is %d; "+
			"offer fewer with --only GLOB or --hide GLOB", fixed, limit)
	}
}

// dropTurns hides the oldest turns from the model, each whole, so that no call is parted from its result.
func (a *Agent) dropTurns(wanted int) (freed int) {
	turns := 0
	for ; freed < wanted && a.first < a.turn; turns++ {
		next := a.first + 1
		for next < a.turn && a.history[next].Role != llm.User {
			next++
		}
		freed += messagesTokens(a.history[a.first:next])
		a.first = next
	}
	if turns > 0 {
		a.Tap.Warnf("the conversation has outgrown the model's context; dropped %s", display.Count(turns, "old turn"))
	}
	return freed
}

// cutResults shortens the results of the current question, oldest first, when it alone is too large.
func (a *Agent) cutResults(wanted int) (freed int) {
	const shortest = 100 // tokens
	for _, message := range a.history[a.turn:] {
		for i, result := range message.Results {
			size := partsTokens(result.Parts)
			if freed >= wanted || size <= 2*shortest {
				continue
			}
			asText := []llm.Part{{Text: llm.Text(llm.WithoutMedia(result.Parts))}}
			message.Results[i].Parts, _ = cut(asText, max(shortest, size-(wanted-freed)-shortest))
			freed += size - partsTokens(message.Results[i].Parts)
		}
	}
	if freed > 0 {
		a.Tap.Warnf("this question's results have outgrown the model's context; the oldest were shortened")
	}
	return freed
}

// makeRoom learns the context from a refusal, and reports whether the next request will be smaller.
func (a *Agent) makeRoom(ctx context.Context, refusal *llm.Refusal, refused llm.Request, estimate int) bool {
	if !refusal.Overflow {
		return false
	}
	if refusal.Context > 0 {
		a.Model.LearnContext(refusal.Context)
	}
	if known := a.Model.Context(ctx); known > 0 { // what seemed to fit did not, so the estimate was low
		a.scale = max(a.scale, float64(known)/float64(max(estimate, 1)))
		return a.fit(ctx, &refused) < estimate
	}
	freed := a.dropTurns(estimate / 3)
	if freed == 0 {
		freed = a.cutResults(estimate / 3)
	}
	a.refused = estimate
	return freed > 0
}

// calibrate compares an estimate with what the server says that it read.
func (a *Agent) calibrate(reported, estimate int) {
	const densest = 4
	if a.refused > 0 { // the context lies between the request that was refused and this one
		a.Model.LearnContext(int(float64(a.refused) * a.scale))
		a.refused = 0
	}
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
