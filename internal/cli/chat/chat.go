// Package chat is a person's side of a conversation with a model. It defines the commands ask and chat, which
// the shell and the REPL both offer, and all that chat has at its prompt: slash commands, approvals and saved chats.
//
// The conversation itself is the agent.Agent in the command's Env. It outlives a command, so in the REPL each
// ask and chat goes on from the last.
package chat

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"mcpry/internal/agent"
	"mcpry/internal/agent/llm"
	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp/client"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/sys/interrupt"
	"mcpry/internal/sys/savefile"
	"mcpry/internal/sys/textfile"
	"mcpry/internal/term"
	"mcpry/internal/term/lineedit"
)

// Commands returns chat and ask, as the REPL offers them.
func Commands() []*command.Command { return new(Saving).Commands() }

// Commands returns chat and ask, which save as s says when they run.
func (s *Saving) Commands() []*command.Command {
	return []*command.Command{{
		Name:     "chat",
		Summary:  "Talk to a model that can use the server's tools",
		Help:     "/help lists the chat's commands, and quit or Ctrl-D leaves it.",
		Examples: []string{`chat demo`},
		Traits:   command.Traits{NoJSON: true, Foreground: true},
		Run:      s.runChat,
	}, {
		Name:    "ask",
		Args:    "<question>",
		Summary: "Have a model answer one question with the server's tools",
		Help: `Standard output gets the answer alone. In the shell, a last word - stands for
standard input. In the REPL, ask and chat share one conversation.`,
		Examples: []string{
			`ask demo "What's the weather in London?"`, `ask demo "Add 5 and 3" --jq '.calls[].arguments'`,
		},
		MinArgs: 1,
		MaxArgs: command.Unlimited,
		Traits:  command.Traits{Prose: true},
		Run:     s.runAsk,
	}}
}

// chat is a conversation at a console.
type chat struct {
	command.Env
	*Saving
	last []agent.Call // of the last question that had any
}

// begin takes the conversation for one command, which must end it.
func (s *Saving) begin(ctx context.Context, env *command.Env) (*chat, error) {
	if s.resume != "" {
		env.Agent.SetHistory(s.loaded.Messages, s.loaded.Summary)
		env.Agent.System = cmp.Or(env.Agent.System, s.loaded.System)
		maps.Copy(env.Agent.Hidden, s.loaded.Hidden)
		env.Console.Err.Printf("resuming a chat of %s\n", display.Count(len(s.loaded.Messages), "message"))
	}
	own := command.Env{Session: env.Session, Console: env.Console, Agent: env.Agent, InREPL: true}
	if err := env.Agent.Begin(ctx); err != nil {
		return nil, err
	}
	if now := env.Agent.Model.Address(); s.endpoint != "" && s.endpoint != now {
		env.Agent.End()
		return nil, fault.Usage.Errorf("the chat was with the model at %s, so it was not sent to %s", s.endpoint, now).
			WithHint("set the variables that it began with, or choose with --base-url, --local or --local=false")
	}
	return &chat{Env: own, Saving: s}, nil
}

func (s *Saving) runChat(ctx context.Context, env *command.Env, _ []string, _ command.Options) (view.Result, error) {
	c, err := s.begin(ctx, env)
	if err != nil {
		return nil, err
	}
	defer env.Agent.End()
	return nil, c.run(ctx)
}

// runAsk streams the answer to a terminal. For a pipe it holds the text until it is clear that no call follows.
func (s *Saving) runAsk(ctx context.Context, env *command.Env, words []string, o command.Options) (view.Result, error) {
	question, err := readQuestion(env, words)
	if err == nil && s.file != "" {
		err = savefile.Check(s.file, s.force)
	}
	if err != nil {
		return nil, err
	}
	c, err := s.begin(ctx, env)
	if err != nil {
		return nil, err
	}
	defer env.Agent.End()

	watcher := &audience{console: c.Console, notes: c.Console.Err}
	if c.Console.Out.IsTerminal() && !o.WantsJSON() {
		watcher.live = c.Console.Out
	}
	answer, err := c.ask(ctx, watcher, llm.Say(llm.User, question))
	if err != nil && answer.Calls == nil { // after a call, a script must learn what was done
		return nil, err
	}
	var unsaved error
	if s.file != "" {
		unsaved = c.saveAs(s.file, s.force)
	}
	return answerView{answer: answer, err: err, streamed: watcher.live != nil}, cmp.Or(err, unsaved, answer.Refused())
}

