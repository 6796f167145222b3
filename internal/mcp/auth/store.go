package auth

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/zalando/go-keyring"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/sys/savefile"
	"mcpry/internal/sys/textfile"
	"mcpry/internal/sys/userdir"
)

const storeVersion = 1

const folderHint = "make room and allow writing there, or set " + userdir.Variable + " to a copy of mcpry's folder"

var (
	errNewer   = errors.New("was written by a newer mcpry") // so it must be neither used nor replaced
	errDamaged = errors.New("is damaged")
)

// store keeps the login of one server. Its file always exists beside a login,
// so a server without one costs a failed open and no word with the keyring.
type store struct {
	name    string // under mcpry's folder
	server  string // a label, for whoever reads the file
	keyring *systemKeyring
	tap     wire.Tap
}

// record is the file. It holds the login, or the names of its parts in the keyring.
type record struct {
	Version int      `json:"version"`
	Server  string   `json:"server"`
	Keyring []string `json:"keyring,omitempty"`
	Login   *login   `json:"login,omitempty"`
}

func newStore(server *url.URL, label string, tap wire.Tap) store {
	// The query counts, since it may pick a tenant. It may also be a secret, hence the hash.
	digest := sha256.Sum256([]byte(transport.Origin(server) + trimmedPath(server) + "?" + server.RawQuery))
	name := filepath.Join("logins", fmt.Sprintf("%x.json", digest[:16]))
	return store{name: name, server: label, keyring: &systemKeyring{tap: tap}, tap: tap}
}

// path is empty where mcpry has no folder, and so no login either.
func (s store) path() string {
	path, _ := userdir.Path(s.name)
	return path
}

// lock keeps other processes from changing the login. Reading needs no lock.
func (s store) lock(ctx context.Context) (unlock func(), err error) {
	path, err := userdir.Prepare(strings.TrimSuffix(s.name, ".json") + ".lock")
	lock := flock.New(path)
	if err == nil {
		_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	if err != nil {
		return nil, failure("cannot lock the stored login: %w", err).WithHint(folderHint)
	}
	return func() { _ = lock.Close() }, nil
}

// read returns the zero record where there is no file.
func (s store) read() (r record, err error) {
	data, err := textfile.Read(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	if err != nil {
		return r, err
	}
	err = json.Unmarshal(data, &r)
	switch {
	case r.Version > storeVersion:
		return record{}, fault.Usage.Errorf("%s %w", s.path(), errNewer).
			WithHint("upgrade mcpry, or delete that file and log in again")
	case err != nil || r.Login == nil && r.Keyring == nil: // the decoder's message may quote a token
		return record{}, fmt.Errorf("%s %w", s.path(), errDamaged)
	}
	return r, nil
}

// write replaces the file all at once. The caller holds the lock.
func (s store) write(r record) error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	if err := savefile.Replace(s.path(), append(data, '\n')); err != nil {
		return err
	}
	_ = removeFiles(s.drafts()...) // logout reports one that cannot be removed
	return nil
}

// drafts returns the temporary files of writes that were killed halfway. They hold tokens too.
func (s store) drafts() (paths []string) {
	dir, name := filepath.Split(s.path())
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name() != name && strings.HasPrefix(entry.Name(), name) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// load returns nil where there is no login.
func (s store) load(ctx context.Context) (*login, error) {
	r, err := s.read()
	if r.Keyring == nil {
		return r.Login, err
	}
	text, err := s.keyring.get(ctx, r.Keyring)
	if isFatal(err) {
		return nil, err
	}
	if err != nil {
		if again, _ := s.read(); !slices.Equal(again.Keyring, r.Keyring) {
			return s.load(ctx) // another process has replaced it meanwhile
		}
	}
	switch {
	case errors.Is(err, errKeyringOff):
		return nil, fmt.Errorf("it is in the keyring, and %w", err)
	case err != nil && !errors.Is(err, keyring.ErrNotFound):
		return nil, fmt.Errorf("the keyring, which may be locked, does not give it: %w", err)
	case json.Unmarshal([]byte(text), &r.Login) != nil:
		return nil, fmt.Errorf("its entry in the keyring %w or gone", errDamaged)
	}
	return r.Login, nil
}

// checkWritable fails where save would, by writing the file again as it is. The caller holds the lock.
func (s store) checkWritable() error {
	r, err := s.read()
	if err != nil {
		return err
	}
	return s.write(r)
}

// save replaces the login, and says where it went. The caller holds the lock.
func (s store) save(ctx context.Context, l *login) (place string, err error) {
	old, err := s.read()
	if errors.Is(err, errNewer) {
		return "", err
	}
	text, err := json.Marshal(l)
	if err != nil {
		return "", err
	}
	r := record{Version: storeVersion, Server: s.server}
	place = "the system's keyring"
	r.Keyring, err = s.keyring.put(ctx, string(text))
	if err != nil {
		r.Login, place = l, s.path()
	}
	if errors.Is(err, errKeyringSilent) || err != nil && old.Keyring != nil {
		s.tap.Warnf("the login goes in a file, not in the keyring: %v", err)
	}
	err = s.write(r)
	unused := old.Keyring
	if err != nil {
		unused = r.Keyring
	}
	_ = s.keyring.drop(ctx, unused) // nothing refers to them any more
	return place, err
}

// remove deletes the login. With force it gives up on the parts that are in a keyring out of reach.
// The caller holds the lock.
func (s store) remove(ctx context.Context, force bool) error {
	r, _ := s.read() // one that cannot be read is removed all the same
	err := s.keyring.drop(ctx, r.Keyring)
	if err != nil && (!force || ctx.Err() != nil) {
		return fault.Failed.Errorf("cannot remove the login from the keyring: %w", err).
			WithHint("log out where the keyring is unlocked, or add --force to leave its entries there")
	}
	if err != nil {
		s.tap.Warnf("these entries of %s stay in the keyring: %s", keyringService, strings.Join(r.Keyring, ", "))
	}
	return removeFiles(s.path())
}

func removeFiles(paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
