package suite

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
)

// presets returns a test's answers to the server's questions. What it leaves open is up to the flags.
func (r *fileRun) presets(t *test) session.Presets {
	presets := session.Presets{Reply: r.values.text(t.reply)}
	switch {
	case isMap(t.answer):
		values := maps.Clone(r.values) // a question may outlast its step
		presets.Form = func(form schema.Schema) (rawjson.Value, error) { return values.fillForm(t, form), nil }
	case t.answer != nil:
		presets.Refusal = session.Action(t.answer.Value)
	case r.session.Options.Presets.Form == nil:
		presets.Refusal = session.Decline
	}
	return presets
}

// fillForm returns the answers that a form has fields for. The others may be meant for a later form.
func (v variables) fillForm(t *test, form schema.Schema) rawjson.Value {
	var members []rawjson.Member
	for name, value := range fields(t.answer) {
		if property, declared := form.Property(name.Value); declared {
			members = append(members, rawjson.Field(name.Value, v.json(value, property)))
		}
	}
	return rawjson.Object(members...)
}

// asked returns the server's questions of some methods during the running test.
func (r *fileRun) asked(methods ...string) (answers []client.Answer) {
	for _, step := range r.activity.sent() {
		answers = append(answers, step.Answers...)
	}
	return slices.DeleteFunc(answers, func(a client.Answer) bool { return !slices.Contains(methods, a.Method) })
}

// filled returns all that the running test, or else --answer, put into forms. Without either it returns nothing.
func (r *fileRun) filled(t *test) (filled rawjson.Value) {
	fill := r.presets(t).Form
	if t.answer == nil {
		fill = r.session.Options.Presets.Form
	}
	if fill == nil {
		return filled
	}
	for _, a := range r.asked(mcp.MethodElicit) {
		given, _ := fill(schema.New(a.Params.Get("requestedSchema"))) // checkAnswered reports a failure
		filled = filled.Or(rawjson.EmptyObject)
		for _, m := range given.Members() {
			filled = filled.With(m.Name, m.Value)
		}
	}
	return filled
}

// checkAnswered fails on the first of the server's questions that could not be answered.
func (r *fileRun) checkAnswered(t *test) []Failure {
	for _, a := range r.asked(mcp.MethodElicit, mcp.MethodSample) {
		if a.Err == nil {
			continue
		}
		failure := failureOf(t.line, fmt.Errorf("cannot answer the server's %s: %w", a.Method, a.Err))
		if t.answer != nil && fault.KindOf(a.Err) == fault.Usage {
			failure.Line = t.answer.Line
			if errors.Is(a.Err, schema.ErrMissing) {
				failure.Hint = "add it under answer:"
			}
		} else if t.reply == "" {
			failure.Hint = "give the model's words with reply:"
		}
		return []Failure{failure}
	}
	return nil
}

// checkAsked fails on each answer that the server never asked for.
func (r *fileRun) checkAsked(t *test) (failures []Failure) {
	fail := func(line int, message string) { failures = append(failures, Failure{Line: line, Message: message}) }
	if t.reply != "" && len(r.asked(mcp.MethodSample)) == 0 {
		fail(t.line, "the step has a reply, but the server asked for no sampling")
	}
	if t.answer != nil && len(r.asked(mcp.MethodElicit)) == 0 {
		fail(t.answer.Line, "the step has an answer, but the server asked nothing")
		return failures
	}
	filled := r.filled(t)
	for name := range fields(t.answer) {
		if !filled.Get(name.Value).Exists() {
			fail(name.Line, "the server's form has no field "+name.Value)
		}
	}
	return failures
}

// declinedHint explains a form that the test had no answer to, and is "" if there was none.
func (r *fileRun) declinedHint(t *test) string {
	forms := r.asked(mcp.MethodElicit)
	if len(forms) == 0 || t.answer != nil || r.session.Options.Presets.Form != nil {
		return ""
	}
	message := forms[len(forms)-1].Params.Get("message").Text()
	return fmt.Sprintf("the server asked %q, and was declined; fill in its form with answer:", message)
}
