package auth

import (
	"context"
	"errors"
	"net/url"
	"time"
)

const grantRefresh = "refresh_token"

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
	latest, err := t.reload(ctx)
	if err != nil || !isDue(latest) {
		return latest, err
	}
	unlock, err := t.store.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	latest, err = t.reload(ctx)
	if err != nil {
		return nil, err
	}
	if !isDue(latest) {
		t.stepf("another process has renewed the token")
		return latest, nil
	}
	if latest.RefreshToken != "" {
		if err := t.store.checkWritable(); err != nil {
			return nil, failure("the login is kept but not refreshed, since new tokens could not be stored: %w", err).
				WithHint(folderHint)
		}
	}
	t.spending <- struct{}{}
	defer func() { <-t.spending }()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	// Giving up halfway would spend the old refresh token and lose the new one.
	ctx = context.WithoutCancel(ctx)
	renewed, err := t.renew(ctx, latest)
	if err == nil && renewed != latest {
		t.noteSaved(t.store.save(ctx, renewed))
	}
	return renewed, err
}

// reload reads the store again. One that is damaged was reported at the start, and counts as empty.
func (t *Transport) reload(ctx context.Context) (*login, error) {
	latest, err := t.load(ctx)
	if isFatal(err) {
		return nil, err
	}
	return latest, nil
}

// renew gets a new access token without the user. Where the refresh token is
// refused it returns a login with the old one, and no error.
func (t *Transport) renew(ctx context.Context, old *login) (*login, error) {
	l := *old
	l.authorized = time.Time{}
	if l.Grant.Kind != byPerson {
		return &l, t.grantUnattended(ctx, &l)
	}
	t.stepf("refreshing the token")
	err := t.requestToken(ctx, &l, url.Values{"grant_type": {grantRefresh}, "refresh_token": {l.RefreshToken}})
	if err == nil {
		return &l, nil
	}
	r, refused := errors.AsType[refusal](err)
	if !refused || r.isOutage() {
		return nil, failure("%w", err).
			WithHint("the login is kept, so try again later; or start anew with: mcpry login %s", t.Name)
	}
	t.stepf("%v", err)
	if r.code != "invalid_grant" { // the fault may not be the token's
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
	ctx = context.WithoutCancel(ctx)
	unlock, err := t.store.lock(ctx)
	if err != nil {
		t.noteSaved("", err)
		return
	}
	defer unlock()
	t.noteSaved(t.store.save(ctx, l))
}

func (t *Transport) noteSaved(place string, err error) {
	t.place = place
	t.detached = err != nil
	if err != nil {
		t.Tap.Warnf("the login will last for this command only: %v", err)
	} else {
		t.stepf("stored in %s", place)
	}
}
