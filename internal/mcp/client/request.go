package client

import (
	"context"
	"errors"
	"slices"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// repeatable lists the methods that may be sent again when their outcome is
// unknown. The spec has every request sent again, but a tool might then act twice.
var repeatable = []string{
	mcp.MethodListTools, mcp.MethodListPrompts, mcp.MethodListResources, mcp.MethodListTemplates,
	mcp.MethodReadResource, mcp.MethodGetPrompt, mcp.MethodComplete,
	mcp.MethodGetTask, mcp.MethodTaskResult,
}

// carryData lists the methods whose result is of no use once some of its text is lost.
var carryData = []string{mcp.MethodCallTool, mcp.MethodReadResource, mcp.MethodGetPrompt}

const maxRepeats = 2

// Request sends a request and sees it through: it answers the server's
// questions and follows a task to its end. A server's error is a *jsonrpc.Error.
func (c *Client) Request(ctx context.Context, method string, params rawjson.Value) (rawjson.Value, error) {
	op := c.begin(ctx, method)
	defer c.finish(op)
	k := op.first
	attempt := params
	for round := 0; ; round++ {
		result, err := c.roundTrip(op, k, method, attempt)
		var next func() (rawjson.Value, error)
		switch kind := result.Get("resultType").Text(); {
		case err != nil:
			next = c.afterURLElicitation(op, err, params)
			if next == nil {
				return result, err
			}
		case kind == "input_required":
			next = func() (rawjson.Value, error) { return c.withInput(op, params, result, round) }
		case kind == "task":
			return c.followTask(op, result)
		case params.Get("task").Exists() && result.Get("task", "taskId").Exists():
			return c.followTask(op, result.Get("task"))
		default:
			return result, nil
		}
		if round == c.options.MaxRounds {
			return rawjson.Value{}, c.tooManyRounds()
		}
		attempt, err = next()
		if err != nil {
			return rawjson.Value{}, err
		}
		k = c.newCall()
	}
}

func (c *Client) tooManyRounds() error {
	return fault.Failed.Errorf("%s still wants input after %d rounds", c.options.Label, c.options.MaxRounds).
		WithHint("allow more with --max-rounds")
}

// roundTrip gets one reply, sending the request again where that is safe.
func (c *Client) roundTrip(op *operation, k call, method string, params rawjson.Value) (rawjson.Value, error) {
	params = c.stamp(op, params)
	for repeats := 0; ; repeats++ {
		answer := c.await(op, c.send(op.ctx, k, method, params))
		result, err := answer.result()
		switch {
		case err == nil && answer.notUTF8 != nil && slices.Contains(carryData, op.method):
			return rawjson.Value{}, answer.notUTF8
		case err == nil:
			return result, nil
		case !errors.Is(err, transport.ErrBroken):
			return result, err
		case !slices.Contains(repeatable, method):
			return result, fault.Unreachable.Errorf("%w", err).
				WithHint("%s may have been carried out, so it was not sent again; check before you repeat it", method)
		case repeats == maxRepeats || c.Err() != nil:
			return result, err
		}
		c.options.Tap.Stepf("%v; sending %s again", err, method)
		k = c.newCall()
	}
}

// stamp adds the user's metadata, the revision's, and a progress token.
func (c *Client) stamp(op *operation, params rawjson.Value) rawjson.Value {
	params = withMeta(params, c.options.Meta.Members())
	if token := mcp.ProgressToken(params); token.Exists() {
		op.adoptToken(token)
	}
	var room [8]rawjson.Member
	meta := append(room[:0], *c.meta.Load()...)
	return withMeta(params, append(meta, rawjson.Field(mcp.MetaProgressToken, op.first.id)))
}

// withInput returns the params that answer an input_required result.
func (c *Client) withInput(op *operation, params, result rawjson.Value, round int) (rawjson.Value, error) {
	params = params.With("requestState", result.Get("requestState"))
	questions := result.Get("inputRequests").Members()
	if len(questions) == 0 { // the server only wants to be asked again later
		transport.Sleep(op.ctx, time.Duration(round)*50*time.Millisecond)
		return params, op.ctx.Err()
	}
	answers, err := c.answerAll(op.ctx, questions)
	return params.With("inputResponses", answers), err
}

// afterURLElicitation handles the error by which a 2025-11-25 server sends the
// user to a web page first. It returns nil for any other error.
func (c *Client) afterURLElicitation(op *operation, err error, params rawjson.Value) func() (rawjson.Value, error) {
	rpcErr, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || rpcErr.Code != mcp.CodeURLElicitation || rpcErr.Data.Get("elicitations").Len() == 0 {
		return nil
	}
	return func() (rawjson.Value, error) {
		for elicitation := range rpcErr.Data.Get("elicitations").Items() {
			answer, askErr := c.answer(op.ctx, mcp.MethodElicit, elicitation)
			if askErr != nil || answer.Get("action").Text() != "accept" {
				return params, errors.Join(err, op.ctx.Err())
			}
		}
		return params, nil
	}
}

// CallTool calls a tool. One that was never listed needs only its ID.
func (c *Client) CallTool(ctx context.Context, tool mcp.Item, arguments rawjson.Value) (mcp.ToolResult, error) {
	result, err := c.CallWith(ctx, tool, CallParams(tool, arguments))
	return mcp.ToolResult{JSON: result}, err
}

// CallParams returns the params of a call, for CallWith.
func CallParams(tool mcp.Item, arguments rawjson.Value) rawjson.Value {
	return rawjson.Object(textField("name", tool.ID), rawjson.Field("arguments", arguments.Or(rawjson.EmptyObject)))
}

// CallWith is CallTool with the whole params. Whether the call is a task is for this connection to say.
func (c *Client) CallWith(ctx context.Context, tool mcp.Item, params rawjson.Value) (rawjson.Value, error) {
	if task := c.taskRequest(ctx, tool); task.Exists() || params.Get("task").Exists() {
		params = params.With("task", task)
	}
	defer c.lists.expire() // a tool may change what is offered
	result, err := c.Request(ctx, mcp.MethodCallTool, params)
	if rpcErr, ok := errors.AsType[*jsonrpc.Error](err); ok && rpcErr.Code == mcp.CodeHeaderMismatch {
		// The call was refused unread. A fresh list teaches the transport its headers.
		c.lists.expire()
		if _, listErr := c.List(ctx, mcp.Tools); listErr == nil {
			result, err = c.Request(ctx, mcp.MethodCallTool, params)
		}
	}
	return result, err
}

// ReadResource reads a resource.
func (c *Client) ReadResource(ctx context.Context, uri string) (mcp.ResourceResult, error) {
	result, err := c.Request(ctx, mcp.MethodReadResource, rawjson.Object(textField("uri", uri)))
	return mcp.ResourceResult{JSON: result}, err
}

// GetPrompt fills in a prompt. Read its result with mcp.Messages.
func (c *Client) GetPrompt(ctx context.Context, name string, arguments rawjson.Value) (rawjson.Value, error) {
	return c.Request(ctx, mcp.MethodGetPrompt,
		rawjson.Object(textField("name", name), rawjson.Field("arguments", arguments)))
}

// Complete asks the server for values of an argument of a prompt or a resource
// template. others holds the arguments already given.
func (c *Client) Complete(
	ctx context.Context, list *mcp.List, id, argument, typed string, others rawjson.Value,
) ([]string, error) {
	// 2024-11-05 had completion, but no capability to declare it by.
	if !c.server.Supports("completions") && c.server.Revision != mcp.Revision20241105 {
		return nil, nil
	}
	ref := rawjson.Object(textField("type", "ref/resource"), textField("uri", id))
	if list == mcp.Prompts {
		ref = rawjson.Object(textField("type", "ref/prompt"), textField("name", id))
	}
	result, err := c.Request(ctx, mcp.MethodComplete, rawjson.Object(
		rawjson.Field("ref", ref),
		rawjson.Field("argument", rawjson.Object(textField("name", argument), textField("value", typed))),
		rawjson.Field("context", rawjson.Object(rawjson.Field("arguments", others.Or(rawjson.EmptyObject))))))
	return result.Get("completion", "values").Texts(), err
}

func textField(name, text string) rawjson.Member { return rawjson.Field(name, rawjson.String(text)) }
