package recording

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

// catalog knows the tools, or the prompts, that a recording uses. A client looks one up before it calls it,
// so a replayed list must have them all, whichever run it comes from.
type catalog struct {
	reader *Reader
	list   *mcp.List
	method string // the request that uses an item

	pages  []span
	listed map[int32]bool  // the runs that have asked for the list
	used   map[string]bool // by name; false if it was refused by a server that had listed its items

	// definitions has each used item as it was last listed.
	definitions func() map[string]rawjson.Value
}

func newCatalog(reader *Reader, list *mcp.List, method string) *catalog {
	c := &catalog{reader: reader, list: list, method: method, listed: map[int32]bool{}, used: map[string]bool{}}
	c.definitions = sync.OnceValue(c.define)
	return c
}

// note takes each recorded request with its reply.
func (c *catalog) note(run int32, request *jsonrpc.Message, reply Entry) {
	switch name := request.Params.Get("name").Text(); request.Method {
	case c.list.Method:
		c.pages = append(c.pages, reply.at)
		c.listed[run] = true
	case c.method:
		failed := reply.Message.Error.IsSet() || reply.Message.Result.Get("isError").Bool()
		c.used[strings.Clone(name)] = c.used[name] || !failed || !c.listed[run]
	}
}

func (c *catalog) define() map[string]rawjson.Value {
	definitions := map[string]rawjson.Value{}
	for _, at := range slices.Backward(c.pages) {
		page, err := c.reader.message(at)
		if err != nil || len(definitions) == len(c.used) {
			break
		}
		for _, item := range c.itemsOf(page.Result) {
			name := item.Get(c.list.Key).Text()
			if _, isUsed := c.used[name]; isUsed && !definitions[name].Exists() {
				definitions[name] = item
			}
		}
	}
	for name, exists := range c.used {
		if !exists || name == "" || definitions[name].Exists() {
			continue
		}
		definitions[name] = rawjson.Object(rawjson.Field(c.list.Key, rawjson.String(name)))
		if c.list == mcp.Tools {
			definitions[name] = definitions[name].With("inputSchema", rawjson.MustParse(`{"type":"object"}`))
		}
	}
	return definitions
}

func (c *catalog) itemsOf(page rawjson.Value) []rawjson.Value {
	return slices.Collect(page.Get(c.list.Field).Or(page).Items()) // some servers send the bare array
}

// complete returns a page of the list, and takes its items out of missing. The last page gets those that are left.
func (c *catalog) complete(page rawjson.Value, missing map[string]rawjson.Value) rawjson.Value {
	items := c.itemsOf(page)
	for _, item := range items {
		delete(missing, item.Get(c.list.Key).Text())
	}
	if len(missing) == 0 || page.Get("nextCursor").IsSet() {
		return page
	}
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		items = append(items, missing[name])
	}
	return page.With(c.list.Field, rawjson.Array(items...))
}
