package server

import (
	"cmp"
	"maps"
	"slices"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
	"mcpry/internal/servers/warm"
)

// Receive sends each of the shared server's messages to the guests that it concerns.
func (h *hub) Receive(m *jsonrpc.Message, during rawjson.Value) {
	switch {
	case m.IsResponse():
		if r := h.takeRoute(m.ID.Or(during), m.Result.Get("task", "taskId").Text()); r.guest != nil {
			r.guest.send(m.With("id", r.id))
		}
	case m.IsRequest():
		if g := h.whoCaused(m, during); g != nil {
			g.send(m)
			return
		}
		if isForUser(m) {
			h.notice("a question from the server was declined, since it cannot be told which command caused it")
		}
		h.own.Receive(m, during) // with no terminal, the keeper declines
	default:
		m, guests := h.audience(m, during)
		for _, g := range guests {
			g.send(m)
		}
	}
}

func (*hub) Stray(string) {}

func (h *hub) Fail(id rawjson.Value, err error) {
	if r := h.takeRoute(id, ""); r.guest != nil {
		r.guest.send(warm.Failed(r.id, err))
	}
}

func (h *hub) End(err error) {
	h.mu.Lock()
	guests := slices.Collect(maps.Keys(h.guests))
	if clear(h.guests); h.ended == nil {
		h.ended = err
	}
	h.mu.Unlock()
	for _, g := range guests {
		g.dismiss(err)
	}
}

// takeRoute ends the route with our id, and returns a copy of it. If the reply
// starts a task, the route lasts as long as that.
func (h *hub) takeRoute(id rawjson.Value, startedTask string) route {
	h.mu.Lock()
	defer h.mu.Unlock()
	r := h.routes[id.Int()]
	if r == nil {
		return route{}
	}
	delete(h.routes, r.ours)
	h.forgetTask(r.ends)
	if r.guest == nil {
		return *r
	}
	delete(r.guest.requests, r.id.Raw())
	if startedTask != "" {
		h.forgetTask(startedTask)
		h.routes[r.ours], h.tasks[startedTask], r.mayAsk = r, r, false
	}
	return *r
}

func (h *hub) forgetTask(id string) {
	if r := h.tasks[id]; r != nil {
		delete(h.routes, r.ours)
		delete(h.tasks, id)
	}
}

// isForUser is false for roots and pings, which concern the connection.
func isForUser(question *jsonrpc.Message) bool {
	return question.Method == mcp.MethodElicit || question.Method == mcp.MethodSample
}

// whoCaused returns the guest to put a question to, or nil when that cannot be told.
func (h *hub) whoCaused(question *jsonrpc.Message, during rawjson.Value) *guest {
	if !isForUser(question) {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	cause := cmp.Or(h.routes[during.Int()], h.tasks[question.Params.Get("_meta", mcp.MetaRelatedTask, "taskId").Text()])
	if cause == nil {
		for _, r := range h.routes {
			if r.mayAsk && cause != nil && cause.guest != r.guest {
				return nil
			} else if r.mayAsk {
				cause = r
			}
		}
	}
	if cause == nil || cause.guest == nil {
		return nil
	}
	h.questions[question.ID.Raw()] = cause.guest
	return cause.guest
}

// audience returns who gets a notification, and the notification in their terms.
func (h *hub) audience(m *jsonrpc.Message, during rawjson.Value) (*jsonrpc.Message, []*guest) {
	h.mu.Lock()
	defer h.mu.Unlock()
	to := func(id rawjson.Value, params func(*route) rawjson.Value) (*jsonrpc.Message, []*guest) {
		if r := h.routes[id.Int()]; r != nil && r.guest != nil {
			return m.With("params", params(r)), []*guest{r.guest}
		}
		return m, nil
	}
	switch subscription, request := m.Params.Get("_meta", mcp.MetaSubscriptionID), m.Params.Get("requestId"); {
	case m.Method == mcp.NotifyProgress:
		return to(m.Params.Get(mcp.MetaProgressToken), func(r *route) rawjson.Value { return m.Params.With(mcp.MetaProgressToken, r.token) })
	case m.Method == mcp.NotifyCancelled:
		g := h.questions[request.Raw()]
		if delete(h.questions, request.Raw()); g == nil {
			return m, nil
		}
		return m, []*guest{g}
	case subscription.Exists():
		return to(subscription, func(r *route) rawjson.Value { return mcp.WithMeta(m.Params, mcp.MetaSubscriptionID, r.id) })
	case during.IsSet() && m.Method == mcp.NotifyLog:
		return to(during, func(*route) rawjson.Value { return m.Params })
	}
	return m, slices.DeleteFunc(slices.Collect(maps.Keys(h.guests)), func(g *guest) bool {
		return m.Method == mcp.NotifyResourceUpdated && !g.subscriptions[m.Params.Get("uri").Text()]
	})
}
