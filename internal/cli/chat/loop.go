package chat

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"mcpry/internal/agent/llm"
	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/sys/interrupt"
	"mcpry/internal/term"
	"mcpry/internal/term/lineedit"
)

var errQuit = errors.New("quit")

// run takes questions until the user leaves. No error ends it, but when the
// lines come from a script, its exit code is that of the first.
func (c *chat) run(ctx context.Context) error {
	editor := lineedit.New(c.Console, lineedit.Options{
		Prompt:     "You: ",
		History:    "chat_history",
		Complete:   c.complete,
		Incomplete: func(text string) bool { return strings.HasSuffix(text, ` \`) },
	})
	if editor.Interactive() {
		c.Console.Err.Printf("%s from %s. Type /help for commands, and quit to leave.\n\n",
			display.Count(len(c.Agent.Tools()), "tool"), c.Session.Server.Label)
		_, end := interrupt.Scope(ctx) // for a Ctrl-C that falls between two turns
		defer end()
	}
	var first error
	for {
		line, err := editor.ReadLine(ctx)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		line = strings.TrimSpace(strings.ReplaceAll(line, " \\\n", "\n"))
		err = c.runLine(ctx, line, editor.Interactive())
		if errors.Is(err, errQuit) {
			break
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		c.report(err)
		if !editor.Interactive() {
			first = cmp.Or(first, err)
		}
	}
	if first != nil {
		return fault.KindOf(first).Errorf("%w", fault.ErrReported)
	}
	return nil
}

// runLine carries out one line. For a person, Ctrl-C stops that line alone.
func (c *chat) runLine(ctx context.Context, line string, typed bool) error {
	switch {
	case line == "":
		return nil
	case slices.Contains([]string{"quit", "exit", "/exit"}, strings.ToLower(line)):
		return errQuit
	case typed:
		var end func()
		ctx, end = interrupt.Scope(ctx)
		defer end()
	default:
		c.Console.Out.Printf("You: ")
		c.Console.Out.Lines(line)
	}
	if isCommand(line) {
		return c.runCommand(ctx, line)
	}
	return c.say(ctx, llm.Say(llm.User, line))
}

func (c *chat) say(ctx context.Context, messages ...llm.Message) error {
	watcher := &audience{console: c.Console, label: "Assistant: ", live: c.Console.Out, notes: c.Console.Out}
	answer, err := c.ask(ctx, watcher, messages...)
	if err == nil && !c.Console.CanAsk() { // a person who said no needs no telling
		err = answer.Refused()
	}
	if err == nil {
		c.Console.Out.Printf("\n")
	}
	return err
}

func (c *chat) report(err error) {
	if fault.KindOf(err) == fault.Interrupted {
		c.Console.Err.Printf("%s\n\n", term.Dim.Of("[Interrupted]"))
	} else if err != nil {
		c.Console.Err.Error("error:", err)
	}
}
