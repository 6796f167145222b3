package command

import (
	"context"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

// Raw sends any request.
var Raw = &Command{
	Name:    string(VerbRaw),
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

func runRaw(ctx context.Context, s *Session, args []string, o Options) error {
	step, err := s.Prepare(ctx, VerbRaw, args[0], args[1:], false)
	if err != nil {
		return err
	}
	switch step = s.Run(ctx, step); {
	case step.Reply.Get("error").IsSet():
		s.Console.Out.JSON(step.Reply.Get("error"))
	case step.Reply.Exists():
		if err := o.Print(ctx, s.Console.Out, step.Result.Or(rawjson.Null)); err != nil {
			return err
		}
		if step.Result.Get("isError").Bool() {
			return fault.ErrReported
		}
	}
	return step.Err
}

func rawParams(parser schema.Parser, words []string) (rawjson.Value, error) {
	if len(words) == 0 {
		return rawjson.Value{}, nil
	}
	params, err := parser.JSON(words[0])
	if err != nil {
		return params, fault.Usage.Errorf("%w", err).WithHint(`raw takes its params as JSON, such as '{"name":"echo"}'`)
	}
	return params, nil
}

func (step *Step) sendRaw(ctx context.Context, c *client.Client) error {
	if strings.HasPrefix(step.Name, "notifications/") {
		return c.SendNotification(ctx, step.Name, step.Arguments)
	}
	reply, err := c.Exchange(ctx, step.Name, step.Arguments)
	if err != nil {
		return err
	}
	step.Reply, step.Result = reply.JSON, reply.Result
	return reply.Err()
}
