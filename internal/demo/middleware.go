package demo

import (
	"bytes"
	"encoding/base64"
	"io"
	"net/http"
	"slices"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

var statefulMethods = []string{
	mcp.MethodInitialize, mcp.MethodPing, mcp.MethodListTools, mcp.MethodCallTool,
	mcp.MethodListPrompts, mcp.MethodGetPrompt, mcp.MethodListResources, mcp.MethodListTemplates,
	mcp.MethodReadResource, mcp.MethodSubscribe, mcp.MethodUnsubscribe, mcp.MethodComplete, mcp.MethodSetLogLevel,
}

// refuseUnknownMethods gives an unknown method in a session the error that
// JSON-RPC asks for. The SDK would answer with HTTP 400 and plain text.
func refuseUnknownMethods(next http.Handler) http.Handler {
	const largestInspected = 64 << 10 // beyond that it is a tool's arguments, and not worth parsing twice
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(mcp.HeaderSession) != "" && 0 < r.ContentLength && r.ContentLength <= largestInspected {
			body, _ := io.ReadAll(r.Body) // the SDK reports a body that is cut short
			r.Body = io.NopCloser(bytes.NewReader(body))
			parsed, _ := rawjson.ParseBytes(body)
			if m, ok := jsonrpc.FromJSON(parsed); ok && m.IsRequest() && !slices.Contains(statefulMethods, m.Method) {
				w.Header().Set("Content-Type", transport.MediaJSON)
				_, _ = io.WriteString(w, jsonrpc.NewError(m.ID, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "method not found"}).JSON.Raw())
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

// decodeName undoes the base64 that Mcp-Name may come in. The SDK would compare
// it with the body as it is, and refuse the request.
func decodeName(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent := r.Header.Get(mcp.HeaderName)
		name, _ := base64.StdEncoding.DecodeString(strings.TrimSuffix(strings.TrimPrefix(sent, "=?base64?"), "?="))
		if mcp.EncodedHeaderValue(string(name)) == sent {
			r.Header.Set(mcp.HeaderName, string(name))
		}
		next.ServeHTTP(w, r)
	})
}
