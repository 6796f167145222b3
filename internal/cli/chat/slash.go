package chat

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mcpry/internal/agent"
	"mcpry/internal/agent/llm"
	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/mcp"
	"mcpry/internal/secret"
	"mcpry/internal/servers"
	"mcpry/internal/session"
	"mcpry/internal/term"
	"mcpry/internal/term/lineedit"
)

// slash is a command of the chat: one of its own, or a server's prompt.
type slash struct {
	name, args, summary string
	run                 func(ctx context.Context, args []string) error
	complete            command.Completer
}

func (c *chat) builtIn() []slash {
	return []slash{
		{name: "/tools", args: "[GLOB ...]", summary: "List the tools, and which of them ask first", run: c.showTools},
		{name: "/hide", args: "GLOB ...", summary: "Keep tools from the model", run: c.setHidden(true)},
		{name: "/show", args: "GLOB ...", summary: "Give hidden tools back", run: c.setHidden(false)},
		{name: "/last", summary: "Show the last question's results in full", run: c.showLast},
		{name: "/model", args: "[NAME]", summary: "List the models, or go on with another",
			run: c.model, complete: c.completeModel},
		{name: "/read", args: "URI [name=value ...]", summary: "Attach a resource to the next question",
			run: c.attach, complete: command.Read.Complete},
		{name: "/usage", summary: "Count the tokens used", run: c.showUsage},
		{name: "/compact", summary: "Summarise the conversation, to make room", run: c.compact},
		{name: "/save", args: "FILE [--force]", summary: "Save the conversation, for --resume", run: c.save},
		{name: "/clear", summary: "Forget the conversation", run: c.clear},
		{name: "/help", summary: "List these commands", run: c.showHelp},
		{name: "/quit", summary: "Leave, as quit and Ctrl-D do",
			run: func(context.Context, []string) error { return errQuit }},
	}
}

// isCommand tells a command from a question that starts with a path, such as "/etc/hosts: what is in it?".
func isCommand(line string) bool {
	name, isSlashed := strings.CutPrefix(strings.Fields(line)[0], "/")
	return isSlashed && !strings.Contains(name, "/")
}

// find asks the servers for their prompts only if the name is none of the chat's own.
func (c *chat) find(ctx context.Context, name string) (slash, error) {
	for _, own := range c.builtIn() {
		if strings.EqualFold(own.name, name) {
			return own, nil
		}
	}
	all := c.commands(ctx)
	if i := slices.IndexFunc(all, func(s slash) bool { return s.name == name }); i >= 0 {
		return all[i], nil
	}
	names := make([]string, len(all))
	for i, s := range all {
		names[i] = s.name
	}
	return slash{}, fault.Usage.Errorf("there is no command %s", name).WithHint("%s", suggest.Hint(name, names))
}

func (c *chat) runCommand(ctx context.Context, line string) error {
	words, err := lineedit.Split(line)
	if err != nil {
		return err
	}
	found, err := c.find(ctx, words[0])
	if err != nil {
		return err
	}
	if found.args == "" && len(words) > 1 {
		return fault.Usage.Errorf("%s takes no arguments", found.name)
	}
	return found.run(ctx, words[1:])
}

func (c *chat) complete(ctx context.Context, line string) (wordStart int, _ []command.Candidate) {
	if !strings.HasPrefix(line, "/") {
		return len(line), nil
	}
	return lineedit.CompleteWord(line, func(words []string, typed string) (candidates []command.Candidate) {
		if len(words) == 0 {
			for _, s := range c.commands(ctx) {
				if strings.HasPrefix(s.name, typed) {
					candidates = append(candidates, command.NewCandidate(s.name, s.summary))
				}
			}
		} else if found, err := c.find(ctx, words[0]); err == nil && found.complete != nil {
			candidates = found.complete(ctx, c.Session, words[1:], typed)
		}
		return candidates
	})
}

func (c *chat) showHelp(ctx context.Context, _ []string) error {
	all := c.commands(ctx)
	c.Console.Out.Batch(func(out *term.Stream) {
		for _, s := range all {
			out.Entry(term.Plain.Of(strings.TrimSpace(s.name+" "+s.args)), 30, s.summary)
		}
		out.Paragraph("", term.Plain, "Ctrl-C stops an answer. A line that ends in a space and a backslash goes on.")
	})
	return nil
}

