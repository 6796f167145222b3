package transport

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
)

// refusal is how a server turned a posting down. The zero value means that it did not.
type refusal struct {
	status  int
	code    int64 // of a JSON-RPC error, if there was one
	message string
}

func (p *posting) refusal() refusal {
	switch {
	case p.failure != nil:
		rpcErr := jsonrpc.ErrorFromJSON(p.failure.Error)
		return refusal{p.status, rpcErr.Code, rpcErr.Message}
	case p.status >= http.StatusBadRequest && !p.answered:
		return refusal{status: p.status}
	}
	return refusal{}
}

// meansLoss recognises the spec's 404, and the 400 that servers modelled on the TypeScript SDK's examples send.
// The words are exact, since a tool that has run may speak of a session of its own.
func (r refusal) meansLoss() bool {
	return r.status == http.StatusNotFound && r.code != jsonrpc.CodeMethodNotFound ||
		r.status == http.StatusBadRequest && r.message == "Bad Request: No valid session ID provided"
}

// mayMeanLoss leaves out passing troubles, and the everyday errors of a session that works.
func (r refusal) mayMeanLoss() bool {
	passing := []int{http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway,
		http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	everyday := []int64{jsonrpc.CodeInvalidParams, jsonrpc.CodeInternalError}
	switch {
	case strings.Contains(strings.ToLower(r.message), "session"):
		return true
	case r == refusal{}, slices.Contains(passing, r.status), r.code == jsonrpc.CodeMethodNotFound:
		return false
	}
	return r.status >= http.StatusBadRequest || !slices.Contains(everyday, r.code)
}

// isCrash reports whether the server may have failed halfway through the request.
func (r refusal) isCrash() bool {
	return r.status >= http.StatusInternalServerError ||
		r.status < http.StatusBadRequest && r.code == jsonrpc.CodeInternalError
}

// completeInSession is complete that starts a new session if the server has lost ours. Servers word that in
// many ways, so a ping settles it. The request goes once more only if it was plainly turned away unread: by
// the words of the spec, or by the very words that the ping gets.
func (c *httpConn) completeInSession(p *posting) error {
	err := c.complete(p)
	first := p.refusal()
	if p.session == "" || !first.mayMeanLoss() {
		return c.release(p, err)
	}
	wasUnread := first.meansLoss()
	if !wasUnread {
		second, _ := c.ping(p.ctx, p.session)
		if !second.mayMeanLoss() {
			return c.release(p, err)
		}
		wasUnread = second == first && !first.isCrash()
	}
	if renewErr := c.renew(p.ctx, p.session); renewErr != nil {
		if !first.meansLoss() { // then the server refuses everything, and has said why
			return c.release(p, err)
		}
		_ = p.discard(nil)
		return renewErr
	}
	err = p.discard(err)
	if !wasUnread {
		return fault.Unreachable.Errorf("%w, and the session is lost: %w", ErrBroken, err)
	}
	err = c.complete(p)
	if p.refusal() != first {
		return c.release(p, err)
	}
	return fault.Unreachable.Errorf("the server forgot a new session too: %w", p.discard(err)).
		WithHint("behind a load balancer, a server with sessions needs sticky routing")
}

// release delivers the error reply that was held back, if there is one, and passes err on.
func (c *httpConn) release(p *posting, err error) error {
	if p.failure != nil {
		c.link.Deliver(p.failure, p.request.ID)
	}
	return err
}

// discard leaves a posting unanswered again. It returns the words of the reply that was held back, or else err.
func (p *posting) discard(err error) error {
	if p.failure != nil {
		err = fmt.Errorf("HTTP %d: %s", p.status, p.failure.Err().Error())
	}
	p.failure = nil
	p.answered = false
	p.status = 0
	return err
}

// ping returns how the server refuses a ping in a session, if it does.
func (c *httpConn) ping(ctx context.Context, session string) (refusal, error) {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	c.link.Tap.Stepf("ping, to see whether the server still knows the session")
	// Each has an id of its own, since many may be in flight.
	id := rawjson.String("mcpry-session-" + rand.Text())
	p := &posting{request: jsonrpc.NewRequest(id, mcp.MethodPing, rawjson.Value{}), ctx: ctx, silent: true}
	request := c.newPost(ctx, p.request)
	request.Header.Set(mcp.HeaderSession, session) // another request may have started a new one
	response, err := c.do(request)
	if err != nil {
		return refusal{}, err
	}
	p.status = response.StatusCode
	_ = c.readResponse(p, response) // the posting tells all that matters
	return p.refusal(), nil
}

// checkSession renews the session if a ping shows that the server has lost it.
func (c *httpConn) checkSession(session string) error {
	answer, err := c.ping(c.ctx, session)
	if answer.mayMeanLoss() {
		return c.renew(c.ctx, session)
	}
	return err
}

func (c *httpConn) renew(ctx context.Context, expired string) error {
	s := &c.session
	s.renewing.Lock()
	defer s.renewing.Unlock()
	s.mu.Lock()
	current := s.id
	setup := slices.Clone(s.setup)
	s.mu.Unlock()
	if current != expired {
		return nil // another request got there first
	}
	for _, m := range setup {
		if err := c.repeat(ctx, m); err != nil {
			s.mu.Lock()
			s.id = cmp.Or(s.id, expired) // with none, no later request would try again
			s.mu.Unlock()
			return err
		}
		if m.Method == mcp.MethodInitialize {
			c.link.Tap.Warnf("%s has forgotten the session; starting a new one, so its state is lost", c.endpoint)
		}
	}
	return nil
}

// repeat tells a new session what the old one was told.
func (c *httpConn) repeat(ctx context.Context, m *jsonrpc.Message) error {
	c.link.Tap.Message(wire.Sent, m)
	if !m.IsRequest() {
		return c.notify(ctx, m)
	}
	p := &posting{request: m, ctx: ctx, silent: true}
	err := c.complete(p)
	if reply := cmp.Or(p.reply, p.failure); reply != nil {
		c.link.Tap.Message(wire.Received, reply)
	}
	if p.failure != nil && m.Method == mcp.MethodInitialize {
		return fault.Unreachable.Errorf("%s refused a new session: %w", c.endpoint, p.discard(err))
	}
	return err
}
