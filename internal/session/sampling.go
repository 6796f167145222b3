package session

import (
	"context"
	"errors"
	"io"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

// Models finds the model that answers sampling requests.
type Models interface {
	// Sampler returns nil where no model is set up.
	Sampler(context.Context) (Sampler, error)
}

// Sampler is a model, as a server sees it.
type Sampler interface {
	Name() string
	// Sample takes the params of sampling/createMessage and returns its result.
	Sample(ctx context.Context, params rawjson.Value) (rawjson.Value, error)
}

// errRejected has the code that the spec gives to a user's refusal.
var errRejected = &jsonrpc.Error{Code: -1, Message: "the user did not allow sampling"}

func (r responder) sample(ctx context.Context, q client.Question) (rawjson.Value, error) {
	if r.Presets.Reply != "" {
		return typedReply(r.Presets.Reply), nil
	}
	var model Sampler
	var err error
	if r.Models != nil {
		if model, err = r.Models.Sampler(ctx); err != nil {
			return rawjson.Value{}, err
		}
	}
	allowed, reply := false, ""
	switch {
	case model == nil:
		reply, err = r.Prompter.TypeReply(ctx, q)
	case r.AllowSampling:
		allowed = true
	default:
		allowed, err = r.Prompter.AllowSampling(ctx, q, model.Name())
	}
	switch {
	case errors.Is(err, fault.ErrUnattended):
		return rawjson.Value{}, fault.Failed.Errorf(
			"%w: there is no terminal to ask on; use --reply TEXT, or a model and --allow-sampling", errRejected)
	case err != nil && !errors.Is(err, io.EOF):
		return rawjson.Value{}, err
	case allowed:
		return model.Sample(ctx, q.Params)
	case reply != "":
		return typedReply(reply), nil
	}
	return rawjson.Value{}, errRejected
}

func typedReply(text string) rawjson.Value {
	return rawjson.Object(
		rawjson.Field("role", rawjson.String("assistant")),
		rawjson.Field("content", mcp.TextBlock(text)),
		rawjson.Field("model", rawjson.String("typed")),
		rawjson.Field("stopReason", rawjson.String("endTurn")))
}
