// Package agent lets a model use the tools of a server. Several servers come to it as one, a group.
//
// An Agent is one conversation. Ask sends it a question and then goes round a loop: list the tools under names
// that the model accepts (toolbox.go), send as much history as the context holds (memory.go), and run the calls
// in the reply that the Policy or the user approves (calls.go), until a reply has no calls. An Audience sees
// each step and answers for the user. Sampler is the reverse: it lends the model to a server.
//
// Three things can outgrow a context, and each stays within the model's reach when it does. Tools are found by
// search (search.go), a long result is read in pages (results.go), and old turns are summarised (summary.go).
package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"mcpry/internal/agent/llm"
	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/secret"
	"mcpry/internal/servers"
	"mcpry/internal/session"
)

// Options shape a conversation.
type Options struct {
	Policy
	System    string
	MaxSteps  int // model turns for one question
	MaxResult int // tokens of one result; 0 to follow the context
	// Search has the model find its tools. It counts only where SearchIsChosen; otherwise their size decides.
	Search, SearchIsChosen bool
	Tap                    wire.Tap
}

// Audience follows a question as it is answered. Its methods are never called at the same time.
type Audience interface {
	// Waiting says what the model is busy with, while it has nothing to show.
	Waiting(status string)
	// Hear gets the model's text as it comes.
	Hear(text string)
	// Replied ends a reply, which is the answer unless calls follow or it broke off.
	Replied(isAnswer bool)
	// Approve decides on a call that the policy does not. Without a person to ask, it returns fault.ErrUnattended.
	Approve(context.Context, Call) (Decision, error)
	// Used reports a call that has ended, or that was not run.
	Used(Call)
}

// Agent is one conversation. It answers one question at a time.
type Agent struct {
	Options
	Model   *llm.Model
	Session *session.Session // has the tools; it is set before Begin

	Usage    llm.Usage // of all questions
	Requests int

	models       *Models
	busy         sync.Mutex
	attached     []llm.Message // go before the next question
	instructions string        // the server's, as of the last list

	toolbox
	memory
}

// New returns a conversation with no history. It contacts nobody.
func New(models *Models, options Options) *Agent {
	box := toolbox{Hidden: map[string]bool{}}
	return &Agent{Options: options, models: models, toolbox: box, memory: memory{scale: 1}}
}

// Begin makes the conversation ready for Ask, and reserves it until End. After an error there is nothing to end.
func (a *Agent) Begin(ctx context.Context) error {
	if !a.busy.TryLock() {
		return fault.Usage.Errorf("the model is still busy with another question")
	}
	if a.Model != nil {
		return nil
	}
	err := a.connect(ctx)
	if err != nil {
		a.End()
	}
	return err
}

// End frees the conversation for another Begin.
func (a *Agent) End() { a.busy.Unlock() }

// connect finds the model while the server starts and lists its tools.
func (a *Agent) connect(ctx context.Context) error {
	listing, stop := context.WithCancel(ctx)
	defer stop()
	listed := make(chan error, 1)
	go func() { listed <- a.Refresh(listing) }()
	model, err := a.models.Open(ctx, "")
	if err != nil {
		stop()
	} else {
		model.Context(ctx) // which it then knows
	}
	if err := cmp.Or(err, <-listed); err != nil {
		return err
	}
	a.Model = model
	return nil
}

// SwitchModel goes on with another model, and forgets what was learnt of the last one's limits.
func (a *Agent) SwitchModel(ctx context.Context, name string) error {
	model, err := a.models.Open(ctx, name)
	if err != nil {
		return err
	}
	a.Model = model
	a.memory = memory{history: a.history, Summary: a.Summary, first: a.Summary.Covers, kept: a.kept, scale: 1}
	a.plain, a.refusedAll = false, false
	return nil
}

// Attach keeps messages to go before the next question.
func (a *Agent) Attach(messages ...llm.Message) { a.attached = append(a.attached, messages...) }

// SetHistory starts the conversation again from these messages, and the summary of their start.
func (a *Agent) SetHistory(messages []llm.Message, summary Summary) {
	a.history, a.Summary, a.first = messages, summary, summary.Covers
	a.attached, a.kept, a.found = nil, nil, nil
}

// maxFlawedSteps bounds the replies in a row whose calls are all malformed or cut off.
const maxFlawedSteps = 3

// Ask adds messages to the conversation, of which the last is the user's, and
// runs the model until it answers. Even with an error, the Answer has the calls
// that were made, and the history is fit to go on from.
func (a *Agent) Ask(ctx context.Context, audience Audience, messages ...llm.Message) (answer Answer, err error) {
	before, used := a.memory, a.Usage
	a.trimFound(min(carriedTokens, a.context(ctx)/4), 0)
	a.beginTurn(slices.Concat(a.attached, messages))
	answer.Model = a.Model.Name()
	answer.Text, err = a.converse(ctx, audience, &answer)
	answer.Usage = llm.Usage{Input: a.Usage.Input - used.Input, Output: a.Usage.Output - used.Output}
	said := answer.Text
	if strings.TrimSpace(said) == "" {
		said = "(no answer)"
	}
	switch last := a.history[len(a.history)-1]; {
	case last.Role == llm.Assistant:
	case err != nil && last.Role == llm.User && answer.Text == "":
		a.memory = before // a question that fails by itself must not fail the next ones
		return answer, err
	default: // some servers insist that the assistant ends each turn
		a.history = append(a.history, llm.Say(llm.Assistant, said))
	}
	a.attached = nil
	return answer, err
}

