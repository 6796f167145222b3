// Package chat is a person's side of a conversation with a model: the prompt,
// the slash commands, approvals, and saved chats.
package chat

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"mcpry/internal/agent"
	"mcpry/internal/agent/llm"
	"mcpry/internal/mcp/client"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
	"mcpry/internal/term"
)

// OpenModel returns the model of this name, or the configured one for none.
type OpenModel func(ctx context.Context, name string) (*llm.Model, error)

// Chat is a conversation in which a model can use some servers.
type Chat struct {
	console   *term.Console
	sessions  []*session.Session
	openModel OpenModel
	agent     *agent.Agent
	pending   []llm.Message // attachments and prompts that wait for the next question
}

// New returns an empty conversation. It contacts nobody yet.
func New(console *term.Console, sessions []*session.Session, openModel OpenModel, options agent.Options) *Chat {
	return &Chat{console: console, sessions: sessions, openModel: openModel, agent: agent.New(sessions, options)}
}

// start finds the model while the servers start and list their tools.
func (c *Chat) start(ctx context.Context) error {
	if c.agent.Model != nil {
		return nil
	}
	listing, stop := context.WithCancel(ctx)
	defer stop()
	listed := make(chan error, 1)
	go func() { listed <- c.agent.Refresh(listing) }()
	model, err := c.openModel(ctx, "")
	if err != nil {
		stop()
	}
	if err = cmp.Or(err, <-listed); err == nil {
		c.agent.Model = model
	}
	return err
}

// ask sends the pending messages and these.
func (c *Chat) ask(ctx context.Context, audience agent.Audience, messages ...llm.Message) (agent.Answer, error) {
	if err := c.start(ctx); err != nil {
		return agent.Answer{}, err
	}
	if !client.HasProgress(ctx) {
		ctx = client.WithProgress(ctx, c.console.Err.Progress())
	}
	before := len(c.agent.History())
	answer, err := c.agent.Ask(ctx, audience, slices.Concat(c.pending, messages)...)
	if len(c.agent.History()) > before { // after a question that failed at once, they wait for the next
		c.pending = nil
	}
	return answer, err
}

// Ask answers one question. Standard output gets the answer alone, so into a
// pipe the text is held until it is clear that no call follows it.
func (c *Chat) Ask(ctx context.Context, question string, format term.Format) error {
	v := &view{console: c.console, notes: c.console.Err}
	if c.console.Out.IsTerminal() && !format.WantsJSON() {
		v.live = c.console.Out
	}
	answer, err := c.ask(ctx, v, llm.Say(llm.User, question))
	switch {
	case format.WantsJSON() && (err == nil || answer.Calls != nil): // a script must learn what was done, even after a failure
		report := answer.JSON()
		if err != nil {
			report = report.With("error", rawjson.String(err.Error()))
		}
		err = cmp.Or(err, format.Print(ctx, c.console.Out, report))
	case v.live == nil && !format.WantsJSON() && err == nil && strings.TrimSpace(answer.Text) != "":
		c.console.Out.Lines(strings.TrimLeft(answer.Text, "\r\n"))
	}
	return cmp.Or(err, answer.Refused())
}
