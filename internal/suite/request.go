package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
)

// runRequest runs a call, read, prompt or raw step. With failures comes the shell line that sends it again.
func (r *fileRun) runRequest(ctx context.Context, t *test) (failures []Failure, repeat string) {
	step, err := r.prepare(ctx, t)
	if err != nil {
		return []Failure{unsent(t, err)}, ""
	}
	failures = r.attempt(ctx, t, func(ctx context.Context) []Failure {
		step = r.session.Run(ctx, step)
		return r.checkRequest(ctx, t, step, observe(step))
	})
	if len(failures) == 0 {
		return nil, ""
	}
	failures[0].Hint = cmp.Or(failures[0].Hint, r.declinedHint(t))
	words := step.Words()
	return failures, r.repeatLine(t, words[0], words[1:]...)
}

// checkRequest holds a step that has run to all that its test says, and saves its variables if it passes.
func (r *fileRun) checkRequest(ctx context.Context, t *test, step session.Step, seen observation) []Failure {
	if failures := r.checkAnswered(t); failures != nil {
		return failures
	}
	var failures []Failure
	if failure := checkOutcome(t, step, seen); failure != nil {
		failures = append(failures, *failure)
		if t.expect.failure == nil || !isFailure(step) { // the expectations are about another kind of answer
			return failures
		}
	}
	failures = slices.Concat(failures, checkOutput(t.line, step), r.check(ctx, t.expect, seen), r.checkAsked(t))
	failures = append(failures, r.checkSnapshot(ctx, t, seen.json, r.runner.Update && len(failures) == 0)...)
	if len(failures) > 0 {
		return failures
	}
	return r.save(ctx, t.save, seen.json)
}

// unsent explains why a step could not be prepared.
func unsent(t *test, err error) Failure {
	failure := failureOf(t.line, err)
	if fault.KindOf(err) != fault.Usage || filter.IsWithheld(err) {
		return failure
	}
	failure.Message = "nothing was sent: " + failure.Message
	if errors.Is(err, schema.ErrMissing) {
		failure.Hint = "add it under args:, or expect error: true"
	} else if t.expect.failure != nil && t.checked {
		failure.Details = append(failure.Details, failure.Hint)
		failure.Hint = "to send it as it is written, add validate: false"
	}
	return failure
}

// prepare types a step's arguments by their schema. A step that expects an error
// sends whatever values it has, but must name things rightly: a misspelt name
// would get its error for the wrong reason.
func (r *fileRun) prepare(ctx context.Context, t *test) (session.Step, error) {
	isTyped := t.checked && (t.verb == session.VerbCall || t.verb == session.VerbPrompt)
	mayBreakSchema := isTyped && t.expect.failure != nil
	request := session.Request{Verb: t.verb, Name: r.values.text(t.subject), Unchecked: !t.checked || mayBreakSchema}
	if t.args != nil && (t.verb != session.VerbRead || r.values.json(t.args, schema.Schema{}).Raw() != "{}") {
		request.Arguments = func(wanted schema.Schema) (rawjson.Value, error) {
			if !isTyped {
				wanted = schema.Schema{}
			}
			return r.values.arguments(t, wanted)
		}
	}
	step, err := r.session.Prepare(ctx, request)
	switch {
	case err != nil || !mayBreakSchema:
		return step, err
	case !step.Item.JSON.Exists(): // it is not listed, and the session can say what is
		request.Unchecked = false
		return r.session.Prepare(ctx, request)
	case step.Schema().CheckArguments(step.Arguments) != nil:
		return step, misspelling(step.Arguments, step.Schema())
	}
	return step, nil
}

func (v variables) arguments(t *test, wanted schema.Schema) (rawjson.Value, error) {
	arguments := v.json(t.args, wanted)
	switch {
	case t.verb != session.VerbRaw && !arguments.IsObject():
		return arguments, fault.Usage.Errorf("args must be a map, and %s is %s", t.args.Value, arguments.Kind())
	case t.checked && t.verb == session.VerbPrompt:
		return asTexts(arguments), nil
	}
	return arguments, nil
}

// asTexts lets a saved number fill in a prompt, whose arguments are all text.
func asTexts(arguments rawjson.Value) rawjson.Value {
	var members []rawjson.Member
	for _, m := range arguments.Members() {
		if m.Value.IsSet() {
			m.Value = rawjson.String(m.Value.Text())
		}
		members = append(members, m)
	}
	return rawjson.Object(members...)
}

// misspelling finds an undeclared argument that is close to a declared one which is not given.
func misspelling(arguments rawjson.Value, s schema.Schema) error {
	var absent []string
	for _, p := range s.Properties() {
		if !arguments.Get(p.Name).Exists() {
			absent = append(absent, p.Name)
		}
	}
	for _, m := range arguments.Members() {
		if _, declared := s.Property(m.Name); !declared && suggest.Nearest(m.Name, absent) != "" {
			return fault.Usage.Errorf("unknown argument %s", m.Name).WithHint("%s", suggest.Hint(m.Name, absent))
		}
	}
	return nil
}

