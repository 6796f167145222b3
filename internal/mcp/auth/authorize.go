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

// ErrNeedsUser means that only a person can log in, and none is there.
var ErrNeedsUser = errors.New("needs a login")

// authorize carries out a whole login. previous, if any, lends it its client, its scopes and its adjustments.
func (t *Transport) authorize(ctx context.Context, c *Challenge, previous *login) (*login, error) {
	previous = cmp.Or(previous, &login{})
	id := t.identityAfter(previous)
	hasPerson := t.Prompter != nil && (t.Attended || t.Prompter.CanAsk())
	switch {
	case !IsConfidential(t.Server):
		return nil, failure("its token would cross the network in plain HTTP").
			WithHint("use its https URL, or a tunnel to localhost")
	case c.wantsScope() && previous.token() != "" && previous.covers(c.Scopes):
		return nil, failure("it wants more scope, but names none that the login did not ask for").
			WithDetails(c.evidence...).
			WithHint("this account may lack the right; try another, or other scopes: mcpry login %s --scope SCOPE",
				t.Name)
	case id.Grant.Kind == byPerson && !hasPerson:
		return nil, t.needsUser(c, previous)
	}
	adjustments := t.Adjustments
	for {
		l, err := t.tryLogin(ctx, c, id, previous, adjustments)
		if err == nil {
			l.authorized = time.Now()
			t.keep(ctx, l)
			return l, nil
		}
		cure, err := t.offerCure(ctx, err)
		if err != nil {
			return nil, err
		}
		adjustments = cure.over(adjustments)
	}
}

func (t *Transport) tryLogin(
	ctx context.Context, c *Challenge, id identity, previous *login, given Adjustments,
) (*login, error) {
	p, err := t.discover(ctx, c, previous, given)
	if err != nil {
		return nil, err
	}
	if p.guessed != nil && c.Status == 0 {
		return nil, p.guessed
	}
	if previous.Issuer != "" && !sameIssuer(previous.Issuer, p.address) {
		if err := t.checkMove(id, previous, p.address); err != nil {
			return nil, err
		}
		previous = &login{}
	}
	l := p.newLogin(id, union(previous.Scopes, t.chooseScopes(c, p)))
	if !given.Device && (t.NoBrowser || t.RedirectURI != "") { // these ask for the browser again
		l.Adjustments.Device = false
	}
	if needsDPoP(c, p.resource) {
		l.ProofKey, err = newProofKey()
		if err != nil {
			return nil, err
		}
	}
	switch {
	case l.Grant.Kind != byPerson:
		err = t.grantUnattended(ctx, l)
	case l.Adjustments.Device:
		err = t.grantOnDevice(ctx, l, p)
	default:
		err = t.grantInBrowser(ctx, l, p)
	}
	if r, ok := errors.AsType[refusal](err); ok && r.blamesResource() && l.Resource != "" {
		err = withCure(failure("%w", err), Adjustments{Resource: NoResource},
			"the issuer knows this server by no other URI (which --resource would take)")
	}
	return l, err
}

// newLogin returns a login at this provider, which has no tokens yet.
func (p *provider) newLogin(id identity, scopes []string) *login {
	l := &login{
		identity:      id,
		Issuer:        p.Issuer,
		Resource:      p.adjustments.indicator(p.resource.Resource),
		TokenURL:      p.TokenEndpoint,
		RevocationURL: p.RevocationEndpoint,
		Scopes:        scopes,
		Adjustments:   p.adjustments,
	}
	l.Client.Method = secretMethod(p.TokenEndpointAuthMethodsSupported)
	// Anyone can claim a name, so credentials stay tied to the address that the name was accepted from.
	if !sameIssuer(p.Issuer, p.address) {
		l.Issuer, l.IssuerAlias = p.address, p.Issuer
	}
	return l
}

// identityAfter returns who logs in: whom the options name, or else whom they named last time.
func (t *Transport) identityAfter(previous *login) identity {
	id := t.given
	switch {
	case id.Grant.Kind != byPerson:
	case id.Client.Source == "" && previous.Issuer != "" && previous.Client.Source != fromRegistration:
		id = previous.identity
	case id.Client.ID != previous.Client.ID:
	case id.Client.Secret+id.Client.KeyFile == "":
		id.Client = previous.Client
	default:
		id.Client.RedirectURI = previous.Client.RedirectURI
	}
	if t.Device {
		id.Grant = grant{Kind: byPerson}
	}
	id.Client.RedirectURI = cmp.Or(t.RedirectURI, id.Client.RedirectURI)
	return id
}

// checkMove keeps credentials from following a server to an issuer that they were not made for.
func (t *Transport) checkMove(id identity, previous *login, issuer string) error {
	t.stepf("the authorization server has changed from %s", previous.Issuer)
	isPortable := id.Grant.Kind == byPerson && id.Client.Source != fromUser
	if isPortable || id.Client.ID != previous.Client.ID {
		return nil
	}
	return failure("its authorization server is now %s, but your credentials are for %s", issuer, previous.Issuer).
		WithHint("if you expected that, run mcpry logout %s, and log in with credentials for the new one", t.Name)
}

func (t *Transport) chooseScopes(c *Challenge, p *provider) []string {
	switch {
	case c.wantsScope():
		return slices.Concat(t.Scopes, c.Scopes)
	case len(t.Scopes) > 0:
		return t.Scopes
	case len(c.Scopes) > 0:
		return c.Scopes
	}
	return p.resource.ScopesSupported
}

// needsUser names the command that gets what the server asks for.
func (t *Transport) needsUser(c *Challenge, previous *login) error {
	command := t.loginCommand(c, previous)
	err := failure("%w (HTTP %d)", ErrNeedsUser, c.Status)
	switch {
	case c.wantsScope():
		err = failure("%w with more scope (HTTP %d)", ErrNeedsUser, c.Status).WithHint("run `%s`", command)
	case previous.token() != "":
		err = failure("%w, since the stored one no longer works", ErrNeedsUser).WithHint("run `%s`", command)
	case t.given.Client.Secret+t.given.Client.KeyFile != "":
		err.Hint = "run `" + command + "`, or add --client-credentials to log in as the client itself"
	default:
		err.Hint = "run `" + command + "`; or, " + keyHint
	}
	return err.WithDetails(c.evidence...)
}

func (t *Transport) loginCommand(c *Challenge, previous *login) string {
	var flags []string
	if t.ClientID != "" {
		flags = append(flags, "--client-id", t.ClientID)
	}
	scopes := union(t.Scopes)
	if c.wantsScope() {
		scopes = union(previous.Scopes, scopes, c.Scopes)
	} else if len(scopes) == 0 {
		scopes = previous.Scopes
	}
	if len(scopes) > 0 {
		flags = append(flags, "--scope", strings.Join(scopes, " "))
		if previous.Offline && !slices.Contains(scopes, scopeOffline) { // nothing is added to --scope
			flags = append(flags, "--scope", scopeOffline)
		}
	}
	flags = append(flags, t.asFlags()...)
	return strings.TrimSpace("mcpry login " + t.Name + " " + shellquote.Join(flags...))
}
