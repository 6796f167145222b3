// Package auth logs in to a server with OAuth, as a layer under its HTTP requests.
package auth

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/secret"
)

// Config names the server that an Account belongs to.
type Config struct {
	Options
	Server   *url.URL
	Label    string      // names it in messages
	Name     string      // as the user would type it again, without credentials
	Header   http.Header // the user's; sent to the server's origin only
	Tap      wire.Tap    // for warnings
	Prompter Prompter    // nil where nobody could log in
}

// Account is the user's standing with one server, shared by all connections to it.
type Account struct {
	Config
	origin  string
	given   identity // from the options
	store   store
	restore func() error // reads the store, once
	current atomic.Pointer[login]

	spending chan struct{} // holds a token from when a refresh token is sent until the next is stored

	turn chan struct{} // holds a token while the login is being replaced, and guards the rest
	// transient means that the store is left alone, as for credentials given to one command.
	transient bool
	// detached means that the store does not hold the current login.
	detached bool
	place    string // where the login was last saved
	failed   error  // the last failure, for the requests that were waiting on it
	failedAt time.Time
}

// NewAccount checks the options. It contacts nobody.
func NewAccount(config Config) (*Account, error) {
	given, err := config.identity()
	if err != nil {
		return nil, err
	}
	a := &Account{Config: config, origin: transport.Origin(config.Server), given: given,
		store: newStore(config.Server, config.Label), spending: make(chan struct{}, 1), turn: make(chan struct{}, 1),
		transient: given.Grant.Kind != byBrowser}
	a.restore = sync.OnceValue(func() error {
		if a.transient {
			return nil
		}
		stored, err := a.load()
		a.current.Store(stored)
		if err != nil && !errors.Is(err, errNewer) {
			a.Tap.Warnf("cannot use the stored login for %s: %v", a.Label, err)
			return nil
		}
		return err
	})
	return a, nil
}

// load reads the store, and leaves out tokens that the options rule out.
func (a *Account) load() (*login, error) {
	stored, err := a.store.load()
	if stored != nil && !stored.suits(a.Options) {
		stored = stored.withoutTokens()
	}
	return stored, err
}

// Transport is one connection's use of an Account.
type Transport struct {
	*Account
	next http.RoundTripper
	tap  wire.Tap
}

// Transport returns a round tripper that adds the token, and gets one when the server asks.
func (a *Account) Transport(next http.RoundTripper, tap wire.Tap) *Transport {
	return &Transport{a, next, tap}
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
	challenge *challenge // nil while the token is merely about to expire
	renewed   bool
}

// maxChallenges bounds a server that asks for one more scope each time.
const maxChallenges = 4

// RoundTrip sends a request, and again with a new token where the server refuses it.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Header["Authorization"] != nil || request.URL != t.Server && transport.Origin(request.URL) != t.origin {
		return t.next.RoundTrip(request)
	}
	if err := t.restore(); err != nil {
		return nil, err
	}
	ctx, x := request.Context(), attempt{started: time.Now(), login: t.current.Load()}
	if needsRenewal(request, x.login) {
		if err := t.advance(ctx, &x); err != nil {
			return nil, err
		}
	}
	for round := 0; ; round++ {
		response, err := t.send(request, x.login.token(), round > 0)
		if err != nil || isBackground(request) || round == maxChallenges {
			return response, err
		}
		if x.challenge = readChallenge(response, x.login.token()); x.challenge == nil {
			return response, nil
		}
		t.stepf("the server answered %s", response.Status)
		if err := t.advance(ctx, &x); err != nil {
			return nil, err
		}
	}
}

// isBackground recognises the requests that nobody waits for. The GET that
// opens HTTP+SSE is not one: it comes before a revision is known.
func isBackground(request *http.Request) bool {
	return request.Method == http.MethodDelete || request.Method == http.MethodGet && request.Header[mcp.HeaderRevision] != nil
}

func needsRenewal(request *http.Request, l *login) bool {
	margin := renewalMargin
	if isBackground(request) {
		margin = 0 // only a stream that outlives its token, as in watch
	}
	return request.Method != http.MethodDelete && l.renewable() && l.expiresWithin(margin)
}

func (t *Transport) send(request *http.Request, token string, again bool) (_ *http.Response, err error) {
	if token == "" && !again {
		return t.next.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	if token != "" && IsConfidential(request.URL) {
		request.Header["Authorization"] = []string{"Bearer " + token}
	}
	if again && request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	return t.next.RoundTrip(request)
}

// advance gives an attempt a better login. Requests take turns, and those that
// wait share the outcome of the first.
func (t *Transport) advance(ctx context.Context, x *attempt) error {
	release, err := t.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer release()
	if current := t.current.Load(); current.token() != x.login.token() {
		x.login = current
		return nil
	}
	if t.failedAt.After(x.started) {
		return t.failed
	}
	next, err := t.replace(ctx, x)
	if err == nil {
		t.current.Store(next)
		x.login = next
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	t.failed, t.failedAt = t.deny(err, x.challenge), time.Now()
	return t.failed
}

func (t *Transport) takeTurn(ctx context.Context) (release func(), err error) {
	select {
	case t.turn <- struct{}{}:
	default:
		defer transport.WaitForUser(ctx)() // the turn may be another connection's
		select {
		case t.turn <- struct{}{}:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return func() { <-t.turn }, nil
}

// replace tries the cheapest source of a token first: the store, a renewal, then a whole login.
func (t *Transport) replace(ctx context.Context, x *attempt) (*login, error) {
	c := x.challenge
	wantsScope := c != nil && c.wantsScope()
	if c != nil && !wantsScope && x.login != nil && !x.login.authorized.Before(x.started) {
		return nil, failure("it refuses the token that %s has just issued", x.login.Issuer).WithDetails(c.evidence...).
			WithHint("the server must accept that issuer, and the audience %s", secret.MaskURL(x.login.Resource))
	}
	mayRenew := !x.renewed && !wantsScope
	x.renewed = x.renewed || mayRenew
	latest, err := t.refresh(ctx, x.login, mayRenew)
	if err != nil || c == nil || latest.token() != "" && latest.token() != x.login.token() {
		return latest, err
	}
	return t.authorize(ctx, c, latest)
}

// deny words a failure as being about this server.
func (t *Transport) deny(err error, c *challenge) error {
	status := &transport.StatusError{URL: t.Label, Code: http.StatusUnauthorized}
	if c != nil && c.wantsScope() {
		status.Code = c.status
	}
	kind := fault.Unreachable
	if explained, ok := errors.AsType[*fault.Error](err); ok {
		kind = explained.Kind
	}
	if errors.Is(err, errNeedsUser) {
		return kind.Errorf("%s %w", status.URL, denial{err, status})
	}
	denied := kind.Errorf("cannot log in to %s: %w", status.URL, denial{err, status})
	if _, hint := fault.Explain(err); hint == "" {
		denied.Hint = "see each step with: mcpry login -v " + t.Name
	}
	return denied
}
