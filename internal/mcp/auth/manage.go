package auth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
)

// Summary describes a login, without its secrets.
type Summary struct {
	Issuer string
	Scopes []string
	Place  string // where it is stored
	// Expiry is when the user must log in again, where that is known.
	Expiry time.Time
}

// LogIn makes a new login and stores it. connect opens a connection over this
// account, which both draws the server's challenge and proves the token. Until
// there is a new login the old one stays.
func (a *Account) LogIn(ctx context.Context, tap wire.Tap, connect func() error) (Summary, error) {
	t := a.Transport(tap)
	t.transient = false
	t.detached = true
	t.Attended = true
	if err := t.restore(ctx); err != nil {
		return Summary{}, err
	}
	t.current.Store(t.current.Load().withoutTokens())
	if err := connect(); err != nil {
		return Summary{}, err
	}
	if current := t.current.Load(); current.token() == "" { // a server may ask only when a tool is called
		unasked := &attempt{started: time.Now(), login: current, challenge: &Challenge{}}
		if err := t.advance(ctx, unasked); err != nil {
			return Summary{}, err
		}
	}
	release, err := t.takeTurn(ctx)
	if err != nil {
		return Summary{}, err
	}
	defer release()
	if t.detached {
		return Summary{}, failure("the login worked, but could not be stored")
	}
	l := t.current.Load()
	summary := Summary{Issuer: l.Issuer, Scopes: l.Scopes, Place: t.place}
	if !l.renewable() {
		summary.Expiry = l.Expiry
	}
	return summary, nil
}

// errIrrevocable means that no later try would revoke the tokens either.
var errIrrevocable = errors.New("it offers no way to revoke them")

// LogOut has the issuer revoke the stored login, removes it, and reports whether there was one.
// A login whose revocation fails is kept for another try, unless force is set.
func (a *Account) LogOut(ctx context.Context, tap wire.Tap, force bool) (found bool, err error) {
	r, err := a.store.read()
	found = err != nil || r.Login != nil || r.Keyring != nil
	if !found && a.store.drafts() == nil {
		return false, nil
	}
	unlock, err := a.store.lock(ctx) // so that no refresh replaces the tokens that are being revoked
	if err != nil {
		return false, err
	}
	defer unlock()
	if err := removeFiles(a.store.drafts()...); err != nil {
		return false, err
	}
	l, err := a.store.load(ctx)
	if l != nil {
		a.hideSecrets(l)
		err = a.Transport(tap).revoke(ctx, l)
	}
	switch {
	case err == nil:
	case errors.Is(err, errNewer), ctx.Err() != nil:
		return false, err
	case force, errors.Is(err, errIrrevocable), errors.Is(err, errDamaged):
		a.Tap.Warnf("the tokens are not revoked, so they last until they expire: %v", err)
	default:
		return false, failure("the tokens are not revoked, so the login is kept: %w", err).
			WithHint("try again later, or add --force to remove it all the same")
	}
	return found, a.store.remove(ctx, force)
}

// revoke follows RFC 7009, by which an access token need not end with its refresh token.
func (t *Transport) revoke(ctx context.Context, l *login) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	switch {
	case l.RefreshToken == "" && l.expiresWithin(0):
	case l.RevocationURL == "":
		err = errIrrevocable
	case l.RefreshToken == "":
		err = t.revokeToken(ctx, l, "access_token", l.AccessToken)
	default:
		err = t.revokeToken(ctx, l, "refresh_token", l.RefreshToken)
		if err == nil {
			_ = t.revokeToken(ctx, l, "access_token", l.AccessToken) // a self-contained token cannot be
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", l.Issuer, transport.WithoutURL(err))
	}
	return nil
}

func (t *Transport) revokeToken(ctx context.Context, l *login, kind, token string) error {
	_, err := t.postAs(ctx, l, l.RevocationURL, url.Values{"token": {token}, "token_type_hint": {kind}})
	if r, ok := errors.AsType[refusal](err); ok && r.code == "unsupported_token_type" {
		return errIrrevocable
	}
	return err
}
