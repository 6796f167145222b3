// Package view shows the values that commands return. Each is a Result, which has a JSON form and a form for
// people, and Present is the one place that chooses between them.
package view

import (
	"context"
	"io"
	"strings"

	"mcpry/internal/rawjson"
	"mcpry/internal/term"
)

// Result is what a command found.
type Result interface {
	// JSON returns what --json prints.
	JSON() rawjson.Value
	// Show writes the result for people. Remarks that are no part of it go to notes.
	Show(out, notes *term.Stream)
}

// Present writes a result in the format that the flags ask for. A nil result shows nothing.
func Present(ctx context.Context, console *term.Console, format term.Format, result Result) error {
	return write(ctx, console.Out, console.Err, format, result)
}

// Render returns what Present would write into a pipe.
func Render(ctx context.Context, format term.Format, result Result) (string, error) {
	var text strings.Builder
	err := write(ctx, term.NewStream(&text), term.NewStream(io.Discard), format, result)
	return text.String(), err
}

func write(ctx context.Context, out, notes *term.Stream, format term.Format, result Result) error {
	if _, ok := result.(Unfiltered); ok {
		format = term.Format{}
	}
	switch {
	case result == nil:
	case format.WantsJSON():
		return format.Print(ctx, out, result.JSON())
	default:
		result.Show(out, notes)
	}
	return nil
}

// Raw is a result that is JSON for people too.
type Raw rawjson.Value

// JSON returns the value.
func (r Raw) JSON() rawjson.Value { return rawjson.Value(r) }

// Show writes the value.
func (r Raw) Show(out, _ *term.Stream) { out.JSON(r.JSON()) }

// Unfiltered is a result that is not what --jq was written for, such as an error in place of an answer.
// It is always shown as it is.
type Unfiltered struct{ Result }
