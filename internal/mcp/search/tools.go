package search

import (
	"fmt"
	"slices"
	"strings"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/mcp/server"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// The tools that a Server offers.
const (
	FindTools        = "find_tools"
	DescribeTool     = "describe_tool"
	CallReadOnlyTool = "call_read_only_tool"
	CallTool         = "call_tool"
)

// Finder returns the definition of FindTools, for a search among these servers.
func Finder(servers []string) mcp.Item { return offeredTools(servers)[0] }

func offeredTools(servers []string) []mcp.Item {
	const (
		query  = `"query":{"type":"string","description":"What the tool should do, in a few words."}`
		name   = `"name":{"type":"string","description":"The tool's name, as find_tools gives it."}`
		called = name + `,"arguments":{"type":"object","additionalProperties":true,` +
			`"description":"The tool's arguments, by the input schema that describe_tool gives."}`
	)
	tool := func(name, description, properties, required, hints string) mcp.Item {
		input := fmt.Sprintf(`{"type":"object","properties":{%s},"required":[%q]}`, properties, required)
		return mcp.Tools.Item(rawjson.Object(
			rawjson.Field("name", rawjson.String(name)),
			rawjson.Field("description", rawjson.String(description)),
			rawjson.Field("inputSchema", rawjson.MustParse(input)),
			rawjson.Field("annotations", rawjson.MustParse(hints))))
	}
	return []mcp.Item{
		tool(FindTools, "Search the tools of these servers by keywords, best match first: "+strings.Join(servers, ", ")+
			". Search before you conclude that there is no tool for a task.",
			query, "query", `{"readOnlyHint":true,"openWorldHint":false}`),
		tool(DescribeTool, "Get a tool's full description and input schema. Do so before you first call it.",
			name, "name", `{"readOnlyHint":true,"openWorldHint":false}`),
		tool(CallReadOnlyTool, "Call a tool that find_tools marks readOnly. Any other is refused.",
			called, "name", `{"readOnlyHint":true,"openWorldHint":true}`),
		tool(CallTool, "Call any tool, which may change or delete things. For one marked readOnly, use "+
			CallReadOnlyTool+".", called, "name", `{"readOnlyHint":false,"destructiveHint":true,"openWorldHint":true}`),
	}
}

func named(tools []mcp.Item, name string) (tool mcp.Item, isListed bool) {
	if i := slices.IndexFunc(tools, func(tool mcp.Item) bool { return tool.ID == name }); i >= 0 {
		return tools[i], true
	}
	return tool, false
}

func (c *conn) answerCall(r *server.Request) {
	name := r.Params.Get("name").Text()
	offered, isOffered := named(c.offered, name)
	if !isOffered {
		r.Refuse(jsonrpc.CodeInvalidParams, "Unknown tool: "+fault.Excerpt(name, 200)+"; call others through "+CallTool)
		return
	}
	arguments := r.Params.Get("arguments").Or(rawjson.EmptyObject)
	if inner := arguments.Get("arguments"); inner.Exists() {
		parsed, _ := rawjson.Parse(inner.Text()) // models often put a free-form object in a string
		arguments = arguments.With("arguments", parsed.Or(inner).Or(rawjson.EmptyObject))
	}
	err := checkArguments(offered, arguments)
	switch {
	case err != nil:
	case name == FindTools:
		err = c.find(r, arguments.Get("query").Text())
	case name == DescribeTool:
		err = c.describe(r, arguments.Get("name").Text())
	default:
		err = c.call(r, arguments, name == CallReadOnlyTool)
	}
	if err != nil {
		replyError(r, err)
	}
}

func checkArguments(tool mcp.Item, arguments rawjson.Value) error {
	if err := schema.New(tool.InputSchema()).CheckArguments(arguments); err != nil {
		return fault.Usage.Errorf("%s was not called: %s", tool.ID, err.Error()).
			WithHint("its input schema is %s", tool.InputSchema().Compact().Raw())
	}
	return nil
}

func textResult(text string) rawjson.Value {
	return rawjson.Object(rawjson.Field("content", rawjson.Array(mcp.TextBlock(text))))
}

// replyError answers with a tool's error, since many hosts keep a JSON-RPC error from their model.
func replyError(r *server.Request, err error) {
	text := err.Error()
	if _, hint := fault.Explain(err); hint != "" {
		text += "; " + hint
	}
	r.Reply(textResult(secret.Mask(text)).With("isError", rawjson.True))
}

// foundTool is one result of find_tools.
type foundTool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	ReadOnly    bool   `json:"readOnly"`
}

