package filter

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
)

// conn is one connection through a filter. It is the Transport of its client, and the Receiver of its server.
type conn struct {
	transport.Receiver
	filter *Filter
	server transport.Transport
	ctx    context.Context // ends with the connection
	end    context.CancelFunc

	lists    jsonrpc.Pending[chan<- page]        // requests for tools; those of the client have no channel
	held     jsonrpc.Pending[context.CancelFunc] // calls that wait until their tool is known
	lastList atomic.Int64

	mu   sync.Mutex
	kept map[string]bool // by the tools listed since the last change
}

// page is the outcome of a list request of our own.
type page struct {
	result rawjson.Value
	err    error
}

func (c *conn) Close() {
	c.end()
	c.server.Close()
}

// Send passes a message on, unless it calls a tool that is filtered out.
func (c *conn) Send(ctx context.Context, m *jsonrpc.Message) error {
	if isAmbiguous(m.JSON) || m.Method == mcp.MethodCallTool && isAmbiguous(m.Params) {
		return &fault.Error{Kind: fault.Usage, Err: &Withheld{m.Params.Get("name").Text()},
			Hint: "the request spells one key in two ways, so a filter cannot tell what the server would call"}
	}
	switch m.Method {
	case mcp.MethodCallTool:
		return c.sendCall(ctx, m)
	case mcp.MethodListTools:
		c.lists.Add(m.ID, nil)
	case mcp.NotifyCancelled:
		if cancel, wasHeld := c.held.Take(m.Params.Get("requestId")); wasHeld {
			cancel()
		}
	}
	return c.server.Send(ctx, m)
}

// isAmbiguous finds a key that a server may read otherwise than we do: parsers differ on which of two counts,
// and Go's ignores letter case.
func isAmbiguous(object rawjson.Value) bool {
	for _, key := range []string{"method", "params", "name"} {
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

func (c *conn) sendCall(ctx context.Context, call *jsonrpc.Message) error {
	name := call.Params.Get("name")
	tool := name.Text()
	needsList := c.filter.Rules.ReadOnly || c.filter.ListsFirst
	switch {
	case !name.IsString(), !c.filter.ListsFirst && !c.filter.keepsName(tool):
		return c.filter.refusal(tool)
	case !needsList || c.isKept(tool):
		return c.server.Send(ctx, call)
	case !call.IsRequest():
		return c.filter.refusal(tool)
	}
	// The client may never have listed the tool, so we do. Send must not wait for the server meanwhile.
	ctx, cancel := context.WithCancel(c.ctx)
	c.held.Add(call.ID, cancel)
	go func() {
		defer cancel()
		err := c.listAll(ctx, call.Params.Get("_meta"))
		if _, isWanted := c.held.Take(call.ID); !isWanted {
			return
		}
		if err == nil && !c.isKept(tool) {
			err = c.filter.refusal(tool)
		}
		if err == nil {
			err = c.server.Send(ctx, call)
		}
		if err != nil {
			c.Receiver.Fail(call.ID, err)
		}
	}()
	return nil
}

func (c *conn) isKept(tool string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.kept[tool]
}

// listAll reads the server's tools under a call's _meta, which the stateless era needs.
func (c *conn) listAll(ctx context.Context, meta rawjson.Value) error {
	const mostPages = 10_000
	params := rawjson.EmptyObject
	if meta.IsObject() {
		params = params.With("_meta", meta.With(mcp.MetaProgressToken, rawjson.Value{}))
	}
	for range mostPages {
		id, done := rawjson.String(fmt.Sprint("mcpry-filter-", c.lastList.Add(1))), make(chan page, 1)
		c.lists.Add(id, done)
		if err := c.server.Send(ctx, jsonrpc.NewRequest(id, mcp.MethodListTools, params)); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case p := <-done:
			cursor := p.result.Get("nextCursor")
			if p.err != nil || !cursor.IsSet() {
				return p.err
			}
			params = params.With("cursor", cursor)
		}
	}
	return nil
}

// Receive takes the filtered tools out of each list.
func (c *conn) Receive(m *jsonrpc.Message, during rawjson.Value) {
	if m.Method == mcp.NotifyToolsChanged {
		c.mu.Lock()
		clear(c.kept)
		c.mu.Unlock()
	}
	if m.IsResponse() {
		own, isList := c.lists.Take(m.ID.Or(during))
		if isList {
			m = c.narrow(m)
		}
		if own != nil {
			own <- page{m.Result, m.Err()}
			return
		}
	}
	c.Receiver.Receive(m, during)
}

func (c *conn) Fail(id rawjson.Value, err error) {
	if own, _ := c.lists.Take(id); own != nil {
		own <- page{err: err}
	} else {
		c.Receiver.Fail(id, err)
	}
}

// narrowTap shows a tap the lists as the client gets them, so that no log or recording offers a filtered tool.
func (c *conn) narrowTap(tap wire.Tap) wire.Tap {
	if tap == nil {
		return nil
	}
	return func(e wire.Event) {
		if e.Kind == wire.Received && e.Message.IsResponse() {
			if _, isList := c.lists.Get(e.Message.ID); isList {
				e.Message = c.narrow(e.Message)
			}
		}
		tap(e)
	}
}

// narrow returns a page of tools without those that are filtered out. One that has none stays as it came.
func (c *conn) narrow(reply *jsonrpc.Message) *jsonrpc.Message {
	tools := reply.Result
	if !tools.IsArray() { // some servers send the bare array
		tools = tools.Get(mcp.Tools.Field)
	}
	var kept []rawjson.Value
	c.mu.Lock()
	for entry := range tools.Items() {
		tool := mcp.Tools.Item(entry)
		isKept := c.filter.keeps(tool)
		if isKept {
			kept = append(kept, entry)
		}
		c.kept[strings.Clone(tool.ID)] = isKept
	}
	c.mu.Unlock()
	switch {
	case len(kept) == tools.Len(), !tools.IsArray():
		return reply
	case reply.Result.IsArray():
		return reply.With("result", rawjson.Array(kept...))
	}
	return reply.With("result", reply.Result.With(mcp.Tools.Field, rawjson.Array(kept...)))
}
