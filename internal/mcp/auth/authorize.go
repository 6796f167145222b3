package auth

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
)

var errNeedsUser = errors.New("needs a login")

// authorize carries out a whole login. previous, if any, lends it its client and its scopes.
func (t *Transport) authorize(ctx context.Context, c *challenge, previous *login) (*login, error) {
	if !IsConfidential(t.Server) {
		return nil, failure("its token would cross the network in plain HTTP").WithHint("use its https URL, or a tunnel to localhost")
	}
	previous = cmp.Or(previous, &login{})
	if c.wantsScope() && previous.token() != "" && previous.covers(c.scopes) {
		return nil, failure("it wants more scope, but names none that the login did not ask for").WithDetails(c.evidence...).
			WithHint("this account may lack the right; try another, or other scopes: mcpry login %s --scope SCOPE", t.Name)
	}
	l := &login{identity: t.identityAfter(previous)}
	if l.Grant.Kind == byBrowser && (t.Prompter == nil || !t.Attended && !t.Prompter.CanAsk()) {
		return nil, t.needsUser(c, previous)
	}
	p, err := t.discover(ctx, c, previous.Issuer)
	if err != nil {
		return nil, err
	}
	if p.guessed != nil && c.status == 0 {
		return nil, p.guessed
	}
	if previous.Issuer != "" && !sameIssuer(previous.Issuer, p.Issuer) {
		if err := t.checkMove(l.identity, previous, p.Issuer); err != nil {
			return nil, err
		}
		previous = &login{}
	}
	l.Issuer, l.Resource, l.TokenURL, l.RevocationURL = p.Issuer, p.resource, p.TokenEndpoint, p.RevocationEndpoint
	l.Scopes = union(previous.Scopes, t.chooseScopes(c, p))
	l.Client.Method = secretMethod(p.TokenEndpointAuthMethodsSupported)
	if l.Grant.Kind == byBrowser {
		err = t.grantInBrowser(ctx, l, p)
	} else {
		err = t.grantUnattended(ctx, l)
	}
	if err != nil {
		return nil, err
	}
	l.authorized = time.Now()
	t.keep(ctx, l)
	return l, nil
}

// identityAfter returns who logs in: whom the options name, or else whom they named last time.
func (t *Transport) identityAfter(previous *login) identity {
	id := t.given
	switch {
	case id.Grant.Kind != byBrowser:
	case id.Client.Source == "" && previous.Issuer != "" && previous.Client.Source != fromRegistration:
		id = previous.identity
	case id.Client.ID != previous.Client.ID:
	case id.Client.Secret+id.Client.KeyFile == "":
		id.Client = previous.Client
	default:
		id.Client.RedirectURI = previous.Client.RedirectURI
	}
	id.Client.RedirectURI = cmp.Or(t.RedirectURI, id.Client.RedirectURI)
	return id
}

// checkMove keeps credentials from following a server to an issuer that they were not made for.
func (t *Transport) checkMove(id identity, previous *login, issuer string) error {
	t.stepf("the authorization server has changed from %s", previous.Issuer)
	isPortable := id.Grant.Kind == byBrowser && id.Client.Source != fromUser
	if isPortable || id.Client.ID != previous.Client.ID {
		return nil
	}
	return failure("its authorization server is now %s, but your credentials are for %s", issuer, previous.Issuer).
		WithHint("if you expected that, run mcpry logout %s, and log in with credentials for the new one", t.Name)
}

func (t *Transport) chooseScopes(c *challenge, p *provider) []string {
	switch {
	case c.wantsScope():
		return slices.Concat(t.Scopes, c.scopes)
	case len(t.Scopes) > 0:
		return t.Scopes
	case len(c.scopes) > 0:
		return c.scopes
	}
	return p.suggested
}

// needsUser names the command that gets what the server asks for.
func (t *Transport) needsUser(c *challenge, previous *login) error {
	command, scopes := "mcpry login "+t.Name, union(t.Scopes)
	if t.ClientID != "" {
		command += " --client-id " + shellquote.Join(t.ClientID)
	}
	if c.wantsScope() {
		scopes = union(previous.Scopes, scopes, c.scopes)
	} else if len(scopes) == 0 {
		scopes = previous.Scopes
	}
	if len(scopes) > 0 {
		command += " --scope " + shellquote.Join(strings.Join(scopes, " "))
	}
	err := failure("%w (HTTP %d)", errNeedsUser, c.status)
	switch {
	case c.wantsScope():
		err = failure("%w with more scope (HTTP %d)", errNeedsUser, c.status).WithHint("run `%s`", command)
	case previous.token() != "":
		err = failure("%w, since the stored one no longer works", errNeedsUser).WithHint("run `%s`", command)
	case t.given.Client.Secret+t.given.Client.KeyFile != "":
		err.Hint = "run `" + command + "`, or add --client-credentials to log in as the client itself"
	default:
		err.Hint = "run `" + command + "`; or, " + keyHint
	}
	return err.WithDetails(c.evidence...)
}
