package check

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
)

var requestMeta = &Rule{
	Name: "request-meta", Level: Error,
	Summary: "A request that lacks a required _meta field is not rejected, or one that lacks only clientInfo is",
	Breaks:  "Clients that leave clientInfo out, and the authors of faulty ones, who are not told",
	Fix:     "Require protocolVersion and clientCapabilities and nothing more, with error -32602 (and status 400 where the transport has one)",

	when: (*visit).stateless,
	trial: func(ctx context.Context, v *visit, report reporter) {
		without := func(key string) rawjson.Value { return v.meta().With(key, rawjson.Value{}) }
		a, ok := v.send(ctx, withMeta(v.harmlessRequest(), without(mcp.MetaClientInfo)))
		if ok && !a.result().Exists() {
			report("a request without clientInfo", "gets %s", a)
		}
		lacking := []rawjson.Member{rawjson.Field("clientCapabilities", without(mcp.MetaClientCapabilities))}
		if v.streamable() { // without the header, such a request may pass for one of the older era
			lacking = append(lacking,
				rawjson.Field("protocolVersion", without(mcp.MetaRevision)), rawjson.Field("_meta", rawjson.Value{}))
		}
		for _, meta := range lacking {
			request := withMeta(v.harmlessRequest(), meta.Value)
			a, ok := v.sendStateless(ctx, request)
			if ok && !a.rejects(request, http.StatusBadRequest, jsonrpc.CodeInvalidParams) {
				report("a request without "+meta.Name, "gets %s", a.wordFor(request))
			}
		}
	},
}

// sendStateless is send with the stateless headers, whatever the body lacks.
func (v *visit) sendStateless(ctx context.Context, m *jsonrpc.Message) (answer, bool) {
	if !v.streamable() {
		return v.send(ctx, m)
	}
	return v.post(ctx, m, func(request *http.Request) {
		request.Header.Set(mcp.HeaderRevision, string(mcp.Latest))
		request.Header.Set(mcp.HeaderMethod, m.Method)
	})
}

const futureRevision = "2999-01-01"

func (v *visit) futureRequest() *jsonrpc.Message {
	return withMeta(v.harmlessRequest(), v.meta().With(mcp.MetaRevision, rawjson.String(futureRevision)))
}

var unsupportedRevision = &Rule{
	Name: "unsupported-revision", Level: Error,
	Summary: "A request in an unknown revision does not get error -32022 with the supported ones",
	Breaks:  "Clients of a later revision, which cannot find one to fall back to",
	Fix:     "Answer with error -32022 (and status 400 where the transport has one), with data.supported and data.requested",

	when: (*visit).stateless,
	trial: func(ctx context.Context, v *visit, report reporter) {
		request := v.futureRequest()
		switch a, ok := v.send(ctx, request); {
		case ok && a.result().Exists() && isProcess(v.session):
			v.tookFuture = true
		case ok:
			v.judgeFuture(request, a, report)
		}
	},
}

func (v *visit) judgeFuture(request *jsonrpc.Message, a answer, report reporter) {
	const subject = "a future revision"
	data := a.failure().Data
	unclaimed := func(revision string) bool { return !slices.Contains(v.server.Supported, mcp.Revision(revision)) }
	switch supported := data.Get("supported").Texts(); {
	case !a.rejects(request, http.StatusBadRequest, mcp.CodeUnsupportedRevision):
		report(subject, "gets %s", a.wordFor(request))
	case len(supported) == 0 || slices.ContainsFunc(supported, unclaimed):
		report(subject, "data.supported is %s; it must agree with supportedVersions", show(data.Get("supported")))
	case data.Get("requested").Text() != futureRevision:
		report(subject, "data.requested is %s; it must be %q", show(data.Get("requested")), futureRevision)
	}
}

