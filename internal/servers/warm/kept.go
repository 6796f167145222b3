package warm

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/server"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/sys/userdir"
)

// KeptFlag is the flag of `up` that makes mcpry the keeper of a saved server. It must then call ServeKept.
const KeptFlag = "keeper-of-saved"

// Kept is a saved server whose keeper starts on demand.
type Kept struct {
	Name         string
	Command      *transport.Command
	Definition   string // a digest; a keeper that has another is replaced
	Idle         time.Duration
	StartTimeout time.Duration
}

// keptHandover is a Kept on its way to the keeper, by pipe and in bytes for the reasons that handover gives.
type keptHandover struct {
	Name, Definition   string
	Idle, StartTimeout int64 // nanoseconds
	Dir                []byte
	Args, Env, Secrets [][]byte
	Shown              []string
}

// keptKey names a kept server's files, since a saved name may hold any character.
func keptKey(name string) string {
	digest := sha256.Sum256([]byte(name))
	return fmt.Sprintf("kept-%x", digest[:8])
}

// FindKept returns the keeper of a saved name, if one is running.
func FindKept(name string) (_ Server, isRunning bool) {
	f, _ := filesOf(keptKey(name))
	s, err := f.read()
	return s, err == nil && !f.abandoned(false)
}

// StopKept is Stop for a saved name, whose keeper need not be running.
func StopKept(ctx context.Context, name string, tap wire.Tap) error {
	if s, isRunning := FindKept(name); isRunning {
		return s.stop(ctx, name, tap)
	}
	return nil
}

// connect reaches the keeper, and first starts or replaces it if need be.
func (k Kept) connect(ctx context.Context, tap wire.Tap) (net.Conn, error) {
	key := keptKey(k.Name)
	path, err := userdir.Prepare(filepath.Join(folder, key+".start"))
	if err != nil {
		return nil, err
	}
	turn := flock.New(path) // of many that come at once, the first starts the keeper
	defer turn.Close()
	if _, err := turn.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, err
	}
	// A command that was killed may have left a keeper that is still starting, so a failed launch is not final.
	const attempts = 4
	var failure error
	for range attempts {
		s, err := Find(key)
		switch {
		case errors.Is(err, ErrCrashed):
			tap.Warnf("the keeper of %s had died; starting it again, so its state is lost", k.Name)
		case err != nil:
		case s.Definition != k.Definition:
			tap.Warnf("%s has changed since it was started; starting it again, so its state is lost", k.Name)
			failure = s.stop(ctx, k.Name, tap)
		default:
			if socket, err := s.connectGreeted(ctx); err == nil {
				return socket, nil
			}
			failure = s.stop(ctx, k.Name, tap) // it is on its way out
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		failure = cmp.Or(failure, k.launch(ctx, tap))
	}
	return nil, fault.Unreachable.Errorf("cannot start the keeper of %s: %w", k.Name, cmp.Or(failure, io.EOF)).
		WithHint("check that you can write to %s", filepath.Dir(path))
}

// connectGreeted also waits for the keeper's first byte. One that was about to end for being idle sends none.
func (s Server) connectGreeted(ctx context.Context) (net.Conn, error) {
	socket, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	peeked := peekedConn{socket, bufio.NewReader(socket)}
	if _, err := peeked.reader.Peek(1); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return peeked, nil
}

type peekedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c peekedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

func (k Kept) launch(ctx context.Context, tap wire.Tap) error {
	tap.Stepf("start a keeper for %s", k.Command)
	given := rawjson.From(keptHandover{
		Name: k.Name, Definition: k.Definition, Idle: int64(k.Idle), StartTimeout: int64(k.StartTimeout),
		Dir: []byte(k.Command.Dir), Args: convert[[]byte](k.Command.Args), Env: convert[[]byte](k.Command.Env),
		Secrets: convert[[]byte](secret.Values()), Shown: k.Command.Shown,
	})
	return launch(ctx, []string{"up", "--" + KeptFlag, k.Name}, given, io.Discard)
}

// ServeKept is the keeper that connect starts. The server starts for its first command, which so learns why
// that fails. host has the options of the client that holds the connection.
func ServeKept(ctx context.Context, in io.Reader, ready io.Writer, host client.Options) error {
	var given keptHandover
	if err := receive(in, &given); err != nil || len(given.Args) == 0 {
		return errNotLaunched()
	}
	secret.Add(convert[string](given.Secrets)...)
	command := &transport.Command{
		Label: given.Name, Dir: string(given.Dir), Shown: given.Shown,
		Args: convert[string](given.Args), Env: append([]string{}, convert[string](given.Env)...),
	}
	claim, err := ClaimName(ctx, keptKey(given.Name))
	if err != nil {
		return err
	}
	defer claim.Release()
	claim.definition = given.Definition
	listener, err := claim.Listen(given.Name)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintln(ready) // others may use it, if the command that started it has gone
	host.Label, host.StartTimeout = given.Name, time.Duration(given.StartTimeout)
	keeper := &Keeper{
		Label: given.Name, Server: server.ShareOnDemand(command, host), Idle: time.Duration(given.Idle), isKept: true,
	}
	keeper.Serve(ctx, listener)
	return nil
}
