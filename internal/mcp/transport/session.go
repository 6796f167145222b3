package transport

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
)

// sessionState is the HTTP session of the revisions that have initialize.
type sessionState struct {
	renewing sync.Mutex

	mu       sync.Mutex
	id       string
	issuer   string // the origin that gave the id
	revision string
	setup    []*jsonrpc.Message // what a new session must be told again
}

func (s *sessionState) begin(response *http.Response) {
	if response.StatusCode >= http.StatusMultipleChoices {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.id, s.issuer = response.Header.Get(mcp.HeaderSession), Origin(response.Request.URL)
}

func (s *sessionState) current() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.id
}

func (s *sessionState) learn(request, reply *jsonrpc.Message) {
	if request.Method == mcp.MethodInitialize {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.revision = reply.Result.Get("protocolVersion").Text()
	}
}

func (s *sessionState) remember(m *jsonrpc.Message) {
	outdates := func(old *jsonrpc.Message) bool { return old.Method == m.Method }
	switch m.Method {
	case mcp.MethodInitialize:
		outdates = func(*jsonrpc.Message) bool { return true }
	case mcp.MethodSubscribe, mcp.MethodUnsubscribe:
		outdates = func(old *jsonrpc.Message) bool { return old.Params.Get("uri").Equal(m.Params.Get("uri")) }
	case mcp.NotifyInitialized, mcp.MethodSetLogLevel:
	default:
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setup = slices.DeleteFunc(s.setup, outdates)
	if m.Method != mcp.MethodUnsubscribe {
		s.setup = append(s.setup, m)
	}
}

func (s *sessionState) identify(header http.Header) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.id != "" {
		header[mcp.HeaderSession] = []string{s.id}
	}
	if mcp.IsHeaderToken(s.revision) {
		header[mcp.HeaderRevision] = []string{s.revision}
	}
}

// restrict keeps the session's id from a redirect to anyone but its issuer.
func (s *sessionState) restrict(request *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if Origin(request.URL) != s.issuer {
		request.Header.Del(mcp.HeaderSession)
	}
}

// postInSession posts a request, and once more in a new session if the server
// has forgotten ours. Such a server has not acted on the request.
func (c *httpConn) postInSession(p *posting) (*http.Response, error) {
	response, err := c.post(p.ctx, p.request)
	if err != nil || p.silent || !forgotSession(response) {
		return response, err
	}
	_ = response.Body.Close()
	if err := c.renew(p.ctx, response.Request.Header.Get(mcp.HeaderSession)); err != nil {
		return nil, err
	}
	if response, err = c.post(p.ctx, p.request); err == nil && forgotSession(response) {
		return nil, fault.Unreachable.Errorf("the server forgot a new session too: %w", c.endpoint.refusal(response)).
			WithHint("behind a load balancer, a server with sessions needs sticky routing")
	}
	return response, err
}

// forgotSession recognises the spec's 404, and the 400 that servers modelled on
// the TypeScript SDK's examples send. It leaves the body to be read.
func forgotSession(response *http.Response) bool {
	if response.StatusCode < http.StatusBadRequest || response.Request.Header.Get(mcp.HeaderSession) == "" {
		return false
	}
	if response.StatusCode != http.StatusBadRequest || MediaType(response) == MediaEvents {
		return response.StatusCode == http.StatusNotFound
	}
	body := bufio.NewReader(response.Body)
	start, _ := body.Peek(errorBodyShown)
	response.Body = struct {
		io.Reader
		io.Closer
	}{body, response.Body}
	// The words are exact, since a tool that has run may speak of a session of its own.
	return gjson.GetBytes(start, "error.message").Str == "Bad Request: No valid session ID provided"
}

// checkSession renews the session if a ping shows that the server has forgotten it.
func (c *httpConn) checkSession(session string) error {
	response, err := c.post(c.ctx, jsonrpc.NewRequest(rawjson.String("mcpry-session"), mcp.MethodPing, rawjson.Value{}))
	if err != nil {
		return err
	}
	forgot := forgotSession(response)
	if _ = response.Body.Close(); forgot {
		return c.renew(c.ctx, session)
	}
	return nil
}

func (c *httpConn) renew(ctx context.Context, expired string) error {
	s := &c.session
	s.renewing.Lock()
	defer s.renewing.Unlock()
	s.mu.Lock()
	current, setup := s.id, slices.Clone(s.setup)
	s.mu.Unlock()
	if current != expired {
		return nil // another request got there first
	}
	c.link.Tap.Warnf("%s has forgotten the session; starting a new one, so its state is lost", c.endpoint)
	for _, m := range setup {
		c.link.Tap.Message(wire.Sent, m)
		var err error
		if m.IsRequest() {
			err = c.complete(&posting{request: m, ctx: ctx, abort: func() {}, silent: true})
		} else {
			err = c.notify(ctx, m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