// matching returns the tools that match any of the globs. Each must match some, or a mistyped one would hide nothing.
func (c *chat) matching(ctx context.Context, globs string) (tools []*agent.Tool, _ error) {
	if err := c.Agent.Refresh(ctx); err != nil {
		return nil, err
	}
	for glob := range strings.SplitSeq(globs, ",") {
		differs := func(tool *agent.Tool) bool { return !c.Server.Matches(glob, tool.ID) }
		matches := slices.DeleteFunc(slices.Clone(c.Agent.Tools()), differs)
		if len(matches) == 0 && glob != "*" {
			return nil, fault.Usage.Errorf("no tool matches %q", glob).
				WithHint("give a name, a glob such as get_*, or SERVER:* for all of one server's")
		}
		tools = append(tools, matches...)
	}
	return tools, nil
}

func (c *chat) setHidden(isHidden bool) func(context.Context, []string) error {
	return func(ctx context.Context, globs []string) error {
		tools, err := c.matching(ctx, strings.Join(globs, ","))
		for _, tool := range tools {
			c.Agent.Hidden[tool.ID] = isHidden
		}
		if err == nil {
			c.showOffer(ctx)
		}
		return err
	}
}

func (c *chat) showLast(context.Context, []string) error {
	if c.last == nil {
		return fault.Usage.Errorf("no tool has been called since this chat was started, continued or cleared")
	}
	for _, call := range c.last {
		arguments := secret.MaskJSON(call.Arguments).OneLine()
		c.Console.Out.Printf("%s\n", term.Bold.Of("["+call.Server+": "+call.Tool+"("+arguments+")]"))
		if call.Err != nil {
			c.Console.Out.Printf("%s\n", call.Err)
			continue
		}
		step := session.Step{Verb: session.VerbCall, Result: secret.MaskJSON(call.Result)}
		view.Step{Step: step}.Show(c.Console.Out, c.Console.Err)
	}
	return nil
}

func (c *chat) compact(ctx context.Context, _ []string) error {
	if err := c.Agent.Compact(ctx, &audience{console: c.Console}); err != nil {
		return err
	}
	c.Console.Out.Paragraph("  | ", term.Dim, secret.Mask(c.Agent.Summary.Text))
	return nil
}

func (c *chat) showTools(ctx context.Context, globs []string) error {
	tools, err := c.matching(ctx, cmp.Or(strings.Join(globs, ","), "*"))
	if err != nil {
		return err
	}
	c.Console.Out.Batch(func(out *term.Stream) {
		var last *servers.Server
		for _, tool := range tools {
			if tool.Server != last {
				last = tool.Server
				out.Printf("%s\n", term.Bold.Of(last.Label))
			}
			state := "asks first"
			switch {
			case c.Agent.Hidden[tool.ID]:
				state = "hidden"
			case tool.LeftOut:
				state = "left out"
			case c.Agent.Approves(tool):
				state = "allowed"
			}
			if !strings.HasSuffix(tool.Name, tool.OwnName) {
				state += ", as " + tool.Name
			}
			out.Entry(term.Cyan.Of(tool.OwnName), 0, "("+state+") "+display.Headline(tool.About()))
		}
	})
	return nil
}

func (c *chat) model(ctx context.Context, args []string) error {
	if len(args) > 1 {
		return fault.Usage.Errorf("/model takes one name")
	}
	if len(args) == 1 {
		return c.Agent.SwitchModel(ctx, args[0])
	}
	c.Console.Out.Printf("%s\n", c.Agent.Model)
	if names, _ := c.Agent.Model.Names(ctx); len(names) > 1 { // a server need not list them
		c.Console.Out.Paragraph("", term.Dim, "It offers: "+strings.Join(names, ", "))
	}
	return nil
}

func (c *chat) completeModel(ctx context.Context, _ *session.Session, args []string, typed string) []command.Candidate {
	if len(args) > 0 {
		return nil
	}
	names, _ := c.Agent.Model.Names(ctx)
	return command.Choices(typed, names...)
}

