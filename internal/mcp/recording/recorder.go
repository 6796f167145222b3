package recording

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/wire"
)

// Recorder appends events to a file. Each is one write, so that several
// processes may share the file, and a crash loses no earlier line.
type Recorder struct {
	file *os.File

	mu  sync.Mutex
	err error
}

// Append opens a recording to add to, or starts one. Any other file is left alone.
func Append(path string) (*Recorder, error) {
	opening, err := openingFor(path)
	if errors.Is(err, errNotRecording) {
		return nil, fault.Usage.Errorf("%w, so it was left alone", err).WithHint("name a new file for --record")
	} else if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fault.Usage.Errorf("cannot record to %s: %w", path, pathErr.Err)
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		_ = file.Chmod(0o600) // it may have been made by touch
	}
	r := &Recorder{file: file}
	r.write(opening)
	return r, r.Err()
}

// openingFor returns what must be written before the first event.
func openingFor(path string) (string, error) {
	info, statErr := os.Stat(path)
	if statErr != nil || info.Size() == 0 {
		return header().Raw() + "\n", nil //nolint:nilerr // opening it will say what is wrong
	}
	existing, err := Open(path)
	if err != nil {
		return "", err
	}
	defer existing.Close()
	last := make([]byte, 1)
	if _, err := existing.file.ReadAt(last, info.Size()-1); err != nil || last[0] == '\n' {
		return "", err
	}
	return "\n", nil // end the line that a crash cut short
}

// Connection returns the tap for one more connection.
func (r *Recorder) Connection() wire.Tap {
	id := strings.ToLower(rand.Text()[:8])
	return func(e wire.Event) { r.write(encode(id, e).OneLine() + "\n") }
}

func (r *Recorder) write(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		_, r.err = r.file.WriteString(text)
	}
}

// Err returns the first failure to write.
func (r *Recorder) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil {
		return fault.Failed.Errorf("the recording is incomplete: %w", r.err)
	}
	return nil
}
