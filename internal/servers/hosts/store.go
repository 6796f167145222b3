package hosts

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/gofrs/flock"

	"mcpry/internal/fault"
	"mcpry/internal/sys/savefile"
	"mcpry/internal/sys/textfile"
	"mcpry/internal/sys/userdir"
)

// formatVersion is that of both files that this package writes.
const formatVersion = 1

// checkVersion passes a file that states no version, as one written by hand may not.
func checkVersion(doc document) error {
	if version := doc.root.Get("version").Int(); version > formatVersion {
		return fault.Usage.Errorf("cannot read %s: it has format version %d, and this mcpry knows only %d",
			Abbreviate(doc.path), version, formatVersion).WithHint("upgrade mcpry")
	}
	return nil
}

// readStored reads a file of mcpry's own. One that does not exist yet is empty.
func readStored(path string) ([]byte, document, error) {
	data, err := textfile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, document{}, err
	}
	doc, err := parseDocument(path, data)
	if err == nil {
		err = checkVersion(doc)
	}
	return data, doc, err
}

// update changes a file in mcpry's folder, all at once and one process at a
// time. It leaves alone a file that it cannot read.
func update(ctx context.Context, name string, change func(old []byte, doc document) ([]byte, error)) (string, error) {
	path, err := userdir.Prepare(name)
	if err != nil {
		return "", fault.Usage.Errorf("cannot save %s: %w", name, err)
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return "", fault.Usage.Errorf("cannot lock %s: %w", path, err)
	}
	defer lock.Close()
	data, doc, err := readStored(path)
	if err != nil {
		return "", err
	}
	data, err = change(data, doc)
	if err != nil {
		return "", err
	}
	if err := savefile.Replace(path, data); err != nil {
		return "", fault.Failed.Errorf("cannot save %s: %w", path, err)
	}
	return path, nil
}
