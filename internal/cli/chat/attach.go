package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"mcpry/internal/agent"
	"mcpry/internal/agent/llm"
	"mcpry/internal/cli/command"
	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/session"
	"mcpry/internal/term"
)

// known returns a list of a server, or nothing if it cannot: a command that needs it will say why.
func known(ctx context.Context, s *session.Session, list *mcp.List) []mcp.Item {
	c, err := s.Client(ctx)
	if err != nil {
		return nil
	}
	items, _ := c.Known(ctx, list)
	return items
}

// withPrompts adds a command for each prompt. One whose name is taken gets its server's number, as in /review@2.
func (c *chat) withPrompts(ctx context.Context, commands []slash) []slash {
	taken := map[string]bool{"/exit": true}
	for _, own := range commands {
		taken[own.name] = true
	}
	for i, server := range c.agent.Servers {
		s := server.Session
		for _, prompt := range known(ctx, s, mcp.Prompts) {
			name := "/" + strings.Map(plainRune, prompt.ID)
			if taken[name] || taken[strings.ToLower(name)] {
				name += fmt.Sprintf("@%d", i+1)
			}
			var usage []string
			for argument := range prompt.JSON.Get("arguments").Items() {
				usage = append(usage, argument.Get("name").Text()+"=")
			}
			taken[name] = true
			commands = append(commands, slash{
				name:    name,
				args:    strings.Join(usage, " "),
				summary: display.Headline(prompt.About()),
				run:     func(ctx context.Context, args []string) error { return c.usePrompt(ctx, s, prompt.ID, args) },
				complete: func(ctx context.Context, args []string, typed string) []command.Candidate {
					return command.Prompt.Complete(ctx, s, append([]string{prompt.ID}, args...), typed)
				},
			})
		}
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
func (c *chat) usePrompt(ctx context.Context, s *session.Session, name string, args []string) error {
	step, err := c.env(s).Send(ctx, session.VerbPrompt, append([]string{name}, args...), false)
	if err != nil {
		return err
	}
	var messages []llm.Message
	for _, message := range mcp.Messages(step.Result) {
		role := agent.RoleOf(message)
		if parts := c.agent.Bound(ctx, agent.MessageParts(role, message.Content)); len(parts) > 0 {
			messages = append(messages, llm.Message{Role: role, Parts: parts})
			said := fault.Excerpt(llm.Text(llm.WithoutMedia(parts)), 500)
			c.console.Out.Paragraph("  | ", term.Dim, string(role)+": "+said)
		}
	}
	switch {
	case len(messages) == 0:
		return fault.Failed.Errorf("the prompt %s is empty", name)
	case messages[len(messages)-1].Role == llm.User:
		return c.say(ctx, messages...)
	}
	c.agent.Attach(messages...)
	c.console.Err.Printf("The prompt goes with your next question.\n")
	return nil
}

// attach reads a resource from the first server that has it.
func (c *chat) attach(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return fault.Usage.Errorf("/read needs a resource").WithHint("give its URI or its name; Tab lists them")
	}
	var failure, lacking error
	for _, server := range c.agent.Servers {
		step, err := c.env(server.Session).Send(ctx, session.VerbRead, args, false)
		if errors.Is(err, client.ErrUnsupported) {
			lacking = err
			continue
		}
		if err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		parts := c.agent.Bound(ctx, agent.MessageParts(llm.User, step.Contents()))
		if len(parts) == 0 {
			return fault.Failed.Errorf("%s is empty", step.Name)
		}
		c.agent.Attach(llm.Message{Role: llm.User, Parts: parts})
		c.console.Out.Printf("%s\n", term.Dim.Of("[Attached "+step.Name+" to the next question]"))
		return nil
	}
	return cmp.Or(ctx.Err(), failure, lacking)
}

func (c *chat) completeResource(ctx context.Context, args []string, typed string) []command.Candidate {
	var candidates []command.Candidate
	for _, server := range c.agent.Servers {
		candidates = append(candidates, command.Read.Complete(ctx, server.Session, args, typed)...)
	}
	return candidates
}

func (c *chat) env(s *session.Session) *command.Env {
	return &command.Env{Session: s, Console: c.console, InREPL: true}
}
