package server

import (
	"context"
	"sync/atomic"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

// Request is a client's request. The first of Reply, Refuse, Pass and Fail ends it, and none of them does
// anything once it is cancelled. Its methods may be called from any goroutine.
type Request struct {
	*jsonrpc.Message
	conn   *Conn
	ctx    context.Context
	cancel context.CancelFunc
	ended  atomic.Bool
}

// Context ends if the client cancels the request, or goes away without its reply.
func (r *Request) Context() context.Context { return r.ctx }

// Stateless reports whether the request is of the stateless era.
func (r *Request) Stateless() bool { return mcp.RevisionOf(r.Params) != "" }

// Reply answers with a result, and adds what the request's era demands of one.
func (r *Request) Reply(result rawjson.Value) {
	if r.Stateless() {
		result = mcp.StatelessResult(r.Method, result)
	}
	r.Pass(jsonrpc.NewResult(r.ID, result))
}

// Refuse answers with a JSON-RPC error.
func (r *Request) Refuse(code int64, message string) { r.Pass(refusal(r.ID, code, message)) }

// Pass answers with the reply to a like request, of which it changes only the id.
func (r *Request) Pass(reply *jsonrpc.Message) {
	if r.Method == mcp.MethodListen && subscriptionOf(reply.Result).Exists() {
		reply = reply.With("result", mcp.WithMeta(reply.Result, mcp.MetaSubscriptionID, r.ID))
	}
	if r.end() {
		r.conn.deliver(withID(reply, r.ID), r.ID)
	}
}

// Fail says that there will be no reply, as a broken connection would.
func (r *Request) Fail(err error) {
	if r.end() {
		r.conn.link.Receiver.Fail(r.ID, err)
	}
}

// end reports whether the client still waited for the reply.
func (r *Request) end() bool {
	if r.ctx.Err() != nil || r.ended.Swap(true) {
		return false
	}
	r.conn.requests.Take(r.ID)
	return true
}

// Notify sends a notification about the request, under the client's own progress token or subscription id.
// Progress that the client has not asked for is left out.
func (r *Request) Notify(m *jsonrpc.Message) {
	switch {
	case r.ctx.Err() != nil:
		return
	case m.Method == mcp.NotifyProgress:
		token := mcp.ProgressToken(r.Params)
		if !token.IsSet() {
			return
		}
		m = m.With("params", m.Params.With(mcp.MetaProgressToken, token))
	case subscriptionOf(m.Params).Exists():
		m = m.With("params", mcp.WithMeta(m.Params, mcp.MetaSubscriptionID, r.ID))
	}
	r.conn.deliver(m, r.ID)
}

// Ask puts a question to the client, under an id that no other open question has. onAnswer gets the response,
// which is an error if the client goes away, and must not wait.
func (r *Request) Ask(question *jsonrpc.Message, onAnswer func(*jsonrpc.Message)) {
	r.conn.ask(question, r.ID, onAnswer)
}

func subscriptionOf(params rawjson.Value) rawjson.Value {
	return params.Get("_meta", mcp.MetaSubscriptionID)
}

// withID copies a message, which may be large, only if it has another id.
func withID(m *jsonrpc.Message, id rawjson.Value) *jsonrpc.Message {
	if m.ID.Raw() == id.Raw() {
		return m
	}
	return m.With("id", id)
}
