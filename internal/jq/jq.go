// Package jq runs jq expressions on raw JSON, with gojq.
//
// Compile finds a mistake in an expression before any call is made. Run decodes only the part of its input that
// the expression can reach, so picking one field from a large result costs little memory.
package jq

import (
	"context"
	"errors"
	"iter"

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
