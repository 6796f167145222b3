package server

import (
	"context"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/servers/warm"
)

// hub shares one connection among guests, by giving their requests ids and
// progress tokens of its own. The keeper's client does the handshake, and
// afterwards answers the questions that belong to no guest.
type hub struct {
	dialer transport.Dialer
	client *client.Client
	own    transport.Receiver // the client's
	shared atomic.Bool        // the handshake is over

	mu        sync.Mutex
	ended     error
	unheard   string // a notice that came while no guest was there
	lastID    int64
	guests    map[*guest]bool
	routes    map[int64]*route  // by our id, which is our progress token too
	questions map[string]*guest // by the server's id
	tasks     map[string]*route // by task id: answered requests whose progress and questions go on
}

// route is a guest's request on its way through the hub.
type route struct {
	guest     *guest // nil once it has cancelled
	id, token rawjson.Value
	ours      int64
	mayAsk    bool   // the server might ask a question on its behalf
	ends      string // the task that its reply ends
}

// guest is one command's connection. The hub's lock guards its maps.
type guest struct {
	*peer
	socket        net.Conn
	requests      map[string]*route // by its own id
	subscriptions map[string]bool   // by URI
}

// send drops a guest that has stopped reading, which would otherwise stall all the others.
func (g *guest) send(m *jsonrpc.Message) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if g.Send(ctx, m) != nil {
		_ = g.socket.Close()
	}
}

func (g *guest) dismiss(err error) {
	g.send(warm.Ended(err))
	g.CloseWrite()
}

func newHub(ctx context.Context, dialer transport.Dialer, options client.Options) (*hub, error) {
	const firstID = 1000 // clear of the handshake's
	h := &hub{dialer: dialer, lastID: firstID, guests: map[*guest]bool{}, routes: map[int64]*route{}, questions: map[string]*guest{},
		tasks: map[string]*route{}}
	var err error
	if h.client, err = client.Connect(ctx, h, options); err != nil {
		return nil, err
	}
	h.shared.Store(true)
	if err := h.client.Err(); err != nil {
		h.End(err)
	}
	return h, nil
}

// Dial puts the hub between the client and its transport.
func (h *hub) Dial(ctx context.Context, link transport.Link) (transport.Transport, error) {
	h.own = link.Receiver
	link.Receiver = &takeover{link.Receiver, h}
	link.Tap = wire.Join(link.Tap, func(e wire.Event) {
		if e.Kind == wire.Warning {
			h.notice(e.Text)
		}
	})
	return h.dialer.Dial(ctx, link)
}

// takeover is the client's receiver during the handshake, and then the hub.
type takeover struct {
	own transport.Receiver
	hub *hub
}

func (t *takeover) current() transport.Receiver {
	if t.hub.shared.Load() && t.own == t.hub.own { // not an attempt that the client gave up
		return t.hub
	}
	return t.own
}

func (t *takeover) Receive(m *jsonrpc.Message, during rawjson.Value) { t.current().Receive(m, during) }
func (t *takeover) Stray(text string)                                { t.current().Stray(text) }
func (t *takeover) Fail(id rawjson.Value, err error)                 { t.current().Fail(id, err) }
func (t *takeover) End(err error) {
	t.own.End(err)
	if t.current() == transport.Receiver(t.hub) {
		t.hub.End(err)
	}
}

// join admits a guest, or says why the connection has ended.
func (h *hub) join(g *guest) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ended != nil {
		return h.ended
	}
	if h.guests[g] = true; h.unheard != "" {
		g.send(warm.Notice(h.unheard)) // its queue is empty, so this does not wait
		h.unheard = ""
	}
	return nil
}

// notice warns every guest, or else the next one.
func (h *hub) notice(message string) {
	h.mu.Lock()
	guests := slices.Collect(maps.Keys(h.guests))
	if h.unheard = ""; len(guests) == 0 {
		h.unheard = message
	}
	h.mu.Unlock()
	for _, g := range guests {
		g.send(warm.Notice(message))
	}
}

