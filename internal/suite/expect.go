package suite

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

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

// check holds an observation to all expectations but error and calls.
func (r *fileRun) check(ctx context.Context, e expectations, seen observation) []Failure {
	v := r.values
	var failures []Failure
	add := func(n *node, f *Failure) {
		if f != nil {
			f.Line = n.line
			failures = append(failures, *f)
		}
	}
	for _, n := range e.contains {
		add(n, checkContains(v.text(n.text), seen.text))
	}
	if e.equals != nil {
		add(e.equals, v.checkEquals(e.equals, seen))
	}
	for _, n := range e.matches {
		add(n, v.checkMatches(n.text, seen.text))
	}
	if e.structured != nil {
		add(e.structured, checkStructured(v.json(e.structured, seen.outputSchema), seen))
	}
	for _, n := range e.conditions {
		add(n, r.checkCondition(ctx, n.text, seen.json))
	}
	if e.within != nil && seen.took > e.limit {
		add(e.within, &Failure{Message: "the answer came too late", Expected: "within " + e.limit.String(), Actual: display.Duration(seen.took)})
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
	return &Failure{Message: "the text does not contain what was expected", Expected: showText(want), Actual: showText(text)}
}

func (v variables) checkMatches(template, text string) *Failure {
	pattern, err := v.regexp(template)
	switch {
	case err != nil:
		return &Failure{Message: err.Error()}
	case v.text(template) == "":
		return vacuous("matches")
	case !pattern.MatchString(text):
		return &Failure{Message: "the text does not match", Expected: v.text(template), Actual: showText(text)}
	}
	return nil
}

// checkEquals compares a scalar as text, less the last newline that YAML's |
// adds, and a map or list as JSON.
func (v variables) checkEquals(n *node, seen observation) *Failure {
	if want := v.json(n, seen.outputSchema); n.kind != scalarNode || isWholeVariable(n) && (want.IsObject() || want.IsArray()) {
		parsed, _ := rawjson.Parse(seen.text)
		if want.Equal(seen.structured) || want.Equal(parsed) {
			return nil
		}
		return &Failure{Message: "the JSON differs", Expected: want.Raw(), Actual: showText(seen.structured.Or(rawjson.String(seen.text)).Text())}
	}
	want, text := strings.TrimSuffix(v.text(n.text), "\n"), strings.TrimSuffix(seen.text, "\n")
	if want == text {
		return nil
	}
	wantLines, lines := strings.Split(want, "\n"), strings.Split(text, "\n")
	for i := range min(len(wantLines), len(lines)) {
		if wantLines[i] != lines[i] && len(wantLines) > 1 && len(lines) > 1 {
			return &Failure{Message: fmt.Sprintf("the text differs at its line %d", i+1), Expected: showText(wantLines[i]), Actual: showText(lines[i])}
		}
	}
	return &Failure{Message: "the text differs", Expected: showText(want), Actual: showText(text)}
}

func checkStructured(want rawjson.Value, seen observation) *Failure {
	if !seen.structured.Exists() {
		return &Failure{Message: "there is no structured content", Expected: want.Raw(), Actual: showText(seen.text),
			Hint: "for JSON in a text block, write jq: .content[0].text | fromjson | ..."}
	}
	return subset(want, seen.structured, "")
}

// subset finds where got lacks what want has. A map may have more keys, unless
// want's is empty. A list must have the same length and order.
func subset(want, got rawjson.Value, path string) *Failure {
	differs := func(how string) *Failure {
		return &Failure{Message: strings.TrimSpace("structured content " + path + " " + how), Expected: want.Raw(), Actual: got.Raw()}
	}
	switch {
	case want.IsObject() && got.IsObject() && want.Len() > 0:
		members := map[string]rawjson.Value{}
		for _, m := range got.Members() {
			members[m.Name] = m.Value
		}
		for _, m := range want.Members() {
			if !members[m.Name].Exists() {
				return differs("has no field " + m.Name)
			}
			if failure := subset(m.Value, members[m.Name], path+jqField(m.Name)); failure != nil {
				return failure
			}
		}
	case want.IsArray() && got.IsArray():
		wanted, items := itemsOf(want), itemsOf(got)
		if len(wanted) != len(items) {
			return differs(fmt.Sprintf("has %s, not %d", display.Count(len(items), "item"), len(wanted)))
		}
		for i := range wanted {
			if failure := subset(wanted[i], items[i], fmt.Sprintf("%s[%d]", path, i)); failure != nil {
				return failure
			}
		}
	case !want.Equal(got):
		return differs("differs")
	}
	return nil
}

// checkCondition wants true and nothing else, since to jq even 0 and "" are true.
func (r *fileRun) checkCondition(ctx context.Context, template string, input rawjson.Value) *Failure {
	known, source := r.file.expressions, r.values.jq(template)
	outputs, err := known.evaluate(ctx, source, input)
	failure := &Failure{Message: "the jq condition does not hold", Expected: r.values.text(template), Actual: showOutputs(outputs)}
	switch {
	case err != nil:
		failure.Message, failure.Actual = err.Error(), input.Raw()
	case len(outputs) == 0 || slices.ContainsFunc(outputs, func(output rawjson.Value) bool { return output.Kind() != rawjson.KindBool }):
		failure.Message, failure.Hint = "the jq expression gives neither true nor false", "end it with a comparison, such as == 3 or != null"
	case !slices.ContainsFunc(outputs, func(output rawjson.Value) bool { return !output.Bool() }):
		return nil
	default:
		failure.Actual = input.Raw()
		if left := known[source].left; left != "" {
			compared, _ := known.evaluate(ctx, left, input) // it has just run as a part of the whole
			failure.Actual = left + " is " + showOutputs(compared)
		}
	}
	return failure
}

// save stores what each of a step's expressions picks from its answer.
func (r *fileRun) save(ctx context.Context, fields []field, input rawjson.Value) []Failure {
	picked := make([]rawjson.Value, len(fields))
	for i, f := range fields {
		outputs, err := r.file.expressions.evaluate(ctx, r.values.jq(f.value.text), input)
		if err == nil && (len(outputs) != 1 || !outputs[0].IsSet()) {
			err = fmt.Errorf("%s gives %s, and not one value", f.value.text, showOutputs(outputs))
		}
		if err != nil {
			return []Failure{{Line: f.line, Message: fmt.Sprintf("cannot save %s: %v", f.name, err), Actual: input.Raw()}}
		}
		picked[i] = outputs[0]
	}
	for i, f := range fields {
		r.values[f.name] = picked[i]
	}
	return nil
}
