package auth

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"mcpry/internal/mcp/wire"
	"mcpry/internal/sys/browser"
)

// grantInBrowser is the authorization code flow, with PKCE.
func (t *Transport) grantInBrowser(ctx context.Context, l *login, p *provider) error {
	if err := t.checkBrowserFlow(p); err != nil {
		return err
	}
	back, err := listen(l.Client.RedirectURI)
	if err != nil {
		return err
	}
	defer back.close()
	added := t.additionsFor(l, p)
	l.Client, err = t.chooseClient(ctx, l, p, back.uri, added.scopes(l))
	if err != nil {
		return err
	}
	return t.tryWith(added, l, func(added additions) error { return t.askInBrowser(ctx, l, p, back, added) })
}

func (t *Transport) askInBrowser(ctx context.Context, l *login, p *provider, back *redirect, added additions) error {
	verifier := oauth2.GenerateVerifier()
	params := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}
	for name, values := range l.requestParams() {
		params = append(params, oauth2.SetAuthURLParam(name, values[0]))
	}
	if added.consent {
		params = append(params, oauth2.SetAuthURLParam("prompt", "consent"))
	}
	config := oauth2.Config{
		ClientID:    l.Client.ID,
		RedirectURL: back.uri,
		Scopes:      added.scopes(l),
		Endpoint:    oauth2.Endpoint{AuthURL: p.AuthorizationEndpoint},
	}
	page, err := browser.Parse(config.AuthCodeURL(back.newState(), params...))
	if err != nil {
		return err
	}
	t.stepf("asking the user for scope %q, to come back to %s", strings.Join(config.Scopes, " "), back.uri)
	answer, err := t.visit(ctx, page, back)
	if err != nil {
		return err
	}
	t.grants.Add(answer.Get("code"), verifier)
	if err := checkAnswer(answer, l, p); err != nil {
		return err
	}
	t.stepf("the browser came back with a code")
	return t.requestToken(ctx, l, url.Values{
		"grant_type":    {"authorization_code"},
		"code":          {answer.Get("code")},
		"code_verifier": {verifier},
		"redirect_uri":  {back.uri},
	})
}

// checkBrowserFlow finds what would fail later, before the user has done any work.
func (t *Transport) checkBrowserFlow(p *provider) error {
	if p.AuthorizationEndpoint == "" {
		err := failure("%s has no login page", p.Issuer)
		if p.DeviceEndpoint != "" {
			return withCure(err, Adjustments{Device: true}, "you can enter a code in a browser")
		}
		return err.WithHint("log in as a client: --client-id ID --client-credentials")
	}
	if err := t.checkEndpoints(p, p.AuthorizationEndpoint, p.TokenEndpoint); err != nil {
		return err
	}
	if !slices.Contains(p.CodeChallengeMethodsSupported, "S256") && !p.adjustments.AssumePKCE {
		return withCure(failure("%s does not offer PKCE, which MCP requires", p.Issuer), Adjustments{AssumePKCE: true},
			"it takes S256 without listing it in code_challenge_methods_supported")
	}
	return nil
}

// checkAnswer applies RFC 9207 first: another issuer's answer is not even shown.
func checkAnswer(answer url.Values, l *login, p *provider) error {
	from := answer.Get("iss")
	switch {
	case answer.Has("iss") && from != l.Issuer && from != l.issuerName():
		return failure("the browser came back from %q, not from %q", excerpt(from), p.Issuer)
	case !answer.Has("iss") && p.AuthorizationResponseIssParameterSupported:
		return failure("the browser came back without the iss parameter that %s promises", p.Issuer)
	case answer.Get("error") != "":
		r := refusal{code: answer.Get("error"), description: answer.Get("error_description")}
		return r.explain(p.Issuer + " refused")
	case answer.Get("code") == "":
		return failure("the browser came back without a code")
	}
	return nil
}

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
