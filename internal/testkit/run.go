// Package testkit runs the mcpry on PATH as a user would. NewUser gives a test a home folder and an environment
// of its own, Run, Start and Terminal run the program there, and the checks of a Result can be chained.
package testkit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"mcpry/internal/sys/userdir"
)

// Patience bounds every wait. It is generous: no test measures speed.
const Patience = 60 * time.Second

// User is one person's working folder, home folder and environment.
type User struct {
	Lifetime time.Duration // of each process, where twice Patience is too short
	t        testing.TB
	Dir      string
	Home     string
	Env      []string // append to add or replace a variable
}

// NewUser returns a user with empty folders, no keys, no proxy and no keyring.
func NewUser(t testing.TB) *User {
	t.Helper()
	// Not t.TempDir, whose long name would overflow the path of a socket.
	root, err := os.MkdirTemp("", "mcpry")
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	u := &User{t: t, Dir: filepath.Join(root, "work"), Home: filepath.Join(root, "home")}
	if err := errors.Join(err, os.Mkdir(u.Dir, 0o700), os.Mkdir(u.Home, 0o700)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	u.Env = Environment(u.Home)
	return u
}

// Environment returns variables that keep a program inside home.
func Environment(home string) []string {
	env := []string{
		"HOME=" + home, "USERPROFILE=" + home,
		"APPDATA=" + filepath.Join(home, "AppData"), "LOCALAPPDATA=" + filepath.Join(home, "Local"),
		userdir.Variable + "=" + filepath.Join(home, "mcpry"),
		userdir.ManagedVariable + "=" + filepath.Join(home, "managed"),
		"MCPRY_KEYRING=off", "BROWSER=false", "PAGER=", "TERM=xterm-256color", "NO_COLOR=1", "LANG=C.UTF-8",
		"MCPRY_LOCAL_URLS=off", "MCPRY_OPENAI_URL=off", "MCPRY_ANTHROPIC_URL=off", // no model but a test's own
		"GORACE=halt_on_error=1 atexit_sleep_ms=0", // a process that is killed later has no exit code to tell of a race
	}
	for _, name := range []string{"PATH", "PATHEXT", "SYSTEMROOT", "TEMP", "TMPDIR", "GOCOVERDIR"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Write creates a file under the working folder, and returns its path.
func (u *User) Write(name, content string) string {
	u.t.Helper()
	path := filepath.Join(u.Dir, name)
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	if err != nil {
		u.t.Fatal(err)
	}
	return path
}

// Read returns a file under the working folder.
func (u *User) Read(name string) string {
	u.t.Helper()
	data, err := os.ReadFile(filepath.Join(u.Dir, name))
	if err != nil {
		u.t.Fatal(err)
	}
	return string(data)
}

// Command prepares any program. It is killed if it hangs, or with the test.
func (u *User) Command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(u.Lifetime, 2*Patience))
	u.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = u.Dir, slices.Clone(u.Env), 5*time.Second
	return cmd
}

// Run runs mcpry to its end.
func (u *User) Run(args ...string) Result {
	u.t.Helper()
	return u.Pipe("", args...)
}

// Pipe is Run with text on standard input.
func (u *User) Pipe(stdin string, args ...string) Result {
	u.t.Helper()
	cmd := u.Command("mcpry", args...)
	cmd.Stdin = strings.NewReader(stdin)
	return u.StartCommand(cmd).Wait()
}

// Start runs mcpry in the background, until the test ends at the latest.
func (u *User) Start(args ...string) *Process {
	u.t.Helper()
	return u.StartCommand(u.Command("mcpry", args...))
}

// StartCommand is Start for any command. It captures the outputs that are not yet set.
func (u *User) StartCommand(cmd *exec.Cmd) *Process {
	u.t.Helper()
	p := &Process{Cmd: cmd, t: u.t, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.Stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.Stderr
	}
	if err := cmd.Start(); err != nil {
		u.t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait()
		close(p.done)
	}()
	u.t.Cleanup(p.stop)
	return p
}

// Process is a running program.
type Process struct {
	Cmd            *exec.Cmd
	Stdout, Stderr Buffer
	t              testing.TB
	done           chan struct{}
}

// Await waits for a regular expression to match either output, and returns the match.
func (p *Process) Await(pattern string) string {
	p.t.Helper()
	expression := regexp.MustCompile(pattern)
	output := func() string { return p.Stdout.String() + "\n" + p.Stderr.String() }
	if !Eventually(func() bool { return expression.MatchString(output()) }) {
		p.t.Fatalf("%v never printed %q; it printed:\n%s", p.Cmd.Args, pattern, clip(output()))
	}
	return expression.FindString(output())
}

// URL waits for a server to print its loopback address.
func (p *Process) URL() string {
	p.t.Helper()
	return strings.TrimSpace(p.Await(`http://127\.0\.0\.1:\d+\S*\s`))
}

// Signal sends a signal.
func (p *Process) Signal(signal os.Signal) { _ = p.Cmd.Process.Signal(signal) }

// Wait waits for the program to end.
func (p *Process) Wait() Result {
	<-p.done
	return Result{p.t, p.Cmd.Args, p.Stdout.String(), p.Stderr.String(), p.Cmd.ProcessState.ExitCode()}
}

// stop interrupts before it kills, so that mcpry can end its own children.
func (p *Process) stop() {
	if p.Cmd.Process.Signal(syscall.SIGTERM) == nil {
		select {
		case <-p.done:
		case <-time.After(10 * time.Second):
		}
	}
	_ = p.Cmd.Process.Kill()
	<-p.done
}

// Eventually reports whether a condition comes true within Patience.
func Eventually(condition func() bool) bool { return Within(Patience, condition) }

// Grace is how long a process that has been killed may take to disappear.
const Grace = 5 * time.Second

// Within reports whether a condition comes true in this time.
func Within(limit time.Duration, condition func() bool) bool {
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if condition() {
			return true
		}
	}
	return false
}

// Buffer is output that is read while it is written.
type Buffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}
