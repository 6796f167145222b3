package transport

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kballard/go-shellquote"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/secret"
)

const (
	// grace is how long a server gets after its stdin closes, and again after TERM.
	grace = 1500 * time.Millisecond
	// moment replaces the first grace for a server that has only been asked what it offers. Many servers take a
	// third of a second to exit by themselves, and such a one has nothing of ours to save.
	moment = 25 * time.Millisecond
	// drain is how long a dead server's pipe may be silent before it counts as
	// empty. A child of the server may keep it open.
	drain = 100 * time.Millisecond
)

// ErrExited marks the end of a connection whose process is gone.
var ErrExited = errors.New("exited")

// Command is a server that runs as a child process and speaks on stdio.
type Command struct {
	Label string   // names it in messages
	Args  []string // the program's path, then its arguments
	Env   []string
	Dir   string
	Shown []string // NAME=*** words for the variables that the user set
	// Diagnose, if set, turns a dead server's last output into a hint.
	Diagnose func(stderr string) string
}

// String returns the command line with its credentials masked.
func (c *Command) String() string {
	line := shellquote.Join(secret.MaskArgs(c.Args)...)
	line = strings.ReplaceAll(line, shellquote.Join(secret.Masked), secret.Masked)
	return strings.TrimSpace(strings.Join(c.Shown, " ") + " " + line)
}

// Process is the connection to a running Command.
type Process struct {
	*Stream
	command *Command
	link    Link
	cmd     *exec.Cmd
	tree    *processTree
	tail    stderrTail

	exited   chan struct{} // the server itself has ended
	gone     chan struct{} // so have its children and our readers
	stopOnce sync.Once
	lingered bool

	needsFullTime atomic.Bool
}

// Dial starts the process.
func (c *Command) Dial(_ context.Context, link Link) (Transport, error) {
	link.Tap.Stepf("start %s", c)
	// With pipes of our own, Wait returns when the server does, whoever holds them.
	inRead, inWrite, inErr := os.Pipe()
	outRead, outWrite, outErr := os.Pipe()
	errRead, errWrite, errErr := os.Pipe()
	defer closeAll(inRead, outWrite, errWrite)

	p := &Process{command: c, link: link, exited: make(chan struct{}), gone: make(chan struct{})}
	p.cmd = &exec.Cmd{Path: c.Args[0], Args: c.Args, Env: c.Env, Dir: c.Dir}
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = inRead, outWrite, errWrite
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		widen(outWrite)
		p.tree, err = startTree(p.cmd)
	}
	if err != nil {
		closeAll(inWrite, outRead, errRead)
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return nil, fault.Unreachable.Errorf("cannot start %s: %w", c.Label, err).WithDetails("tried: " + c.String())
	}
	p.Stream = NewStream(inWrite, link.Tap)
	link.carriedBy(Carrier{Process: p})
	go p.supervise(inWrite, outRead, errRead)
	return p, nil
}

// Send notes what the message asks of the server, for Close.
func (p *Process) Send(ctx context.Context, m *jsonrpc.Message) error {
	if !p.needsFullTime.Load() && !changesNothing(m) {
		p.AllowFullTime()
	}
	const crowd = 16 // with so many replies on their way, more requests will follow this one at once
	return p.send(ctx, m, p.link.InFlight != nil && p.link.InFlight() > crowd)
}

// AllowFullTime has Close wait as long as it does after a tool call.
func (p *Process) AllowFullTime() { p.needsFullTime.Store(true) }

// changesNothing reports whether a message only asks for a list, or concerns the connection alone.
func changesNothing(m *jsonrpc.Message) bool {
	switch m.Method {
	case mcp.MethodDiscover, mcp.MethodInitialize, mcp.NotifyInitialized, mcp.NotifyCancelled,
		mcp.MethodPing, mcp.MethodSetLogLevel, mcp.MethodListen:
		return true
	}
	if m.IsResponse() { // to a ping, or to a question for roots
		return m.Result.Len() == 0 || m.Result.Get("roots").Exists()
	}
	return strings.HasSuffix(m.Method, "/list")
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

func (p *Process) supervise(stdin, stdout, stderr *os.File) {
	defer close(p.gone)
	var readers sync.WaitGroup
	stderrRead := make(chan struct{})
	readers.Go(func() {
		defer close(stderrRead)
		p.tail.read(drainingPipe{stderr, p.exited}, p.link.Tap)
	})
	readers.Go(func() {
		err := p.link.ReadLines(drainingPipe{stdout, p.exited})
		if err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
			err = p.explainEnd(stderrRead)
		}
		_ = stdout.Close() // or a server that is still writing would never see its stdin close
		p.link.Receiver.End(err)
	})

	_ = p.cmd.Wait()
	close(p.exited)
	p.CloseWrite()
	for _, pipe := range []*os.File{stdout, stderr} {
		_ = pipe.SetReadDeadline(time.Now().Add(drain))
	}
	p.tree.sweep(grace)
	readers.Wait()
	closeAll(stdin, stderr)
}

// explainEnd says why the server's output ended.
func (p *Process) explainEnd(stderrRead <-chan struct{}) error {
	c := p.command
	err := fault.Unreachable.Errorf("%s closed its standard output", c.Label)
	if waitFor(p.exited, 5*drain) {
		waitFor(stderrRead, 2*drain)
		status := strings.TrimPrefix(p.cmd.ProcessState.String(), "exit ")
		err = fault.Unreachable.Errorf("%s %w with %s", c.Label, ErrExited, status)
	}
	err.Details = p.LastOutput()
	if c.Diagnose != nil {
		err.Hint = c.Diagnose(strings.Join(p.tail.lines(), "\n"))
	}
	return err
}

// LastOutput returns the command and the end of its standard error, as the details of an error.
func (p *Process) LastOutput() []string {
	details := []string{"ran: " + p.command.String()}
	for i, line := range p.tail.lines() {
		if i == 0 {
			details = append(details, "its last output:")
		}
		details = append(details, "  "+line)
	}
	return details
}

// Close ends the server and its children: by closing stdin, then TERM, then KILL.
func (p *Process) Close() {
	p.stopOnce.Do(func() {
		p.CloseWrite()
		onlyListed := !p.link.Patient && !p.needsFullTime.Load()
		endedEarly := onlyListed && !waitFor(p.exited, moment) && p.tree.terminateUnlessWriting()
		p.lingered = !endedEarly && !waitFor(p.exited, grace)
		if p.lingered {
			p.link.Tap.Stepf("%s outlived its standard input; ending it", p.command.Label)
			p.tree.terminate()
		}
		patience := grace
		if endedEarly {
			patience += grace // KILL comes no sooner than for any other
		}
		if !waitFor(p.exited, patience) {
			p.tree.kill()
		}
		waitFor(p.gone, grace+5*drain)
	})
}

// Lingered reports, after Close, whether closing stdin and waiting the full time was not enough.
func (p *Process) Lingered() bool { return p.lingered }

func waitFor(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// drainingPipe reads a pipe for as long as it has data after the writer has exited.
type drainingPipe struct {
	file   *os.File
	exited <-chan struct{}
}

func (d drainingPipe) Read(p []byte) (int, error) {
	select {
	case <-d.exited:
		_ = d.file.SetReadDeadline(time.Now().Add(drain))
	default:
	}
	return d.file.Read(p)
}
