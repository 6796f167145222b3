package server

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// cancelledRouteLife keeps a route for a moment, so that a question already on its way is not put to someone else.
const cancelledRouteLife = time.Second

// hub shares one connection among guests, by giving their requests ids and progress tokens of its own.
// This file has the way to the server, and routing.go the way back. No guest's Receiver may wait.
type hub struct {
	server   transport.Transport
	attached chan struct{} // closes once server is set
	host     *Conn         // if set, it answers the questions that belong to no guest
	lastID   atomic.Int64
	routes   jsonrpc.Pending[*route] // by our id, which is our progress token too
	served   atomic.Bool             // the server has taken a request, which may have fixed its era

	mu      sync.Mutex
	guests  map[*guest]bool
	tasks   map[string]*route // by task id: answered requests whose progress and questions go on
	unheard string            // a warning that came while no guest was there
	ended   error
}

// guest is one client of a hub.
type guest struct {
	*Conn
	subscriptions map[string]bool // by URI; guarded by the hub
}

// route is a request on its way through the hub.
type route struct {
	*Request
	ours rawjson.Value
}

func newHub() *hub {
	return &hub{attached: make(chan struct{}), guests: map[*guest]bool{}, tasks: map[string]*route{}}
}

// attach gives the hub the connection whose Receiver it is.
func (h *hub) attach(server transport.Transport) {
	h.server = server
	close(h.attached)
}

// join admits a guest, or says why the connection has ended. Each request goes through screen, which returns
// the message to send, or nil if it has answered.
func (h *hub) join(link transport.Link, screen func(*Request) *jsonrpc.Message) (*Conn, error) {
	g := &guest{subscriptions: map[string]bool{}}
	g.Conn = Handler{
		Answer: func(r *Request) {
			if m := screen(r); m != nil && !h.keepsSubscription(g, r) {
				h.forward(r, m)
			}
		},
		Notified: func(m *jsonrpc.Message) {
			if m.Method != mcp.NotifyInitialized { // the host has said so
				h.tell(m)
			}
		},
		Closed: func() { h.leave(g) },
	}.Accept(link)

	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ended != nil {
		return nil, h.ended
	}
	h.guests[g] = true
	if h.unheard != "" {
		link.Tap.Warnf("%s", h.unheard)
		h.unheard = ""
	}
	return g.Conn, nil
}

// leave gives up the tasks and subscriptions that only this guest had.
func (h *hub) leave(g *guest) {
	h.mu.Lock()
	delete(h.guests, g)
	for id, r := range h.tasks {
		if r.conn == g.Conn {
			h.forgetTask(id)
		}
	}
	unwanted := slices.DeleteFunc(slices.Collect(maps.Keys(g.subscriptions)), h.isSubscribed)
	h.mu.Unlock()
	for _, uri := range unwanted {
		params := rawjson.Object(rawjson.Field("uri", rawjson.String(uri)))
		h.tell(jsonrpc.NewRequest(h.newID(), mcp.MethodUnsubscribe, params))
	}
}

// keepsSubscription notes who has subscribed to what. It answers a request to unsubscribe from what another
// guest still wants, and then reports true.
func (h *hub) keepsSubscription(g *guest, r *Request) bool {
	if r.Method != mcp.MethodSubscribe && r.Method != mcp.MethodUnsubscribe {
		return false
	}
	uri := r.Params.Get("uri").Text()
	h.mu.Lock()
	defer h.mu.Unlock()
	if r.Method == mcp.MethodSubscribe {
		g.subscriptions[uri] = true
		return false
	}
	delete(g.subscriptions, uri)
	if !h.isSubscribed(uri) {
		return false
	}
	r.Reply(rawjson.EmptyObject)
	return true
}

func (h *hub) isSubscribed(uri string) bool {
	for g := range h.guests {
		if g.subscriptions[uri] {
			return true
		}
	}
	return false
}

func (h *hub) newID() rawjson.Value { return rawjson.Int(h.lastID.Add(1)) }

// forward sends m for a request, and cancels it if the guest does.
func (h *hub) forward(r *Request, m *jsonrpc.Message) {
	ours := h.newID()
	if mcp.ProgressToken(m.Params).Exists() {
		m = m.With("params", mcp.WithMeta(m.Params, mcp.MetaProgressToken, ours))
	}
	h.routes.Add(ours, &route{r, ours})
	<-h.attached
	if err := h.server.Send(r.Context(), m.With("id", ours)); err != nil {
		h.Fail(ours, err)
		return
	}
	context.AfterFunc(r.Context(), func() {
		time.AfterFunc(cancelledRouteLife, func() { h.routes.Take(ours) })
		h.tell(mcp.Cancellation(ours, "its client no longer waits for it"))
	})
}

// tell sends a message whose fate nobody waits for.
func (h *hub) tell(m *jsonrpc.Message) {
	<-h.attached
	_ = h.server.Send(context.Background(), m)
}

// warn tells every guest, or else the next one.
func (h *hub) warn(message string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.unheard = message
	for g := range h.guests {
		g.link.Tap.Warnf("%s", message)
		h.unheard = ""
	}
}

// End ends every guest's connection.
func (h *hub) End(err error) {
	h.mu.Lock()
	isFirst := h.ended == nil
	h.ended = cmp.Or(h.ended, err)
	guests := slices.Collect(maps.Keys(h.guests))
	clear(h.guests)
	h.mu.Unlock()
	if isFirst && h.host != nil {
		h.host.link.Receiver.End(err)
	}
	for _, g := range guests {
		g.link.Receiver.End(err)
	}
}

// isUnused reports whether the server has only refused probes, as one of the earlier era does, and no guest is left.
func (h *hub) isUnused() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return !h.served.Load() && len(h.guests) == 0 && h.routes.Len() == 0 && h.ended == nil
}
