// Package textfile reads the files that people write.
package textfile

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcpry/internal/fault"
)

// Read returns a file's text as UTF-8, whichever byte-order mark it starts with.
func Read(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fault.Usage.Errorf("cannot read %s: %w", path, pathErr.Err)
	}
	return decode(data, err)
}

// ReadAll is Read for a stream.
func ReadAll(r io.Reader) ([]byte, error) { return decode(io.ReadAll(r)) }

func decode(data []byte, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}
