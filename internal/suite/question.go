package suite

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/agent"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
)

// runQuestion runs an ask step. Each run costs money, so it stops as soon as the verdict is sure.
func (r *fileRun) runQuestion(ctx context.Context, t *test) (_ []Failure, repeat func() string) {
	question, allow := r.values.text(t.subject), make([]string, len(t.allow))
	for i, glob := range t.allow {
		allow[i] = r.values.text(glob.Value)
	}
	repeat = func() string { return r.repeatQuestion(t, question, allow) }
	var answer rawjson.Value
	var first []Failure
	passed, failed := 0, 0
	for passed < t.pass && failed <= t.runs-t.pass && ctx.Err() == nil {
		got, failures := r.askOnce(ctx, t, question, allow)
		if len(failures) == 0 {
			answer, passed = got, passed+1
		} else if failed++; first == nil {
			first = failures
		}
	}
	switch {
	case passed >= t.pass:
		return r.save(ctx, t.save, answer), repeat
	case t.runs > 1:
		message := fmt.Sprintf("%d of %d runs must pass, and %d of the first %d failed; the first of them follows", t.pass, t.runs, failed, passed+failed)
		return append([]Failure{{Line: t.line, Message: message}}, first...), repeat
	}
	return first, repeat
}

func (r *fileRun) askOnce(ctx context.Context, t *test, question string, allow []string) (rawjson.Value, []Failure) {
	answering := r.responder.begin(ctx, t, r.values)
	started := time.Now()
	answer, err := r.ask(answering, question, allow)
	seen := observation{text: answer.Text, json: answer.JSON(), took: time.Since(started)}
	failures, _, problem := r.responder.end()
	switch {
	case err != nil:
		return seen.json, []Failure{failureOf(t.line, err)}
	case problem != nil:
		return seen.json, []Failure{unanswered(t, problem)}
	}
	for _, call := range answer.Calls {
		if !call.Ran {
			continue
		}
		r.called[call.Tool] = true
		if call.Err == nil {
			failures = append(failures, checkOutput(t.line, session.Step{Verb: session.VerbCall, Item: r.tool(ctx, call.Tool), Result: call.Result})...)
		} else if serverError(call.Err) == nil { // a crash or a timeout, which the model may talk over
			failures = append(failures, failureOf(t.line, fmt.Errorf("the call to %s: %w", call.Tool, call.Err)))
		}
	}
	if t.expect.calls != nil {
		failures = append(failures, r.checkCalls(ctx, t.expect.calls, answer.Calls)...)
	}
	return seen.json, append(failures, r.check(ctx, t.expect, seen)...)
}

// tool returns a listed tool, or one with only its name.
func (r *fileRun) tool(ctx context.Context, name string) mcp.Item {
	if c, err := r.session.Client(ctx); err == nil {
		if tool, err := c.Find(ctx, mcp.Tools, name); err == nil {
			return tool
		}
	}
	return mcp.Item{ID: name}
}

// checkCalls looks for the expected calls in order, with any others between them. An empty list expects none.
func (r *fileRun) checkCalls(ctx context.Context, expected *yaml.Node, calls []agent.Call) []Failure {
	made := make([]string, len(calls))
	for i, call := range calls {
		made[i] = call.Tool + " " + call.Arguments.OneLine()
	}
	if len(calls) == 0 {
		made = []string{"no call"}
	} else if len(expected.Content) == 0 {
		return []Failure{{Line: expected.Line, Message: "the model called a tool", Expected: "no call", Actual: strings.Join(made, "\n")}}
	}
	for _, n := range expected.Content {
		tool := r.tool(ctx, r.values.text(get(n, "tool").Value))
		arguments := r.values.json(get(n, "args"), session.Step{Item: tool}.Schema())
		at := slices.IndexFunc(calls, func(call agent.Call) bool {
			return call.Tool == tool.ID && (!arguments.IsSet() || subset(arguments, call.Arguments, "") == nil)
		})
		if at < 0 {
			return []Failure{{Line: n.Line, Message: "the model did not make an expected call", Expected: strings.TrimSpace(tool.ID + " " + arguments.Text()), Actual: strings.Join(made, "\n")}}
		}
		calls = calls[at+1:]
	}
	return nil
}

// ask answers a question with no history and nobody to ask. A call that allow does not name is not run, whatever
// the flags approve, and is no error: a test may expect the model to pick a tool that must never really run.
func (r *fileRun) ask(ctx context.Context, question string, allow []string) (agent.Answer, error) {
	if strings.TrimSpace(question) == "" {
		return agent.Answer{}, fault.Usage.Errorf("the question is empty")
	}
	options := r.runner.Agent
	options.Policy = agent.Policy{Allow: allow}
	return agent.AskOnce(ctx, r.session, r.runner.Models, options, strings.TrimSpace(question))
}
