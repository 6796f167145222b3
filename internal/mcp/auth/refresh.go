package auth

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
)

// refresh returns the latest login, renewed if that is allowed and still needed.
// A refresh token may work only once, so it is read and spent under the lock.
func (t *Transport) refresh(ctx context.Context, used *login, mayRenew bool) (*login, error) {
	isDue := func(l *login) bool {
		return mayRenew && l.renewable() && (l.token() == used.token() || l.expiresWithin(renewalMargin))
	}
	if t.transient || t.detached {
		if isDue(used) {
			return t.renew(ctx, used)
		}
		return used, nil
	}
	// A store that cannot be read was reported at the start, and counts as empty.
	if latest, _ := t.load(); !isDue(latest) {
		return latest, nil
	}
	unlock, err := t.store.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	latest, _ := t.load()
	if !isDue(latest) {
		t.stepf("another process has renewed the token")
		return latest, nil
	}
	t.spending <- struct{}{}
	defer func() { <-t.spending }()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	// Giving up halfway would spend the old refresh token and lose the new one.
	renewed, err := t.renew(context.WithoutCancel(ctx), latest)
	if err == nil && renewed != latest {
		t.noteSaved(t.store.save(renewed))
	}
	return renewed, err
}

// renew gets a new access token without the user. Where the refresh token is
// refused it returns a login with the old one, and no error.
func (t *Transport) renew(ctx context.Context, old *login) (*login, error) {
	l := *old
	l.authorized = time.Time{}
	if l.Grant.Kind != byBrowser {
		return &l, t.grantUnattended(ctx, &l)
	}
	t.stepf("refreshing the token")
	err := t.requestToken(ctx, &l, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {l.RefreshToken}})
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	if !refused || refusal.Response.StatusCode >= http.StatusInternalServerError || refusal.Response.StatusCode == http.StatusTooManyRequests {
		if err != nil {
			err = failure("%w", err).WithHint("the login is kept, so try again later; or start anew with: mcpry login %s", t.Name)
		}
		return &l, err
	}
	t.stepf("%v", err)
	if refusal.ErrorCode != "invalid_grant" { // the fault may not be the token's
		return old, nil
	}
	l.RefreshToken = ""
	return &l, nil
}

// keep stores a new login. One that cannot be stored still serves this process.
func (t *Transport) keep(ctx context.Context, l *login) {
	if t.transient {
		return
	}
	unlock, err := t.store.lock(context.WithoutCancel(ctx))
	if err != nil {
		t.noteSaved("", err)
		return
	}
	defer unlock()
	t.noteSaved(t.store.save(l))
}

func (t *Transport) noteSaved(place string, err error) {
	t.place, t.detached = place, err != nil
	if err != nil {
		t.Tap.Warnf("the login will last for this command only: %v", err)
	} else {
		t.stepf("stored in %s", place)
	}
}
