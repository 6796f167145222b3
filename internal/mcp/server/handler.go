// Package server is the server's side of MCP. Whatever it makes or takes is a transport.Dialer, so its parts stack.
//
// A Handler is a server in this process. It gives one function each Request, and sees to what every server needs:
// both eras' handshakes, cancelling, and pairing questions with their answers.
//
//	var clock transport.Dialer = server.Handler{Self: &self, Answer: func(r *server.Request) { r.Reply(now()) }}
//
// Two servers wrap another: Shared lets many clients use one connection, and Redialer outlasts the end of one.
// A Proxy offers any of these, or any other Dialer, on stdio or over HTTP.
package server

import (
	"context"
	"sync/atomic"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
)

// Handler is a server in this process. One that keeps state for each client has a Dial of its own, which calls Accept.
type Handler struct {
	// Self, if set, answers pings and handshakes: initialize always, and server/discover if its revision is stateless.
	Self *mcp.Server
	// Answer gets every other request, in the order sent. The client's next message waits for it, so an answer
	// that takes time is given from a goroutine.
	Answer func(*Request)
	// Notified, if set, gets the client's notifications, but for those that cancel a request.
	Notified func(*jsonrpc.Message)
	// Closed, if set, is called once, when the client has gone.
	Closed func()
}

// Dial opens a connection.
func (h Handler) Dial(_ context.Context, link transport.Link) (transport.Transport, error) {
	return h.Accept(link), nil
}

// Accept is Dial for a server that speaks to its client outside of any request too.
func (h Handler) Accept(link transport.Link) *Conn { return &Conn{handler: h, link: link} }

// Conn is one client's connection to a Handler. Send and Close are the client's, and the rest is the server's.
type Conn struct {
	handler   Handler
	link      transport.Link
	requests  jsonrpc.Pending[*Request]
	questions jsonrpc.Pending[func(answer *jsonrpc.Message)]
	closed    atomic.Bool
}

// Send takes a message from the client.
func (c *Conn) Send(_ context.Context, m *jsonrpc.Message) error {
	c.link.Tap.Message(wire.Sent, m)
	switch {
	case m.IsRequest():
		r := &Request{Message: m, conn: c}
		r.ctx, r.cancel = context.WithCancel(context.Background())
		c.requests.Add(m.ID, r)
		if c.closed.Load() {
			return errClosed()
		}
		c.answer(r)
	case m.IsResponse():
		if onAnswer, wasAsked := c.questions.Take(m.ID); wasAsked {
			onAnswer(m)
		}
	case m.Method == mcp.NotifyCancelled:
		if r, wasOpen := c.requests.Take(m.Params.Get("requestId")); wasOpen {
			r.cancel()
		}
	case c.handler.Notified != nil:
		c.handler.Notified(m)
	}
	return nil
}

func (c *Conn) answer(r *Request) {
	switch self := c.handler.Self; {
	case self != nil && r.Method == mcp.MethodInitialize:
		r.Reply(self.InitializeResult())
	case self != nil && r.Method == mcp.MethodDiscover && self.Revision.Stateless():
		r.Reply(self.DiscoverResult())
	case self != nil && r.Method == mcp.MethodPing:
		r.Reply(rawjson.EmptyObject)
	default:
		c.handler.Answer(r)
	}
}

// Close cancels the requests that are open, and fails the questions.
func (c *Conn) Close() {
	if c.closed.Swap(true) {
		return
	}
	for _, r := range c.requests.Drain() {
		r.cancel()
	}
	c.failQuestions()
	if c.handler.Closed != nil {
		c.handler.Closed()
	}
}

func (c *Conn) failQuestions() {
	for _, onAnswer := range c.questions.Drain() {
		onAnswer(refusal(rawjson.Null, jsonrpc.CodeInternalError, "the client that was asked has gone"))
	}
}

// Notify sends a notification that belongs to no request.
func (c *Conn) Notify(m *jsonrpc.Message) { c.deliver(m, rawjson.Value{}) }

// Withdraw passes on the cancellation of a question, and reports whether this client had been asked it.
func (c *Conn) Withdraw(cancellation *jsonrpc.Message) bool {
	_, wasAsked := c.questions.Take(cancellation.Params.Get("requestId"))
	if wasAsked {
		c.Notify(cancellation)
	}
	return wasAsked
}

// Ask is Request.Ask for a question that belongs to no request.
func (c *Conn) Ask(question *jsonrpc.Message, onAnswer func(*jsonrpc.Message)) {
	c.ask(question, rawjson.Value{}, onAnswer)
}

func (c *Conn) ask(question *jsonrpc.Message, during rawjson.Value, onAnswer func(*jsonrpc.Message)) {
	c.questions.Add(question.ID, func(answer *jsonrpc.Message) { onAnswer(withID(answer, question.ID)) })
	c.deliver(question, during)
	if c.closed.Load() {
		c.failQuestions()
	}
}

func (c *Conn) deliver(m *jsonrpc.Message, during rawjson.Value) {
	if !c.closed.Load() {
		c.link.Deliver(m, during)
	}
}
