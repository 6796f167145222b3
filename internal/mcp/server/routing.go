package server

import (
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

// Receive sends each of the shared server's messages to the guests that it concerns.
func (h *hub) Receive(m *jsonrpc.Message, during rawjson.Value) {
	switch {
	case m.IsRequest():
		h.routeQuestion(m, during)
	case m.IsNotification():
		h.routeNotification(m, during)
	case m.ID.Or(during).IsSet():
		h.routeReply(m, m.ID.Or(during))
	default: // an error that names no request, for the client to make sense of
		if r := h.soleCause(func(*route) bool { return true }); r != nil {
			r.conn.Notify(m)
		}
	}
}

func (h *hub) Stray(text string) {
	if h.host != nil {
		h.host.link.Receiver.Stray(text)
	}
}

func (h *hub) Fail(id rawjson.Value, err error) {
	if r, wasOpen := h.routes.Take(id); wasOpen {
		r.Fail(err)
	}
}

func (h *hub) routeReply(reply *jsonrpc.Message, id rawjson.Value) {
	r, wasOpen := h.routes.Take(id)
	if !wasOpen || r.ended.Load() {
		return
	}
	if r.Method != mcp.MethodDiscover || !reply.Error.IsSet() || mcp.IsStatelessCode(reply.Error.Get("code").Int()) {
		h.served.Store(true)
	}
	h.mu.Lock()
	if r.Method == mcp.MethodTaskResult || r.Method == mcp.MethodCancelTask {
		h.forgetTask(r.Params.Get("taskId").Text())
	}
	// The route of a request that starts a task lasts as long as that.
	if task := reply.Result.Get("task", "taskId").Text(); task != "" && !r.conn.closed.Load() {
		h.forgetTask(task)
		h.tasks[task] = r
		h.routes.Add(r.ours, r)
	}
	h.mu.Unlock()
	r.Pass(reply)
}

func (h *hub) forgetTask(id string) {
	if r := h.tasks[id]; r != nil {
		h.routes.Take(r.ours)
		delete(h.tasks, id)
	}
}

func (h *hub) routeQuestion(question *jsonrpc.Message, during rawjson.Value) {
	// Roots and pings concern the connection, and so its host.
	if question.Method == mcp.MethodElicit || question.Method == mcp.MethodSample {
		if r := h.causeOf(question, during); r != nil && r.Context().Err() == nil {
			r.Ask(question, h.tell)
			return
		}
		h.warn("a question from the server was declined, since it cannot be told which command caused it")
	}
	if h.host != nil {
		h.host.Ask(question, h.tell)
	} else {
		go h.tell(refusal(question.ID, jsonrpc.CodeMethodNotFound, "there is no client to ask"))
	}
}

// causeOf returns the request behind a question, or nil when that cannot be told.
func (h *hub) causeOf(question *jsonrpc.Message, during rawjson.Value) *route {
	if r, isOpen := h.routes.Get(during); isOpen {
		return r
	}
	h.mu.Lock()
	task := h.tasks[question.Params.Get("_meta", mcp.MetaRelatedTask, "taskId").Text()]
	h.mu.Unlock()
	if task != nil {
		return task
	}
	return h.soleCause(func(r *route) bool {
		return mcp.Subject(r.Method, r.Params) != "" || r.Method == mcp.MethodTaskResult
	})
}

// soleCause returns one of the unanswered requests that might be a cause, if they are all of one guest.
// It prefers one that is not cancelled.
func (h *hub) soleCause(might func(*route) bool) (cause *route) {
	for _, r := range h.routes.Values() {
		switch {
		case r.ended.Load() || !might(r):
		case cause != nil && cause.conn != r.conn:
			return nil
		case cause == nil || cause.Context().Err() != nil:
			cause = r
		}
	}
	return cause
}

func (h *hub) routeNotification(m *jsonrpc.Message, during rawjson.Value) {
	var about rawjson.Value
	switch {
	case m.Method == mcp.NotifyCancelled:
		h.routeCancellation(m)
		return
	case m.Method == mcp.NotifyProgress:
		about = m.Params.Get(mcp.MetaProgressToken)
	case subscriptionOf(m.Params).Exists():
		about = subscriptionOf(m.Params)
	case m.Method == mcp.NotifyLog && during.IsSet():
		about = during
	default:
		h.broadcast(m)
		return
	}
	if r, isOpen := h.routes.Get(about); isOpen {
		r.Notify(m)
	}
}

// routeCancellation takes the end of one of the server's questions, or of a guest's subscription.
func (h *hub) routeCancellation(m *jsonrpc.Message) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for g := range h.guests {
		if g.Withdraw(m) {
			return
		}
	}
	if r, isOpen := h.routes.Get(m.Params.Get("requestId")); isOpen && r.Method == mcp.MethodListen {
		r.Notify(m.With("params", m.Params.With("requestId", r.ID)))
	}
}

func (h *hub) broadcast(m *jsonrpc.Message) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for g := range h.guests {
		if m.Method != mcp.NotifyResourceUpdated || g.subscriptions[m.Params.Get("uri").Text()] {
			g.Notify(m)
		}
	}
}