// find lists the tools each time, since a server need not announce a change.
func (c *conn) find(r *server.Request, query string) error {
	const mostFound, longestDescription = 10, 200
	if err := CheckQuery(query); err != nil {
		return err
	}
	tools, err := c.listTools(r)
	if err != nil {
		return err
	}
	entries := make([]Entry, len(tools))
	for i, tool := range tools {
		entries[i].Tool = tool
	}
	var found []foundTool
	for _, hit := range NewIndex(entries).Search(query, mostFound) {
		description := display.FirstSentence(secret.Mask(hit.Tool.About()), longestDescription)
		found = append(found, foundTool{hit.Tool.ID, description, hit.Tool.ReadOnly()})
	}
	text := rawjson.From(found).Raw()
	if found == nil {
		text = fmt.Sprintf("No match among %s. Try other words, or a server's name.", display.Count(len(tools), "tool"))
	}
	r.Reply(textResult(text))
	return nil
}

func (c *conn) describe(r *server.Request, name string) error {
	tool, err := c.lookUp(r, name, true)
	if err == nil {
		r.Reply(textResult(tool.JSON.With("icons", rawjson.Value{}).Compact().Raw()))
	}
	return err
}

// lookUp returns a real tool. Unless it must be fresh, it may be from the last list.
func (c *conn) lookUp(r *server.Request, name string, mustBeFresh bool) (mcp.Item, error) {
	c.mu.Lock()
	tool, isListed := named(c.tools, name)
	c.mu.Unlock()
	if isListed && !mustBeFresh {
		return tool, nil
	}
	tools, err := c.listTools(r)
	tool, isListed = named(tools, name)
	if isListed || err != nil {
		return tool, err
	}
	hint := "search with " + FindTools
	if nearest := suggest.Nearest(name, mcp.IDs(tools)); nearest != "" {
		hint = "did you mean " + nearest + "? Or " + hint
	}
	return tool, fault.Usage.Errorf("there is no tool named %q", fault.Excerpt(name, 200)).WithHint("%s", hint)
}

func (c *conn) call(r *server.Request, wanted rawjson.Value, mustBeReadOnly bool) error {
	// In the stateless era we hear of a change only if the client has subscribed.
	tool, err := c.lookUp(r, wanted.Get("name").Text(), mustBeReadOnly && r.Stateless())
	if err != nil {
		return err
	}
	if mustBeReadOnly && !tool.ReadOnly() {
		return fault.Usage.Errorf("%s is not marked read-only, so it was not called", tool.ID).
			WithHint("use " + CallTool)
	}
	arguments := wanted.Get("arguments").Or(rawjson.EmptyObject)
	if err := checkArguments(tool, arguments); err != nil {
		return err
	}
	params := []rawjson.Member{rawjson.Field("name", rawjson.String(tool.ID)), rawjson.Field("arguments", arguments)}
	for _, member := range r.Params.Members() { // in no spelling, or a server might take that for the tool
		if !strings.EqualFold(member.Name, "name") && !strings.EqualFold(member.Name, "arguments") {
			params = append(params, member)
		}
	}
	c.forward(r, rawjson.Object(params...), func(reply *jsonrpc.Message, err error) {
		switch {
		case err != nil:
			replyError(r, err)
		case reply.Error.IsSet() && !isForHost(reply.Error.Get("code").Int()):
			replyError(r, reply.Err())
		default:
			r.Pass(reply)
		}
	})
	return nil
}

// isForHost reports whether an error asks something of the host, rather than of its model.
func isForHost(code int64) bool { return mcp.IsStatelessCode(code) || code == mcp.CodeURLElicitation }
