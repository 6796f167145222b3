package check

import (
	"context"
	"slices"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

// Names that no server has.
const (
	noSuchMethod   = "mcpry/no-such-method"
	noSuchName     = "mcpry_no_such_name"
	noSuchURI      = "mcpry-check://no-such-resource"
	noSuchRevision = "1999-01-01"
)

func stateful(v *visit) bool { return !v.stateless() }

// sendUnknownNotification need not wait: the transcript sees all that a server says before it ends.
func sendUnknownNotification(ctx context.Context, v *visit, _ reporter) {
	_ = v.client.SendNotification(ctx, "notifications/"+noSuchMethod, rawjson.EmptyObject)
}

var badPing = &Rule{
	Name: "bad-ping", Level: Error,
	Summary: "A ping does not get an empty result",
	Breaks:  "Hosts that ping to keep a connection alive drop the server",
	Fix:     "Answer ping with {}",

	when: stateful,
	trial: func(ctx context.Context, v *visit, report reporter) {
		switch a, ok := v.ask(ctx, mcp.MethodPing, rawjson.Value{}); {
		case !ok:
		case !a.result().Exists():
			report(mcp.MethodPing, "gets %s", a)
		case !a.isEmpty():
			report(mcp.MethodPing, "gets %s", show(a.result()))
		default:
			v.heartbeat.Store(new(mcp.MethodPing))
		}
	},
}

var stringID = &Rule{
	Name: "string-id", Level: Error,
	Summary: "A request whose id is a string is not answered under that id",
	Breaks:  "Clients that use UUIDs or other strings as ids",
	Fix:     "Keep an id as raw JSON, and send it back unchanged",

	trial: func(ctx context.Context, v *visit, report reporter) {
		numbered := v.harmlessRequest()
		if a, ok := v.send(ctx, numbered); !ok || a.reply == nil || !a.reply.ID.Equal(numbered.ID) {
			return // whatever is wrong, it is not the type of the id
		}
		named := jsonrpc.NewRequest(rawjson.String("mcpry-check"), numbered.Method, numbered.Params)
		if a, ok := v.send(ctx, named); ok && a.reply == nil {
			report("a string id", "gets %s", a)
		} else if ok && !a.reply.ID.Equal(named.ID) {
			report("a string id", "is answered under the id %s", show(a.reply.ID))
		}
	},
}

var brokenCapability = &Rule{
	Name: "broken-capability", Level: Error,
	Summary: "A declared capability does not work",
	Breaks:  "Hosts that trust the declaration, some of which then drop the server",
	Fix:     "Handle the capability's methods, or stop declaring it",

	trial: tryCapabilities,
}

// tryCapabilities uses each declared capability. The lists have been read already.
func tryCapabilities(ctx context.Context, v *visit, report reporter) {
	if v.server.Supports("logging") && !v.stateless() {
		if a, ok := v.ask(ctx, mcp.MethodSetLogLevel, params("level", "error")); ok && !a.result().Exists() {
			report(mcp.MethodSetLogLevel, "gets %s, though the server declares logging", a)
		} else if !a.isEmpty() {
			v.found.report(surplusFields, mcp.MethodSetLogLevel, "gets %s", show(a.result()))
		}
	}
	// A server may refuse one request, but it must know the method.
	try := func(capability, method string, params rawjson.Value) {
		if a, ok := v.askSlow(ctx, method, params); ok && a.failure().Code == jsonrpc.CodeMethodNotFound {
			report(method, "gets %s, though the server declares %s", a, capability)
		}
	}
	resources := mcp.IDs(v.lists[mcp.Resources])
	if v.server.Supports("resources", "subscribe") && !v.stateless() && len(resources) > 0 {
		try("resources.subscribe", mcp.MethodSubscribe, params("uri", resources[0]))
		try("resources.subscribe", mcp.MethodUnsubscribe, params("uri", resources[0]))
	}
	if v.server.Supports("completions") {
		name, argument := noSuchName, "name"
		for _, prompt := range v.lists[mcp.Prompts] {
			if arguments := prompt.JSON.Get("arguments"); arguments.Len() > 0 && arguments.IsArray() {
				name = prompt.ID
				argument = slices.Collect(arguments.Items())[0].Get("name").Text()
				break
			}
		}
		ref := params("type", "ref/prompt").With("name", rawjson.String(name))
		try("completions", mcp.MethodComplete, rawjson.Object(rawjson.Field("ref", ref),
			rawjson.Field("argument", params("name", argument).With("value", rawjson.String("")))))
	}
}

// useItem reads or gets a listed item, and reports whether it failed for a reason of its own.
func (v *visit) useItem(ctx context.Context, capability, method string, params rawjson.Value) (_ answer, failed bool) {
	a, ok := v.askSlow(ctx, method, params)
	if ok && a.failure().Code == jsonrpc.CodeMethodNotFound {
		v.found.report(brokenCapability, method, "gets %s, though the server declares %s", a, capability)
		return a, false
	}
	return a, ok && !a.result().Exists()
}

var unusableItem = &Rule{
	Name: "unusable-item", Level: Warning,
	Summary: "A listed resource cannot be read, or a listed prompt cannot be got; the first five of each are tried",
	Breaks:  "Users who pick it from a host's menu",
	Fix:     "List only what the server can deliver",

	trial: func(ctx context.Context, v *visit, report reporter) {
		const tried, largest = 5, 1 << 20
		first := func(list *mcp.List) []mcp.Item {
			items := slices.Clone(v.lists[list][:min(tried, len(v.lists[list]))])
			return slices.DeleteFunc(items, func(item mcp.Item) bool {
				isShownBy := func(tool mcp.Item) bool { return viewOf(tool) == item.ID } // and so read as a view
				return item.ID == "" || item.JSON.Get("size").Int() > largest ||
					strings.HasPrefix(item.ID, mcp.ViewScheme) && slices.ContainsFunc(v.lists[mcp.Tools], isShownBy)
			})
		}
		for _, resource := range first(mcp.Resources) {
			if a, failed := v.useItem(ctx, "resources", mcp.MethodReadResource, params("uri", resource.ID)); failed {
				report(subjectOf(mcp.Resources, resource), "gets %s", a)
			} else if a.silent() {
				break
			}
		}
		texts := newTextJudge(v.catalogue(), &v.found)
		for _, prompt := range first(mcp.Prompts) {
			// Made-up arguments may rightly be refused, but a result can still be judged.
			arguments := schema.New(prompt.PromptSchema()).Example()
			request := params("name", prompt.ID).With("arguments", arguments)
			a, failed := v.useItem(ctx, "prompts", mcp.MethodGetPrompt, request)
			texts.judgePrompt(prompt, a.result())
			if failed && arguments.Len() == 0 {
				report(subjectOf(mcp.Prompts, prompt), "gets %s", a)
			} else if a.silent() {
				break
			}
		}
	},
}

var hiddenList = &Rule{
	Name: "hidden-list", Level: Error,
	Summary: "The server lists tools, prompts or resources without declaring the capability",
	Breaks:  "Hosts never ask for the list, so its items are invisible",
	Fix:     `Declare it, as in "capabilities":{"tools":{}}`,

	trial: func(ctx context.Context, v *visit, report reporter) {
		for _, list := range []*mcp.List{mcp.Tools, mcp.Prompts, mcp.Resources} {
			if v.server.Supports(list.Capability) {
				continue
			}
			switch a, ok := v.ask(ctx, list.Method, rawjson.EmptyObject); {
			case !ok || a.silent():
				return
			case a.result().Get(list.Field).Len() > 0:
				report(list.Method, "has items, but the server does not declare %s", list.Capability)
			case v.stateless() && a.failure().Code != jsonrpc.CodeMethodNotFound:
				v.found.report(surplusMethod, list.Method,
					"gets %s, but the server does not declare %s", a, list.Capability)
			}
		}
	},
}

var unknownItem = &Rule{
	Name: "unknown-item", Level: Note,
	Summary: "A prompt, resource or tool that does not exist gets a result",
	Breaks:  "Models and users, who take a mistyped name for a success",
	Fix:     "Answer with error -32602, or -32002 for a resource before 2026-07-28",

	trial: func(ctx context.Context, v *visit, report reporter) {
		if v.server.Supports("prompts") {
			if a, ok := v.askSlow(ctx, mcp.MethodGetPrompt, params("name", noSuchName)); ok && a.result().Exists() {
				report("an unknown prompt", "gets %s", show(a.result()))
			}
		}
		if v.server.Supports("resources") && !v.stateless() {
			if a, ok := v.askSlow(ctx, mcp.MethodReadResource, params("uri", noSuchURI)); ok && a.result().Exists() {
				report("an unknown resource", "gets %s", show(a.result()))
			}
		}
	},
}

var unknownMethod = &Rule{
	Name: "unknown-method", Level: Error,
	Summary: "An unknown method gets no reply, or not error -32601",
	Breaks:  "Clients that try an optional or newer method, such as server/discover, and go by the code",
	Fix:     "Answer every method that the server lacks with error -32601",

	trial: func(ctx context.Context, v *visit, report reporter) {
		a, ok := v.ask(ctx, noSuchMethod, rawjson.EmptyObject)
		if ok && a.failure().Code != jsonrpc.CodeMethodNotFound {
			report("an unknown method", "gets %s", a)
		}
	},
}

var refusedRevision = &Rule{
	Name: "refused-revision", Level: Error,
	Summary: "The server claims a revision that it then does not speak",
	Breaks:  "Clients that choose that revision from supportedVersions",
	Fix:     "List only the revisions that this server speaks on this transport",
}

var noTemplateList = &Rule{
	Name: "no-template-list", Level: Note,
	Summary: "A server with resources does not know resources/templates/list",
	Breaks:  "Hosts that ask for both lists show an error",
	Fix:     `Answer with "resourceTemplates":[]`,
}

var surplusFields = &Rule{
	Name: "surplus-fields", Level: Warning,
	Summary: "The result of logging/setLevel is not empty",
	Breaks:  "Clients on the TypeScript SDK, and the conformance suite, refuse it",
	Fix:     "Answer with {}",
}

var slowReply = &Rule{
	Name: "slow-reply", Level: Warning,
	Summary: "A read, a prompt or a completion is still unanswered after seconds, while other requests are answered",
	Breaks:  "Users, who wait for the host's timeout if it never comes",
	Fix:     "Answer every request, with an error if need be",
}

var echoedRevision = &Rule{
	Name: "echoed-revision", Level: Note,
	Summary: "The server agrees to any revision, even one that does not exist",
	Breaks:  "Clients of a later revision, which are promised what the server cannot do",
	Fix:     "Keep a list of the revisions that the server speaks, and answer any other with the newest",
}
