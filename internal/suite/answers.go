package suite

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"mcpry/internal/interact"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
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
	*interact.Responder

	mu       sync.Mutex
	step     *test
	values   variables
	asked    map[string]bool // by method
	filled   rawjson.Value   // the fields that some form had, as it typed them
	problem  error
	declined string // the message of a form that the step has no answer to
}

func (r *responder) begin(step *test, values variables) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.step, r.values, r.problem, r.declined = step, values, nil, ""
	r.asked, r.filled = map[string]bool{}, rawjson.EmptyObject
}

// Respond answers one question.
func (r *responder) Respond(ctx context.Context, q client.Question) (rawjson.Value, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.step == nil {
		return r.Responder.Respond(ctx, q)
	}
	r.asked[q.Method] = true
	result, err := r.respond(ctx, q)
	if err != nil && r.problem == nil && (q.Method == mcp.MethodElicit || q.Method == mcp.MethodSample) {
		r.problem = fmt.Errorf("cannot answer the server's %s: %w", q.Method, err)
	}
	return result, err
}

func (r *responder) respond(ctx context.Context, q client.Question) (rawjson.Value, error) {
	inner, answer := *r.Responder, r.step.answer
	action := func(name string) (rawjson.Value, error) {
		return rawjson.Object(rawjson.Field("action", rawjson.String(name))), nil
	}
	switch {
	case q.Method == mcp.MethodSample && r.step.reply != "":
		inner.Reply = r.values.text(r.step.reply)
	case q.Method != mcp.MethodElicit:
	case answer == nil && len(inner.Answers) == 0:
		r.declined = q.Params.Get("message").Text()
		return action(actionDecline)
	case answer == nil:
	case answer.kind == scalarNode:
		return action(answer.text)
	default:
		form := schema.New(q.Params.Get("requestedSchema"))
		members := slices.DeleteFunc(slices.Clone(r.values.json(answer, form).Members()), func(m rawjson.Member) bool {
			_, declared := form.Property(m.Name)
			if declared {
				r.filled = r.filled.With(m.Name, m.Value)
			}
			return !declared // it may be meant for a later form
		})
		ctx = interact.WithAnswers(ctx, []string{rawjson.Object(members...).Raw()})
	}
	return inner.Respond(ctx, q)
}

// end returns why the server could not be answered, or else the failures of
// answers that it never asked for. The hint explains a form that was declined.
func (r *responder) end() (unasked []Failure, hint string, problem error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	step := r.step
	r.step = nil
	if r.declined != "" {
		hint = fmt.Sprintf("the server asked %q, and was declined; fill in its form with answer:", r.declined)
	}
	if step.reply != "" && !r.asked[mcp.MethodSample] {
		unasked = append(unasked, Failure{Line: step.line, Message: "the step has a reply, but the server asked for no sampling"})
	}
	if step.answer != nil && !r.asked[mcp.MethodElicit] {
		unasked = append(unasked, Failure{Line: step.answer.line, Message: "the step has an answer, but the server asked nothing"})
	} else if step.answer != nil {
		for _, f := range step.answer.fields {
			if !r.filled.Get(f.name).Exists() {
				unasked = append(unasked, Failure{Line: f.line, Message: "the server's form has no field " + f.name})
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
