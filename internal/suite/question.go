package suite

import (
	"cmp"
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
func (r *fileRun) runQuestion(ctx context.Context, t *test) (failures []Failure, repeat string) {
	question := r.values.text(t.subject)
	words := []string{question}
	var allow []string
	for _, glob := range t.allow {
		allow = append(allow, r.values.text(glob.Value))
		words = append(words, "--allow", r.values.text(glob.Value))
	}
	var answer rawjson.Value // of the last run that passed
	passed, failed := 0, 0
	for passed < t.pass && failed <= t.runs-t.pass && ctx.Err() == nil {
		latest := r.attempt(ctx, t, func(ctx context.Context) []Failure {
			got, failures := r.askOnce(ctx, t, question, allow)
			if len(failures) == 0 {
				answer = got
			}
			return failures
		})
		if len(latest) == 0 {
			passed++
			continue
		}
		if failed == 0 {
			failures = latest
		}
		failed++
	}
	if passed >= t.pass {
		failures = r.save(ctx, t.save, answer)
	} else if t.runs > 1 {
		message := fmt.Sprintf("%d of %d runs must pass, and %d of the first %d failed; the first of them follows",
			t.pass, t.runs, failed, passed+failed)
		failures = slices.Insert(failures, 0, Failure{Line: t.line, Message: message})
	}
	if len(failures) == 0 {
		return nil, ""
	}
	return failures, r.repeatLine(t, string(verbAsk), words...)
}

func (r *fileRun) askOnce(ctx context.Context, t *test, question string, allow []string) (rawjson.Value, []Failure) {
	started := time.Now()
	answer, err := r.ask(ctx, question, allow)
	seen := observation{text: answer.Text, json: answer.JSON(), took: time.Since(started)}
	if err != nil {
		return seen.json, []Failure{failureOf(t.line, err)}
	}
	if failures := r.checkAnswered(t); failures != nil {
		return seen.json, failures
	}
	failures := r.checkAsked(t)
	for _, step := range r.activity.sent() {
		if step.Err == nil {
			failures = append(failures, checkOutput(t.line, step)...)
		} else if serverError(step.Err) == nil { // a crash or a timeout, which the model may talk over
			failures = append(failures, failureOf(t.line, fmt.Errorf("the call to %s: %w", step.Name, step.Err)))
		}
	}
	if t.expect.calls != nil {
		failures = append(failures, r.checkCalls(ctx, "the model", t.expect.calls, answer.Calls)...)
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
func (r *fileRun) checkCalls(ctx context.Context, caller string, expected *yaml.Node, calls []agent.Call) []Failure {
	made := make([]string, len(calls))
	for i, call := range calls {
		made[i] = call.Name + " " + call.Arguments.OneLine()
	}
	unexpected := func(n *yaml.Node, message, call string) []Failure {
		actual := cmp.Or(strings.Join(made, "\n"), "no call")
		return []Failure{{Line: n.Line, Message: message, Expected: strings.TrimSpace(call), Actual: actual}}
	}
	if len(calls) > 0 && len(expected.Content) == 0 {
		return unexpected(expected, caller+" called a tool", "no call")
	}
	var failures []Failure
	for _, n := range expected.Content {
		tool := r.tool(ctx, r.values.text(get(n, "tool").Value))
		if err := r.session.Server.WhyWithheld(mcp.Tools, tool.ID); err != nil {
			return []Failure{failureOf(n.Line, err)}
		}
		arguments := r.values.json(get(n, "args"), session.Step{Item: tool}.Schema())
		at := slices.IndexFunc(calls, func(call agent.Call) bool {
			return call.Name == tool.ID &&
				(!arguments.IsSet() || comparison{}.differences(arguments, call.Arguments, "") == nil)
		})
		if at < 0 {
			missing := unexpected(n, caller+" did not make an expected call", tool.ID+" "+arguments.Text())
			failures = append(failures, missing...)
		}
		calls = calls[at+1:]
	}
	return failures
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
