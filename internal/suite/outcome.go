package suite

import (
	"errors"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/session"
)

// serverError returns the error that the server itself answered with. One of
// ours that merely wraps such an error, as a refusal to sample does, is none.
func serverError(err error) *jsonrpc.Error {
	if rpcErr, ok := errors.AsType[*jsonrpc.Error](err); ok && rpcErr.Error() == err.Error() {
		return rpcErr
	}
	return nil
}

func isWithheld(err error) bool {
	_, withheld := errors.AsType[*filter.Withheld](err)
	return withheld
}

// toolOf returns the tool that a step calls, or "".
func toolOf(step session.Step) string {
	switch {
	case step.Verb == session.VerbCall:
		return step.Name
	case step.Verb == session.VerbRaw && step.Name == mcp.MethodCallTool:
		return step.Arguments.Get("name").Text()
	}
	return ""
}

// breachOf returns what real clients would reject in a tool's result, or nil. A raw call is held to no
// outputSchema, and may end in what a client would follow up, such as a task: raw is how those are tested.
func breachOf(step session.Step) *session.Breach {
	if tool := toolOf(step); tool != "" && step.Verb == session.VerbRaw {
		resultType := step.Result.Get("resultType").Text()
		if step.Result.Get("task").Exists() || resultType != "" && resultType != "complete" {
			return nil
		}
		step.Verb, step.Name, step.Item = session.VerbCall, tool, mcp.Item{ID: tool}
	}
	breach, _ := errors.AsType[*session.Breach](step.Judge())
	return breach
}

// isFailure reports whether the server answered a step with an error of either kind.
func isFailure(step session.Step) bool {
	isTool := step.Verb == session.VerbCall || step.Verb == session.VerbRaw
	return serverError(step.Err) != nil || isTool && step.Result.Get("isError").Bool()
}

// textOf returns a step's answer as its command prints it.
func textOf(step session.Step) string {
	if rpcErr := serverError(step.Err); rpcErr != nil {
		return rpcErr.Message
	}
	if step.Verb == session.VerbRaw {
		return step.Result.Raw()
	}
	if contents := step.Contents(); len(contents) > 0 {
		return describe(contents)
	}
	return mcp.ToolResult{JSON: step.Result}.Structured().Text()
}

func describe(contents []mcp.Content) string {
	texts := make([]string, len(contents))
	for i, c := range contents {
		texts[i] = c.Describe()
	}
	return strings.Join(texts, "\n")
}
