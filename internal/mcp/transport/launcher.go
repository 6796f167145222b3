package transport

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
)

// Launcher is a server at a URL whose program we run. All connections share one process, which starts with the
// first of them and ends with the last.
type Launcher struct {
	Command  *Command
	Endpoint *Endpoint

	tap atomic.Pointer[wire.Tap] // gets the process's output

	mu          sync.Mutex
	child       *listener
	connections int
	holds       int
}

// listener is one run of a Launcher's program.
type listener struct {
	*Process                 // without a Stream
	ended    context.Context // its cause says how the program exited
	isReady  atomic.Bool
}

// Hold keeps the process between connections, until release is called. It starts nothing.
func (l *Launcher) Hold() (release func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.holds++
	return sync.OnceFunc(func() { l.leave(&l.holds) })
}

// Dial starts the process if need be, and waits until it listens.
func (l *Launcher) Dial(ctx context.Context, link Link) (Transport, error) {
	child, err := l.join(ctx, link.Tap)
	if err != nil {
		return nil, err
	}
	conn := &launchedConn{endsOnce: endsOnce{Receiver: link.Receiver}, child: child}
	link.Receiver = conn
	link.carriedBy(Carrier{Process: child.Process}) // so that a timeout shows its output
	err = l.awaitListening(ctx, child, link.Tap)
	if err == nil {
		conn.Transport, err = l.Endpoint.Dial(ctx, link)
	}
	if err != nil {
		l.leave(&l.connections)
		return nil, err
	}
	unhook := context.AfterFunc(child.ended, func() { conn.End(context.Cause(child.ended)) })
	conn.leave = sync.OnceFunc(func() {
		unhook()
		l.leave(&l.connections)
	})
	return conn, nil
}

// join counts one more connection, and returns the process for it.
func (l *Launcher) join(ctx context.Context, tap wire.Tap) (_ *listener, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.child != nil && l.child.ended.Err() != nil {
		l.child.stop()
		l.child = nil
	}
	if l.connections == 0 || l.child == nil {
		l.tap.Store(&tap)
	}
	if l.child == nil {
		l.child, err = l.start(ctx, tap)
	}
	if err == nil {
		l.connections++
	}
	return l.child, err
}

// leave takes one from a count, and ends the process if nobody needs it now.
func (l *Launcher) leave(count *int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	*count--
	if l.connections+l.holds == 0 && l.child != nil {
		l.child.stop()
		l.child = nil
	}
}

func (l *Launcher) start(ctx context.Context, tap wire.Tap) (*listener, error) {
	c := l.Command
	if isListening(ctx, l.Endpoint.URL) { // we would talk to that one, and take it for ours
		return nil, fault.Usage.Errorf("something already answers at %s, so %s was not run", l.Endpoint, c.Label).
			WithHint("stop it, or choose another port; to use the one that is running, give its URL as the server")
	}
	tap.Stepf("start %s", c)
	outRead, outWrite, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(outWrite)
	p := &Process{command: c, exited: make(chan struct{}), gone: make(chan struct{})}
	p.cmd = &exec.Cmd{Path: c.Args[0], Args: c.Args, Env: c.Env, Dir: c.Dir, Stdout: outWrite, Stderr: outWrite}
	_, err = p.cmd.StdinPipe() // some development servers end when their input does
	if err == nil {
		p.tree, err = startTree(p.cmd)
	}
	if err != nil {
		closeAll(outRead)
		return nil, fault.Unreachable.Errorf("cannot start %s: %w", c.Label, err).WithDetails("tried: " + c.String())
	}
	p.tree.endWhenOrphaned()

	outputRead := make(chan struct{})
	go func() {
		defer close(outputRead)
		p.tail.read(drainingPipe{outRead, p.exited}, func(e wire.Event) { l.tap.Load().Text(e.Kind, e.Text) })
	}()
	ended, end := context.WithCancelCause(context.Background())
	go func() {
		defer close(p.gone)
		_ = p.cmd.Wait()
		close(p.exited)
		end(p.explainEnd(outputRead))
		p.tree.sweep(grace)
		waitFor(outputRead, drain)
		closeAll(outRead)
	}()
	return &listener{Process: p, ended: ended}, nil
}

// stop ends the program and its children: by TERM, then KILL.
func (p *listener) stop() {
	if p.ended.Err() == nil {
		p.tree.terminate()
	}
	if !waitFor(p.exited, grace) {
		p.tree.kill()
	}
	waitFor(p.gone, grace+5*drain)
}

func (l *Launcher) awaitListening(ctx context.Context, child *listener, tap wire.Tap) error {
	slow := time.After(announcedPatience)
	for !child.isReady.Load() && !isListening(ctx, l.Endpoint.URL) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-child.ended.Done():
			return fault.Unreachable.Errorf("%w before %s answered", context.Cause(child.ended), l.Endpoint)
		case <-slow:
			named := localURLs(strings.Join(child.tail.lines(), "\n"))
			if len(named) > 0 && named[0].Port() != l.Endpoint.URL.Port() {
				tap.Warnf("still waiting for %s, but %s printed %s; check --url", l.Endpoint, l.Command.Label, named[0])
			}
		case <-time.After(20 * time.Millisecond):
		}
	}
	child.isReady.Store(true)
	return nil
}

// isListening reports whether a URL's port takes a connection and keeps it. Docker's proxy takes one as soon as a
// container starts, and hangs up until the server in it listens.
func isListening(ctx context.Context, u *url.URL) bool {
	dialer := net.Dialer{Timeout: time.Second}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), u.Scheme)))
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(20 * time.Millisecond))
	_, err = conn.Read(make([]byte, 1))
	return err == nil || errors.Is(err, os.ErrDeadlineExceeded)
}

// launchedConn is one connection to a Launcher, and its Receiver.
type launchedConn struct {
	Transport
	endsOnce
	child *listener
	leave func()
}

// Fail blames a lost reply on a crash if there was one. The socket tells of it sooner than the process does.
func (c *launchedConn) Fail(id rawjson.Value, err error) {
	if errors.Is(err, ErrBroken) && waitFor(c.child.ended.Done(), 3*drain) {
		c.End(context.Cause(c.child.ended))
		return
	}
	c.Receiver.Fail(id, err)
}

func (c *launchedConn) Close() {
	c.Transport.Close()
	c.leave()
}

// endsOnce is the Receiver of a connection that either of two parties may end.
type endsOnce struct {
	Receiver
	isOver atomic.Bool
}

func (r *endsOnce) End(err error) {
	if r.isOver.CompareAndSwap(false, true) {
		r.Receiver.End(err)
	}
}