// leave cancels and gives up all that a guest still had open.
func (h *hub) leave(g *guest) {
	var farewells []*jsonrpc.Message
	h.mu.Lock()
	delete(h.guests, g)
	for _, r := range g.requests {
		farewells = append(farewells, h.cancel(r))
	}
	for id, r := range h.tasks {
		if r.guest == g {
			h.forgetTask(id)
		}
	}
	for id, asked := range h.questions {
		if asked == g {
			delete(h.questions, id)
			farewells = append(farewells, refusal(rawjson.MustParse(id), jsonrpc.CodeInternalError, "the command that was asked has ended"))
		}
	}
	for uri := range g.subscriptions {
		if !h.isSubscribed(uri) {
			h.lastID++
			farewells = append(farewells, jsonrpc.NewRequest(rawjson.Int(h.lastID), mcp.MethodUnsubscribe,
				rawjson.Object(rawjson.Field("uri", rawjson.String(uri)))))
		}
	}
	h.mu.Unlock()
	for _, m := range farewells {
		h.toServer(m)
	}
}

func (h *hub) isSubscribed(uri string) bool {
	for g := range h.guests {
		if g.subscriptions[uri] {
			return true
		}
	}
	return false
}

// cancel takes a route from its guest. It stays for a moment, so that a
// question already on its way is not put to someone else.
func (h *hub) cancel(r *route) *jsonrpc.Message {
	delete(r.guest.requests, r.id.Raw())
	r.guest = nil
	time.AfterFunc(time.Second, func() { h.takeRoute(rawjson.Int(r.ours), "") })
	return mcp.Cancellation(rawjson.Int(r.ours), "the command has ended")
}

func (h *hub) fromGuest(g *guest, m *jsonrpc.Message) {
	if reply := h.answerItself(g, m); reply != nil {
		g.send(reply)
	} else if m = h.readdress(g, m); m != nil {
		h.toServer(m)
	}
}

func (h *hub) toServer(m *jsonrpc.Message) {
	if err := h.client.Transport().Send(context.Background(), m); err != nil && m.IsRequest() {
		h.Fail(m.ID, err)
	}
}

// answerItself returns the reply to a request that must not reach a shared server.
func (h *hub) answerItself(g *guest, m *jsonrpc.Message) *jsonrpc.Message {
	server := h.client.Server()
	switch isStateless := server.Revision.Stateless(); {
	case m.Method == mcp.MethodInitialize && !isStateless:
		return jsonrpc.NewResult(m.ID, server.InitializeResult())
	case m.Method == mcp.MethodInitialize, m.Method == mcp.MethodDiscover && !isStateless:
		return refusal(m.ID, jsonrpc.CodeMethodNotFound, "this server was started on revision "+string(server.Revision)+
			"; for a client of the other era, give mcpry up a --protocol, such as "+string(mcp.LatestStateful))
	case m.Method != mcp.MethodSubscribe && m.Method != mcp.MethodUnsubscribe:
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	uri := m.Params.Get("uri").Text()
	if m.Method == mcp.MethodSubscribe {
		g.subscriptions[uri] = true
	} else if delete(g.subscriptions, uri); h.isSubscribed(uri) {
		return jsonrpc.NewResult(m.ID, rawjson.EmptyObject)
	}
	return nil
}

// readdress returns a guest's message as the server must get it, or nil if it must not.
func (h *hub) readdress(g *guest, m *jsonrpc.Message) *jsonrpc.Message {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case m.IsResponse():
		if h.questions[m.ID.Raw()] != g {
			return nil
		}
		delete(h.questions, m.ID.Raw())
	case m.Method == mcp.NotifyInitialized:
		return nil
	case m.Method == mcp.NotifyCancelled:
		if r := g.requests[m.Params.Get("requestId").Raw()]; r != nil {
			return h.cancel(r)
		}
		return nil
	case m.IsRequest():
		h.lastID++
		r := &route{guest: g, id: m.ID, token: mcp.ProgressToken(m.Params), ours: h.lastID,
			mayAsk: mcp.Subject(m.Method, m.Params) != "" || m.Method == mcp.MethodTaskResult}
		if m.Method == mcp.MethodTaskResult || m.Method == mcp.MethodCancelTask {
			r.ends = m.Params.Get("taskId").Text()
		}
		h.routes[r.ours], g.requests[m.ID.Raw()] = r, r
		if r.token.Exists() {
			m = m.With("params", mcp.WithMeta(m.Params, mcp.MetaProgressToken, rawjson.Int(r.ours)))
		}
		return m.With("id", rawjson.Int(r.ours))
	}
	return m
}
