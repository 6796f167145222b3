package check

import (
	"context"
	"net/http"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

var httpMirroredHeaders = &Rule{
	Name: "http-mirrored-headers", Level: Error,
	Summary: "A header that is missing or disagrees with the body does not get HTTP 400 and error -32020, or one in base64 does",
	Breaks:  "Gateways that route or authorize by the headers, while the server acts on the body",
	Fix:     "Compare MCP-Protocol-Version, Mcp-Method, Mcp-Name and each Mcp-Param header with the body, after decoding =?base64?...?=",

	when: statelessHTTP,
	trial: func(ctx context.Context, v *visit, report reporter) {
		m := headerTrial{v, report}
		m.wantMismatch(ctx, "a missing Mcp-Method", v.harmlessRequest(), dropHeader(mcp.HeaderMethod))
		m.wantMismatch(ctx, "a wrong Mcp-Method", v.harmlessRequest(),
			setHeader(mcp.HeaderMethod, mcp.MethodListPrompts))
		m.wantMismatch(ctx, "an Mcp-Method in capitals", v.harmlessRequest(),
			setHeader(mcp.HeaderMethod, strings.ToUpper(mcp.MethodDiscover)))
		m.wantMismatch(ctx, "a wrong MCP-Protocol-Version", v.futureRequest(),
			setHeader(mcp.HeaderRevision, string(mcp.Latest)))
		switch {
		case v.server.Supports("prompts"):
			m.tryHeader(ctx, mcp.HeaderName, v.newRequest(mcp.MethodGetPrompt, params("name", noSuchName)))
		case v.server.Supports("resources"):
			m.tryHeader(ctx, mcp.HeaderName, v.newRequest(mcp.MethodReadResource, params("uri", noSuchURI)))
		}
	},
}

// headerTrial tries whether a server compares headers with the body.
type headerTrial struct {
	*visit
	report reporter
}

// wantMismatch reports a request with a bad header, unless it is rejected for that.
func (m headerTrial) wantMismatch(ctx context.Context, subject string, request *jsonrpc.Message, alter alteration) {
	a, ok := m.post(ctx, request, alter)
	if ok && (a.status != http.StatusBadRequest || a.failure().Code != mcp.CodeHeaderMismatch) {
		m.report(subject, "gets %s", a)
	}
}

// tryHeader sends a request with one header missing, wrong, and in each encoding.
func (m headerTrial) tryHeader(ctx context.Context, header string, request *jsonrpc.Message) {
	m.wantMismatch(ctx, "a missing "+header, request, dropHeader(header))
	m.wantMismatch(ctx, "a wrong "+header, request, setHeader(header, "mcpry-check"))
	m.wantMismatch(ctx, "an "+header+" in broken base64", request, setHeader(header, "=?base64?!?="))
	encode := func(request *http.Request) {
		if plain := request.Header.Get(header); mcp.HeaderValue(plain) == plain {
			request.Header.Set(header, mcp.EncodedHeaderValue(plain))
		}
	}
	if a, ok := m.post(ctx, request, encode); ok && a.failure().Code == mcp.CodeHeaderMismatch {
		m.report("an "+header+" in base64", "gets %s", a)
	}
}

// tryMirroredCall tries the headers of a tools/call, which only --probe may send.
func (v *visit) tryMirroredCall(ctx context.Context, tool mcp.Item, arguments rawjson.Value) {
	if !statelessHTTP(v) {
		return
	}
	m := headerTrial{v, v.found.reporter(httpMirroredHeaders)}
	request := v.newRequest(mcp.MethodCallTool, params("name", tool.ID).With("arguments", arguments))
	if tool.ID == noSuchName {
		m.tryHeader(ctx, mcp.HeaderName, request)
	}
	mirrored, _ := tool.HeaderParams()
	for _, param := range mirrored {
		if arguments.Get(param.Path...).Text() != "" {
			m.tryHeader(ctx, mcp.HeaderParamPrefix+param.Name, request)
		}
	}
}

var httpHeaderCase = &Rule{
	Name: "http-header-case", Level: Error,
	Summary: "A header is missed when its name is in other letter case",
	Breaks:  "Clients on HTTP/2 or on fetch, which send names in lower case",
	Fix:     "Look headers up without regard to case",

	when: statelessHTTP,
	trial: func(ctx context.Context, v *visit, report reporter) {
		for _, name := range []string{strings.ToLower(mcp.HeaderMethod), strings.ToUpper(mcp.HeaderMethod)} {
			respell := func(request *http.Request) {
				request.Header[name] = request.Header[mcp.HeaderMethod]
				delete(request.Header, mcp.HeaderMethod)
			}
			if a, ok := v.sendHarmless(ctx, respell); ok && !a.succeeded() {
				report("the header "+name, "gets %s", a)
			}
		}
	},
}
