package recording

import (
	"slices"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/server"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/textfile"
)

const expectedFile = "expected a file from --record, the output of `mcpry members <server> --json`, " +
	"a saved list, or a package's manifest.json or server.json"

// snapshot is a server's saved lists. It answers the requests for them.
type snapshot struct {
	path  string
	lists rawjson.Value // has each under its Field
}

func loadSnapshot(path string) (transport.Dialer, error) {
	data, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	saved, err := rawjson.ParseBytes(data)
	switch {
	case err != nil:
		return nil, fault.Usage.Errorf("%s: %w", path, err).WithHint(expectedFile)
	case saved.Get("mcpServers").Exists() || saved.Get("servers").Exists():
		return nil, fault.Usage.Errorf("%s is a host's config file, not a server", path).
			WithHint("name one of its servers, with --config %s", path)
	case saved.Get("capabilities").IsObject():
		return loadMembers(path, saved)
	}
	return loadLists(path, saved)
}

// loadMembers takes the output of `members --json`.
func loadMembers(path string, members rawjson.Value) (transport.Dialer, error) {
	self := mcp.Server{
		Info:         members.Get("server"),
		Revision:     mcp.Revision(members.Get("protocolVersion").Text()),
		Capabilities: members.Get("capabilities"),
		Instructions: members.Get("instructions").Text(),
	}
	if !self.Revision.Known() {
		const format = "%s has the protocolVersion %q, which is no revision that mcpry knows"
		return nil, fault.Usage.Errorf(format, path, self.Revision).
			WithHint("save it again with `mcpry members <server> --json`")
	}
	return server.Handler{Self: &self, Answer: snapshot{path, members}.answer}, nil
}

// loadLists takes a list as other clients save it: a whole response, its result, or the bare array.
func loadLists(path string, saved rawjson.Value) (transport.Dialer, error) {
	lists := saved.Get("result").Or(saved)
	if lists.IsArray() {
		lists = rawjson.Object(rawjson.Field(kindOf(lists).Field, lists))
	}
	var capabilities rawjson.Value
	for _, list := range mcp.Lists {
		if holds(lists.Get(list.Field), list) {
			capabilities = capabilities.With(list.Capability, rawjson.EmptyObject)
		}
	}
	if !capabilities.Exists() {
		return nil, fault.Usage.Errorf("%s does not describe a server", path).WithHint(expectedFile)
	}
	if cursor := lists.Get("nextCursor"); cursor.Text() != "" {
		return nil, fault.Usage.Errorf("%s is only one page of a list, since it has a nextCursor", path).
			WithHint("save the whole with `mcpry members <server> --json`, or delete nextCursor to use this part")
	}
	for _, list := range mcp.Lists { // resources and their templates come under one capability
		lists = lists.With(list.Field, lists.Get(list.Field).Or(rawjson.Array()))
	}
	self := mcp.Server{Revision: mcp.Latest, Capabilities: capabilities, Info: mcp.SavedListInfo()}
	return server.Handler{Self: &self, Answer: snapshot{path, lists}.answer}, nil
}

// kindOf tells from its items which list a bare array is.
func kindOf(items rawjson.Value) *mcp.List {
	switch {
	case anyHas(items, "inputSchema"):
	case anyHas(items, mcp.Templates.Key):
		return mcp.Templates
	case anyHas(items, mcp.Resources.Key):
		return mcp.Resources
	case anyHas(items, "arguments"):
		return mcp.Prompts
	}
	return mcp.Tools
}

// holds reports whether a value could be this list. Some items may be malformed, which is for check to say.
func holds(items rawjson.Value, list *mcp.List) bool {
	return items.IsArray() && (items.Len() == 0 || anyHas(items, list.Key))
}

func anyHas(items rawjson.Value, key string) bool {
	has := func(item rawjson.Value) bool { return item.Get(key).Exists() }
	return slices.ContainsFunc(slices.Collect(items.Items()), has)
}

func (s snapshot) answer(r *server.Request) {
	switch list := mcp.ListOf(r.Method); {
	case list == nil:
		r.Refuse(jsonrpc.CodeMethodNotFound, s.path+" holds only a server's lists, so it cannot answer "+r.Method)
	case !s.lists.Get(list.Field).IsArray():
		r.Refuse(jsonrpc.CodeInternalError,
			s.path+" has no list of "+list.Field+"; it may have failed when the file was saved")
	default:
		r.Reply(rawjson.Object(rawjson.Field(list.Field, s.lists.Get(list.Field))))
	}
}
