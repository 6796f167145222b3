package client

import (
	"cmp"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

// receiver is the side of a Client that its transport sees.
type receiver struct{ *Client }

func (r receiver) Receive(m *jsonrpc.Message, during rawjson.Value) {
	m, notUTF8 := r.mendText(m)
	switch {
	case m.IsResponse() && m.ID.Or(during).IsSet():
		r.settle(m.ID.Or(during), outcome{reply: m, notUTF8: notUTF8})
	case m.IsResponse():
		r.receiveAnonymous(m)
	case m.IsRequest():
		r.receiveQuestion(m)
	default:
		r.receiveNotification(m)
	}
}

func (r receiver) Stray(text string) {
	if strings.TrimSpace(text) == "" { // the one warning is kept for a line that says something
		return
	}
	r.warn("stray", "%s wrote text that is not MCP, which was skipped: %q; logs belong on standard error",
		r.options.Label, fault.Excerpt(text, 200))
}

func (r receiver) Fail(id rawjson.Value, err error) { r.settle(id, outcome{err: err}) }

func (r receiver) End(err error) {
	r.end(err)
	for _, k := range r.calls.Drain() {
		k.done <- outcome{err: r.Err()}
	}
}

// receiveAnonymous takes an error with no id. After the handshake it may be a
// server's wrong reply to a notification, so it fails a request only when the
// server could not parse the one that is running.
func (c *Client) receiveAnonymous(m *jsonrpc.Message) {
	running := c.calls.Values()
	isParseError := jsonrpc.ErrorFromJSON(m.Error).Code == jsonrpc.CodeParseError
	switch {
	case c.ready.Load() && (len(running) != 1 || !isParseError):
		c.warn("anonymous", "%s sent a reply that names no request: %s",
			c.options.Label, fault.Excerpt(m.JSON.Raw(), 200))
	case len(running) > 0:
		oldest := slices.MinFunc(running, func(a, b call) int { return cmp.Compare(a.number, b.number) })
		c.settle(oldest.id, outcome{reply: m})
	}
}

func (c *Client) receiveNotification(m *jsonrpc.Message) {
	switch m.Method {
	case mcp.NotifyProgress:
		c.receiveProgress(m.Params)
		return
	case mcp.NotifyCancelled:
		c.withdrawQuestion(m.Params.Get("requestId"))
		c.endSubscription(m.Params)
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
