package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mcpry/internal/agent"
	"mcpry/internal/agent/llm"
	"mcpry/internal/cli/command"
	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/session"
	"mcpry/internal/term"
)

// commands returns the chat's own, and one for each prompt. A name that is taken gets its server's number: /review@2.
func (c *chat) commands(ctx context.Context) []slash {
	commands := c.builtIn()
	connection, err := c.Session.Client(ctx)
	if err != nil {
		return commands // a command that needs the server will say why
	}
	taken := map[string]bool{"/exit": true}
	for _, own := range commands {
		taken[own.name] = true
	}
	prompts, _ := connection.Known(ctx, mcp.Prompts)
	for _, prompt := range prompts {
		member, ownName := c.Session.Server.Origin(prompt.ID)
		stem := "/" + strings.Map(plainRune, ownName)
		name := stem
		for n := max(1, 1+slices.Index(c.Session.Server.Members, member)); taken[strings.ToLower(name)]; n++ {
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