// tryFutureFirst opens a fresh process with a request in an unknown revision, as a later client would. The
// TypeScript SDK settles the revision of a pipe by its first request, and rightly refuses that one.
func (c *checker) tryFutureFirst(ctx context.Context, v *visit) {
	request := v.futureRequest()
	var reply atomic.Pointer[jsonrpc.Message]
	options := quietOptions(c.session)
	options.Revision = mcp.Latest
	options.Tap = wire.Join(options.Tap, func(e wire.Event) {
		if e.Kind == wire.Received && e.Message.ID.Equal(request.ID) {
			reply.Store(e.Message)
		}
	})
	dial := func(ctx context.Context, link transport.Link) (transport.Transport, error) {
		pipe, err := c.session.Server.Dialer.Dial(ctx, link)
		if err == nil {
			_ = pipe.Send(ctx, request) // a failure shows as a missing reply
		}
		return pipe, err
	}
	if fresh, err := client.Connect(ctx, transport.DialFunc(dial), options); err == nil {
		fresh.Close()
	}
	a := answer{reply: reply.Load()}
	if a.reply == nil {
		a.err = errSilent
	}
	v.judgeFuture(request, a, v.found.reporter(unsupportedRevision))
}

var missingResource = &Rule{
	Name: "missing-resource", Level: Error,
	Summary: "A resource that does not exist does not get error -32602",
	Breaks:  "Clients that tell a missing resource from an empty one or from a failure",
	Fix:     "Answer with error -32602, never with empty contents",

	when: func(v *visit) bool { return v.stateless() && v.server.Supports("resources") },
	trial: func(ctx context.Context, v *visit, report reporter) {
		const subject = "an unknown resource"
		switch a, ok := v.askSlow(ctx, mcp.MethodReadResource, params("uri", noSuchURI)); {
		case !ok:
		case a.failure().Code == jsonrpc.CodeMethodNotFound && len(v.lists[mcp.Resources]) > 0: // a broken capability
		case a.result().Get("contents").Len() > 0: // a template may match anything
			v.found.report(unknownItem, subject, "gets %s", show(a.result()))
		case a.failure().Code != jsonrpc.CodeInvalidParams:
			report(subject, "gets %s", a)
		case a.failure().Data.Get("uri").Text() != noSuchURI:
			v.found.report(namelessResource, subject,
				"gets an error whose data.uri is %s", show(a.failure().Data.Get("uri")))
		}
	},
}

var namelessResource = &Rule{
	Name: "nameless-resource", Level: Note,
	Summary: "The error for a missing resource does not name it",
	Breaks:  "Clients that tell a missing resource from other invalid params; the conformance suite warns",
	Fix:     "Put the URI in the error's data.uri",
}

var badSubscription = &Rule{
	Name: "bad-subscription", Level: Error,
	Summary: "A subscription is not acknowledged first, or its notifications are untagged or unwanted",
	Breaks:  "Clients that listen for changes",
	Fix:     "Acknowledge subscriptions/listen, tag each notification with its subscriptionId, and send only the types asked for",

	when: func(v *visit) bool {
		announces := func(list *mcp.List) bool { return v.server.Supports(list.Capability, "listChanged") }
		return v.stateless() &&
			(slices.ContainsFunc(mcp.Lists, announces) || v.server.Supports("resources", "subscribe"))
	},
	trial: func(ctx context.Context, v *visit, report reporter) {
		acknowledged := errors.New("acknowledged")
		a, ok := v.await(ctx, patience, func(ctx context.Context) answer {
			ctx, stop := context.WithCancelCause(ctx)
			defer stop(nil)
			err := v.client.Watch(ctx, nil, func() { stop(acknowledged) })
			switch rpcErr, isRPC := errors.AsType[*jsonrpc.Error](err); {
			case isRPC:
				return answer{reply: jsonrpc.NewError(rawjson.Null, rpcErr)}
			case errors.Is(context.Cause(ctx), acknowledged):
				return answer{}
			case err == nil:
				return answer{reply: jsonrpc.NewResult(rawjson.Null, rawjson.EmptyObject)}
			}
			return answer{err: err}
		})
		if ok && (a.reply != nil || a.err != nil) {
			report(mcp.MethodListen,
				"gets %s in place of an acknowledgement, though the server declares listChanged or subscribe", a)
		}
	},
}