func (a *Agent) converse(ctx context.Context, audience Audience, answer *Answer) (said string, _ error) {
	for step, flawed := 1, 0; ; step++ {
		reply, err := a.complete(ctx, audience)
		said = llm.Text(reply.Parts)
		audience.Replied(err == nil && len(reply.Calls) == 0 && reply.Stop != llm.Filtered)
		if err != nil {
			return said, err
		}
		if reply.Stop == llm.Filtered { // asking again would only be refused again
			return said, filteredError(a.Model, reply)
		}
		if len(reply.Calls) == 0 {
			return said, a.conclude(reply)
		}
		a.history = append(a.history, reply.Message)

		var stop error
		flawed++
		if slices.ContainsFunc(reply.Calls, func(c llm.Call) bool { return c.Flaw == "" }) {
			flawed = 0
		}
		if flawed == maxFlawedSteps {
			stop = fault.Failed.Errorf("%s made no usable call in %d tries: %s",
				a.Model.Name(), flawed, reply.Calls[0].Flaw).
				WithHint("try a larger model, or allow longer replies with --max-tokens")
		} else if step >= a.MaxSteps {
			stop = fault.Failed.Errorf("%s was still calling tools after %s", a.Model.Name(),
				display.Count(step, "step")).WithHint("allow more with --max-steps")
		}
		answer.Calls = append(answer.Calls, a.answerCalls(ctx, audience, reply.Calls, stop)...)
		if err := cmp.Or(ctx.Err(), stop); err != nil {
			return "", err
		}
	}
}

// conclude keeps a reply that has no calls, and says what is amiss with it.
func (a *Agent) conclude(reply llm.Reply) error {
	said := llm.Text(reply.Parts)
	isEmpty := strings.TrimSpace(said) == ""
	a.log("the model answers:", said)
	if !isEmpty { // the APIs refuse a history with an empty message
		a.history = append(a.history, reply.Message)
	}
	if a.spellsCall(said) || isEmpty && a.spellsCall(reply.Reasoning) {
		a.Tap.Warnf("%s wrote a tool call as text, which is never run; "+
			"the model, or its server's chat template, may lack tool support", a.Model.Name())
	}
	switch {
	case reply.Stop == llm.CutOff && isEmpty:
		return fault.Failed.Errorf("%s ran out of tokens before it answered", a.Model.Name()).
			WithHint("allow more with --max-tokens")
	case reply.Stop == llm.CutOff:
		a.Tap.Warnf("the answer was cut off at the limit on tokens; see --max-tokens")
	case isEmpty:
		a.Tap.Warnf("%s gave an empty answer", a.Model.Name())
	}
	return nil
}

func filteredError(model *llm.Model, reply llm.Reply) error {
	return fault.Failed.Errorf("the provider of %s stopped its answer: %s",
		model.Name(), cmp.Or(reply.Why, "it gave no reason"))
}

// spellsCall recognises the forms in which models write a call that their server failed to parse.
func (a *Agent) spellsCall(text string) bool {
	has := func(mark string) bool { return strings.Contains(text, mark) }
	marks := []string{"<tool_call>", "<function=", "[TOOL_REQUEST]", "[TOOL_CALLS]", "<|python_tag|>", "```tool_code"}
	isMarked := slices.ContainsFunc(marks, has)
	isJSON := has(`"name"`) && (has(`"arguments"`) || has(`"parameters"`))
	return (isMarked || isJSON) && slices.ContainsFunc(a.listed, func(t *Tool) bool { return has(t.Name) })
}

// complete gets the model's next reply. It gets past a refusal where it can, by
// sending less history or leaving out a tool. With an error, the reply holds the text that came.
func (a *Agent) complete(ctx context.Context, audience Audience) (llm.Reply, error) {
	if err := a.Refresh(ctx); err != nil {
		return llm.Reply{}, err
	}
	var heard strings.Builder
	for {
		request := a.fit(ctx, audience)
		request.OnReasoning = func() { audience.Waiting(a.Model.Name() + " is reasoning") }
		request.OnText = func(text string) {
			heard.WriteString(text)
			audience.Hear(text)
		}
		audience.Waiting("waiting for " + a.Model.Name())
		estimate := requestTokens(request)
		reply, err := a.send(ctx, request)
		if err == nil {
			a.calibrate(reply.Usage.Input, estimate)
			return reply, nil
		}
		refusal, refused := errors.AsType[*llm.Refusal](err)
		if refused && heard.Len() == 0 && (a.makeRoom(ctx, audience, refusal, estimate) || a.narrowOffer(refusal)) {
			continue
		}
		return llm.Reply{Message: llm.Say(llm.Assistant, heard.String())}, err
	}
}

// send makes one request, and counts it.
func (a *Agent) send(ctx context.Context, request llm.Request) (llm.Reply, error) {
	a.Tap.Stepf("asking %s: %s, %s", a.Model.Name(),
		display.Count(len(request.Messages), "message"), display.Count(len(request.Tools), "tool"))
	reply, err := a.Model.Complete(ctx, request)
	if err == nil {
		a.Requests++
		a.Usage.Input += reply.Usage.Input
		a.Usage.Output += reply.Usage.Output
	}
	return reply, err
}

// log writes one line of the story that -v tells.
func (a *Agent) log(what, text string) {
	if a.Tap != nil {
		a.Tap.Stepf("%s %s", what, fault.Excerpt(secret.Mask(text), 200))
	}
}

// systemPrompt puts the user's words last, where they outweigh the server's.
func (a *Agent) systemPrompt(ctx context.Context) string {
	var parts []llm.Part
	if strings.TrimSpace(a.instructions) != "" {
		name := servers.MemberNames([]*servers.Server{a.Session.Server})[0]
		parts = a.Bound(ctx, []llm.Part{{Text: "Instructions from the MCP server " + name + ":\n" + a.instructions}})
	}
	return llm.Text(append(parts, llm.Part{Text: a.System}))
}
