package server

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// httpClient sorts one server's messages into the responses that its client has open.
type httpClient struct {
	*relay
	key       any         // guarded by the gateway
	succeeded atomic.Bool // some request has had a result
	idle      *time.Timer
	// backlog holds what belongs to no request, for the standing stream.
	backlog chan *jsonrpc.Message

	mu       sync.Mutex
	posts    []*post // oldest first
	standing int
}

// post is a POST whose replies are still to come.
type post struct {
	requests []*jsonrpc.Message
	messages chan *jsonrpc.Message
	gone     <-chan struct{}
}

func (p *post) has(match func(request *jsonrpc.Message) bool) bool {
	return slices.ContainsFunc(p.requests, match)
}

func (p *post) deliver(m *jsonrpc.Message) {
	select {
	case p.messages <- m:
	case <-p.gone:
	}
}

// withdrawn stands in for the reply that a cancelled request will never get.
var withdrawn = new(jsonrpc.Message)

func newHTTPClient(ctx context.Context, proxy *Proxy, key any) (*httpClient, error) {
	c := &httpClient{key: key, backlog: make(chan *jsonrpc.Message, 256)}
	var err error
	if c.relay, err = proxy.connect(ctx, c.route); err != nil {
		return nil, err
	}
	c.idle = time.AfterFunc(idleClient, func() { c.end(transport.ErrClosed) })
	return c, nil
}

// update changes the open responses. The idle time runs while there are none.
func (c *httpClient) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if change(); len(c.posts) == 0 && c.standing == 0 && c.ctx.Err() == nil {
		c.idle.Reset(idleClient)
	} else {
		c.idle.Stop()
	}
}

func (c *httpClient) route(m *jsonrpc.Message, during rawjson.Value) {
	if p := c.postFor(m, during); p != nil {
		p.deliver(m)
	} else if !m.IsResponse() {
		select {
		case c.backlog <- m:
		default: // nobody is listening
		}
	}
}

func (c *httpClient) postFor(m *jsonrpc.Message, during rawjson.Value) *post {
	id, token := during, rawjson.Value{}
	if m.IsResponse() {
		id = m.ID.Or(during)
	} else if m.Method == mcp.NotifyProgress {
		token = m.Params.Get(mcp.MetaProgressToken)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !id.IsSet() && !token.IsSet() {
		// On stdio nothing says which request a log line or a question is about.
		isNews := m.IsNotification() && m.Method != mcp.NotifyLog
		if len(c.posts) == 0 || isNews && c.standing > 0 {
			return nil
		}
		return c.posts[len(c.posts)-1]
	}
	for _, p := range c.posts {
		if p.has(func(request *jsonrpc.Message) bool {
			return request.ID.Text() == id.Text() || token.IsSet() && mcp.ProgressToken(request.Params).Equal(token)
		}) {
			return p
		}
	}
	return nil
}

func (c *httpClient) servePost(w http.ResponseWriter, r *http.Request, messages []*jsonrpc.Message) {
	requests := slices.DeleteFunc(slices.Clone(messages), func(m *jsonrpc.Message) bool { return !m.IsRequest() })
	forward := func() {
		for _, m := range messages {
			c.forward(m)
			if id := m.Params.Get("requestId"); m.Method == mcp.NotifyCancelled && id.IsSet() {
				c.route(withdrawn, id)
			}
		}
	}
	if len(requests) == 0 {
		forward()
		w.WriteHeader(http.StatusAccepted)
		return
	}
	p := &post{requests, make(chan *jsonrpc.Message, 16), r.Context().Done()}
	c.update(func() { c.posts = append(c.posts, p) })
	defer c.update(func() { c.posts = slices.DeleteFunc(c.posts, func(other *post) bool { return other == p }) })
	go forward() // a recording answers before Send returns

	var events *eventWriter
	for owed := len(requests); owed > 0; {
		m := c.next(r.Context(), p.messages, events)
		if m == nil {
			c.abandon(w, requests, events != nil)
			return
		}
		if m.IsResponse() {
			owed--
			c.note(requests[0], m)
		}
		if events == nil && owed == 0 && m != withdrawn { // the reply came alone
			respond(w, statusOf(requests[0], m), m)
			return
		}
		if events == nil {
			events = newEventWriter(w)
		}
		if m != withdrawn {
			events.write(m)
		}
	}
}

func (c *httpClient) note(request, reply *jsonrpc.Message) {
	if reply.Err() == nil {
		c.succeeded.Store(true)
	} else if request.Method == mcp.MethodInitialize {
		c.end(transport.ErrClosed)
	}
}

// abandon ends a POST whose client or server has gone.
func (c *httpClient) abandon(w http.ResponseWriter, requests []*jsonrpc.Message, started bool) {
	if err := context.Cause(c.ctx); err != nil && !started {
		respond(w, http.StatusBadGateway, failure(requests[0].ID, err))
	}
	for _, request := range requests {
		if mcp.RevisionOf(request.Params) != "" { // in this era, hanging up cancels
			c.forward(mcp.Cancellation(request.ID, "the client closed the stream"))
		}
	}
}

func statusOf(request, reply *jsonrpc.Message) int {
	if mcp.RevisionOf(request.Params) == "" || reply.Err() == nil {
		return http.StatusOK
	}
	switch code := reply.Error.Get("code").Int(); {
	case mcp.IsStatelessCode(code), request.Method == mcp.MethodDiscover: // 400 sends a client back to initialize
		return http.StatusBadRequest
	case code == jsonrpc.CodeMethodNotFound:
		return http.StatusNotFound
	}
	return http.StatusOK
}

func (c *httpClient) serveStanding(w http.ResponseWriter, r *http.Request) {
	c.update(func() { c.standing++ })
	defer c.update(func() { c.standing-- })
	events := newEventWriter(w)
	for m := c.next(r.Context(), c.backlog, events); m != nil; m = c.next(r.Context(), c.backlog, events) {
		events.write(m)
	}
}

// next waits for a message, keeping an open stream alive. It returns nil when either side has gone.
func (c *httpClient) next(ctx context.Context, messages <-chan *jsonrpc.Message, events *eventWriter) *jsonrpc.Message {
	var keepAlive <-chan time.Time
	if events != nil {
		keepAlive = time.Tick(15 * time.Second)
	}
	for {
		select {
		case m := <-messages:
			return m
		case <-keepAlive:
			events.send(":\n\n")
		case <-ctx.Done():
			return nil
		case <-c.ctx.Done():
			select {
			case m := <-messages:
				return m
			default:
				return nil
			}
		}
	}
}
