package client

import (
	"strconv"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

// receiver is the side of a Client that its transport sees.
type receiver struct{ *Client }

func (r receiver) Receive(m *jsonrpc.Message, during rawjson.Value) {
	switch {
	case m.IsResponse() && m.ID.IsSet():
		r.settle(m.ID, outcome{reply: m})
	case m.IsResponse() && during.IsSet():
		r.settle(during, outcome{reply: m})
	case m.IsResponse():
		r.receiveAnonymous(m)
	case m.IsRequest():
		r.receiveQuestion(m)
	default:
		r.receiveNotification(m)
	}
}

func (r receiver) Stray(text string) {
	r.warn("stray", "%s wrote text that is not MCP, which was skipped: %q; logs belong on standard error",
		r.options.Label, fault.Excerpt(text, 200))
}

func (r receiver) Fail(id rawjson.Value, err error) { r.settle(id, outcome{err: err}) }

func (r receiver) End(err error) {
	r.end(err)
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, done := range r.pending {
		delete(r.pending, id)
		done <- outcome{err: r.Err()}
	}
}

// number reads an id or a token of ours, even if the server put it in quotes.
func number(id rawjson.Value) int64 {
	if n, err := strconv.ParseFloat(id.Text(), 64); err == nil && n == float64(int64(n)) {
		return int64(n)
	}
	return -1
}

// settle ends a request. A reply that nobody waits for any more is dropped.
func (c *Client) settle(id rawjson.Value, result outcome) {
	if done := c.forget(number(id)); done != nil {
		done <- result
	}
}

func (c *Client) forget(id int64) chan outcome {
	c.mu.Lock()
	defer c.mu.Unlock()
	done := c.pending[id]
	delete(c.pending, id)
	return done
}

// receiveAnonymous takes an error with no id. After the handshake it may be a
// server's wrong reply to a notification, so it fails a request only when the
// server could not parse the one that is running.
func (c *Client) receiveAnonymous(m *jsonrpc.Message) {
	c.mu.Lock()
	oldest, running := c.lastID, len(c.pending)
	for id := range c.pending {
		oldest = min(oldest, id)
	}
	c.mu.Unlock()
	failure := jsonrpc.ErrorFromJSON(m.Error)
	if !c.ready.Load() || running == 1 && failure.Code == jsonrpc.CodeParseError {
		c.settle(rawjson.Int(oldest), outcome{reply: m})
	} else {
		c.warn("anonymous", "%s sent a reply that names no request: %s", c.options.Label, fault.Excerpt(m.JSON.Raw(), 200))
	}
}

func (c *Client) receiveNotification(m *jsonrpc.Message) {
	switch m.Method {
	case mcp.NotifyProgress:
		c.receiveProgress(m.Params)
		return
	case mcp.NotifyCancelled:
		c.withdrawQuestion(m.Params.Get("requestId"))
		return
	case mcp.NotifyListening:
		c.acknowledge(m.Params)
		return
	}
	c.lists.outdate(m.Method)
	if c.options.Notify != nil {
		c.options.Notify(m)
	}
}

// warn reports the first fault of a kind.
func (c *Client) warn(kind, format string, args ...any) {
	if _, seen := c.warned.LoadOrStore(kind, true); !seen {
		c.options.Tap.Warnf(format, args...)
	}
}
