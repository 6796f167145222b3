package interact

import (
	"context"
	"errors"
	"io"
	"slices"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
	"mcpry/internal/term"
)

// Model answers sampling requests.
type Model interface {
	Name() string
	// Sample takes the params of sampling/createMessage and returns its result.
	Sample(ctx context.Context, params rawjson.Value) (rawjson.Value, error)
}

// errRejected has the code that the spec gives to a user's refusal.
var errRejected = &jsonrpc.Error{Code: -1, Message: "the user did not allow sampling"}

func (r *Responder) sample(ctx context.Context, q client.Question) (rawjson.Value, error) {
	if r.Reply != "" {
		return typedReply(r.Reply), nil
	}
	var model Model
	if r.Model != nil {
		var err error
		if model, err = r.Model(ctx); err != nil {
			return rawjson.Value{}, err
		}
	}
	if model != nil && r.AllowSampling {
		return model.Sample(ctx, q.Params)
	}

	approved, reply := false, ""
	err := r.Console.Converse(ctx, func(d *term.Dialog) (err error) {
		showSampling(d.Stream, q)
		if model != nil {
			approved, err = d.Confirm("Send this to %s?", term.Bold.Of(model.Name()))
		} else {
			reply, err = d.Ask("No model is set up. Type its reply, or nothing to refuse: ")
		}
		return err
	})
	switch {
	case errors.Is(err, term.ErrNoTerminal):
		return rawjson.Value{}, fault.Failed.Errorf("%w: there is no terminal to ask on; use --reply TEXT, or a model and --allow-sampling", errRejected)
	case err != nil && !errors.Is(err, io.EOF):
		return rawjson.Value{}, err
	case approved:
		return model.Sample(ctx, q.Params)
	case reply != "":
		return typedReply(reply), nil
	}
	return rawjson.Value{}, errRejected
}

func showSampling(s *term.Stream, q client.Question) {
	s.Printf("%s asks for a model's reply, of at most %d tokens:\n", term.Bold.Of(q.Server), q.Params.Get("maxTokens").Int())
	messages := mcp.Messages(q.Params)
	if system := q.Params.Get("systemPrompt"); system.IsSet() {
		messages = slices.Insert(messages, 0, mcp.Message{Role: "system", Content: mcp.Contents(system)})
	}
	for _, message := range messages {
		s.Printf("  %s\n", term.Cyan.Of(message.Role+":"))
		for _, content := range message.Content {
			s.Paragraph(quoted, term.Plain, term.Reveal(term.Describe(content)))
		}
	}
	for tool := range q.Params.Get("tools").Items() {
		s.Printf("  %s %s\n", term.Cyan.Of("tool:"), tool.Get("name").Text())
	}
}

func typedReply(text string) rawjson.Value {
	return rawjson.Object(
		rawjson.Field("role", rawjson.String("assistant")),
		rawjson.Field("content", rawjson.Object(rawjson.Field("type", rawjson.String(mcp.ContentText)), rawjson.Field("text", rawjson.String(text)))),
		rawjson.Field("model", rawjson.String("typed")),
		rawjson.Field("stopReason", rawjson.String("endTurn")))
}
