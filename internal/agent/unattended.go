package agent

import (
	"context"

	"mcpry/internal/agent/llm"
	"mcpry/internal/fault"
	"mcpry/internal/session"
)

// AskOnce answers one question with no history, and shows and asks nothing. A call that needs approval is refused.
func AskOnce(ctx context.Context, s *session.Session, models *Models, o Options, question string) (Answer, error) {
	a := New(models, o)
	a.Session = s
	if err := a.Begin(ctx); err != nil {
		return Answer{}, err
	}
	defer a.End()
	return a.Ask(ctx, nobody{}, llm.Say(llm.User, question))
}

// nobody is the audience of a question that is asked unattended.
type nobody struct{}

func (nobody) Waiting(string) {}
func (nobody) Hear(string)    {}
func (nobody) Replied(bool)   {}
func (nobody) Used(Call)      {}

func (nobody) Approve(context.Context, Call) (Decision, error) {
	return No, fault.ErrUnattended
}
