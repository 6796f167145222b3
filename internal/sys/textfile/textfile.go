// Package textfile reads the files that people write: in UTF-8 or UTF-16, with or without a byte-order mark.
// A pipe, such as a shell's <(...), is read once and remembered, so it reads the same for every part of a run.
package textfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcpry/internal/fault"
)

// pipes maps the path of each pipe so far to the function that reads it once.
var pipes sync.Map

// Read returns a file's text as UTF-8. Bytes that are not are left for its parser to place.
func Read(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() {
		return readFile(path)
	}
	read, _ := pipes.LoadOrStore(path, sync.OnceValues(func() ([]byte, error) { return readFile(path) }))
	data, err := read.(func() ([]byte, error))()
	return slices.Clone(data), err
}

func readFile(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fault.Usage.Errorf("cannot read %s: %w", path, pathErr.Err)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

// ReadAll returns the text of a stream, such as standard input.
func ReadAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(NewReader(r))
	if err == nil && !utf8.Valid(data) {
		return nil, NotUTF8("the input")
	}
	return data, err
}

// NewReader is ReadAll for text that is used as it arrives.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// NotUTF8 is the error for text that would reach a server garbled.
func NotUTF8(what string) error {
	return fault.Usage.Errorf("%s is not UTF-8 text", what).
		WithHint("convert text to UTF-8, and encode binary data as the tool expects, such as in base64")
}
