//go:build benchmark && linux

// Package benchmark times whole processes side by side, and prints the tables of docs/performance.md.
package benchmark

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcpry/internal/testkit"
)

func TestMain(m *testing.M) {
	_ = os.Setenv("CGO_ENABLED", "0") // as in a release
	testkit.WithBinaries(m, ".", "./benchmark/...")
}

// entrant is one program doing one job.
type entrant struct {
	name  string
	args  []string
	stdin string // a file
	exit  int
	says  string // beside what all entrants must

	isClose bool   // its rivals differ by less than one run differs from the next
	after   func() // follows each run, off the clock
}

func run(name string, args ...string) entrant { return entrant{name: name, args: args} }

func mcpry(name string, args ...string) entrant {
	return run(name, append([]string{"mcpry"}, args...)...)
}

func (e entrant) with(args ...string) entrant {
	e.args = slices.Concat(e.args, args)
	return e
}

func (e entrant) fed(file string) entrant {
	e.stdin = file
	return e
}

// outcome is how an entrant did.
type outcome struct {
	entrant
	times      []time.Duration
	memoryMB   float64
	failure    string
	wasStopped bool // at the end of the user's Lifetime
}

func (o outcome) milliseconds() float64 { return float64(median(o.times)) / float64(time.Millisecond) }

func median[T time.Duration | float64](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// allowance is how long an entrant may run in all before it sits out the remaining rounds, unless the race is close.
const allowance = 4 * time.Second

func (o outcome) isDone() bool {
	var spent time.Duration
	for _, elapsed := range o.times {
		spent += elapsed
	}
	return o.failure != "" || spent >= allowance && !o.isClose
}

// race checks each entrant's output once, then times them in turns with their
// output discarded, so that a slow moment of the machine falls on all alike.
func race(b *testing.B, u *testkit.User, rounds int, correct func(output string) bool, entrants ...entrant) []outcome {
	b.Helper()
	outcomes := make([]outcome, len(entrants))
	for i, e := range entrants {
		outcomes[i] = verify(b, u, e, correct)
	}
	for range rounds {
		for i := range outcomes {
			if o := &outcomes[i]; !o.isDone() {
				elapsed, code := o.time(b, u, nil, os.DevNull)
				o.times = append(o.times, elapsed)
				if code != o.exit {
					o.failure = fmt.Sprint("exit ", code)
				}
			}
		}
	}
	for _, o := range outcomes {
		if o.failure != "" && slices.Contains(o.args, "mcpry") {
			b.Fatalf("%v: %s", o.args, o.failure)
		}
	}
	return outcomes
}

func verify(b *testing.B, u *testkit.User, e entrant, correct func(string) bool) outcome {
	b.Helper()
	o := outcome{entrant: e}
	u.Write("peak", "")
	elapsed, code := e.time(b, u, []string{"peakmemory", "peak"}, filepath.Join(u.Dir, "output"))
	if elapsed >= allowance { // checking adds next to nothing to such a run, so it is not repeated
		o.times = []time.Duration{elapsed}
	}
	kilobytes, _ := strconv.ParseFloat(u.Read("peak"), 64)
	o.memoryMB = kilobytes * 1024 / 1e6
	switch {
	case u.Lifetime > 0 && elapsed >= u.Lifetime:
		o.failure, o.wasStopped = fmt.Sprint("over ", figure(1000*u.Lifetime.Seconds())), true
	case code != e.exit:
		o.failure = fmt.Sprint("exit ", code)
	case !correct(u.Read("output")) || !has(e.says)(u.Read("output")):
		o.failure = "wrong output"
	}
	if o.failure != "" {
		b.Logf("%s: %s: %.300s", e.name, o.failure, u.Read("errors"))
	}
	return o
}

func (e entrant) time(b *testing.B, u *testkit.User, wrapper []string, output string) (time.Duration, int) {
	b.Helper()
	args := slices.Concat(wrapper, e.args)
	cmd := u.Command(args[0], args[1:]...)
	open := func(path string, flags int) *os.File {
		file, err := os.OpenFile(path, flags, 0o600)
		if err != nil {
			b.Fatal(err)
		}
		return file
	}
	const create = os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	input := os.DevNull
	if e.stdin != "" {
		input = e.stdin
	}
	files := []*os.File{open(input, os.O_RDONLY), open(output, create), open(filepath.Join(u.Dir, "errors"), create)}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = files[0], files[1], files[2]
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that stopping the wrapper stops the entrant too
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	start := time.Now()
	_ = cmd.Run()
	elapsed := time.Since(start)
	for _, file := range files {
		_ = file.Close()
	}
	if e.after != nil {
		e.after()
	}
	return elapsed, cmd.ProcessState.ExitCode()
}

func has(texts ...string) func(string) bool {
	return func(output string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(output, text) })
	}
}
