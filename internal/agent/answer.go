package agent

import (
	"context"
	"errors"
	"slices"
	"strings"

	"mcpry/internal/agent/llm"
	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
)

// Answer is the outcome of one question.
type Answer struct {
	Text  string
	Calls []Call // all that the model asked for, run or not
	Model string
	Usage llm.Usage
}

// Call is one use of a tool.
type Call struct {
	Name      string // as the session lists the tool, which in a group is MEMBER__name
	Server    string // the label of the server or member; empty for a tool that does not exist
	Tool      string // that one's own name for it
	Arguments rawjson.Value
	Redefined rawjson.Value // the tool's new definition, if that needs approval
	Ran       bool          // it was sent to the server
	Result    rawjson.Value // absent where Err is set
	Err       error         // why there is no result
}

// ErrRefused marks a call that was not approved.
var ErrRefused = errors.New("the user did not allow this call")

// JSON returns the answer as `ask --json` prints it.
func (a Answer) JSON() rawjson.Value {
	calls := make([]rawjson.Value, len(a.Calls))
	for i, call := range a.Calls {
		calls[i] = rawjson.Object(
			rawjson.Field("server", rawjson.String(call.Server)),
			rawjson.Field("tool", rawjson.String(call.Tool)),
			rawjson.Field("arguments", call.Arguments),
			rawjson.Field("result", call.Result.Or(rawjson.Null)))
		if call.Err != nil {
			calls[i] = calls[i].With("error", rawjson.String(call.Err.Error()))
		}
	}
	return rawjson.Object(
		rawjson.Field("answer", rawjson.String(a.Text)),
		rawjson.Field("calls", rawjson.Array(calls...)),
		rawjson.Field("usage", rawjson.From(a.Usage)),
		rawjson.Field("model", rawjson.String(a.Model)))
}

// Refused returns an error that names the tools whose calls were not approved, if there are any.
func (a Answer) Refused() error {
	var tools []string
	var unasked, changed bool
	for _, call := range a.Calls {
		if errors.Is(call.Err, ErrRefused) && !slices.Contains(tools, call.Tool) {
			tools = append(tools, call.Tool)
			unasked = unasked || errors.Is(call.Err, fault.ErrUnattended)
			changed = changed || call.Redefined.Exists()
		}
	}
	if tools == nil {
		return nil
	}
	names := strings.Join(tools, ", ")
	if !unasked {
		return fault.Failed.Errorf("refused to call %s", names)
	}
	hint := "approve ahead with --allow GLOB, --allow-read-only or --yes"
	if changed {
		hint = "a tool that changes during a conversation needs approval again; ask on a terminal, or use --yes"
	}
	return fault.Failed.Errorf("refused to call %s: there is no terminal to ask for approval on", names).
		WithHint("%s", hint)
}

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
	return Decision{}, fault.ErrUnattended
}
