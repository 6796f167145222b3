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
	inFlight jsonrpc.Pending[*posting]
	idle     chan *posting // reaches a worker that has none
	closing  sync.Once

	hasResponded atomic.Bool
	loginFailed  atomic.Bool // at the last probe
}

// posting is one request, from its POST to its reply.
type posting struct {
	request  *jsonrpc.Message
	ctx      context.Context
	abort    context.CancelFunc
	silent   bool // the receiver did not send it, and gets no reply
	answered bool
	session  string // that it was last posted in
	status   int    // of that response
	// failure is an error reply in a session. It is held back until the session is known to be alive.
	failure *jsonrpc.Message
	reply   *jsonrpc.Message // any other, if silent
}

// Dial prepares a connection. Only HTTP+SSE contacts the server before the first message.
func (e *Endpoint) Dial(ctx context.Context, link Link) (Transport, error) {
	link.Tap.Stepf("connect %s", e)
	network, err := e.Network(link.Tap)
	if err != nil {
		return nil, err
	}
	if link.WrapHTTP != nil {
		network = link.WrapHTTP(network)
	}
	client := &http.Client{Transport: &originGuard{endpoint: e, origin: Origin(e.URL), next: network, tap: link.Tap}}
	c := &httpConn{endpoint: e, link: link, client: client, idle: make(chan *posting)}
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
		if p, ok := c.inFlight.Get(m.Params.Get("requestId")); ok {
			defer p.abort()
			if isStateless(p.request) && c.postURL.Load() == nil {
				c.link.Tap.Stepf("cancel request %s by closing its stream", p.request.ID.Raw())
				return nil
			}
		}
	}
	c.link.Tap.Message(wire.Sent, m)
	c.session.remember(m)
	if !m.IsRequest() {
		return c.notify(ctx, m)
	}
	p := &posting{request: m}
	p.ctx, p.abort = context.WithCancel(c.ctx)
	c.inFlight.Add(m.ID, p)
	select {
	case c.idle <- p:
	default:
		go c.work(p)
	}
	return nil
}

// work sees postings through, one after another. A fresh goroutine for each
// costs a third more instructions, since it must grow its stack.
func (c *httpConn) work(p *posting) {
	for {
		err := c.completeInSession(p)
		if err != nil && !p.answered && p.ctx.Err() == nil {
			c.link.Receiver.Fail(p.request.ID, err)
		}
		if c.postURL.Load() != nil && p.status == http.StatusNotFound && !isStateless(p.request) {
			c.stop() // an HTTP+SSE session is its stream, so only a new connection brings a new one
		}
		if current, _ := c.inFlight.Get(p.request.ID); current == p { // its id may be in use again
			c.inFlight.Take(p.request.ID)
		}
		p.abort()
		select {
		case p = <-c.idle:
		case <-c.ctx.Done():
			return
		}
	}
}

// notify posts a message that has no reply.
func (c *httpConn) notify(ctx context.Context, m *jsonrpc.Message) error {
	response, err := c.do(c.newPost(ctx, m))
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
	header := http.Header{"Accept": {accept}, "User-Agent": {"mcpry"}}
	request := &http.Request{Method: method, URL: c.endpoint.URL, Header: header}
	if inSession {
		c.session.identify(request.Header)
	}
	return request.WithContext(ctx)
}

func (c *httpConn) do(request *http.Request) (*http.Response, error) {
	response, err := c.client.Do(request)
	if err != nil {
		return nil, c.networkError(err)
	}
	c.hasResponded.Store(true)
	if err := c.endpoint.checkEncoding(response); err != nil {
		return nil, err
	}
	return response, nil
}

// complete posts a request and delivers all that comes back for it.
func (c *httpConn) complete(p *posting) error {
	isInitialize := p.request.Method == mcp.MethodInitialize
	ctx := p.ctx
	if isInitialize && c.loginFailed.Swap(false) { // the server may have refused the probe alone
		ctx = context.WithValue(ctx, noLoginKey{}, true)
	}
	request := c.newPost(ctx, p.request)
	p.session = request.Header.Get(mcp.HeaderSession)
	response, err := c.do(request)
	if p.request.Method == mcp.MethodDiscover {
		c.loginFailed.Store(DeniesAccess(err))
	}
	if err != nil {
		return err
	}
	p.status = response.StatusCode
	if isInitialize {
		c.session.begin(response)
	}
	mayFallBack := isInitialize && c.endpoint.Binding == "" && c.postURL.Load() == nil
	if mayFallBack && suggestsLegacy(response.StatusCode) {
		// A demand for a login says more than the refusal of the POST did.
		if err := c.fallBack(p); err == nil || DeniesAccess(err) {
			_ = response.Body.Close()
			if err != nil {
				return err
			}
			return c.complete(p)
		}
	}
	err = c.readResponse(p, response)
	if errors.Is(err, errLegacyStream) {
		if mayFallBack && c.fallBack(p) == nil {
			return c.complete(p)
		}
		return c.endpoint.statusError(response, []byte(err.Error()))
	}
	return err
}

func (c *httpConn) readResponse(p *posting, response *http.Response) error {
	defer response.Body.Close()
	succeeded := response.StatusCode < http.StatusMultipleChoices
	switch {
	case response.StatusCode == http.StatusAccepted, succeeded && c.postURL.Load() != nil:
		return nil // the reply comes on the standing stream
	case succeeded && MediaType(response) == MediaEvents:
		return c.readReplyStream(p, response.Body)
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
	if c.link.failGarbled(body, err, p.request.ID) {
		return nil
	}
	for _, m := range messages {
		c.deliver(p, m)
	}
	if !p.answered {
		return c.endpoint.statusError(response, body)
	}
	return nil
}

// deliver passes on a message from the response to p, or from a standing
// stream when p is nil.
func (c *httpConn) deliver(p *posting, m *jsonrpc.Message) {
	var during rawjson.Value
	if p != nil {
		during = p.request.ID
		if m.IsResponse() && (!m.ID.IsSet() || jsonrpc.Answers(m.ID, during)) {
			p.answered = true
			if m.Error.IsSet() && (p.session != "" || p.silent) {
				p.failure = m
				return
			}
			c.session.learn(p.request, m)
			c.headers.learn(p.request, m)
			if p.silent {
				p.reply = m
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
		if c.session.current() != "" {
			if response, err := c.do(c.newRequest(ctx, http.MethodDelete, "*/*", true)); err == nil {
				_ = response.Body.Close()
			}
		}
		c.client.CloseIdleConnections()
	})
}
