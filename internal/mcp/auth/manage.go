package auth

import (
	"context"
	"time"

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
