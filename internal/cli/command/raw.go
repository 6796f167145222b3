package command

import (
	"context"

	"mcpry/internal/cli/view"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
)

// Raw sends any request.
var Raw = &Command{
	Name:    string(session.VerbRaw),
	Args:    "<method> [json]",
	Summary: "Send any method with any params",
	Help: `Nothing is checked, and only the _meta that the revision requires is added.
It prints the result exactly as it came, or else the error object and exits 1.
A method under notifications/ is sent as a notification. Params of - are read
from standard input.`,
	Examples: []string{`raw demo tools/list`, `raw demo tools/call '{"name":"echo","arguments":{"message":"hi"}}'`},
	MinArgs:  1,
	MaxArgs:  2,
	Run:      runRaw,
	Complete: CompleteChoice(mcp.MethodDiscover, mcp.MethodPing, mcp.MethodListTools,
		mcp.MethodCallTool, mcp.MethodListPrompts, mcp.MethodGetPrompt, mcp.MethodListResources,
		mcp.MethodListTemplates, mcp.MethodReadResource, mcp.MethodComplete),
}

func runRaw(ctx context.Context, env *Env, args []string, _ Options) (view.Result, error) {
	step, err := env.Send(ctx, session.VerbRaw, args, false)
	switch refusal := step.Reply.Get("error"); {
	case refusal.IsSet():
		return view.Unfiltered{Result: view.Raw(refusal)}, err
	case !step.Reply.Exists():
		return nil, err
	case step.Result.Get("isError").Bool():
		err = fault.ErrReported
	}
	return view.Raw(step.Result.Or(rawjson.Null)), err
}

func rawParams(parser schema.Parser, word string) (rawjson.Value, error) {
	params, err := parser.JSON(word)
	if err != nil {
		return params, fault.Usage.Errorf("%w", err).WithHint(`raw takes its params as JSON, such as '{"name":"echo"}'`)
	}
	return params, nil
}
