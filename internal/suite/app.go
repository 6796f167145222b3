package suite

import (
	"context"
	"slices"
	"time"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/agent"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
	"mcpry/internal/web/apphost"
	"mcpry/internal/web/headless"
)

// verbApp calls a tool, and works its view in a browser.
const verbApp session.Verb = "app"

// action is one thing that a user does in a view. Without a value it is a click.
type action struct{ label, value *yaml.Node }

func (p *parser) actions(n *yaml.Node) (actions []action) {
	if n == nil {
		return nil
	}
	if n.Kind != yaml.SequenceNode || len(n.Content) == 0 {
		p.fail(mistake(n.Line, "do must be a list, as in [{fill: {City: Paris}}, {click: Show}]"))
	}
	for _, item := range n.Content {
		p.keys(item, "an action", []string{"click", "fill"})
		click, fill := get(item, "click"), p.settings(get(item, "fill"), "fill")
		switch {
		case click != nil && fill != nil:
			p.fail(mistake(item.Line, "this action has both click and fill").WithHint(`start each action with "- "`))
		case click != nil:
			p.text(click, "click")
			actions = append(actions, action{label: click})
		case fill == nil || len(fill.Content) == 0:
			p.fail(mistake(item.Line, "this action does nothing").WithHint("write click: Show, or fill: {City: Paris}"))
		}
		for label, value := range fields(fill) {
			actions = append(actions, action{label, value})
		}
	}
	return actions
}

// runApp runs an app step. With failures comes the shell line that opens the view.
func (r *fileRun) runApp(ctx context.Context, t *test) (failures []Failure, repeat string) {
	call := *t
	call.verb = session.VerbCall
	step, err := r.prepare(ctx, &call)
	if err != nil {
		return []Failure{unsent(t, err)}, ""
	}
	failures = r.attempt(ctx, t, func(ctx context.Context) []Failure {
		started := time.Now()
		page, err := headless.Show(ctx, r.session, step, apphost.Options{})
		if err != nil {
			return []Failure{failureOf(t.line, err)}
		}
		defer page.Close()
		if failure := checkOutcome(t, page.Step, observe(page.Step)); failure != nil {
			return []Failure{*failure}
		}
		if failures := slices.Concat(checkOutput(t.line, page.Step), r.act(ctx, t, page)); failures != nil {
			return failures
		}
		return r.awaitView(ctx, t, page, started)
	})
	if len(failures) == 0 {
		return nil, ""
	}
	for i, sent := range r.activity.sent() { // the first is the step's own; a view seldom shows why a later one failed
		if i > 0 && sent.ToolFailed() {
			why := "the view's call of " + sent.Name + " failed: " + showText(textOf(sent))
			failures[0].Details = append(failures[0].Details, why)
		}
	}
	words := append([]string{step.Name}, step.Schema().Words(step.Arguments)...)
	return failures, r.repeatLine(t, string(verbApp), words...)
}

// act does a step's actions, and stops at a view that has failed.
func (r *fileRun) act(ctx context.Context, t *test, page *headless.Page) []Failure {
	for _, a := range t.actions {
		err := page.Err()
		if label := r.values.text(a.label.Value); err == nil && a.value == nil {
			err = page.Click(ctx, label)
		} else if err == nil {
			err = page.Fill(ctx, label, r.values.text(a.value.Value))
		}
		if err != nil {
			failure := failureOf(a.label.Line, err)
			failure.Actual = showText(page.Report(ctx).Text)
			return []Failure{failure}
		}
	}
	return nil
}

// awaitView gives a view time to meet a step's expectations, and saves the step's variables if it does.
func (r *fileRun) awaitView(ctx context.Context, t *test, page *headless.Page, started time.Time) []Failure {
	report := page.Await(ctx, func(report apphost.Report) bool {
		return report.Err() != nil || len(r.checkView(ctx, t, report, 0)) == 0
	})
	if err := report.Err(); err != nil {
		return []Failure{failureOf(t.line, err)}
	}
	failures := slices.Concat(r.checkAnswered(t), r.checkView(ctx, t, report, time.Since(started)), r.checkAsked(t))
	if len(failures) > 0 {
		return failures
	}
	return r.save(ctx, t.save, rawjson.From(report))
}

func (r *fileRun) checkView(ctx context.Context, t *test, report apphost.Report, took time.Duration) []Failure {
	failures := r.check(ctx, t.expect, observation{text: report.Text, json: rawjson.From(report), took: took})
	if t.expect.calls == nil {
		return failures
	}
	var calls []agent.Call
	for _, call := range report.Calls {
		if call.Refused { // it is shown, but meets no expectation
			call.Tool += " (refused)"
		}
		calls = append(calls, agent.Call{Name: call.Tool, Arguments: call.Arguments})
	}
	return append(failures, r.checkCalls(ctx, "the view", t.expect.calls, calls)...)
}
