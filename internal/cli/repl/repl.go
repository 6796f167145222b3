// Package repl runs commands on one server: from a prompt, or from a piped script. It offers the shell's
// commands (package command) and some of its own, keeps the last exchange and the steps so far for last and
// save, and runs jobs and watches in the background.
package repl

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"mcpry/internal/agent"
	"mcpry/internal/cli/command"
	"mcpry/internal/fault"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/session"
	"mcpry/internal/suite"
	"mcpry/internal/sys/interrupt"
	"mcpry/internal/term"
	"mcpry/internal/term/lineedit"
	"mcpry/internal/watch"
)

// Options are the flags of a REPL, and what the shell lends it.
type Options struct {
	Agent         *agent.Agent  // the conversation of ask and chat
	Models        *agent.Models // for test files that ask one
	ShellCommands []string      // named in a hint when one is typed here
	Tracing       *atomic.Bool  // switches the log of --trace
	Recording     bool          // --record is on
	Watch         watch.Options
}

// REPL is one run of the prompt.
type REPL struct {
	options  Options
	env      *command.Env
	session  *session.Session
	console  *term.Console
	editor   *lineedit.Editor
	commands []*verb

	traffic  *traffic
	draft    suite.Draft
	jobs     jobs
	watching *watching // or nil

	watcher   *watch.Watcher
	lastCall  *sentCall // or nil
	lastStep  atomic.Pointer[session.Step]
	repeating atomic.Bool // lastCall is being made again

	life       context.Context // of all that runs in the background
	background sync.WaitGroup
	// turn is held by a command or by a restart, so that neither cuts into the other.
	turn chan struct{}
}

// errQuit ends the loop.
var errQuit = errors.New("quit")

// New returns a REPL that has no session yet.
func New(console *term.Console, options Options) *REPL {
	return &REPL{options: options, console: console, traffic: new(traffic), turn: make(chan struct{}, 1)}
}

// Observe adds to a session's options what lets the REPL follow it.
func (r *REPL) Observe(options session.Options) session.Options {
	newTap := options.NewTap
	options.NewTap = func() wire.Tap { return wire.Join(newTap(), r.traffic.note) }
	options.AskMissing = true
	options.OnStep = r.noteStep
	return options
}

// Run connects a session whose options came from Observe, and reads commands to the end of the input.
// A script fails if any of its commands did.
func (r *REPL) Run(ctx context.Context, s *session.Session) error {
	r.session = s
	r.watcher = watch.New(s)
	r.commands = r.verbs()
	r.env = &command.Env{Session: s, Console: r.console, Agent: r.options.Agent, InREPL: true}
	r.editor = lineedit.New(r.console, lineedit.Options{
		Prompt: "mcp> ", History: "repl_history", Complete: r.complete, Incomplete: newCutter().incomplete,
	})

	var stop context.CancelFunc
	r.life, stop = context.WithCancel(ctx)
	defer r.background.Wait()
	defer stop()
	if r.options.Watch.On() {
		if err := r.watchSource(); err != nil {
			return err
		}
	}
	if err := r.inTurn(ctx, r.connect); err != nil {
		if !r.options.Watch.On() || !r.editor.Interactive() || ctx.Err() != nil {
			return err
		}
		r.report("", err) // the next change may mend it
	}
	if s.Connected() != nil {
		if err := session.CheckGlobs(ctx, s); err != nil {
			return err
		}
	}
	if r.editor.Interactive() {
		return r.converse(ctx)
	}
	return r.runScript(ctx)
}

// converse takes commands from a person, whose mistakes end nothing.
func (r *REPL) converse(ctx context.Context) error {
	r.console.Err.Printf("%s\n", term.Dim.Of("Type help for the commands. Tab completes, and Ctrl-D exits."))
	r.surviveInterrupts()
	for {
		stopNoticing := r.noticeCrash()
		entry, err := r.editor.ReadLine(ctx)
		stopNoticing()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, statement := range statements(entry) {
			running, end := interrupt.Scope(ctx)
			err := r.execute(running, statement)
			interrupted := running.Err() != nil
			end()
			if errors.Is(err, errQuit) || ctx.Err() != nil {
				return ctx.Err()
			}
			r.report("", err)
			if interrupted { // and so are the lines pasted after it
				break
			}
		}
	}
}

// surviveInterrupts takes each Ctrl-C that no command does. The editor reads
// it as a key, so it is meant for a question from the background.
func (r *REPL) surviveInterrupts() {
	idle, end := interrupt.Scope(r.life)
	r.background.Go(func() {
		for <-idle.Done(); r.life.Err() == nil; <-idle.Done() {
			endLast := end
			idle, end = interrupt.Scope(r.life)
			endLast()
			r.console.CancelDialog()
		}
		end()
	})
}

func (r *REPL) report(place string, err error) {
	switch {
	case err == nil, errors.Is(err, fault.ErrReported):
	case fault.KindOf(err) == fault.Interrupted:
		r.console.Err.Status("") // which erases the ^C
		r.console.Err.Printf("%s\n", term.Dim.Of(place+"cancelled"))
	default:
		r.console.Err.Error(place+"error:", err)
	}
}

func (r *REPL) inTurn(ctx context.Context, do func(context.Context) error) error {
	select {
	case r.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-r.turn }()
	defer r.traffic.beginCommand()()
	return do(ctx)
}
