// Package auth logs in to a server with OAuth, as a layer under its HTTP requests.
//
// An Account is the user's standing with one server. Each connection to that server sends its requests through a
// Transport of the Account, which adds the token. When the server refuses a request, the Transport tries the
// cheapest source of a better token first: the store, which another process may have updated; a refresh; and
// last a whole login. That follows the server's challenge to its metadata and on to its issuer (discover.go),
// and gets a grant there: in a browser, by a code on another device, or with no person at all (token.go).
//
// A login is a value that is replaced and never changed. Requests take turns to replace it, and processes do so
// under a file lock, because a refresh token may work only once. Checks on what a server publishes are strict.
// Adjustments waive them one by one, and are kept with the login.
package auth

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/secret"
)

// Config names the server that an Account belongs to.
type Config struct {
	Options
	Server     *url.URL
	Label      string                   // names it in messages
	Name       string                   // as the user would type it again, without credentials
	Header     http.Header              // the user's; sent to the server's origin only
	NewNetwork func() http.RoundTripper // gives each connection sockets of its own
	Tap        wire.Tap                 // for warnings
	Prompter   Prompter                 // nil where nobody could log in
}

// Account is the user's standing with one server, shared by all connections to it.
type Account struct {
	Config
	origin  string
	given   identity // from the options
	store   store
	current atomic.Pointer[login]
	nonces  sync.Map // nonceSource to the latest DPoP nonce from there

	firstChallenge atomic.Pointer[Challenge] // to a request without a token

	tokens secret.Series
	grants secret.Series // codes and assertions, which must not crowd the tokens out

	restoring sync.Mutex
	restored  bool

	spending chan struct{} // is full from when a refresh token is sent until the next is stored

	turn chan struct{} // is full while the login is being replaced, and guards the rest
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
	secret.Add(given.Client.Secret, given.Grant.IDPSecret)
	return &Account{
		Config:    config,
		origin:    transport.Origin(config.Server),
		given:     given,
		store:     newStore(config.Server, config.Label, config.Tap),
		spending:  make(chan struct{}, 1),
		turn:      make(chan struct{}, 1),
		transient: given.Grant.Kind != byPerson,
	}, nil
}

// restore reads the stored login before its first use.
func (a *Account) restore(ctx context.Context) error {
	a.restoring.Lock()
	defer a.restoring.Unlock()
	if a.restored || a.transient {
		return nil
	}
	stored, err := a.load(ctx)
	if isFatal(err) {
		return err
	}
	if err != nil {
		a.Tap.Warnf("cannot use the stored login for %s: %v", a.Label, err)
	}
	a.current.Store(stored)
	a.restored = true
	return nil
}

// isFatal reports whether the store may hold a good login that cannot be read now, so that a new one is no answer.
func isFatal(err error) bool {
	return errors.Is(err, errNewer) || errors.Is(err, errKeyringSilent) ||
		errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// load reads the store, and leaves out tokens that the options rule out.
func (a *Account) load(ctx context.Context) (*login, error) {
	stored, err := a.store.load(ctx)
	if stored == nil {
		return nil, err
	}
	a.hideSecrets(stored)
	if !stored.suits(a.Options) {
		return stored.withoutTokens(), nil
	}
	return stored, nil
}

// hideSecrets keeps all that a login holds out of every output.
func (a *Account) hideSecrets(l *login) {
	secret.Add(l.Client.Secret, l.Grant.IDPSecret)
	a.tokens.Add(l.AccessToken, l.RefreshToken)
}

func (a *Account) takeTurn(ctx context.Context) (release func(), err error) {
	select {
	case a.turn <- struct{}{}:
	default:
		defer transport.WaitForUser(ctx)() // the turn may be another connection's
		select {
		case a.turn <- struct{}{}:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return func() { <-a.turn }, nil
}

// Prompter is the person who logs in.
type Prompter interface {
	// CanAsk reports whether someone is watching, and can be asked again after a mistake.
	CanAsk() bool
	// ShowLogin sends the person to a login page.
	ShowLogin(Visit)
	// AskRedirect returns the address at which the person's browser ended, or io.EOF if they give up.
	AskRedirect(context.Context) (string, error)
	// OfferToGoOn asks whether a login may go on past a check that failed.
	OfferToGoOn(context.Context, Offer) (bool, error)
}

// Visit is a login that goes on in a browser.
type Visit struct {
	Server     string // its label
	Page       *url.URL
	Code       string // to be entered there, in a login on another device, which has no Redirect
	Redirect   string // where the browser goes at the end
	NeedsPaste bool   // that may not reach us by itself
}

// Offer is a way past a failed login, which is right only under a condition that the person must judge.
type Offer struct {
	Server    string // its label
	Problem   string
	Condition string
	Flag      string // which does the same without asking
}
