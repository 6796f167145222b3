package auth

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/secret"
)

// ErrNotOffered means that a server names no way to log in.
var ErrNotOffered = errors.New("it offers no OAuth login")

var errNoMetadata = errors.New("gave no metadata")

const keyHint = "if it takes a key, pass one with -H 'Authorization: Bearer ...'"

// provider is where a server's tokens come from.
type provider struct {
	*IssuerMetadata
	address     string // the issuer as the server names it
	resource    *ResourceMetadata
	adjustments Adjustments
	guessed     error // set where no metadata was found, so that the endpoints are 2025-03-26's defaults
}

// discover follows a challenge to an authorization server. Of several, it prefers that of the previous login.
func (t *Transport) discover(ctx context.Context, c *Challenge, previous *login, given Adjustments) (*provider, error) {
	found := t.lookUpResource(ctx, c)
	if found.Document == nil && c.MetadataURL != "" && t.Issuer == "" {
		return nil, failure("its resource metadata cannot be read").WithDetails(found.Misses...)
	}
	address, err := t.chooseIssuer(found.Document, previous.Issuer)
	if err != nil {
		return nil, err
	}
	p := &provider{address: address, resource: found.Document, adjustments: given}
	if sameIssuer(address, previous.Issuer) {
		p.adjustments = given.over(previous.Adjustments)
	}
	switch {
	case p.resource == nil:
		t.stepf("there is no resource metadata; trying %s as the authorization server", address)
		p.resource = &ResourceMetadata{Resource: site(t.Server) + trimmedPath(t.Server)}
	case p.adjustments.Resource == "" && !isWithin(t.Server, p.resource.Resource):
		err := failure("its metadata is for another resource, %s", excerpt(secret.MaskURL(p.resource.Resource)))
		return nil, withCure(err, Adjustments{Resource: p.resource.Resource},
			"you know that to be this server, which will get a token for it")
	default:
		t.stepf("resource %s is guarded by %s", secret.MaskURL(p.resource.Resource), secret.MaskURL(address))
	}
	p.IssuerMetadata, err = t.readIssuer(ctx, address, p.adjustments)
	if errors.Is(err, errNoMetadata) && found.Document == nil && t.Issuer == "" {
		tried, _ := fault.Explain(err)
		evidence := slices.Concat(c.evidence, found.Misses, tried)
		p.guessed = failure("%w", ErrNotOffered).WithDetails(evidence...).WithHint(keyHint)
		p.IssuerMetadata = defaultEndpoints(address)
		return p, nil
	}
	return p, err
}

// defaultEndpoints are those that 2025-03-26 gives to a host without metadata.
func defaultEndpoints(home string) *IssuerMetadata {
	m := &IssuerMetadata{}
	m.Issuer = home
	m.AuthorizationEndpoint = home + "/authorize"
	m.TokenEndpoint = home + "/token"
	m.RegistrationEndpoint = home + "/register"
	m.CodeChallengeMethodsSupported = []string{"S256"}
	return m
}

// chooseIssuer picks among a resource's issuers. Without metadata it follows 2025-03-26,
// where a server's own host authorizes.
func (t *Transport) chooseIssuer(resource *ResourceMetadata, known string) (string, error) {
	if resource == nil {
		return cmp.Or(t.Issuer, site(t.Server)), nil
	}
	offered, wanted := resource.AuthorizationServers, cmp.Or(t.Issuer, known)
	i := slices.IndexFunc(offered, func(issuer string) bool { return sameIssuer(issuer, wanted) })
	switch {
	case len(offered) == 0:
		return "", failure("its resource metadata has no authorization_servers").WithHint(keyHint)
	case i >= 0:
		return offered[i], nil
	case t.Issuer != "":
		return "", failure("it trusts %s, not --issuer %s", excerpt(strings.Join(offered, ", ")), t.Issuer)
	}
	return offered[0], nil
}

// readIssuer returns an authorization server's metadata, if that is its own.
func (t *Transport) readIssuer(ctx context.Context, address string, a Adjustments) (*IssuerMetadata, error) {
	found, err := t.lookUpIssuer(ctx, address)
	m, shown := found.Document, secret.MaskURL(address)
	switch {
	case err != nil:
		return nil, err
	case m == nil:
		return nil, failure("the authorization server %s %w", shown, errNoMetadata).WithDetails(found.Misses...)
	case m.Issuer == "":
		return nil, failure("the metadata of %s names no issuer", shown).WithHint("it must have the field `issuer`")
	case !sameIssuer(m.Issuer, address) && (a.AcceptIssuer == "" || !sameIssuer(m.Issuer, a.AcceptIssuer)):
		err := failure("the metadata of %s is for another issuer, %q", shown, excerpt(m.Issuer))
		return nil, withCure(err, Adjustments{AcceptIssuer: m.Issuer}, "you know both names to be one provider's")
	}
	return m, nil
}

// sameIssuer overlooks a last slash, which URL libraries add unasked.
func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// isWithin reports whether a resource is the server, or a part of its origin that holds it.
func isWithin(server *url.URL, resource string) bool {
	u, err := url.Parse(resource)
	return err == nil && transport.Origin(u) == transport.Origin(server) &&
		strings.HasPrefix(trimmedPath(server)+"/", trimmedPath(u)+"/")
}
