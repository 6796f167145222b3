package rawjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is the deepest nesting that Parse accepts.
const MaxDepth = 10000

// The pass that validates a text also notes where its outer values lie, so
// that reading a large result does not scan it again at each level. The bounds
// keep those notes small; what lies beyond them is found when asked for.
const (
	indexDepth = 4 // envelope, result, content, block
	indexWidth = 1024
	indexTotal = 1 << 16
)

// lenient accepts what other MCP clients accept.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// SyntaxError says where a text stops being JSON.
type SyntaxError struct {
	Offset       int // in bytes
	Line, Column int
	Reason       string
	Incomplete   bool // more text could still make it valid
	TooDeep      bool // nested past MaxDepth
}

func (e *SyntaxError) Error() string {
	if e.Line > 1 {
		return fmt.Sprintf("invalid JSON at line %d, column %d: %s", e.Line, e.Column, e.Reason)
	}
	return fmt.Sprintf("invalid JSON at column %d: %s", e.Column, e.Reason)
}

// Parse validates text as one JSON value. An error is a *SyntaxError.
func Parse(text string) (Value, error) { return parse(text, indexDepth) }

// ParseBytes is Parse without a copy: the caller must leave text unchanged.
func ParseBytes(text []byte) (Value, error) { return Parse(asString(text)) }

// MustParse is Parse for literals in source code.
func MustParse(text string) Value {
	v, err := Parse(text)
	if err != nil {
		panic(err)
	}
	return v
}

// Indexed returns v with its children found. Call it before reading several
// parts of a value from deep in a message, or each read scans the value anew.
func (v Value) Indexed() Value {
	if v.members.isKnown() || !v.IsObject() && !v.IsArray() {
		return v
	}
	indexed, err := parse(v.raw, MaxDepth)
	if err != nil { // a value that was built here may nest too deeply
		return v
	}
	return indexed
}

// indexer walks a text with the library's decoder and records offsets.
type indexer struct {
	text    string
	source  bytes.Buffer // the decoder reads a bytes.Buffer in place
	decoder jsontext.Decoder
	stack   []Member // the children of every container still open
	room    int
	err     error
}

var indexers = sync.Pool{New: func() any { return new(indexer) }}

func newIndexer(text string) *indexer {
	x := indexers.Get().(*indexer)
	x.text, x.source, x.room = text, *bytes.NewBuffer(asBytes(text)), indexTotal
	x.decoder.Reset(&x.source, lenient)
	return x
}

func parse(text string, depth int) (Value, error) {
	x := newIndexer(text)
	defer x.release()
	v, err := x.value(depth)
	if err != nil {
		return Value{}, x.syntaxError(err)
	}
	if rest := strings.TrimLeft(text[x.decoder.InputOffset():], " \t\r\n"); rest != "" {
		return Value{}, errorAt(text, len(text)-len(rest), "more text follows the value")
	}
	return v, nil
}

// scanItems yields an array's items as it finds them, so that a long one costs no memory.
func scanItems(array string, yield func(Value) bool) {
	const long = 64 << 10
	depth := MaxDepth
	if len(array) > long {
		depth = 1 // most readers want an item's name, and little below it
	}
	x := newIndexer(array)
	defer x.release()
	for x.enter(); x.hasMore(']'); x.room = indexTotal {
		if item, err := x.value(depth); err != nil || !yield(item) {
			return
		}
	}
}

// enter and hasMore step through a container that is known to be valid. One
// that was built to nest past MaxDepth ends where it does so.
func (x *indexer) enter() { _, x.err = x.decoder.ReadToken() }

func (x *indexer) hasMore(closer jsontext.Kind) bool {
	if x.err == nil && x.decoder.PeekKind() != closer {
		return true
	}
	_, _ = x.decoder.ReadToken()
	return false
}

// release drops every reference to the text, which the pool would keep alive.
func (x *indexer) release() {
	clear(x.stack)
	x.text, x.source, x.stack, x.err = "", bytes.Buffer{}, x.stack[:0], nil
	x.decoder.Reset(&x.source)
	indexers.Put(x)
}

func (x *indexer) value(depth int) (Value, error) {
	if depth > 0 && x.room > 0 {
		switch x.decoder.PeekKind() {
		case '{':
			return x.container(depth, '}')
		case '[':
			return x.container(depth, ']')
		}
	}
	raw, err := x.decoder.ReadValue()
	end := int(x.decoder.InputOffset())
	return Value{raw: x.text[end-len(raw) : end]}, err
}

func (x *indexer) container(depth int, closer jsontext.Kind) (Value, error) {
	needsAll := x.decoder.StackDepth() == 0 && closer == '}' // Get has no other way to a member
	if _, err := x.decoder.ReadToken(); err != nil {
		return Value{}, err
	}
	start, base, tooWide := x.decoder.InputOffset()-1, len(x.stack), false
	for x.decoder.PeekKind() != closer {
		tooWide = !needsAll && len(x.stack)-base == indexWidth
		if tooWide {
			depth = 0
		}
		var m Member
		if closer == '}' {
			name, err := x.value(0)
			if err != nil {
				return Value{}, err
			}
			m.Name = unquote(name.raw)
		}
		var err error
		if m.Value, err = x.value(depth - 1); err != nil {
			return Value{}, err
		}
		if !tooWide {
			x.stack = append(x.stack, m)
			x.room--
		}
	}
	if _, err := x.decoder.ReadToken(); err != nil {
		return Value{}, err
	}
	v := Value{raw: x.text[start:x.decoder.InputOffset()]}
	if !tooWide {
		v.members = indexOf(append([]Member{}, x.stack[base:]...))
	}
	clear(x.stack[base:])
	x.stack = x.stack[:base]
	return v, nil
}

func (x *indexer) syntaxError(err error) *SyntaxError {
	syntactic, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok || errors.Is(err, io.ErrUnexpectedEOF) {
		e := errorAt(x.text, len(x.text), "the text ends too early")
		e.Incomplete = true
		return e
	}
	e := errorAt(x.text, int(syntactic.ByteOffset), syntactic.Err.Error())
	if e.TooDeep = strings.Contains(e.Reason, "depth"); e.TooDeep { // the library exports no such error
		e.Reason = fmt.Sprintf("nested more than %d levels deep", MaxDepth)
	}
	return e
}

func errorAt(text string, offset int, reason string) *SyntaxError {
	before := text[:min(offset, len(text))]
	return &SyntaxError{
		Offset: len(before),
		Line:   1 + strings.Count(before, "\n"),
		Column: 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]),
		Reason: reason,
	}
}
