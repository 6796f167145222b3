package group

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/server"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/version"
)

// answer takes each of the client's requests, in order.
func (c *conn) answer(r *server.Request) {
	if !c.meet(r) {
		return
	}
	switch method := r.Method; {
	case method == mcp.MethodInitialize, method == mcp.MethodDiscover && r.Stateless():
		go c.introduce(r)
	case r.Stateless() && slices.Contains(mcp.RemovedMethods, method):
		r.Refuse(jsonrpc.CodeMethodNotFound, "this revision has no "+method)
	case method == mcp.MethodPing:
		r.Reply(rawjson.EmptyObject)
	case mcp.ListOf(method) != nil:
		go c.list(r, mcp.ListOf(method))
	case method == mcp.MethodSetLogLevel:
		c.answerSetLogLevel(r)
	case method == mcp.MethodListen:
		go c.listen(r)
	case method == mcp.MethodSubscribe, method == mcp.MethodUnsubscribe:
		go c.answerSubscribe(r)
	case strings.HasPrefix(method, "tasks/"):
		c.answerAboutTask(r)
	case r.Stateless() && r.Params.Get("requestState").IsSet():
		c.resume(r)
	case c.group.isBridge, slices.Contains(routed, method):
		c.startJob(r)
	default:
		r.Refuse(jsonrpc.CodeMethodNotFound, "a group does not offer "+fault.Excerpt(method, 100))
	}
}

// routed lists the methods that say which member they are for.
var routed = []string{mcp.MethodCallTool, mcp.MethodGetPrompt, mcp.MethodReadResource, mcp.MethodComplete}

// meet notes what a request says of its client, and refuses one whose revision we cannot speak.
func (c *conn) meet(r *server.Request) bool {
	revision, capabilities := mcp.RevisionOf(r.Params), r.Params.Get("_meta", mcp.MetaClientCapabilities)
	c.mu.Lock()
	isStranger := c.revision == "" || c.revision.Stateless()
	c.mu.Unlock()
	switch {
	case r.Method == mcp.MethodInitialize:
		revision, capabilities = mcp.Revision(r.Params.Get("protocolVersion").Text()), r.Params.Get("capabilities")
		if !revision.Known() || revision.Stateless() {
			revision = mcp.LatestStateful
		}
	case revision == "" && r.Method == mcp.MethodDiscover, revision != "" && !capabilities.IsObject():
		r.Refuse(jsonrpc.CodeInvalidParams, "_meta must give the revision and the client's capabilities")
		return false
	case revision != "" && revision != mcp.Latest:
		data := rawjson.Object(
			rawjson.Field("supported", rawjson.From(mcp.Revisions)),
			rawjson.Field("requested", rawjson.From(revision)))
		refuse(r, &jsonrpc.Error{Code: mcp.CodeUnsupportedRevision, Message: "unsupported revision", Data: data})
		return false
	case revision == "" || !isStranger:
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.revision != revision {
		c.revision, c.capabilities = mcp.Revision(strings.Clone(string(revision))), capabilities.Compact()
	}
	return true
}

// refuse passes on a member's error as it came, and fails the request on any other.
func refuse(r *server.Request, err error) {
	var refusal *jsonrpc.Error
	if fault.KindOf(err) != fault.Failed || !errors.As(err, &refusal) {
		r.Fail(err)
		return
	}
	if refusal.Code == mcp.CodeResourceNotFound && r.Stateless() { // that era has no such code
		refusal = &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: refusal.Message, Data: refusal.Data}
	}
	r.Pass(jsonrpc.NewError(r.ID, refusal))
}

func unknown(list *mcp.List, id string) error {
	code := int64(jsonrpc.CodeInvalidParams)
	if list == mcp.Resources {
		code = mcp.CodeResourceNotFound
	}
	return &jsonrpc.Error{Code: code, Message: "Unknown " + list.Noun + ": " + fault.Excerpt(id, 200)}
}

// introduce answers either era's handshake.
func (c *conn) introduce(r *server.Request) {
	self, err := c.describe(r.Context())
	if err != nil {
		refuse(r, err)
		return
	}
	self.Revision, _ = c.client()
	if r.Stateless() {
		extensions := self.Capabilities.Get("extensions").With(mcp.ExtensionTasks, rawjson.EmptyObject)
		self.Capabilities = self.Capabilities.With("tasks", rawjson.Value{}).With("extensions", extensions)
		r.Reply(self.DiscoverResult().With("supportedVersions", rawjson.From(mcp.Revisions)))
		return
	}
	var tasks rawjson.Value
	if self.Revision == mcp.Revision20251125 {
		tasks = rawjson.MustParse(`{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}`)
	}
	self.Capabilities = self.Capabilities.With("tasks", tasks)
	r.Reply(self.InitializeResult())
}

// describe returns who the group is. It claims every capability, since a member that has not answered yet may
// bring any.
func (c *conn) describe(ctx context.Context) (mcp.Server, error) {
	if c.group.isBridge {
		only, err := c.members[0].client(ctx)
		if err != nil {
			return mcp.Server{}, err
		}
		return only.Server(), nil
	}
	instructions := make([]string, len(c.members))
	c.eachMember(func(i int, m *member) {
		if own := strings.TrimSpace(m.instructions(ctx)); own != "" {
			instructions[i] = fmt.Sprintf("For the tools and prompts named %s%s*:\n%s\n\n", m.Name, separator, own)
		}
	})
	return mcp.Server{
		Info: rawjson.Object(
			rawjson.Field("name", rawjson.String(c.group.Name)),
			rawjson.Field("version", rawjson.String(version.String()))),
		Capabilities: rawjson.MustParse(`{"tools":{"listChanged":true},"prompts":{"listChanged":true},` +
			`"resources":{"listChanged":true,"subscribe":true},"completions":{},"logging":{}}`),
		Instructions: strings.TrimSpace(strings.Join(instructions, "")),
	}, nil
}

// list answers with the items of all members, in one page.
func (c *conn) list(r *server.Request, list *mcp.List) {
	if r.Params.Get("cursor").IsSet() {
		r.Refuse(jsonrpc.CodeInvalidParams, "this list has one page, so no cursor is valid")
		return
	}
	listings, failures := make([]*listing, len(c.members)), make([]error, len(c.members))
	c.eachMember(func(i int, m *member) { listings[i], failures[i] = m.offer(r.Context(), list) })
	if err := cmp.Or(failures...); err != nil && c.group.NeedsAll {
		refuse(r, err)
		return
	}
	// An empty list would be a lie where every member has failed. One that is only slow is announced later.
	isAlive := func(err error) bool { return err == nil || errors.Is(err, errSlow) }
	if len(c.members) > 0 && !slices.ContainsFunc(failures, isAlive) {
		refuse(r, c.allFailed(failures[0]))
		return
	}
	revision, _ := c.client()
	var items []rawjson.Value
	seen := map[string]bool{}
	for _, listing := range listings {
		for _, item := range listing.all() {
			if !seen[item.offeredAs] || c.group.isBridge { // of two members with one URI, the first answers
				items = append(items, c.adaptItem(revision, list, item))
			}
			seen[item.offeredAs] = true
		}
	}
	r.Reply(rawjson.Object(rawjson.Field(list.Field, rawjson.Array(items...))))
}

func (c *conn) allFailed(first error) error {
	if c.group.isBridge {
		return first
	}
	return fault.Unreachable.Errorf("no member of %s answers: %w", c.group.Name, first)
}