var unaskedMessage = &Rule{
	Name: "unasked-message", Level: Error,
	Summary: "A stateless server sends a request, or a log message that nobody asked for",
	Breaks:  "Stateless clients, which have no way to answer",
	Fix:     "Ask through an input_required result, and log only for a request that sets a logLevel",
}

var reservedCode = &Rule{
	Name: "reserved-code", Level: Error,
	Summary: "An error has the retired code -32002, or an undefined one from -32020 to -32099",
	Breaks:  "Clients that give the code its meaning in the specification",
	Fix:     "Use -32602 for a missing resource, and codes outside -32768 to -32000 for the server's own errors",
}

var surplusMethod = &Rule{
	Name: "surplus-method", Level: Note,
	Summary: "A method that the revision removed, or whose capability is undeclared, does not get error -32601",
	Breaks:  "Clients that detect features by trying them; the conformance suite fails it",
	Fix:     "Answer it as any unknown method",

	when: (*visit).stateless,
	trial: func(ctx context.Context, v *visit, report reporter) {
		removed := slices.Clone(mcp.RemovedMethods)
		if v.streamable() { // on a pipe it could switch the whole connection to the older era
			removed = append(removed, mcp.MethodInitialize)
		}
		for _, method := range removed {
			request := v.newRequest(method, rawjson.EmptyObject)
			switch a, ok := v.send(ctx, request); {
			case !ok || a.silent():
				return
			case a.failure().Code != jsonrpc.CodeMethodNotFound:
				report(method, "gets %s, though %s removed it", a, mcp.Latest)
			case a.status != 0 && a.status != http.StatusNotFound:
				v.found.report(httpUnknownMethod, "an unknown method", "gets %s", a)
			}
		}
	},
}

var unstableOrder = &Rule{
	Name: "unstable-order", Level: Warning,
	Summary: "The same tools come in another order each time",
	Breaks:  "Users, who pay for all tokens again, since a change of order makes the prompt cache miss",
	Fix:     "Sort the tools, or keep them in a list rather than a hash map",

	when: func(v *visit) bool { return v.stateless() && len(v.lists[mcp.Tools]) > 1 },
	trial: func(ctx context.Context, v *visit, report reporter) {
		const certainFrom = 10 // so many tools do not fall into the same order by chance
		before := mcp.IDs(v.lists[mcp.Tools])
		for range 3 {
			var again []string
			a := v.askUntilTimeout(ctx, mcp.MethodListTools, rawjson.EmptyObject)
			for tool := range a.result().Get("tools").Items() {
				again = append(again, tool.Get("name").Text())
			}
			page := before[:min(len(before), len(again))]
			sameTools := slices.Equal(slices.Sorted(slices.Values(page)), slices.Sorted(slices.Values(again)))
			if sameTools && !slices.Equal(page, again) {
				report(mcp.MethodListTools, "has another order when it is asked again")
			}
			if len(again) >= certainFrom || len(again) == 0 {
				return
			}
		}
	},
}

var anonymousServer = &Rule{
	Name: "anonymous-server", Level: Note,
	Summary: "The server does not say who it is",
	Breaks:  "Hosts and logs, which have no name or version to show",
	Fix:     `Put name and version in each result's _meta["io.modelcontextprotocol/serverInfo"]`,

	when: (*visit).stateless,
	trial: func(ctx context.Context, v *visit, report reporter) {
		a, _ := v.ask(ctx, mcp.MethodDiscover, rawjson.EmptyObject)
		if a.result().Exists() && !a.result().Get("_meta", mcp.MetaServerInfo).Exists() {
			report(mcp.MethodDiscover, "has no serverInfo in its _meta")
		}
	},
}
