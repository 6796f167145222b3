package bench

import (
	"errors"
	"fmt"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/session"
)

// failure is how one call failed.
type failure struct{ kind, example string }

// failureOf returns nil for a call that succeeded. It leaves the outputSchema alone, since the time that
// validating takes would count against the server.
func failureOf(call session.Step) *failure {
	if call.Err != nil {
		return failureFromError(call.Err)
	}
	if call.ToolFailed() {
		example := ""
		if contents := call.Contents(); len(contents) > 0 {
			example = contents[0].Text.Text()
		}
		return &failure{"isError", example}
	}
	if err := call.JudgeForm(); err != nil {
		return &failure{"malformed", err.Error()}
	}
	return nil
}

func failureFromError(err error) *failure {
	if rpcErr, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return &failure{fmt.Sprint("JSON-RPC ", rpcErr.Code), rpcErr.Message}
	}
	if status, ok := errors.AsType[*transport.StatusError](err); ok {
		return &failure{fmt.Sprint("HTTP ", status.Code), err.Error()}
	}
	switch fault.KindOf(err) {
	case fault.Timeout:
		return &failure{"timeout", err.Error()}
	case fault.Unreachable:
		return &failure{"connection", err.Error()}
	}
	return &failure{"other", err.Error()}
}
