// Package warm keeps servers running between commands, for `mcpry up`, and finds and reaches them as @name.
//
// `up` calls Launch, which starts a second mcpry in the background: the Keeper. That holds one connection to the
// server, and shares it among the commands that Dial its socket. They speak MCP there, one message a line, with
// a few notifications of our own that carry warnings, errors and the secrets to mask.
//
// A server that was saved with --keep has a keeper too, which the first Dial starts: see Kept.
//
// Each name has two files in the user's folder: a lock, which its keeper holds for as long as it lives,
// and a description, which names its socket.
package warm

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/savefile"
	"mcpry/internal/sys/userdir"
)

const folder = "running"

// Server describes a warm server.
type Server struct {
	Name    string    `json:"name"`
	Server  string    `json:"server"` // what was started, without credentials
	PID     int       `json:"pid"`    // of its keeper
	Started time.Time `json:"started"`
	Socket  string    `json:"socket"`
	// Definition is that of a Kept, and empty for a server that `up` started.
	Definition string `json:"definition,omitzero"`
}

// files is the path of a name's files, less their extension.
type files string

func filesOf(name string) (files, error) {
	const longest = 40
	if name == "" || len(name) > longest || name[0] == '.' || strings.ContainsFunc(name, func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-", r)
	}) {
		return "", fault.Usage.Errorf("%q cannot name a running server", name).
			WithHint("use up to %d letters, digits, dots, dashes and underscores", longest)
	}
	path, err := userdir.Path(filepath.Join(folder, name))
	return files(path), err
}

func (f files) lock() *flock.Flock  { return flock.New(string(f) + ".lock") }
func (f files) description() string { return string(f) + ".json" }

func (f files) read() (Server, error) {
	var s Server
	data, err := os.ReadFile(f.description())
	if err != nil {
		return s, err
	}
	v, err := rawjson.ParseBytes(data)
	return s, errors.Join(err, v.Decode(&s))
}

// remove deletes all but the lock, which others may be waiting on.
func (f files) remove() {
	if s, err := f.read(); err == nil {
		_ = os.Remove(s.Socket)
		if dir := filepath.Dir(s.Socket); dir != filepath.Dir(string(f)) {
			_ = os.Remove(dir)
		}
	}
	_ = os.Remove(f.description())
}

// abandoned reports whether the keeper is gone. With sweep it cleans up after it.
func (f files) abandoned(sweep bool) bool {
	lock := f.lock()
	defer lock.Close()
	free, _ := lock.TryRLock()
	if free && sweep {
		f.remove()
	}
	return free
}

// Find returns the running server of this name.
func Find(name string) (Server, error) {
	f, err := filesOf(name)
	if err != nil {
		return Server{}, err
	}
	s, err := f.read()
	if err != nil {
		err := fault.Unreachable.Errorf("no server is running as @%s", name).
			WithHint("start one with: mcpry up <server> --name %s", name)
		var names []string
		for _, other := range List() {
			names = append(names, "@"+other.Name)
		}
		if nearest := suggest.Nearest("@"+name, names); nearest != "" {
			err.Hint = suggest.Hint(nearest, names)
		}
		return s, err
	}
	if f.abandoned(true) {
		return s, fault.Unreachable.Errorf("@%s %w, and its state is lost", name, ErrCrashed).
			WithHint("start it again with: mcpry up %q --name %s", s.Server, name)
	}
	return s, nil
}

// ErrCrashed marks a server whose keeper ended without cleaning up.
var ErrCrashed = errors.New("has died")

// List returns the servers that are up, by name.
func List() []Server {
	dir, _ := userdir.Path(folder)
	entries, _ := os.ReadDir(dir)
	var servers []Server
	for _, entry := range entries {
		name, isDescription := strings.CutSuffix(entry.Name(), ".json")
		f := files(filepath.Join(dir, name))
		// A dead one is left for the next command on it to report.
		if s, err := f.read(); isDescription && err == nil && s.Definition == "" && !f.abandoned(false) {
			servers = append(servers, s)
		}
	}
	return servers
}

// Claim is a keeper's hold on a name.
type Claim struct {
	name  string
	files files
	lock  *flock.Flock

	definition string // of a Kept
}

// ClaimName takes a name, which must not be in use.
func ClaimName(ctx context.Context, name string) (*Claim, error) {
	f, err := filesOf(name)
	if err == nil {
		_, err = userdir.Prepare(filepath.Join(folder, name))
	}
	if err != nil {
		return nil, err
	}
	// Others hold the lock for an instant, to see whether it is free.
	ctx, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
	defer cancel()
	claim := &Claim{name: name, files: f, lock: f.lock()}
	if _, err := claim.lock.TryLockContext(ctx, 5*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fault.Usage.Errorf("@%s is already running", name).
			WithHint("stop it with `mcpry down %s`, or choose another --name", name)
	} else if err != nil {
		return nil, err
	}
	f.remove()
	return claim, nil
}

// Listen opens the socket, where only the user can reach it, and announces the server.
func (c *Claim) Listen(server string) (net.Listener, error) {
	const longestSocketPath = 100 // macOS allows 103 bytes
	socket := string(c.files) + ".sock"
	if len(socket) > longestSocketPath {
		dir, err := os.MkdirTemp("", "mcpry")
		if err != nil {
			return nil, err
		}
		socket = filepath.Join(dir, "sock")
	}
	_ = os.Remove(socket)
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	description := rawjson.From(Server{c.name, server, os.Getpid(), time.Now(), socket, c.definition})
	err = errors.Join(os.Chmod(socket, 0o600), savefile.Replace(c.files.description(), []byte(description.Raw())))
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// Release gives the name up.
func (c *Claim) Release() {
	c.files.remove()
	_ = c.lock.Close()
}