func observe(step session.Step) observation {
	seen := observation{text: textOf(step), json: step.Result, took: step.Took}
	switch rpcErr := serverError(step.Err); {
	case rpcErr != nil:
		seen.json = rawjson.From(rpcErr)
	case step.Verb == session.VerbRaw:
		seen.structured = step.Result
	case step.Verb == session.VerbRead && len(step.Contents()) == 1:
		data, _ := step.Contents()[0].Bytes() // what cannot be decoded is no JSON
		seen.structured = jsonIn(string(data))
	default:
		seen.structured = mcp.ToolResult{JSON: step.Result}.Structured()
		seen.outputSchema = schema.New(step.Item.OutputSchema())
	}
	return seen
}

// checkOutcome holds a step to success, or to the error that it expects. Only
// the server's own answer can be that error: a timeout, a crash or a filter's refusal is none.
func checkOutcome(t *test, step session.Step, seen observation) *Failure {
	rpcErr, wanted := serverError(step.Err), t.expect.failure
	actual := showText(seen.text)
	if rpcErr != nil {
		actual = rpcErr.Error()
	}
	differs := func(line int, message, expected string) *Failure {
		details, _ := fault.Explain(step.Err)
		return &Failure{Line: line, Message: message, Expected: expected, Actual: actual, Details: details}
	}
	switch code := t.expect.code; {
	case step.Err != nil && rpcErr == nil:
		return new(failureOf(t.line, step.Err))
	case wanted == nil && isFailure(step):
		return differs(t.line, "the server answered with an error", "success")
	case wanted != nil && !isFailure(step):
		return differs(wanted.Line, "the step succeeded", "an error")
	case code != 0 && rpcErr == nil:
		return differs(wanted.Line, "the tool's result has isError, which has no code", fmt.Sprint("error ", code))
	case code != 0 && rpcErr.Code != code:
		return differs(wanted.Line, "the error's code differs", fmt.Sprint("error ", code))
	}
	return nil
}

// checkOutput holds a tool's successful result to what real clients take.
func checkOutput(line int, step session.Step) []Failure {
	breach := breachOf(step)
	if breach == nil {
		return nil
	}
	failure := failureOf(line, breach)
	failure.Actual = breach.Actual.Raw()
	return []Failure{failure}
}

// serverError returns the error that the server itself answered with. One of
// ours that merely wraps such an error, as a refusal to sample does, is none.
func serverError(err error) *jsonrpc.Error {
	if rpcErr, ok := errors.AsType[*jsonrpc.Error](err); ok && rpcErr.Error() == err.Error() {
		return rpcErr
	}
	return nil
}

// toolOf returns the tool that a step calls, or "".
func toolOf(step session.Step) string {
	switch {
	case step.Verb == session.VerbCall:
		return step.Name
	case step.Verb == session.VerbRaw && step.Name == mcp.MethodCallTool:
		return step.Arguments.Get("name").Text()
	}
	return ""
}

// breachOf returns what real clients would reject in a tool's result, or nil. A raw call is held to no
// outputSchema, and may end in what a client would follow up, such as a task: raw is how those are tested.
func breachOf(step session.Step) *session.Breach {
	if tool := toolOf(step); tool != "" && step.Verb == session.VerbRaw {
		resultType := step.Result.Get("resultType").Text()
		if step.Result.Get("task").Exists() || resultType != "" && resultType != "complete" {
			return nil
		}
		step.Verb, step.Name, step.Item = session.VerbCall, tool, mcp.Item{ID: tool}
	}
	breach, _ := errors.AsType[*session.Breach](step.Judge())
	return breach
}

// isFailure reports whether the server answered a step with an error of either kind.
func isFailure(step session.Step) bool {
	isTool := step.Verb == session.VerbCall || step.Verb == session.VerbRaw
	return serverError(step.Err) != nil || isTool && step.Result.Get("isError").Bool()
}

// textOf returns a step's answer as its command prints it.
func textOf(step session.Step) string {
	if rpcErr := serverError(step.Err); rpcErr != nil {
		return rpcErr.Message
	}
	if step.Verb == session.VerbRaw {
		return step.Result.Raw()
	}
	if contents := step.Contents(); len(contents) > 0 {
		return describe(contents)
	}
	return mcp.ToolResult{JSON: step.Result}.Structured().Text()
}

func describe(contents []mcp.Content) string {
	texts := make([]string, len(contents))
	for i, c := range contents {
		texts[i] = c.Describe()
	}
	return strings.Join(texts, "\n")
}