func (c *chat) showUsage(ctx context.Context, _ []string) error {
	a := c.Agent
	size := fmt.Sprintf("about %d tokens", a.Size(ctx))
	if limit := a.Model.Context(ctx); limit > 0 {
		size += fmt.Sprintf(" of %d", limit)
	}
	used := fmt.Sprintf("%d tokens in, %d out", a.Usage.Input, a.Usage.Output)
	if a.Requests > 0 && a.Usage == (llm.Usage{}) {
		used = "the model's server reports no counts"
	}
	c.Console.Out.Printf("%s: %s.\nThe conversation now takes %s.\n", display.Count(a.Requests, "request"), used, size)
	return nil
}

func (c *chat) clear(context.Context, []string) error {
	c.Agent.SetHistory(nil, agent.Summary{})
	c.last = nil
	c.Console.Err.Printf("The conversation is cleared.\n")
	return nil
}

// commands returns the chat's own, and one for each prompt. A name that is taken gets its server's number: /review@2.
func (c *chat) commands(ctx context.Context) []slash {
	commands := c.builtIn()
	connection, err := c.Client(ctx)
	if err != nil {
		return commands // a command that needs the server will say why
	}
	taken := map[string]bool{"/exit": true}
	for _, own := range commands {
		taken[own.name] = true
	}
	prompts, _ := connection.Known(ctx, mcp.Prompts)
	for _, prompt := range prompts {
		member, ownName := c.Server.Origin(prompt.ID)
		stem := "/" + strings.Map(plainRune, ownName)
		name := stem
		for n := max(1, 1+slices.Index(c.Server.Members, member)); taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprintf("%s@%d", stem, n)
		}
		taken[strings.ToLower(name)] = true
		var usage []string
		for argument := range prompt.JSON.Get("arguments").Items() {
			usage = append(usage, argument.Get("name").Text()+"=")
		}
		commands = append(commands, slash{
			name:    name,
			args:    strings.Join(usage, " "),
			summary: display.Headline(prompt.About()),
			run:     func(ctx context.Context, args []string) error { return c.usePrompt(ctx, prompt.ID, args) },
			complete: func(ctx context.Context, s *session.Session, args []string, typed string) []command.Candidate {
				return command.Prompt.Complete(ctx, s, append([]string{prompt.ID}, args...), typed)
			},
		})
	}
	return commands
}

// plainRune replaces what could not be typed in a command's name.
func plainRune(r rune) rune {
	if unicode.IsSpace(r) || !unicode.IsPrint(r) || strings.ContainsRune(`/\'"={[`, r) {
		return '_'
	}
	return r
}

// usePrompt sends a prompt's messages, unless it ends with the assistant's and so waits for a question.
func (c *chat) usePrompt(ctx context.Context, name string, args []string) error {
	step, err := c.Send(ctx, session.VerbPrompt, append([]string{name}, args...), false)
	if err != nil {
		return err
	}
	var messages []llm.Message
	for _, message := range mcp.Messages(step.Result) {
		role := agent.RoleOf(message)
		if parts := c.Agent.Bound(ctx, agent.MessageParts(role, message.Content)); len(parts) > 0 {
			messages = append(messages, llm.Message{Role: role, Parts: parts})
			said := fault.Excerpt(llm.Text(llm.WithoutMedia(parts)), 500)
			c.Console.Out.Paragraph("  | ", term.Dim, string(role)+": "+said)
		}
	}
	switch {
	case len(messages) == 0:
		return fault.Failed.Errorf("the prompt %s is empty", name)
	case messages[len(messages)-1].Role == llm.User:
		return c.say(ctx, messages...)
	}
	c.Agent.Attach(messages...)
	c.Console.Err.Printf("The prompt goes with your next question.\n")
	return nil
}

// attach reads a resource for the next question.
func (c *chat) attach(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return fault.Usage.Errorf("/read needs a resource").WithHint("give its URI or its name; Tab lists them")
	}
	step, err := c.Send(ctx, session.VerbRead, args, false)
	if err != nil {
		return err
	}
	parts := c.Agent.Bound(ctx, agent.MessageParts(llm.User, step.Contents()))
	if len(parts) == 0 {
		return fault.Failed.Errorf("%s is empty", step.Name)
	}
	c.Agent.Attach(llm.Message{Role: llm.User, Parts: parts})
	c.Console.Out.Printf("%s\n", term.Dim.Of("[Attached "+step.Name+" to the next question]"))
	return nil
}
