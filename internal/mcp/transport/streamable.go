package transport

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/frame"
)

// httpConn speaks Streamable HTTP, or HTTP+SSE once it has a postURL. All that
// its headers need, it learns from the messages that pass through it.
type httpConn struct {
	endpoint *Endpoint
	link     Link
	client   *http.Client
	ctx      context.Context // ends with the connection
	stop     context.CancelFunc
	postURL  atomic.Pointer[url.URL]
	headers  headerState
	session  sessionState
	inFlight sync.Map       // request id to *exchange
	idle     chan *exchange // reaches a worker that has none
	closing  sync.Once
}

// exchange is one request, from its POST to its reply.
type exchange struct {
	request  *jsonrpc.Message
	ctx      context.Context
	abort    context.CancelFunc
	silent   bool // the receiver did not send it, and gets no reply
	answered bool
}

// Dial prepares a connection. Only HTTP+SSE contacts the server before the first message.
func (e *Endpoint) Dial(ctx context.Context, link Link) (Transport, error) {
	link.Tap.Stepf("connect %s", e)
	client, err := e.client(link)
	if err != nil {
		return nil, err
	}
	c := &httpConn{endpoint: e, link: link, client: client, idle: make(chan *exchange)}
	client.CheckRedirect = func(request *http.Request, via []*http.Request) error {
		c.session.restrict(request)
		return checkRedirect(request, via)
	}
	c.ctx, c.stop = context.WithCancel(context.WithValue(context.WithoutCancel(ctx), waitingKey{}, link.Waiting))
	link.carriedBy(Carrier{HTTP: &Manual{c}})
	if e.Binding == LegacySSE {
		if err := c.openLegacy(ctx, c.ctx); err != nil {
			c.stop()
			return nil, err
		}
	}
	return c, nil
}

// Send posts a request in the background. Any other message is posted before
// Send returns, which keeps it ahead of later requests.
func (c *httpConn) Send(ctx context.Context, m *jsonrpc.Message) error {
	if m.Method == mcp.NotifyCancelled {
		if running, ok := c.inFlight.Load(m.Params.Get("requestId").Raw()); ok {
			x := running.(*exchange)
			defer x.abort()
			if isStateless(x.request) && c.postURL.Load() == nil {
				c.link.Tap.Stepf("cancel request %s by closing its stream", x.request.ID.Raw())
				return nil
			}
		}
	}
	c.link.Tap.Message(wire.Sent, m)
	c.session.remember(m)
	if !m.IsRequest() {
		return c.notify(ctx, m)
	}
	x := &exchange{request: m}
	x.ctx, x.abort = context.WithCancel(c.ctx)
	c.inFlight.Store(m.ID.Raw(), x)
	select {
	case c.idle <- x:
	default:
		go c.work(x)
	}
	return nil
}

// work sees exchanges through, one after another. A fresh goroutine for each
// would spend a tenth of its time growing its stack.
func (c *httpConn) work(x *exchange) {
	for {
		if err := c.exchange(x); err != nil && !x.answered && x.ctx.Err() == nil {
			c.link.Receiver.Fail(x.request.ID, err)
		}
		c.inFlight.CompareAndDelete(x.request.ID.Raw(), x)
		x.abort()
		select {
		case x = <-c.idle:
		case <-c.ctx.Done():
			return
		}
	}
}

// notify posts a message that has no reply.
func (c *httpConn) notify(ctx context.Context, m *jsonrpc.Message) error {
	response, err := c.post(ctx, m)
	if err != nil {
		return err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return c.endpoint.refusal(response)
	}
	err = response.Body.Close()
	if m.Method == mcp.NotifyInitialized && c.postURL.Load() == nil {
		c.startListening()
	}
	return err
}

func (c *httpConn) post(ctx context.Context, m *jsonrpc.Message) (*http.Response, error) {
	return c.do(c.newPost(ctx, m))
}

