// Package savefile writes the files that a user names. It replaces none unasked, and a file appears under its
// name only when it is whole.
package savefile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"mcpry/internal/fault"
	"mcpry/internal/sys/paths"
)

// Check fails where Write would, so that a mistake shows before the work is done.
func Check(path string, force bool) error {
	if !paths.IsFolder(filepath.Dir(path)) {
		return fault.Usage.Errorf("cannot save %s: there is no folder %s", path, filepath.Dir(path))
	}
	if _, err := os.Lstat(path); err == nil && !force && !isDevice(path) {
		return exists(path)
	}
	return nil
}

// Write creates a file with this mode. With force it replaces one.
func Write(path string, data []byte, mode fs.FileMode, force bool) error {
	if err := Check(path, force); err != nil {
		return err
	}
	if isDevice(path) {
		return explain(path, os.WriteFile(path, data, mode))
	}
	err := create(path, data, mode, func(draft string) error { return publish(draft, path) })
	switch {
	case !errors.Is(err, fs.ErrExist):
		return explain(path, err)
	case force:
		return explain(path, Replace(path, data))
	}
	return exists(path)
}

// WriteNew creates a file under the first of path's Numbered names that is free, and returns that.
func WriteNew(path string, data []byte, mode fs.FileMode) (saved string, _ error) {
	err := create(path, data, mode, func(draft string) error {
		for n := 1; ; n++ {
			saved = Numbered(path, n)
			if err := publish(draft, saved); !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	})
	return saved, explain(path, err)
}

// Numbered returns the name of the nth file of a series: a.png, a-2.png, a-3.png.
func Numbered(path string, n int) string {
	if n == 1 {
		return path
	}
	extension := filepath.Ext(path)
	return fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, extension), n, extension)
}

// create writes a hidden draft beside path, and has finish give it its name.
func create(path string, data []byte, mode fs.FileMode, finish func(draft string) error) error {
	draft := filepath.Join(filepath.Dir(path), ".mcpry-"+rand.Text())
	defer os.Remove(draft)
	if err := os.WriteFile(draft, data, mode); err != nil {
		return err
	}
	return finish(draft)
}

// publish gives a draft its name, and fails with fs.ErrExist if that is taken. A link does both at once.
func publish(draft, path string) error {
	if os.Link(draft, path) == nil {
		return nil
	}
	if _, err := os.Lstat(path); err == nil {
		return fs.ErrExist
	}
	return os.Rename(draft, path) // some file systems have no links
}

func explain(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its path may be the draft's
	}
	if err != nil {
		return fault.Failed.Errorf("cannot save %s: %w", path, err)
	}
	return nil
}

// Replace writes a file so that a reader sees the old or the new, never a part.
// It keeps the file's mode, and gives a new one 0600. A link stays a link.
func Replace(path string, data []byte) error {
	return atomic.WriteFile(paths.Real(path), bytes.NewReader(data))
}

func isDevice(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&(fs.ModeCharDevice|fs.ModeNamedPipe) != 0
}

func exists(path string) error {
	return fault.Usage.Errorf("%s already exists", path).WithHint("add --force to replace it")
}
