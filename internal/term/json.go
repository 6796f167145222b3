package term

import (
	"context"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/pretty"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/jq"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// JSON writes a value and a newline: as it arrived into a pipe, and indented
// and coloured on a terminal.
func (s *Stream) JSON(v rawjson.Value) {
	if !utf8.ValidString(v.Raw()) { // as in a message that is shown as it travelled
		v, _ = rawjson.Parse(strings.ToValidUTF8(v.Raw(), string(utf8.RuneError)))
	}
	if !s.IsTerminal() {
		s.Lines(v.Raw())
		return
	}
	text := display.Escape(Indent(secret.MaskJSON(v)))
	if s.colour {
		text = string(pretty.Color([]byte(text), jsonColours))
	}
	s.write(text)
}

// EndWith writes a value as the stream's last line: what is written later, such as a server's log, is dropped.
func (s *Stream) EndWith(v rawjson.Value) {
	s.screen.mu.Lock()
	defer s.screen.mu.Unlock()
	s.writeLocked(display.EscapeLine(v.Raw()) + "\n")
	s.w = io.Discard
}

// Indent returns a value over several lines, ending in a newline.
func Indent(v rawjson.Value) string { return string(pretty.Pretty([]byte(v.Raw()))) }

var jsonColours = &pretty.Style{
	Key:    [2]string{"\x1b[36m", "\x1b[0m"},
	String: [2]string{"\x1b[32m", "\x1b[0m"},
	Escape: [2]string{"\x1b[32m", "\x1b[0m"},
	Number: [2]string{"\x1b[33m", "\x1b[0m"},
	Null:   [2]string{"\x1b[2m", "\x1b[0m"},
}

// Format is the choice that --json and --jq make. JQ is a flag value.
type Format struct {
	JSON bool
	JQ   Filter
}

// WantsJSON reports whether either flag was given.
func (f Format) WantsJSON() bool { return f.JSON || f.JQ.query != nil }

// Print writes v, through the filter if there is one. As with `jq -r`, the
// filter's strings come out bare.
func (f Format) Print(ctx context.Context, s *Stream, v rawjson.Value) (err error) {
	if f.JQ.query == nil {
		s.JSON(v)
		return nil
	}
	s.Batch(func(s *Stream) {
		var output rawjson.Value
		for output, err = range f.JQ.query.Run(ctx, v) {
			if output.IsString() {
				s.Text(output.Text())
				s.write("\n")
			} else if output.Exists() {
				s.JSON(output)
			}
		}
	})
	if fault.KindOf(err) == fault.Failed {
		return fault.Failed.Errorf("%w", err).
			WithHint("--jq . shows what the filter gets; fromjson reads JSON that is inside a string")
	}
	return err
}

// Filter is a jq expression as a flag value, compiled when it is set.
type Filter struct {
	expression string
	query      *jq.Query
}

// Set compiles the expression.
func (f *Filter) Set(expression string) (err error) {
	f.expression = expression
	f.query, err = jq.Compile(expression)
	return err
}

func (f *Filter) String() string { return f.expression }

// Type names the flag's value in help.
func (*Filter) Type() string { return "EXPR" }
