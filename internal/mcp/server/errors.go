package server

import (
	"errors"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

func errClosed() error { return &fault.Error{Kind: fault.Unreachable, Err: transport.ErrClosed} }

func refusal(id rawjson.Value, code int64, message string) *jsonrpc.Message {
	return jsonrpc.NewError(id, &jsonrpc.Error{Code: code, Message: message})
}

// malformed returns the reply to text that is not a message.
func malformed(text []byte) *jsonrpc.Message {
	if _, err := rawjson.ParseBytes(text); err != nil {
		return refusal(rawjson.Null, jsonrpc.CodeParseError, err.Error())
	}
	return refusal(rawjson.Null, jsonrpc.CodeInvalidRequest, "not a JSON-RPC message")
}

// failure returns the reply to a request that the server will never answer.
func failure(id rawjson.Value, err error) *jsonrpc.Message {
	switch withheld, ok := errors.AsType[*filter.Withheld](err); {
	case ok && withheld.ByPin:
		return refusal(id, jsonrpc.CodeInvalidParams, explain(err))
	case ok: // the client need not learn that it exists
		return refusal(id, jsonrpc.CodeInvalidParams, "Unknown tool: "+withheld.Name)
	}
	return refusal(id, jsonrpc.CodeInternalError, explain(err))
}

// explain words an error of ours for another program's user.
func explain(err error) string {
	message := "mcpry: " + err.Error()
	if _, hint := fault.Explain(err); hint != "" {
		message += "; " + hint
	}
	return secret.Mask(message)
}