func (c *httpConn) newPost(ctx context.Context, m *jsonrpc.Message) *http.Request {
	request := c.newRequest(ctx, http.MethodPost, MediaJSON+", "+MediaEvents, m.Method != mcp.MethodInitialize)
	request.Header["Content-Type"] = []string{MediaJSON}
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(m.JSON.Reader()), nil }
	request.Body, _ = request.GetBody()
	request.ContentLength = int64(len(m.JSON.Raw()))
	if target := c.postURL.Load(); target != nil {
		request.URL = target
	}
	c.headers.mirror(m, request.Header)
	return request
}

func (c *httpConn) newRequest(ctx context.Context, method, accept string, inSession bool) *http.Request {
	request := &http.Request{Method: method, URL: c.endpoint.URL, Header: http.Header{"Accept": {accept}, "User-Agent": {"mcpry"}}}
	if inSession {
		c.session.identify(request.Header)
	}
	return request.WithContext(ctx)
}

func (c *httpConn) do(request *http.Request) (*http.Response, error) {
	response, err := c.client.Do(request)
	if err != nil {
		return nil, c.endpoint.networkError(err)
	}
	return response, nil
}

// exchange posts a request and delivers all that comes back for it.
func (c *httpConn) exchange(x *exchange) error {
	isInitialize := x.request.Method == mcp.MethodInitialize
	response, err := c.postInSession(x)
	if err != nil {
		return err
	}
	if isInitialize {
		c.session.begin(response)
	}
	mayFallBack := isInitialize && c.endpoint.Binding == "" && c.postURL.Load() == nil
	if mayFallBack && suggestsLegacy(response.StatusCode) {
		// A demand for a login says more than the refusal of the POST did.
		if err := c.fallBack(x); err == nil || deniesAccess(err) {
			_ = response.Body.Close()
			if err != nil {
				return err
			}
			return c.exchange(x)
		}
	}
	err = c.readResponse(x, response)
	if errors.Is(err, errLegacyStream) {
		if mayFallBack && c.fallBack(x) == nil {
			return c.exchange(x)
		}
		return c.endpoint.statusError(response, []byte(err.Error()))
	}
	return err
}

func (c *httpConn) readResponse(x *exchange, response *http.Response) error {
	defer response.Body.Close()
	succeeded := response.StatusCode < http.StatusMultipleChoices
	switch {
	case response.StatusCode == http.StatusAccepted, succeeded && c.postURL.Load() != nil:
		return nil // the reply comes on the standing stream
	case succeeded && MediaType(response) == MediaEvents:
		return c.readReplyStream(x, response.Body)
	case response.StatusCode == http.StatusUnauthorized, response.StatusCode == http.StatusForbidden:
		return c.endpoint.refusal(response)
	}
	body, err := frame.All(response.Body, response.ContentLength, c.link.Limit())
	if err != nil {
		return c.link.broken(err)
	}
	messages, err := Decode(body)
	if err := refuseTooDeep(err); err != nil {
		return err
	}
	if c.link.failGarbled(body, err, x.request.ID) {
		return nil
	}
	for _, m := range messages {
		c.deliver(x, m)
	}
	if !x.answered {
		return c.endpoint.statusError(response, body)
	}
	return nil
}

// deliver passes on a message from the response to x, or from a standing
// stream when x is nil.
func (c *httpConn) deliver(x *exchange, m *jsonrpc.Message) {
	var during rawjson.Value
	if x != nil {
		during = x.request.ID
		if m.IsResponse() && (!m.ID.IsSet() || m.ID.Text() == during.Text()) {
			x.answered = true
			c.session.learn(x.request, m)
			c.headers.learn(x.request, m)
			if x.silent {
				c.link.Tap.Message(wire.Received, m)
				return
			}
		}
	}
	c.link.Deliver(m, during)
}

// Close ends the session, if there is one, without waiting long for the server.
func (c *httpConn) Close() {
	c.closing.Do(func() {
		c.stop()
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if request := c.newRequest(ctx, http.MethodDelete, "*/*", true); request.Header.Get(mcp.HeaderSession) != "" {
			if response, err := c.do(request); err == nil {
				_ = response.Body.Close()
			}
		}
		c.client.CloseIdleConnections()
	})
}
