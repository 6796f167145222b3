package pin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"mcpry/internal/rawjson"
	"mcpry/internal/sys/savefile"
	"mcpry/internal/sys/textfile"
)

const formatVersion = 1

type file struct {
	Version     int          `json:"version"`
	Owner       string       `json:"owner"`
	Definitions []Definition `json:"definitions"`
}

// Store keeps the pin of one server. Set its fields before its first use.
type Store struct {
	Folder string
	// Keys returns what the server goes by, the most exact first. A pin is saved under each, and the first that is
	// found holds. Only their digests are stored.
	Keys func() []string

	mu      sync.Mutex
	read    []fs.FileInfo // the files that current came from
	current *Pin
}

func (s *Store) paths() (paths []string) {
	for _, key := range s.Keys() {
		paths = append(paths, filepath.Join(s.Folder, digest(key)[:32]+".json"))
	}
	return paths
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Current returns the pin as it is on disk, or nil if there is none. It is the same pointer until a file changes.
func (s *Store) Current() *Pin {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	paths, infos := s.find()
	isSame := func(a, b fs.FileInfo) bool {
		return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && a.Mode() == b.Mode() ||
			a == nil && b == nil
	}
	if slices.EqualFunc(infos, s.read, isSame) {
		return s.current
	}
	s.read, s.current = infos, nil
	for _, path := range paths {
		if p := load(path); s.current == nil || p.Err != nil {
			s.current = p
		}
	}
	return s.current
}

// find returns the files that are there. One that cannot be looked at counts, so that it never fails open.
func (s *Store) find() (paths []string, infos []fs.FileInfo) {
	if _, err := os.Stat(s.Folder); isAbsent(err) {
		return nil, nil
	}
	for _, path := range s.paths() {
		if info, err := os.Lstat(path); !isAbsent(err) {
			paths, infos = append(paths, path), append(infos, info)
		}
	}
	return paths, infos
}

func load(path string) *Pin {
	data, err := textfile.Read(path)
	if err != nil {
		return &Pin{Err: err, Version: "unreadable"}
	}
	p, err := parse(data)
	if err != nil {
		return &Pin{Err: fmt.Errorf("the pin file %s %w", path, err), Version: "unreadable"}
	}
	return p
}

func parse(data []byte) (*Pin, error) {
	var stored file
	value, err := rawjson.ParseBytes(bytes.TrimSpace(data))
	if version := value.Get("version").Int(); version > formatVersion {
		return nil, fmt.Errorf("has format %d, which needs a newer mcpry", version)
	}
	if err == nil {
		err = value.Decode(&stored)
	}
	if err != nil {
		return nil, fmt.Errorf("is damaged: %w", err)
	}
	isPartial := func(d Definition) bool { return d.Kind == "" || len(d.Digest) != len(digest("")) || !d.JSON.Exists() }
	isWhole := stored.Definitions != nil && !slices.ContainsFunc(stored.Definitions, isPartial)
	if stored.Version != formatVersion || !isWhole {
		return nil, errors.New("is damaged: a field is missing")
	}
	p := New(stored.Definitions)
	p.owner, p.Version = stored.Owner, digest(value.Raw())[:16]
	return p, nil
}

// Follow calls changed whenever the pin has changed, until ctx ends. It polls, since the folder may not exist yet.
func (s *Store) Follow(ctx context.Context, changed func()) {
	last := s.Current()
	go func() {
		for ticks := time.Tick(500 * time.Millisecond); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			if current := s.Current(); current != last {
				last = current
				changed()
			}
		}
	}()
}

// Save puts a pin in the place of the current one.
func (s *Store) Save(p *Pin) error {
	paths := s.paths()
	stored := file{formatVersion, filepath.Base(paths[0]), append([]Definition{}, p.Definitions...)}
	data := []byte(rawjson.From(stored).Raw() + "\n")
	err := os.MkdirAll(s.Folder, 0o700)
	for _, path := range paths {
		err = cmp.Or(err, savefile.Replace(path, data))
	}
	return err
}

// Remove deletes the current pin, with the copies that it has under the server's other names.
func (s *Store) Remove() (err error) {
	paths, _ := s.find()
	if p := s.Current(); p != nil && p.owner != "" {
		entries, _ := os.ReadDir(s.Folder)
		for _, entry := range entries {
			if path := filepath.Join(s.Folder, entry.Name()); load(path).owner == p.owner {
				paths = append(paths, path)
			}
		}
	}
	for _, path := range paths {
		if failure := os.Remove(path); !isAbsent(failure) {
			err = cmp.Or(err, failure)
		}
	}
	return err
}
