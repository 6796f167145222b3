package filter

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/pin"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// conn is one connection through a filter. It is the Transport of its client, and the Receiver of its server.
type conn struct {
	transport.Receiver
	filter *Filter
	link   transport.Link // the client's
	server transport.Transport
	ctx    context.Context // ends with the connection
	end    context.CancelFunc

	open jsonrpc.Pending[request]
	held jsonrpc.Pending[context.CancelFunc] // calls that wait until their item is known

	mu       sync.Mutex
	pin      *pin.Pin               // that which the verdicts go by, or nil
	revision mcp.Revision           // that of initialize
	kept     map[*mcp.List]verdicts // of the last whole list; nil once it is outdated
	partial  map[position]verdicts  // of the pages that lead to a cursor
}

// verdicts says, by name, whether each item of a list is kept.
type verdicts map[string]bool

// position is a place in a list.
type position struct {
	list   *mcp.List
	cursor string
}

// request is one that the server has yet to answer.
type request struct {
	*jsonrpc.Message
	own chan<- page // nil if it is the client's
}

// page is the outcome of a list request of our own.
type page struct {
	result rawjson.Value
	kept   verdicts
	err    error
}

func (c *conn) Close() {
	c.end()
	c.server.Close()
}

// Send passes a message on, unless it uses an item that is withheld.
func (c *conn) Send(ctx context.Context, m *jsonrpc.Message) error {
	isPinned := c.isPinned()
	var used *mcp.List
	switch m.Method {
	case mcp.MethodCallTool:
		used = mcp.Tools
	case mcp.MethodGetPrompt:
		used = mcp.Prompts
	case mcp.NotifyCancelled:
		c.cancel(m.Params.Get("requestId"))
	}
	switch {
	case !isPinned && c.filter.Rules.IsZero():
	case isAmbiguous(m.JSON, "method", "params") || used != nil && isAmbiguous(m.Params, "name"):
		return &fault.Error{Kind: fault.Usage, Err: &Withheld{List: mcp.Tools, Name: m.Params.Get("name").Text()},
			Hint: "the request spells one key in two ways, so a filter cannot tell what the server would call"}
	case used == mcp.Tools, used != nil && isPinned:
		return c.sendUse(ctx, used, m)
	}
	return c.forward(ctx, request{Message: m})
}

func (c *conn) cancel(id rawjson.Value) {
	if stop, wasHeld := c.held.Take(id); wasHeld {
		stop()
	}
	if r, isOpen := c.open.Get(id); isOpen && judgedIn(r.Method) == nil { // a list that comes late is still narrowed
		c.open.Take(id)
	}
}

func (c *conn) forward(ctx context.Context, r request) error {
	if !r.IsRequest() {
		return c.server.Send(ctx, r.Message)
	}
	c.open.Add(r.ID, r)
	err := c.server.Send(ctx, r.Message)
	if err != nil {
		c.open.Take(r.ID)
	}
	return err
}

// isAmbiguous finds a key that another program may read otherwise than we do: parsers differ on which of two
// counts, and Go's ignores letter case.
func isAmbiguous(object rawjson.Value, keys ...string) bool {
	for _, key := range keys {
		spellings := 0
		for _, member := range object.Members() {
			if member.Name == key {
				spellings++
			} else if strings.EqualFold(member.Name, key) {
				return true
			}
		}
		if spellings > 1 {
			return true
		}
	}
	return false
}

// sendUse sends a request that calls a tool or gets a prompt.
func (c *conn) sendUse(ctx context.Context, list *mcp.List, use *jsonrpc.Message) error {
	f, name := c.filter, use.Params.Get("name").Text()
	needsList := f.Rules.ReadOnly || f.ListsFirst || f.Pins != nil
	switch {
	case !use.Params.Get("name").IsString(), !f.ListsFirst && !f.keepsName(name):
		return f.refusal(list, name)
	case !needsList || c.isKept(list, name):
		return c.forward(ctx, request{Message: use})
	case !use.IsRequest():
		return f.refusal(list, name)
	}
	// The client may never have listed the item, so we do. Send must not wait for the server meanwhile.
	ctx, cancel := context.WithCancel(c.ctx)
	c.held.Add(use.ID, cancel)
	go func() {
		defer cancel()
		kept, err := c.listAll(ctx, list, use.Params.Get("_meta"))
		if _, isWanted := c.held.Take(use.ID); !isWanted {
			return
		}
		c.mu.Lock()
		isKept := kept[name] || c.pin == nil && f.Rules.IsZero() // the pin may have been removed
		c.mu.Unlock()
		if err == nil && !isKept {
			err = f.refusal(list, name)
		}
		if err == nil {
			err = c.forward(ctx, request{Message: use})
		}
		if err != nil {
			c.Receiver.Fail(use.ID, err)
		}
	}()
	return nil
}

func (c *conn) isKept(list *mcp.List, name string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.kept[list][name]
}

// listAll reads a whole list, under the _meta of a client's request.
func (c *conn) listAll(ctx context.Context, list *mcp.List, meta rawjson.Value) (kept verdicts, err error) {
	err = mcp.EachPage(meta, func(params rawjson.Value) (rawjson.Value, error) {
		id, done := rawjson.String(fmt.Sprint("mcpry-filter-", lastList.Add(1))), make(chan page, 1)
		if err := c.forward(ctx, request{jsonrpc.NewRequest(id, list.Method, params), done}); err != nil {
			return rawjson.Value{}, err
		}
		select {
		case <-ctx.Done():
			return rawjson.Value{}, ctx.Err()
		case p := <-done:
			kept = p.kept
			return p.result, p.err
		}
	})
	return kept, err
}

// Receive takes what is withheld out of each reply.
func (c *conn) Receive(m *jsonrpc.Message, during rawjson.Value) {
	if !m.IsResponse() {
		c.outdate(m.Method)
		c.Receiver.Receive(m, during)
		return
	}
	r, isOpen := c.open.Take(m.ID.Or(during))
	var kept verdicts
	if isOpen {
		m, kept = c.narrow(r, m, true)
	}
	switch {
	case r.own != nil:
		r.own <- page{m.Result, kept, m.Err()}
	case !isOpen && m.Result.Exists() && c.isPinned():
		// A client that reads ids more loosely than we do could take it for a list.
	default:
		c.Receiver.Receive(m, during)
	}
}

func (c *conn) Fail(id rawjson.Value, err error) {
	if r, _ := c.open.Take(id); r.own != nil {
		r.own <- page{err: err}
	} else {
		c.Receiver.Fail(id, err)
	}
}

// outdate forgets the verdicts on the list that a notification says has changed.
func (c *conn) outdate(notification string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for list := range c.kept {
		if list.Changed == notification {
			c.kept[list] = nil
		}
	}
}
