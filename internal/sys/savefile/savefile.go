// Package savefile writes the files that a user names, and replaces none unasked.
package savefile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"mcpry/internal/fault"
)

// Check fails where Write would, so that a mistake shows before the work is done.
func Check(path string, force bool) error {
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fault.Usage.Errorf("cannot save %s: there is no folder %s", path, filepath.Dir(path))
	}
	if _, err := os.Lstat(path); err == nil && !force && !isDevice(path) {
		return exists(path)
	}
	return nil
}

// Write creates a file with this mode. With force it replaces one, all at once.
func Write(path string, data []byte, mode fs.FileMode, force bool) error {
	if err := Check(path, force); err != nil {
		return err
	}
	err := create(path, data, mode)
	if errors.Is(err, fs.ErrExist) {
		switch {
		case isDevice(path):
			err = os.WriteFile(path, data, mode)
		case force:
			err = Replace(path, data)
		default:
			return exists(path)
		}
	}
	if err != nil {
		return fault.Failed.Errorf("cannot save %s: %w", path, err)
	}
	return nil
}

// Replace writes a file so that a reader sees the old or the new, never a part.
// It keeps the file's mode, and gives a new one 0600. A link stays a link.
func Replace(path string, data []byte) error {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return atomic.WriteFile(path, bytes.NewReader(data))
}

func create(path string, data []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

func isDevice(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&(fs.ModeCharDevice|fs.ModeNamedPipe) != 0
}

func exists(path string) error {
	return fault.Usage.Errorf("%s already exists", path).WithHint("add --force to replace it")
}
