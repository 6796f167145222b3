package search

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/server"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// Server offers four tools for finding and calling those of another server. All but tools passes unchanged.
type Server struct {
	Server transport.Dialer
	// Names are those of the servers behind it, which tell a model what is worth searching for.
	Names []string
}

// Dial opens a connection to the server behind the search.
func (s Server) Dial(ctx context.Context, link transport.Link) (transport.Transport, error) {
	c := &conn{Receiver: link.Receiver, offered: offeredTools(s.Names)}
	c.front = server.Handler{Answer: c.answer}.Accept(transport.Link{Receiver: link.Receiver})
	link.Receiver = c
	var err error
	c.server, err = s.Server.Dial(ctx, link)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// conn is one connection through a search. It is the Transport of its client, and the Receiver of its server.
type conn struct {
	transport.Receiver
	offered []mcp.Item
	front   *server.Conn // takes the client's requests about tools
	server  transport.Transport
	sent    jsonrpc.Pending[onReply]
	lastID  atomic.Int64

	mu      sync.Mutex
	tools   []mcp.Item // as last listed; nil once they have changed
	changes int
}

// onReply takes a reply, or the reason that there will be none.
type onReply func(*jsonrpc.Message, error)

func (c *conn) Send(ctx context.Context, m *jsonrpc.Message) error {
	switch m.Method {
	case mcp.MethodListTools, mcp.MethodCallTool:
		return c.front.Send(ctx, m)
	case mcp.NotifyCancelled:
		_, isForwarded := c.sent.Get(m.Params.Get("requestId"))
		if err := c.front.Send(ctx, m); err != nil || isForwarded {
			return err
		}
	}
	return c.server.Send(ctx, m)
}

func (c *conn) Close() {
	c.front.Close()
	c.server.Close()
}

func (c *conn) Receive(m *jsonrpc.Message, during rawjson.Value) {
	switch {
	case m.Method == mcp.NotifyToolsChanged: // the client's four stay the same
		c.mu.Lock()
		defer c.mu.Unlock()
		c.tools = nil
		c.changes++
	case m.IsResponse() && c.settle(m.ID.Or(during), m, nil):
	default:
		c.Receiver.Receive(m, during)
	}
}

func (c *conn) Fail(id rawjson.Value, err error) {
	if !c.settle(id, nil, err) {
		c.Receiver.Fail(id, err)
	}
}

// settle ends a request that we sent, and reports false for any other.
func (c *conn) settle(id rawjson.Value, reply *jsonrpc.Message, err error) bool {
	done, isOurs := c.sent.Take(id)
	if isOurs {
		done(reply, err)
	}
	return isOurs
}

func (c *conn) send(ctx context.Context, request *jsonrpc.Message, done onReply) {
	c.sent.Add(request.ID, done)
	if err := c.server.Send(ctx, request); err != nil {
		c.settle(request.ID, nil, err)
	}
}

// forward sends a request under the client's own id, so that progress and questions find their way back.
func (c *conn) forward(r *server.Request, params rawjson.Value, done onReply) {
	if r.Context().Err() != nil {
		return
	}
	c.send(r.Context(), jsonrpc.NewRequest(r.ID, r.Method, params), done)
	context.AfterFunc(r.Context(), func() {
		if _, wasOpen := c.sent.Take(r.ID); wasOpen {
			_ = c.server.Send(context.Background(), mcp.Cancellation(r.ID, "its client no longer waits for it"))
		}
	})
}

// answer takes the client's lists and calls. A list goes to the server too, whose refusal is then ours.
func (c *conn) answer(r *server.Request) {
	if r.Method == mcp.MethodCallTool {
		go c.answerCall(r)
		return
	}
	c.forward(r, r.Params, func(reply *jsonrpc.Message, err error) {
		switch {
		case err != nil:
			r.Fail(err)
		case reply.Error.IsSet():
			r.Pass(reply)
		default:
			r.Reply(rawjson.Object(rawjson.Field(mcp.Tools.Field, mcp.ItemsJSON(c.offered))))
		}
	})
}

// listTools asks the server for all the tools that a model may see, and keeps them.
func (c *conn) listTools(r *server.Request) ([]mcp.Item, error) {
	c.mu.Lock()
	changes := c.changes
	c.mu.Unlock()
	var tools []mcp.Item
	err := mcp.EachPage(r.Params.Get("_meta"), func(params rawjson.Value) (rawjson.Value, error) {
		page, err := c.readPage(r, params)
		for entry := range page.Get(mcp.Tools.Field).Or(page).Items() { // some servers send the bare array
			if tool := mcp.Tools.Item(entry); tool.ID != "" && tool.VisibleToModel() {
				tools = append(tools, tool)
			}
		}
		return page, err
	})
	if err != nil {
		return nil, fmt.Errorf("the tools cannot be listed: %w", err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.changes == changes {
		c.tools = tools
	}
	return tools, nil
}

func (c *conn) readPage(r *server.Request, params rawjson.Value) (rawjson.Value, error) {
	id := rawjson.String(fmt.Sprint("mcpry-search-", c.lastID.Add(1)))
	var page rawjson.Value
	outcome := make(chan error, 1)
	c.send(r.Context(), jsonrpc.NewRequest(id, mcp.MethodListTools, params), func(reply *jsonrpc.Message, err error) {
		if err == nil {
			page, err = reply.Result, reply.Err()
		}
		outcome <- err
	})
	select {
	case err := <-outcome:
		return page, err
	case <-r.Context().Done():
		return rawjson.Value{}, r.Context().Err()
	}
}
