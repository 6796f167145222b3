// Package interrupt turns signals into cancelled contexts. Listen gives the context of the whole run. Inside a
// Scope, as for one command of the REPL, Ctrl-C cancels that scope alone.
package interrupt

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
)

type scopesKey struct{}

// scopes is a stack. Ctrl-C cancels its top.
type scopes struct {
	mu    sync.Mutex
	stack []*context.CancelFunc
}

// Listen returns a context that TERM and HUP cancel, and Ctrl-C too while no Scope is open.
func Listen(parent context.Context) context.Context {
	ctx, cancel := context.WithCancel(parent)
	open := &scopes{stack: []*context.CancelFunc{&cancel}}
	signals := make(chan os.Signal, 4)
	// Taking SIGPIPE makes a closed pipe an error to handle, so that the server is still shut down.
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		for received := range signals {
			switch received {
			case os.Interrupt:
				open.mu.Lock()
				(*open.stack[len(open.stack)-1])()
				open.mu.Unlock()
			case syscall.SIGTERM, syscall.SIGHUP:
				cancel()
			}
		}
	}()
	return context.WithValue(ctx, scopesKey{}, open)
}

// Scope returns a context that Ctrl-C cancels in place of all outer ones, until
// end is called. A loop that must survive Ctrl-C opens one and ignores it.
func Scope(parent context.Context) (_ context.Context, end func()) {
	ctx, cancel := context.WithCancel(parent)
	open, ok := parent.Value(scopesKey{}).(*scopes)
	if !ok {
		return ctx, cancel
	}
	open.mu.Lock()
	defer open.mu.Unlock()
	open.stack = append(open.stack, &cancel)
	return ctx, func() {
		cancel()
		open.mu.Lock()
		defer open.mu.Unlock()
		open.stack = slices.DeleteFunc(open.stack, func(c *context.CancelFunc) bool { return c == &cancel })
	}
}
