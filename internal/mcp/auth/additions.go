package auth

import (
	"errors"
	"slices"
	"strings"

	"mcpry/internal/mcp/wire"
)

const scopeOffline = "offline_access"

// additions are what mcpry adds to a person's login unasked, to get a refresh token. Some issuers refuse them.
type additions struct {
	offline bool // the scope offline_access
	consent bool // prompt=consent, without which OpenID Connect ignores that scope
}

func (t *Transport) additionsFor(l *login, p *provider) additions {
	if !slices.Contains(p.ScopesSupported, scopeOffline) {
		return additions{}
	}
	hasOffline := slices.Contains(l.Scopes, scopeOffline)
	hasPrompt := slices.ContainsFunc(l.Adjustments.LoginParams, func(param string) bool {
		return strings.HasPrefix(param, "prompt=")
	})
	// The user's scopes go as typed. And on its own, this one would displace the defaults that an issuer
	// gives to a request with none.
	offline := !hasOffline && len(t.Scopes) == 0 && len(l.Scopes) > 0
	return additions{offline: offline, consent: (offline || hasOffline) && !hasPrompt && !l.Adjustments.Device}
}

func (a additions) scopes(l *login) []string {
	if a.offline {
		return union(l.Scopes, []string{scopeOffline})
	}
	return l.Scopes
}

// tryWith runs a grant, and again with fewer additions for as long as they may be what the issuer refuses.
func (t *Transport) tryWith(added additions, l *login, grant func(additions) error) error {
	for {
		l.Offline = added.offline
		err := grant(added)
		r, refused := errors.AsType[refusal](err)
		if !refused || r.blamesResource() {
			return err
		}
		atPage := r.status == 0
		var dropped string
		switch {
		case added.offline && r.blamesScope():
			added, dropped = additions{}, scopeOffline
		case added.consent && atPage && !r.blamesScope():
			added.consent, dropped = false, "prompt=consent"
		case added.offline && atPage && r.code != "access_denied":
			added, dropped = additions{}, scopeOffline
		default:
			return err
		}
		t.Tap.Text(wire.Notice, err.Error()+"; trying again without "+dropped)
	}
}
