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
