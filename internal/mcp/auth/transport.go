package auth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/secret"
)

// Transport is one connection's use of an Account.
type Transport struct {
	*Account
	next http.RoundTripper
	tap  wire.Tap
}

// Transport returns a round tripper that adds the token, and gets one when the server asks.
func (a *Account) Transport(tap wire.Tap) *Transport {
	return &Transport{Account: a, next: a.NewNetwork(), tap: tap}
}

// CloseIdleConnections is called as a connection ends, and the program may end
// next. So it first lets a refresh store its tokens, without which the login is lost.
func (t *Transport) CloseIdleConnections() {
	const patience = 10 * time.Second
	select {
	case t.spending <- struct{}{}:
		<-t.spending
	case <-time.After(patience):
	}
	(&http.Client{Transport: t.next}).CloseIdleConnections()
}

// attempt is one request's progress towards a token that the server takes.
type attempt struct {
	started   time.Time
	login     *login
	challenge *Challenge // nil while the token is merely about to expire
	renewed   bool
}

// maxChallenges bounds a server that asks for one more scope each time.
const maxChallenges = 4

// RoundTrip sends a request, and again with a new token where the server refuses it.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Header["Authorization"] != nil || request.URL != t.Server && transport.Origin(request.URL) != t.origin {
		return t.next.RoundTrip(request)
	}
	ctx := request.Context()
	if err := t.restore(ctx); err != nil {
		return nil, err
	}
	try := attempt{started: time.Now(), login: t.current.Load()}
	if transport.MayLogIn(ctx) && needsRenewal(request, try.login) {
		if err := t.advance(ctx, &try); err != nil {
			return nil, err
		}
	}
	for round := 0; ; round++ {
		response, err := t.send(request, try.login, round > 0)
		if err != nil || isBackground(request) || !transport.MayLogIn(ctx) || round == maxChallenges {
			return response, err
		}
		try.challenge = readChallenge(response)
		if try.challenge == nil {
			return response, nil
		}
		if try.login.token() == "" {
			t.firstChallenge.CompareAndSwap(nil, try.challenge)
		}
		t.stepf("the server answered %s", response.Status)
		if err := t.advance(ctx, &try); err != nil {
			return nil, err
		}
	}
}

// isBackground recognises the requests that nobody waits for. The GET that
// opens HTTP+SSE is not one: it comes before a revision is known.
func isBackground(request *http.Request) bool {
	return request.Method == http.MethodDelete ||
		request.Method == http.MethodGet && request.Header[mcp.HeaderRevision] != nil
}

func needsRenewal(request *http.Request, l *login) bool {
	margin := renewalMargin
	if isBackground(request) {
		margin = 0 // only a stream that outlives its token, as in watch
	}
	return request.Method != http.MethodDelete && l.renewable() && l.expiresWithin(margin)
}

// send sends a request with a login's token, and again where the server wants its nonce in the proof.
func (t *Transport) send(request *http.Request, l *login, isRepeat bool) (*http.Response, error) {
	for round := 0; ; round++ {
		response, err := t.sendOnce(request, l, isRepeat || round > 0)
		if err != nil || l == nil || !l.Bound || round == maxNonceRounds || !parseChallenge(response).wantsNonce() {
			return response, err
		}
		_ = response.Body.Close()
	}
}

func (t *Transport) sendOnce(original *http.Request, l *login, isRepeat bool) (_ *http.Response, err error) {
	if l.token() == "" && !isRepeat {
		return t.next.RoundTrip(original)
	}
	request := original.Clone(original.Context())
	if isRepeat && request.GetBody != nil {
		request.Body, err = request.GetBody()
		if err != nil {
			return nil, err
		}
	}
	switch {
	case l.token() == "" || !IsConfidential(request.URL):
	case l.Bound:
		request.Header.Set("Authorization", schemeDPoP+" "+l.AccessToken)
		response, err := t.sendWithProof(t.next, request, l.ProofKey, l.AccessToken)
		if err == nil {
			response.Request = original // or each proof would be taken for one more secret to hide for ever
		}
		return response, err
	default:
		request.Header.Set("Authorization", "Bearer "+l.AccessToken)
	}
	return t.next.RoundTrip(request)
}

// advance gives an attempt a better login. Requests take turns, and those that
// wait share the outcome of the first.
func (t *Transport) advance(ctx context.Context, try *attempt) error {
	release, err := t.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer release()
	if current := t.current.Load(); current.token() != try.login.token() {
		try.login = current
		return nil
	}
	if t.failedAt.After(try.started) {
		return t.failed
	}
	next, err := t.replace(ctx, try)
	if err == nil {
		t.current.Store(next)
		try.login = next
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	t.failed = t.deny(err, try.challenge)
	t.failedAt = time.Now()
	return t.failed
}

// replace tries the cheapest source of a token first: the store, a renewal, then a whole login.
func (t *Transport) replace(ctx context.Context, try *attempt) (*login, error) {
	c := try.challenge
	wantsScope := c != nil && c.wantsScope()
	if c != nil && !wantsScope && try.login != nil && !try.login.authorized.Before(try.started) {
		return nil, failure("it refuses the token that %s has just issued", try.login.Issuer).
			WithDetails(c.evidence...).
			WithHint("the server must accept that issuer, and the audience (%s), which --resource sets",
				cmp.Or(secret.MaskURL(try.login.Resource), NoResource))
	}
	mayRenew := !try.renewed && !wantsScope
	try.renewed = try.renewed || mayRenew
	latest, err := t.refresh(ctx, try.login, mayRenew)
	if err != nil || c == nil || latest.token() != "" && latest.token() != try.login.token() {
		return latest, err
	}
	return t.authorize(ctx, c, latest)
}

// deny words a failure as being about this server.
func (t *Transport) deny(err error, c *Challenge) error {
	status := &transport.StatusError{URL: t.Label, Code: http.StatusUnauthorized}
	if c != nil && c.wantsScope() {
		status.Code = c.Status
	}
	kind := fault.Unreachable
	if explained, ok := errors.AsType[*fault.Error](err); ok {
		kind = explained.Kind
	}
	if errors.Is(err, ErrNeedsUser) {
		return kind.Errorf("%s %w", status.URL, denial{err, status})
	}
	denied := kind.Errorf("cannot log in to %s: %w", status.URL, denial{err, status})
	if _, hint := fault.Explain(err); hint == "" {
		denied.Hint = "see each step with: mcpry login -v " + t.Name
	}
	return denied
}
