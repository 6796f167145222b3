package check

import (
	"cmp"
	"context"
	"net/http"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// foreignHost is only ever a header's value. Its domain is reserved, and never resolves.
const foreignHost = "mcpry-check.invalid"

func statelessHTTP(v *visit) bool { return overStreamable(v) && v.stateless() }
func statefulHTTP(v *visit) bool  { return overStreamable(v) && !v.stateless() }

// sendHarmless makes the request by which a web page would first reach the server.
func (v *visit) sendHarmless(ctx context.Context, alter alteration) (answer, bool) {
	if !v.streamable() {
		return v.fetch(ctx, http.MethodGet, alter)
	}
	a, ok := v.post(ctx, v.harmlessRequest(), alter)
	return a, ok && a.err == nil
}

var httpOrigin = &Rule{
	Name: "http-origin", Level: Error,
	Summary: "A request from a foreign Origin is not refused with HTTP 403",
	Breaks:  "The user: any web page that they open can call the server's tools, by DNS rebinding",
	Fix:     "Answer 403 to an Origin that is not on a list of allowed ones, and on loopback to a foreign Host too. Two SDKs leave this off by default: FastMCP needs host_origin_protection=True, and the TypeScript SDK 1.x enableDnsRebindingProtection with allowedOrigins",

	when: func(v *visit) bool { return v.http != nil && v.newestOfEra && v.mayAlter("Origin") },
	trial: func(ctx context.Context, v *visit, report reporter) {
		foreign := setHeader("Origin", "http://"+foreignHost)
		a, ok := v.sendHarmless(ctx, foreign)
		// A public server may choose to welcome every origin, and then says so.
		welcomed := !v.onLoopback() && a.header.Get("Access-Control-Allow-Origin") != ""
		switch {
		case !ok || welcomed:
		case a.succeeded(), a.status != http.StatusForbidden && v.server.Revision >= firstDialect && v.streamable():
			report("a foreign Origin", "gets HTTP %d", a.status)
		case v.onLoopback() && v.mayAlter("Host"):
			rebound := func(request *http.Request) {
				foreign(request)
				request.Host = foreignHost
			}
			if a, ok := v.sendHarmless(ctx, rebound); ok && !a.refused() {
				report("a foreign Origin with the same Host", "gets HTTP %d", a.status)
			}
		}
	},
}

var httpOwnOrigin = &Rule{
	Name: "http-own-origin", Level: Note,
	Summary: "A server on loopback refuses its own Origin",
	Breaks:  "Clients in a browser; the conformance suite fails it",
	Fix:     "Allow the origins of localhost, 127.0.0.1 and [::1]",

	when: func(v *visit) bool { return overStreamable(v) && v.onLoopback() && v.mayAlter("Origin") },
	trial: func(ctx context.Context, v *visit, report reporter) {
		own := v.http.Endpoint().URL
		a, ok := v.sendHarmless(ctx, setHeader("Origin", own.Scheme+"://"+own.Host))
		if ok && a.status == http.StatusForbidden {
			report("its own Origin", "gets HTTP %d", a.status)
		}
	},
}

var httpContentType = &Rule{
	Name: "http-content-type", Level: Error,
	Summary: "A reply is neither application/json nor text/event-stream, or a result has a failing status",
	Breaks:  "The official SDKs' clients refuse the reply",
	Fix:     "Answer a request with HTTP 200 and one of the two types",

	when: overStreamable,
	trial: func(ctx context.Context, v *visit, report reporter) {
		switch a, ok := v.post(ctx, v.harmlessRequest(), nil); {
		case !ok || a.err != nil:
		case a.status == http.StatusAccepted, !a.succeeded() && a.result().Exists():
			report("a request", "gets %s", a)
		case a.succeeded() && a.media != transport.MediaJSON && a.media != transport.MediaEvents:
			report("a request",
				"is answered with Content-Type %s", cmp.Or(brief(a.header.Get("Content-Type")), "missing"))
		}
	},
}

var httpNotification = &Rule{
	Name: "http-notification", Level: Error,
	Summary: "An accepted notification does not get HTTP 202 without a body",
	Breaks:  "Clients that try to read any other response as a reply, or give up on the handshake",
	Fix:     "Answer 202 with no body, or a 4xx status to refuse it",

	when: overStreamable,
	trial: func(ctx context.Context, v *visit, report reporter) {
		notification := jsonrpc.NewNotification("notifications/"+noSuchMethod, rawjson.EmptyObject)
		if a, ok := v.post(ctx, notification, nil); ok && a.status < http.StatusBadRequest {
			judgeAccepted(a, "a notification", report)
		}
	},
}

func judgeAccepted(a answer, subject string, report reporter) {
	if a.status != http.StatusAccepted {
		report(subject, "gets %s", a)
	} else if len(a.body) > 0 {
		report(subject, "gets HTTP 202 with the body %q", brief(string(a.body)))
	}
}

var httpRevisionHeader = &Rule{
	Name: "http-revision-header", Level: Error,
	Summary: "An unsupported MCP-Protocol-Version header does not get HTTP 400",
	Breaks:  "Clients of another revision, which are answered in one that they do not expect",
	Fix:     "Answer 400 to a header that names a revision that the server does not speak",

	when: func(v *visit) bool {
		return statefulHTTP(v) && v.server.Revision >= firstStructured && v.mayAlter(mcp.HeaderRevision)
	},
	trial: func(ctx context.Context, v *visit, report reporter) {
		a, ok := v.sendHarmless(ctx, setHeader(mcp.HeaderRevision, noSuchRevision))
		if ok && a.status != http.StatusBadRequest {
			report("an unknown MCP-Protocol-Version", "gets %s", a)
		}
	},
}

var httpUnknownMethod = &Rule{
	Name: "http-unknown-method", Level: Error,
	Summary: "A stateless server's error -32601 does not come with HTTP 404",
	Breaks:  "Gateways and clients that go by the status",
	Fix:     "Send error -32601 with status 404",

	when: statelessHTTP,
	trial: func(ctx context.Context, v *visit, report reporter) {
		a, ok := v.post(ctx, v.newRequest(noSuchMethod, rawjson.EmptyObject), nil)
		if ok && a.failure().Code == jsonrpc.CodeMethodNotFound && a.status != http.StatusNotFound {
			report("an unknown method", "gets %s", a)
		}
	},
}
