package suite

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/itchyny/gojq"

	"mcpry/internal/jq"
	"mcpry/internal/rawjson"
)

// The bounds of one jq expression, which may loop.
const (
	maxJQTime    = 10 * time.Second
	maxJQOutputs = 1_000_000
)

// expression is compiled jq. The values of its variables reach it as data, so none can become code.
type expression struct {
	query *jq.Query
	names []string // of its variables, in the order of $_values and $_texts
	left  string   // the text of what is compared, if the whole is a comparison
}

var orderings = []gojq.Operator{gojq.OpLt, gojq.OpLe, gojq.OpGt, gojq.OpGe}

// alike orders only values of one type. jq puts null below every number and every string above, so
// `.misspelt < 50` would hold whatever the answer.
const alike = `def _alike(a; b; holds): b as $b | a as $a |
	if ($a | type) == ($b | type) and $a != null then [$a, $b] | holds
	else error("cannot order \($a | tojson) and \($b | tojson)") end; `

// compileExpression compiles jq in which a variable stands for its JSON, and inside a string for its text.
func compileExpression(template string) (*expression, error) {
	// gojq tells the two places apart: it prints code without the space in our placeholder, and a string as it was.
	var e expression
	var source strings.Builder
	var toTexts, toReferences []string
	for _, p := range splitTemplate(template) {
		if !p.isVariable {
			source.WriteString(p.text)
			continue
		}
		index := fmt.Sprintf("[%d]", len(e.names))
		inString, inCode := "($_values"+index+" )", "($_values"+index+")"
		source.WriteString(inString)
		toTexts = append(toTexts, inString, `\($_texts`+index+")")
		toReferences = append(toReferences, inString, reference(p.text), inCode, reference(p.text))
		e.names = append(e.names, p.text)
	}
	parsed, err := gojq.Parse(source.String())
	if err != nil {
		return nil, fmt.Errorf("bad jq expression: %w", err)
	}
	if parsed.Op == gojq.OpEq || parsed.Op == gojq.OpNe || slices.Contains(orderings, parsed.Op) {
		e.left = strings.NewReplacer(toReferences...).Replace(escapeTemplate(parsed.Left.String()))
	}
	code := source.String()
	if guardOrderings(reflect.ValueOf(parsed)) {
		code = alike + parsed.String()
	} else if e.names != nil {
		code = parsed.String()
	}
	if e.names != nil {
		code = ". as [$_input, $_values, $_texts] | $_input | " + strings.NewReplacer(toTexts...).Replace(code)
	}
	e.query, err = jq.Compile(code)
	if cause := errors.Unwrap(errors.Unwrap(err)); cause != nil { // the user did not write this code
		return nil, fmt.Errorf("bad jq expression %q: %w", template, cause)
	}
	return &e, err
}

// guardOrderings turns each a < b in a part of a syntax tree into a call of _alike, and reports whether it found
// any. gojq has no walker, and a query may lie in any of some twenty kinds of node.
func guardOrderings(node reflect.Value) (found bool) {
	switch node.Kind() {
	case reflect.Pointer:
		found = guardOrderings(node.Elem())
	case reflect.Struct:
		for _, field := range node.Fields() {
			found = guardOrderings(field) || found
		}
	case reflect.Slice:
		for _, item := range node.Seq2() {
			found = guardOrderings(item) || found
		}
	}
	if node.Kind() != reflect.Pointer || node.IsNil() {
		return found
	}
	q, isQuery := reflect.TypeAssert[*gojq.Query](node)
	if !isQuery || !slices.Contains(orderings, q.Op) {
		return found
	}
	holds, _ := gojq.Parse(".[0] " + q.Op.String() + " .[1]")
	call := &gojq.Func{Name: "_alike", Args: []*gojq.Query{q.Left, q.Right, holds}}
	*q = gojq.Query{FuncDefs: q.FuncDefs, Term: &gojq.Term{Type: gojq.TermTypeFunc, Func: call}}
	return true
}

// evaluate runs an expression to its end.
func (e *expression) evaluate(ctx context.Context, input rawjson.Value, v variables) ([]rawjson.Value, error) {
	if e.names != nil {
		var values, texts []rawjson.Value
		for _, name := range e.names {
			values = append(values, v[name])
			texts = append(texts, rawjson.String(v[name].Text()))
		}
		input = rawjson.Array(input.Or(rawjson.Null), rawjson.Array(values...), rawjson.Array(texts...))
	}
	ctx, cancel := context.WithTimeout(ctx, maxJQTime)
	defer cancel()
	var outputs []rawjson.Value
	for output, err := range e.query.Run(ctx, input) {
		if ctx.Err() != nil || len(outputs) == maxJQOutputs {
			return nil, fmt.Errorf("jq: stopped at the limit of %s or %d outputs", maxJQTime, maxJQOutputs)
		} else if err != nil {
			return nil, err
		}
		outputs = append(outputs, output)
	}
	return outputs, nil
}

func showOutputs(outputs []rawjson.Value) string {
	const shown = 10
	texts := make([]string, min(len(outputs), shown))
	for i := range texts {
		texts[i] = outputs[i].Raw()
	}
	if len(outputs) > shown {
		texts = append(texts, "…")
	} else if len(outputs) == 0 {
		return "no output"
	}
	return strings.Join(texts, ", ")
}

func jqField(name string) string {
	if isName(name) && !strings.Contains(name, "-") && name[0] > '9' {
		return "." + name
	}
	return "." + rawjson.String(name).Raw()
}
