// Package jq runs jq expressions on raw JSON, with gojq.
//
// Compile finds a mistake in an expression before any call is made. Run decodes only the part of its input that
// the expression can reach, so picking one field from a large result costs little memory.
package jq

import (
	"context"
	"errors"
	"iter"
	"strconv"

	"github.com/itchyny/gojq"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
)

// Query is a compiled expression.
type Query struct {
	code  *gojq.Code
	reach []step
}

// Compile checks an expression, so that a mistake in it is found before any call.
func Compile(expression string) (*Query, error) {
	parsed, err := gojq.Parse(expression)
	var code *gojq.Code
	if err == nil {
		code, err = gojq.Compile(parsed)
	}
	if err != nil {
		return nil, fault.Usage.Errorf("bad jq expression %q: %w", expression, err)
	}
	return &Query{code, reach(parsed)}, nil
}

// Run yields each output of the query, and stops after an error.
func (q *Query) Run(ctx context.Context, input rawjson.Value) iter.Seq2[rawjson.Value, error] {
	return func(yield func(rawjson.Value, error) bool) {
		outputs := q.code.RunWithContext(ctx, decodeAlong(input, q.reach))
		for output, ok := outputs.Next(); ok; output, ok = outputs.Next() {
			value, err := encode(output)
			if halt, ok := errors.AsType[*gojq.HaltError](err); ok && halt.Value() == nil {
				return
			}
			if !yield(value, err) || err != nil {
				return
			}
		}
	}
}

func encode(output any) (rawjson.Value, error) {
	if err, ok := output.(error); ok {
		return rawjson.Value{}, fault.Failed.Errorf("jq: %w", err)
	}
	text, err := gojq.Marshal(output)
	if err != nil {
		return rawjson.Value{}, err
	}
	return rawjson.ParseBytes(text)
}

// step leads to an object's member or, where it has no name, to an array's item.
type step struct {
	name  string
	index int
}

// reach returns the path that a query starts with, as in `.a[0].b | length`,
// when the query can see nothing of its input outside that path.
func reach(q *gojq.Query) (path []step) {
	for q.Op == gojq.OpPipe && len(q.Patterns) == 0 {
		q = q.Left
	}
	if q.Term == nil || q.Term.Type != gojq.TermTypeIndex {
		return nil
	}
	branched := false
	for _, suffix := range append([]*gojq.Suffix{{Index: q.Term.Index}}, q.Term.SuffixList...) {
		if suffix.Index == nil { // [] or ?
			branched = true
			continue
		}
		next, constant := stepOf(suffix.Index)
		if !constant { // as in .a[.b], which reads the input again
			return nil
		}
		if !branched {
			path = append(path, next)
		}
	}
	return path
}

func stepOf(index *gojq.Index) (_ step, constant bool) {
	if index.Start == nil || index.IsSlice {
		return step{name: index.Name}, index.Name != ""
	}
	n, err := strconv.ParseUint(index.Start.String(), 10, 31)
	return step{index: int(n)}, err == nil
}

// decodeAlong decodes only the part of v that lies on a path. Go's maps take
// some twenty times the memory of their JSON.
func decodeAlong(v rawjson.Value, path []step) any {
	switch {
	case len(path) > 0 && path[0].name != "" && v.IsObject():
		return map[string]any{path[0].name: decodeAlong(v.Get(path[0].name), path[1:])}
	case len(path) > 0 && path[0].name == "" && v.IsArray():
		var items []any
		for item := range v.Items() {
			if len(items) == path[0].index {
				return append(items, decodeAlong(item, path[1:]))
			}
			items = append(items, nil)
		}
		return items
	}
	return v.Tree()
}
