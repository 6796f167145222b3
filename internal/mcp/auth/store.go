package auth

import (
	"context"
	"crypto/rand"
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
	"unicode/utf8"

	"github.com/gofrs/flock"
	"github.com/zalando/go-keyring"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/sys/savefile"
	"mcpry/internal/sys/textfile"
	"mcpry/internal/sys/userdir"
)

// KeyringVariable keeps logins in files when it is "off".
const KeyringVariable = "MCPRY_KEYRING"

const (
	storeVersion   = 1
	keyringService = "mcpry"
	// keyringPart fits the keyrings of Windows and macOS, which a pair of JWTs often does not.
	keyringPart = 2000
)

// errNewer marks a file that must be neither used nor replaced.
var errNewer = errors.New("was written by a newer mcpry")

// store keeps the login of one server. Its file always exists beside a login,
// so a server without one costs a failed open and no word with the keyring.
type store struct {
	name   string // under mcpry's folder
	server string // a label, for whoever reads the file
}

// record is the file. It holds the login, or the names of its parts in the keyring.
type record struct {
	Version int      `json:"version"`
	Server  string   `json:"server"`
	Keyring []string `json:"keyring,omitempty"`
	Login   *login   `json:"login,omitempty"`
}

func newStore(server *url.URL, label string) store {
	// The query counts, since it may pick a tenant. It may also be a secret, hence the hash.
	digest := sha256.Sum256([]byte(transport.Origin(server) + trimmedPath(server) + "?" + server.RawQuery))
	return store{filepath.Join("logins", fmt.Sprintf("%x.json", digest[:16])), label}
}

func keyringIsOff() bool { return strings.EqualFold(os.Getenv(KeyringVariable), "off") }

// lock keeps other processes from changing the login. Reading needs no lock.
func (s store) lock(ctx context.Context) (unlock func(), err error) {
	path, err := userdir.Prepare(strings.TrimSuffix(s.name, ".json") + ".lock")
	lock := flock.New(path)
	if err == nil {
		_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	if err != nil {
		return nil, fault.Unreachable.Errorf("cannot lock the stored login: %w", err).WithHint("set %s to a folder that you can write to", userdir.Variable)
	}
	return func() { _ = lock.Close() }, nil
}

// read returns the zero record where there is no file, or no folder for one.
func (s store) read() (r record, err error) {
	path, _ := userdir.Path(s.name)
	data, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	if err != nil {
		return r, err
	}
	err = json.Unmarshal(data, &r)
	switch {
	case r.Version > storeVersion:
		return record{}, fault.Usage.Errorf("%s %w", path, errNewer).WithHint("upgrade mcpry, or delete that file and log in again")
	case err != nil || r.Login == nil && r.Keyring == nil: // the decoder's message may quote a token
		return record{}, fmt.Errorf("%s is damaged", path)
	}
	return r, nil
}

// load returns nil where there is no login.
func (s store) load() (*login, error) {
	r, err := s.read()
	if r.Keyring == nil {
		return r.Login, err
	}
	if keyringIsOff() {
		return nil, fmt.Errorf("it is in the keyring, and %s is off", KeyringVariable)
	}
	var data []byte
	for _, name := range r.Keyring {
		part, err := keyring.Get(keyringService, name)
		if err != nil {
			if again, _ := s.read(); !slices.Equal(again.Keyring, r.Keyring) {
				return s.load() // another process has replaced it meanwhile
			}
			return nil, fmt.Errorf("the keyring does not give it: %w", err)
		}
		data = append(data, part...)
	}
	if json.Unmarshal(data, &r.Login) != nil {
		return nil, errors.New("its entry in the keyring is damaged")
	}
	return r.Login, nil
}

// save replaces the login all at once, and says where it went. The caller holds the lock.
func (s store) save(l *login) (place string, err error) {
	old, err := s.read()
	if errors.Is(err, errNewer) {
		return "", err
	}
	path, err := userdir.Prepare(s.name)
	if err != nil {
		return "", err
	}
	r, place := record{Version: storeVersion, Server: s.server, Keyring: putInKeyring(l)}, "the system's keyring"
	if r.Keyring == nil {
		r.Login, place = l, path
	}
	data, err := json.MarshalIndent(r, "", "  ")
	if err == nil {
		err = savefile.Replace(path, append(data, '\n'))
	}
	unused := old.Keyring
	if err != nil {
		unused = r.Keyring
	}
	_ = dropFromKeyring(unused) // nothing refers to them any more
	return place, err
}

// remove deletes the login, and reports whether there was one. The caller holds the lock.
func (s store) remove() (found bool, err error) {
	r, err := s.read()
	if errors.Is(err, errNewer) {
		return false, err
	}
	if err := dropFromKeyring(r.Keyring); err != nil {
		return false, fault.Failed.Errorf("cannot remove the login from the keyring: %w", err).WithHint("log out where the keyring is unlocked")
	}
	path, _ := userdir.Path(s.name)
	if err = os.Remove(path); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// putInKeyring stores a login under new names. It returns none where no keyring takes it.
func putInKeyring(l *login) (names []string) {
	data, err := json.Marshal(l)
	if err != nil || keyringIsOff() {
		return nil
	}
	batch := rand.Text()
	for text := string(data); text != ""; {
		end := min(len(text), keyringPart)
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end--
		}
		name := fmt.Sprintf("login-%s-%d", batch, len(names))
		if keyring.Set(keyringService, name, text[:end]) != nil {
			_ = dropFromKeyring(names)
			return nil
		}
		names, text = append(names, name), text[end:]
	}
	return names
}

func dropFromKeyring(names []string) error {
	for _, name := range names {
		if keyringIsOff() {
			return fmt.Errorf("%s is off", KeyringVariable)
		}
		if err := keyring.Delete(keyringService, name); err != nil && !errors.Is(err, keyring.ErrNotFound) {
			return err
		}
	}
	return nil
}
