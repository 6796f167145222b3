package check

import (
	"context"
	"net/http"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// openSession makes a session of a trial's own, since ending the client's, or
// opening a second stream in it, would disturb the other trials. The id is empty
// where the server keeps no sessions.
func (v *visit) openSession(ctx context.Context) (id string, join alteration, ok bool) {
	opening := params("protocolVersion", string(v.server.Revision)).
		With("capabilities", rawjson.EmptyObject).
		With("clientInfo", client.Info())
	a, ok := v.post(ctx, v.newRequest(mcp.MethodInitialize, opening), nil)
	if !ok || !a.result().Exists() {
		v.found.skip("the rules on sessions, since a second initialize gets %s", a)
		return "", nil, false
	}
	id = a.header.Get(mcp.HeaderSession)
	join = dropHeader(mcp.HeaderSession)
	if id != "" {
		join = setHeader(mcp.HeaderSession, id)
	}
	if a, ok := v.post(ctx, jsonrpc.NewNotification(mcp.NotifyInitialized, rawjson.Value{}), join); ok {
		judgeAccepted(a, mcp.NotifyInitialized, v.found.reporter(httpNotification))
	}
	return id, join, true
}

var httpGet = &Rule{
	Name: "http-get", Level: Error,
	Summary: "A GET gets neither an event stream nor HTTP 405",
	Breaks:  "Clients that open the optional stream report an error, or keep trying",
	Fix:     "Answer GET with text/event-stream, or with 405 if the server has no such stream",

	when: statefulHTTP,
	trial: func(ctx context.Context, v *visit, report reporter) {
		id, join, ok := v.openSession(ctx)
		if !ok {
			return
		}
		a, ok := v.fetch(ctx, http.MethodGet, join)
		if ok && a.status != http.StatusMethodNotAllowed && (!a.succeeded() || a.media != transport.MediaEvents) {
			report(http.MethodGet, "gets %s", strings.TrimSpace(a.String()+" "+a.media))
		}
		if id != "" {
			v.fetch(ctx, http.MethodDelete, join)
		}
	},
}

var httpSession = &Rule{
	Name: "http-session", Level: Error,
	Summary: "A session's id is not visible ASCII, or an ended session does not get HTTP 404",
	Breaks:  "Clients start a new session on 404 only, so after a restart of the server they are stuck",
	Fix:     "Use an id such as a UUID, and answer 404 to one that the server does not know",

	when: func(v *visit) bool { return statefulHTTP(v) && v.mayAlter(mcp.HeaderSession) },
	trial: func(ctx context.Context, v *visit, report reporter) {
		id, join, _ := v.openSession(ctx)
		if id == "" {
			return
		}
		if strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' }) {
			report("the session id", "has a character outside 0x21 to 0x7E")
		}
		deletion, ok := v.fetch(ctx, http.MethodDelete, join)
		if !ok || deletion.status == http.StatusMethodNotAllowed {
			return
		}
		switch after, ok := v.sendHarmless(ctx, join); {
		case !ok:
		case after.status == http.StatusNotFound && (deletion.succeeded() || deletion.status == http.StatusNotFound):
		case deletion.succeeded():
			report("an ended session", "gets %s", after)
		default:
			v.found.report(httpDelete, http.MethodDelete, "gets %s", deletion)
		}
	},
}

var httpDelete = &Rule{
	Name: "http-delete", Level: Note,
	Summary: "A DELETE neither ends the session nor gets HTTP 405",
	Breaks:  "Clients report an error as they leave, and sessions pile up",
	Fix:     "End the session and answer 2xx, or answer 405",
}
