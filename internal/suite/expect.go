package suite

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/display"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

// observation is what came back from one step.
type observation struct {
	text         string
	json         rawjson.Value // what jq sees
	structured   rawjson.Value
	outputSchema schema.Schema
	took         time.Duration
}

// check holds an observation to all expectations but error, calls and snapshot.
func (r *fileRun) check(ctx context.Context, e expectations, seen observation) []Failure {
	v := r.values
	var failures []Failure
	add := func(n *yaml.Node, f *Failure) {
		if f != nil {
			f.Line = n.Line
			failures = append(failures, *f)
		}
	}
	for _, n := range e.contains {
		add(n, checkContains(v.text(n.Value), seen.text))
	}
	if e.equals != nil {
		failures = append(failures, v.checkEquals(e.equals, seen)...)
	}
	for _, n := range e.matches {
		add(n, v.checkMatches(n.Value, seen.text))
	}
	if e.structured != nil {
		failures = append(failures, v.checkStructured(e.structured, seen)...)
	}
	for _, n := range e.conditions {
		add(n, r.checkCondition(ctx, n.Value, seen.json))
	}
	if e.within != nil && seen.took > e.limit {
		add(e.within, mismatch("the answer came too late", "within "+e.limit.String(), display.Duration(seen.took)))
	}
	return failures
}

// showText keeps an empty text, and the spaces at its ends, from being overlooked.
func showText(text string) string {
	if text == "" || strings.TrimSpace(text) != text {
		return rawjson.String(text).Raw()
	}
	return text
}

func mismatch(message, expected, actual string) *Failure {
	return &Failure{Message: message, Expected: expected, Actual: actual}
}

func vacuous(key string) *Failure {
	return &Failure{Message: key + " is empty once its variables are filled in, so any text would pass"}
}

func checkContains(want, text string) *Failure {
	if want == "" {
		return vacuous("contains")
	}
	if strings.Contains(text, want) {
		return nil
	}
	return mismatch("the text does not contain what was expected", showText(want), showText(text))
}

func (v variables) checkMatches(template, text string) *Failure {
	pattern, err := v.regexp(template)
	switch {
	case err != nil:
		return &Failure{Message: err.Error()}
	case v.text(template) == "":
		return vacuous("matches")
	case !pattern.MatchString(text):
		return mismatch("the text does not match", v.text(template), showText(text))
	}
	return nil
}

// checkEquals compares a scalar as text, less the last newline that YAML's |
// adds, and a map or list as JSON.
func (v variables) checkEquals(n *yaml.Node, seen observation) []Failure {
	want := v.json(n, seen.outputSchema)
	if n.Kind == yaml.ScalarNode && (!isWholeVariable(n) || !want.IsObject() && !want.IsArray()) {
		trimmed := func(text string) string { return strings.TrimSuffix(text, "\n") }
		return comparison{"the text", n.Line, true}.ofText(trimmed(v.text(n.Value)), trimmed(seen.text), "")
	}
	parsed, _ := rawjson.Parse(seen.text)
	if want.Equal(parsed) {
		return nil
	}
	got := seen.structured.Or(parsed).Or(rawjson.String(seen.text))
	return comparison{"the JSON", n.Line, true}.differences(want, got, "")
}

func (v variables) checkStructured(n *yaml.Node, seen observation) []Failure {
	want := v.json(n, seen.outputSchema)
	if !seen.structured.Exists() {
		return []Failure{{Line: n.Line, Message: "there is no structured content",
			Expected: want.Raw(), Actual: showText(seen.text),
			Hint: "for JSON in a text block, write jq: .content[0].text | fromjson | ..."}}
	}
	return comparison{"structured content", n.Line, false}.differences(want, seen.structured, "")
}

// checkCondition wants true and nothing else, since to jq even 0 and "" are true.
func (r *fileRun) checkCondition(ctx context.Context, template string, input rawjson.Value) *Failure {
	condition := r.file.expressions[template]
	outputs, err := condition.evaluate(ctx, input, r.values)
	isNoBoolean := func(output rawjson.Value) bool { return output.Kind() != rawjson.KindBool }
	failure := mismatch("the jq condition does not hold", r.values.text(template), input.Raw())
	switch {
	case err != nil:
		failure.Message = err.Error()
	case len(outputs) == 0 || slices.ContainsFunc(outputs, isNoBoolean):
		failure.Message = "the jq expression gives neither true nor false"
		failure.Actual = showOutputs(outputs)
		failure.Hint = "end it with a comparison, such as == 3 or != null"
	case !slices.ContainsFunc(outputs, rawjson.False.Equal):
		return nil
	case condition.left != "":
		if left, err := compileExpression(condition.left); err == nil {
			compared, _ := left.evaluate(ctx, input, r.values) // it has just run as a part of the whole
			failure.Actual = r.values.text(condition.left) + " is " + showOutputs(compared)
		}
	}
	return failure
}

// save stores what each of a step's expressions picks from its answer.
func (r *fileRun) save(ctx context.Context, expressions *yaml.Node, input rawjson.Value) []Failure {
	picked := variables{}
	var failures []Failure
	for name, source := range fields(expressions) {
		outputs, err := r.file.expressions[source.Value].evaluate(ctx, input, r.values)
		if err == nil && (len(outputs) != 1 || !outputs[0].IsSet()) {
			err = fmt.Errorf("%s gives %s, and not one value", source.Value, showOutputs(outputs))
		}
		if err != nil {
			message := fmt.Sprintf("cannot save %s: %v", name.Value, err)
			failures = append(failures, Failure{Line: name.Line, Message: message, Actual: input.Raw()})
			continue
		}
		picked[name.Value] = outputs[0]
	}
	maps.Copy(r.values, picked)
	return failures
}
