package suite

import (
	"context"
	"fmt"
	"sync"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
)

// What a form can be answered with.
const (
	actionAccept  = "accept"
	actionDecline = "decline"
	actionCancel  = "cancel"
)

// responder answers a server's questions from the step that is running, and
// leaves the rest to the flags.
type responder struct {
	hasFlags bool // --answer was given

	mu       sync.Mutex
	step     *test
	asked    map[string]bool // by method
	filled   rawjson.Value   // the fields that some form had, as it typed them
	problem  error
	declined string // the message of a form that the step has no answer to
}

// begin returns a context under which the server gets a step's answers.
func (r *responder) begin(ctx context.Context, step *test, values variables) context.Context {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.step, r.problem, r.declined = step, nil, ""
	r.asked, r.filled = map[string]bool{}, rawjson.EmptyObject
	presets := session.Presets{Reply: values.text(step.reply)}
	switch answer := step.answer; {
	case answer == nil && !r.hasFlags:
		presets.Refusal = session.Decline
	case answer == nil:
	case answer.Kind == yaml.ScalarNode:
		presets.Refusal = session.Action(answer.Value)
	default:
		presets.Form = func(form schema.Schema) (rawjson.Value, error) { return r.fill(form, values.json(answer, form)), nil }
	}
	return session.WithPresets(ctx, presets)
}

// fill keeps the answers that a form has fields for. The others may be meant for a later form.
func (r *responder) fill(form schema.Schema, answers rawjson.Value) rawjson.Value {
	r.mu.Lock()
	defer r.mu.Unlock()
	var kept []rawjson.Member
	for _, m := range answers.Members() {
		if _, declared := form.Property(m.Name); declared {
			kept, r.filled = append(kept, m), r.filled.With(m.Name, m.Value)
		}
	}
	return rawjson.Object(kept...)
}

// note learns what the server asked during a request.
func (r *responder) note(sent session.Step) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, a := range sent.Answers {
		r.asked[a.Method] = true
		if a.Err != nil && r.problem == nil && (a.Method == mcp.MethodElicit || a.Method == mcp.MethodSample) {
			r.problem = fmt.Errorf("cannot answer the server's %s: %w", a.Method, a.Err)
		}
		if a.Method == mcp.MethodElicit && r.step.answer == nil && !r.hasFlags {
			r.declined = a.Params.Get("message").Text()
		}
	}
}

// end returns why the server could not be answered, or else the failures of
// answers that it never asked for. The hint explains a form that was declined.
func (r *responder) end() (unasked []Failure, hint string, problem error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	step := r.step
	if r.declined != "" {
		hint = fmt.Sprintf("the server asked %q, and was declined; fill in its form with answer:", r.declined)
	}
	if step.reply != "" && !r.asked[mcp.MethodSample] {
		unasked = append(unasked, Failure{Line: step.line, Message: "the step has a reply, but the server asked for no sampling"})
	}
	if step.answer != nil && !r.asked[mcp.MethodElicit] {
		unasked = append(unasked, Failure{Line: step.answer.Line, Message: "the step has an answer, but the server asked nothing"})
	} else if step.answer != nil {
		for key := range fields(step.answer) {
			if !r.filled.Get(key.Value).Exists() {
				unasked = append(unasked, Failure{Line: key.Line, Message: "the server's form has no field " + key.Value})
			}
		}
	}
	return unasked, hint, r.problem
}

// answered returns what the last step filled in.
func (r *responder) answered() rawjson.Value {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.filled
}