// readQuestion joins words, and puts standard input in the place of a last "-".
func readQuestion(env *command.Env, words []string) (string, error) {
	question := strings.Join(words, " ")
	if last := len(words) - 1; words[last] == "-" && !env.InREPL {
		input, err := textfile.ReadAll(env.Console.In)
		if err != nil {
			return "", fault.Usage.Errorf("cannot read the question: %w", err)
		}
		question = strings.Join(words[:last], " ") + "\n\n" + string(input)
	}
	question = strings.TrimSpace(question)
	if question == "" {
		return "", fault.Usage.Errorf("the question is empty")
	}
	return question, nil
}

func (c *chat) ask(ctx context.Context, watcher *audience, messages ...llm.Message) (agent.Answer, error) {
	if !client.HasProgress(ctx) {
		ctx = client.WithProgress(ctx, c.Console.Err.Progress())
	}
	return c.Agent.Ask(ctx, watcher, messages...)
}

// answerView is the result of ask. It is masked even in a pipe, since a model repeats what its tools have read.
type answerView struct {
	answer   agent.Answer
	err      error // what ended the question early
	streamed bool  // the text has been shown already
}

func (v answerView) JSON() rawjson.Value {
	report := v.answer.JSON()
	if v.err != nil {
		report = report.With("error", rawjson.String(v.err.Error()))
	}
	return secret.MaskJSON(report)
}

func (v answerView) Show(out, _ *term.Stream) {
	if !v.streamed && v.err == nil && strings.TrimSpace(v.answer.Text) != "" {
		out.Lines(strings.TrimLeft(secret.Mask(v.answer.Text), "\r\n"))
	}
}

var errQuit = errors.New("quit")

// run takes questions until the user leaves. No error ends it, but when the
// lines come from a script, its exit code is that of the first.
func (c *chat) run(ctx context.Context) error {
	options := lineedit.Options{
		Prompt:     "You: ",
		History:    "chat_history",
		Complete:   c.complete,
		Incomplete: func(text string) bool { return strings.HasSuffix(text, ` \`) },
	}
	if c.noSave {
		options.History = ""
	}
	editor := lineedit.New(c.Console, options)
	if editor.Interactive() {
		c.showOffer(ctx)
		c.Console.Err.Printf("Type /help for commands, and quit to leave.\n\n")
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
		c.keep()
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

// showOffer says what the tools cost.
func (c *chat) showOffer(ctx context.Context) {
	how, counting := "", ""
	if len(c.Agent.History()) > 0 {
		counting = ", with the conversation"
	}
	if c.Agent.Searches(ctx) {
		how = ", found by search"
	}
	c.Console.Err.Printf("%s from %s%s; the next request starts at about %d tokens%s.\n",
		display.Count(len(c.Agent.Usable()), "tool"), c.Server.Label, how, c.Agent.Size(ctx), counting)
}

// keep saves the chat for --continue. The chat goes on even if that fails.
func (c *chat) keep() {
	if c.Journal.Launch.Servers == nil || c.noSave {
		return
	}
	c.Journal.Launch.noteModel(c.Agent.Model)
	if err := c.Journal.save(c.Agent); err != nil {
		c.Console.Warnf("the chat is not saved: %v; /save FILE writes it elsewhere", err)
	}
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
	if answer.Calls != nil {
		c.last = answer.Calls
	}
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
