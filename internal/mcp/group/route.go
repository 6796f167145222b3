package group

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

// run sends a job's request to the member that it is for, and returns the result.
func (j *job) run(method string, params rawjson.Value) (rawjson.Value, error) {
	c := j.conn
	params = withoutOwnFields(params)
	switch {
	case c.group.isBridge && method != mcp.MethodCallTool:
		return j.send(c.members[0], method, params)
	case method == mcp.MethodCallTool:
		return j.call(params)
	case method == mcp.MethodGetPrompt:
		m, _, prompt, err := j.locate(mcp.Prompts, params.Get("name").Text())
		if err != nil {
			return rawjson.Value{}, err
		}
		return j.send(m, method, params.With("name", rawjson.String(prompt.ID)))
	case method == mcp.MethodComplete:
		return j.complete(params)
	}
	return j.read(params)
}

// withoutOwnFields leaves out what concerns only the client's connection to us.
func withoutOwnFields(params rawjson.Value) rawjson.Value {
	if !params.IsObject() {
		return params
	}
	own := []string{
		mcp.MetaProgressToken, mcp.MetaRevision, mcp.MetaClientInfo, mcp.MetaClientCapabilities, mcp.MetaLogLevel,
	}
	meta := rawjson.Value{}
	for _, member := range params.Get("_meta").Members() {
		if !slices.Contains(own, member.Name) {
			meta = meta.With(member.Name, member.Value)
		}
	}
	return params.With("_meta", meta)
}

// use starts a member for the job, whose questions and log messages may now be the job's.
func (j *job) use(m *member) (*client.Client, error) {
	m.mu.Lock()
	if !m.jobs[j] {
		m.jobs[j] = true
		j.members = append(j.members, m)
	}
	m.mu.Unlock()
	return m.use(j.ctx)
}

func (j *job) send(m *member, method string, params rawjson.Value) (rawjson.Value, error) {
	c, err := j.use(m)
	if err != nil {
		return rawjson.Value{}, err
	}
	j.awaitRoots(m)
	return c.Request(j.ctx, method, params)
}

// locate starts the member that a tool or prompt belongs to, and finds it there.
func (j *job) locate(list *mcp.List, name string) (*member, *client.Client, mcp.Item, error) {
	at, _, found := j.conn.group.Origin(name)
	if j.conn.group.isBridge {
		at, found = 0, true
	}
	if !found {
		return nil, nil, mcp.Item{}, unknown(list, name)
	}
	m := j.conn.members[at]
	c, err := j.use(m)
	if err != nil {
		return nil, nil, mcp.Item{}, err
	}
	if j.conn.group.isBridge { // it is for the server to refuse a name
		item, _ := m.known(list).find(name)
		return m, c, item, nil
	}
	item, err := m.find(j.ctx, c, list, name)
	return m, c, item, err
}

func (j *job) call(params rawjson.Value) (rawjson.Value, error) {
	m, c, tool, err := j.locate(mcp.Tools, params.Get("name").Text())
	if err != nil {
		return rawjson.Value{}, err
	}
	j.awaitRoots(m)
	if !j.conn.group.isBridge {
		params = params.With("name", rawjson.String(tool.ID))
	}
	ctx := j.ctx
	if params.Get("task").Exists() {
		ctx = client.PreferTask(ctx)
	}
	return c.CallWith(ctx, tool, params)
}

func (j *job) complete(params rawjson.Value) (rawjson.Value, error) {
	ref := params.Get("ref")
	var m *member
	if name := ref.Get("name"); name.IsSet() {
		owner, _, prompt, err := j.locate(mcp.Prompts, name.Text())
		if err != nil {
			return rawjson.Value{}, err
		}
		m, params = owner, params.With("ref", ref.With("name", rawjson.String(prompt.ID)))
	} else if owners := j.conn.ownersOf(j.ctx, ref.Get("uri").Text()); len(owners) > 0 {
		m = owners[0]
	} else {
		return rawjson.Value{}, unknown(mcp.Templates, ref.Get("uri").Text())
	}
	result, err := j.send(m, mcp.MethodComplete, params)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound {
		return rawjson.MustParse(`{"completion":{"values":[]}}`), nil // the group has promised to answer
	}
	return result, err
}

// read asks each member that may have a resource, until one does.
func (j *job) read(params rawjson.Value) (rawjson.Value, error) {
	uri := params.Get("uri").Text()
	var first error
	for _, m := range j.conn.ownersOf(j.ctx, uri) {
		result, err := j.send(m, mcp.MethodReadResource, params)
		if err == nil {
			return result, nil
		}
		first = cmp.Or(first, err)
	}
	return rawjson.Value{}, cmp.Or(first, unknown(mcp.Resources, uri))
}

// ownersOf returns the members that may have a resource or a template, the likeliest first. That is the first
// that lists it. Otherwise it is those with a template that fits, and then those that have been called, since a
// result may link to a resource that no list has.
func (c *conn) ownersOf(ctx context.Context, uri string) []*member {
	if c.group.isBridge {
		return c.members
	}
	type claim struct {
		member   *member
		isListed bool
		fit      int // the length of a template's fixed start
		calledAt time.Time
	}
	claims := make([]claim, len(c.members))
	c.eachMember(func(i int, m *member) {
		claims[i].member = m
		for _, list := range []*mcp.List{mcp.Resources, mcp.Templates} {
			if m.known(list) == nil {
				_ = m.awaitFetch(ctx, list) // one that fails claims nothing
			}
			_, isListed := m.known(list).find(uri)
			claims[i].isListed = claims[i].isListed || isListed
		}
		for _, template := range m.known(mcp.Templates).all() {
			if start, _, _ := strings.Cut(template.ID, "{"); strings.HasPrefix(uri, start) {
				claims[i].fit = max(claims[i].fit, len(start)+1)
			}
		}
		if running := m.running(); running != nil && running.Server().Supports(mcp.Resources.Capability) {
			m.mu.Lock()
			claims[i].calledAt = m.calledAt
			m.mu.Unlock()
		}
	})
	if i := slices.IndexFunc(claims, func(c claim) bool { return c.isListed }); i >= 0 {
		return c.members[i : i+1]
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return cmp.Or(b.fit-a.fit, b.calledAt.Compare(a.calledAt)) })
	var owners []*member
	for _, claim := range claims {
		if claim.fit > 0 || !claim.calledAt.IsZero() {
			owners = append(owners, claim.member)
		}
	}
	return owners
}
