// Package cli is the front end for a shell: flags, help and exit codes.
//
// Main builds the tree of commands (root.go). A command takes only the groups of shared flags that it obeys
// (flags.go), and applyFlags turns them into the options of the core (open.go). The command then asks the core
// for a value, hands it to view.Present, and returns an error whose fault.Kind is the exit code.
package cli

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/recording"
	"mcpry/internal/sys/interrupt"
	"mcpry/internal/term"
)

// app is one run of the program.
type app struct {
	console  *term.Console
	args     []string
	flags    sharedFlags
	recorder *recording.Recorder
	tracing  atomic.Bool // --trace, which the REPL can switch
	helpErr  error       // of a help function, which cobra lets return none

	mu      sync.Mutex
	closers []func()
}

// Main runs a command line and returns its exit code.
func Main(args []string) int {
	collectLessOften()
	a := &app{args: args, console: term.NewConsole(os.Stdin, os.Stdout, os.Stderr)}
	ctx := interrupt.Listen(context.Background())
	finished := make(chan error, 1)
	go func() { finished <- a.run(ctx, args) }()

	var err error
	select {
	case err = <-finished:
	case <-ctx.Done():
		err = a.windUp(finished)
	}
	// A reader that has seen enough, such as head, is no failure. A full disk is.
	if writeErr := a.console.Out.Err(); err == nil && writeErr != nil && !errors.Is(writeErr, syscall.EPIPE) {
		err = fault.Failed.Errorf("cannot write the output: %w", writeErr)
	}
	if err == nil && a.recorder != nil {
		err = a.recorder.Err()
	}
	a.console.Err.ClearStatus()
	a.console.Report(err)
	a.close()
	endWithJSONError(a.console.Err, args, err)
	return int(fault.KindOf(err))
}

// windUp gives an interrupted command a moment to end in good order. One that
// is stuck, such as on a full pipe, must not keep its server alive.
func (a *app) windUp(finished <-chan error) error {
	select {
	case err := <-finished:
		return err
	case <-time.After(1500 * time.Millisecond):
	}
	a.close()
	select {
	case err := <-finished:
		return err
	case <-time.After(2 * time.Second):
		// The console may be what is stuck, and so may standard error itself.
		exit := func() { os.Exit(int(fault.Interrupted)) }
		time.AfterFunc(100*time.Millisecond, exit)
		endWithJSONError(term.NewStream(os.Stderr), a.args, context.Canceled)
		exit()
		return nil
	}
}

// onExit has a function run before the program ends, however it ends.
func (a *app) onExit(closer func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closers = append(a.closers, closer)
}

func (a *app) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	var closing sync.WaitGroup
	for _, closer := range a.closers {
		closing.Go(closer)
	}
	closing.Wait()
	a.closers = nil
}
