package auth

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"mcpry/internal/mcp/transport"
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
func (t *Transport) LogIn(ctx context.Context, connect func() error) (Summary, error) {
	t.transient, t.detached, t.Attended = false, true, true
	if err := t.restore(); err != nil {
		return Summary{}, err
	}
	t.current.Store(t.current.Load().withoutTokens())
	if err := connect(); err != nil {
		return Summary{}, err
	}
	if current := t.current.Load(); current.token() == "" { // a server may ask only when a tool is called
		if err := t.advance(ctx, &attempt{started: time.Now(), login: current, challenge: &challenge{}}); err != nil {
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

// LogOut removes the stored login, and asks its issuer to revoke the tokens.
func (t *Transport) LogOut(ctx context.Context) (found bool, err error) {
	if r, err := t.store.read(); err == nil && r.Login == nil && r.Keyring == nil {
		return false, nil
	}
	unlock, err := t.store.lock(ctx)
	if err != nil {
		return false, err
	}
	l, _ := t.store.load() // one that cannot be read is removed all the same
	found, err = t.store.remove()
	unlock()
	if found && l != nil && l.RevocationURL != "" {
		if err := t.revoke(ctx, l); err != nil {
			t.Tap.Warnf("%s did not revoke the tokens, so they last until they expire: %v", l.Issuer, transport.WithoutURL(err))
		}
	}
	return found, err
}

// revoke follows RFC 7009, by which an access token need not end with its refresh token.
func (t *Transport) revoke(ctx context.Context, l *login) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if l.RefreshToken == "" {
		return t.revokeToken(ctx, l, "access_token", l.AccessToken)
	}
	err := t.revokeToken(ctx, l, "refresh_token", l.RefreshToken)
	if err == nil {
		_ = t.revokeToken(ctx, l, "access_token", l.AccessToken) // a self-contained token cannot be
	}
	return err
}

func (t *Transport) revokeToken(ctx context.Context, l *login, kind, token string) error {
	form, err := l.signedAssertion()
	if err != nil {
		return err
	}
	form.Set("token", token)
	form.Set("token_type_hint", kind)
	form.Set("client_id", l.Client.ID)
	if l.Client.Secret != "" && !l.Client.usesBasic() {
		form.Set("client_secret", l.Client.Secret)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if l.Client.usesBasic() {
		request.SetBasicAuth(url.QueryEscape(l.Client.ID), url.QueryEscape(l.Client.Secret))
	}
	response, err := t.web().Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("HTTP %s", response.Status)
	}
	return nil
}
