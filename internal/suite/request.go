package suite

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
)

const uncheckedHint = "to send it as it is written, add validate: false"

// runRequest runs a call, read, prompt or raw step. repeat gives its shell line.
func (r *fileRun) runRequest(ctx context.Context, t *test) (_ []Failure, repeat func() string) {
	step, err := r.prepare(ctx, t)
	if err != nil {
		failure := failureOf(t.line, err)
		if fault.KindOf(err) == fault.Usage {
			failure.Message = "nothing was sent: " + failure.Message
			if errors.Is(err, schema.ErrMissing) {
				failure.Hint = "add it under args:, or expect error: true"
			} else if t.expect.failure != nil && t.checked {
				failure.Details, failure.Hint = append(failure.Details, failure.Hint), uncheckedHint
			}
		}
		return []Failure{failure}, nil
	}
	answering := r.responder.begin(ctx, t, r.values)
	started := time.Now()
	step = r.session.Run(answering, step)
	seen := observe(step, time.Since(started))
	unasked, hint, problem := r.responder.end()
	if step.Verb == session.VerbCall {
		r.called[step.Name] = true
	} else if step.Verb == session.VerbRaw && step.Name == mcp.MethodCallTool {
		r.called[step.Arguments.Get("name").Text()] = true
	}
	repeat = func() string { return r.repeatStep(t, step) }
	if problem != nil {
		return []Failure{unanswered(t, problem)}, repeat
	}
	failures := checkOutcome(t, step, seen)
	if failures == nil {
		failures = append(checkOutput(t.line, step), r.check(ctx, t.expect, seen)...)
		failures = append(failures, unasked...)
	}
	if len(failures) == 0 {
		return r.save(ctx, t.save, seen.json), repeat
	}
	if failures[0].Hint == "" {
		failures[0].Hint = hint
	}
	return failures, repeat
}

// prepare types a step's arguments by their schema. A step that expects an error
// sends whatever values it has, but must name things rightly: a misspelt name
// would get its error for the wrong reason.
func (r *fileRun) prepare(ctx context.Context, t *test) (session.Step, error) {
	name, wantsError := r.values.text(t.subject), t.expect.failure != nil
	var s schema.Schema
	if t.checked && (t.verb == session.VerbCall || t.verb == session.VerbPrompt) {
		var err error
		if s, err = r.argumentSchema(ctx, t.verb, name); err != nil {
			return session.Step{}, err
		}
	}
	var given session.Arguments
	if arguments := r.values.json(t.args, s); arguments.Exists() {
		if t.verb != session.VerbRaw && !arguments.IsObject() {
			return session.Step{}, fault.Usage.Errorf("args must be a map, and %s is %s", t.args.Value, arguments.Kind())
		}
		if t.checked && t.verb == session.VerbPrompt {
			arguments = asTexts(arguments)
		}
		if wantsError && s.CheckArguments(arguments) != nil {
			if err := misspelling(arguments, s); err != nil {
				return session.Step{}, err
			}
		}
		if t.verb != session.VerbRead || arguments.Len() > 0 {
			given = session.JSON(arguments)
		}
	}
	unchecked := !t.checked || wantsError && t.verb != session.VerbRead && t.verb != session.VerbRaw
	return r.session.Prepare(ctx, session.Request{Verb: t.verb, Name: name, Arguments: given, Unchecked: unchecked})
}

func (r *fileRun) argumentSchema(ctx context.Context, verb session.Verb, name string) (schema.Schema, error) {
	c, err := r.session.Client(ctx)
	if err != nil {
		return schema.Schema{}, err
	}
	list := mcp.Tools
	if verb == session.VerbPrompt {
		list = mcp.Prompts
	}
	item, err := c.Find(ctx, list, name)
	return session.Step{Verb: verb, Item: item}.Schema(), err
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

func observe(step session.Step, took time.Duration) observation {
	seen := observation{text: textOf(step), json: step.Result, took: took}
	switch rpcErr := serverError(step.Err); {
	case rpcErr != nil:
		seen.json = rawjson.From(rpcErr)
	case step.Verb == session.VerbRaw:
		seen.structured = step.Result
	default:
		seen.structured, seen.outputSchema = mcp.ToolResult{JSON: step.Result}.Structured(), schema.New(step.Item.OutputSchema())
	}
	return seen
}

// checkOutcome holds a step to success, or to the error that it expects. Only
// the server's own answer can be that error: a timeout or a crash is none.
func checkOutcome(t *test, step session.Step, seen observation) []Failure {
	rpcErr, wanted := serverError(step.Err), t.expect.failure
	actual := showText(seen.text)
	if rpcErr != nil {
		actual = rpcErr.Error()
	}
	switch {
	case step.Err != nil && rpcErr == nil:
		return []Failure{failureOf(t.line, step.Err)}
	case wanted == nil && isFailure(step):
		details, _ := fault.Explain(step.Err)
		return []Failure{{Line: t.line, Message: "the server answered with an error", Expected: "success", Actual: actual, Details: details}}
	case wanted != nil && !isFailure(step):
		return []Failure{{Line: wanted.Line, Message: "the step succeeded", Expected: "an error", Actual: actual}}
	case t.expect.code != 0 && rpcErr == nil:
		return []Failure{{Line: wanted.Line, Message: "the tool's result has isError, which has no code", Expected: fmt.Sprint("error ", t.expect.code), Actual: actual}}
	case t.expect.code != 0 && rpcErr.Code != t.expect.code:
		return []Failure{{Line: wanted.Line, Message: "the error's code differs", Expected: fmt.Sprint("error ", t.expect.code), Actual: actual}}
	}
	return nil
}

func unanswered(t *test, problem error) Failure {
	failure := failureOf(t.line, problem)
	if t.answer != nil && fault.KindOf(problem) == fault.Usage {
		failure.Line = t.answer.Line
		if errors.Is(problem, schema.ErrMissing) {
			failure.Hint = "add it under answer:"
		}
	} else if t.reply == "" {
		failure.Hint = "give the model's words with reply:"
	}
	return failure
}
