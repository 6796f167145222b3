package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/secret"
)

// ErrNotOffered means that a server names no way to log in.
var ErrNotOffered = errors.New("it offers no OAuth login")

// provider is where a server's tokens come from.
type provider struct {
	oauthex.AuthServerMeta
	resource  string
	suggested []string // the resource's scopes
	guessed   error    // set where no metadata was found, so that the endpoints are 2025-03-26's defaults
}

// discover follows a challenge to an authorization server. Of several, it prefers known.
//
// The SDK's getters are too strict for this: they want a resource spelt exactly
// as its URL and PKCE even of a server that is used without a browser.
func (t *Transport) discover(ctx context.Context, c *challenge, known string) (*provider, error) {
	const wellKnown = "/.well-known/oauth-protected-resource"
	home := site(t.Server)
	resource, misses := fetchFirst(ctx, t, func(m *oauthex.ProtectedResourceMetadata) bool { return m.Resource != "" },
		c.metadataURL, home+wellKnown+trimmedPath(t.Server), home+wellKnown)
	switch {
	case resource == nil && c.metadataURL != "" && t.Issuer == "":
		return nil, failure("its resource metadata cannot be read").WithDetails(misses...)
	case resource == nil:
		return t.discoverWithoutResource(ctx, slices.Concat(c.evidence, misses))
	case !isWithin(t.Server, resource.Resource):
		return nil, failure("its metadata is for another resource, %s", secret.MaskURL(resource.Resource)).
			WithHint("if that is the same server, use that URL; otherwise the server must correct `resource`")
	}
	issuer, err := t.chooseIssuer(resource.AuthorizationServers, known)
	if err != nil {
		return nil, err
	}
	t.stepf("resource %s is guarded by %s", secret.MaskURL(resource.Resource), secret.MaskURL(issuer))
	meta, err := t.fetchIssuer(ctx, issuer)
	if err != nil {
		return nil, err
	}
	return &provider{AuthServerMeta: *meta, resource: resource.Resource, suggested: resource.ScopesSupported}, nil
}

// discoverWithoutResource follows 2025-03-26, where a server's own host authorizes.
func (t *Transport) discoverWithoutResource(ctx context.Context, evidence []string) (*provider, error) {
	home := site(t.Server)
	p := &provider{resource: home + trimmedPath(t.Server)}
	issuer := cmp.Or(t.Issuer, home)
	t.stepf("there is no resource metadata; trying %s as the authorization server", issuer)
	meta, err := t.fetchIssuer(ctx, issuer)
	if errors.Is(err, errNoMetadata) && t.Issuer == "" {
		tried, _ := fault.Explain(err)
		p.guessed = failure("%w", ErrNotOffered).WithDetails(append(evidence, tried...)...).WithHint(keyHint)
		meta, err = &oauthex.AuthServerMeta{Issuer: home, CodeChallengeMethodsSupported: []string{"S256"},
			AuthorizationEndpoint: home + "/authorize", TokenEndpoint: home + "/token", RegistrationEndpoint: home + "/register"}, nil
	}
	if err != nil {
		return nil, err
	}
	p.AuthServerMeta = *meta
	return p, nil
}

const keyHint = "if it takes a key, pass one with -H 'Authorization: Bearer ...'"

func (t *Transport) chooseIssuer(offered []string, known string) (string, error) {
	wanted := cmp.Or(t.Issuer, known)
	switch i := slices.IndexFunc(offered, func(issuer string) bool { return sameIssuer(issuer, wanted) }); {
	case len(offered) == 0:
		return "", failure("its resource metadata has no authorization_servers").WithHint(keyHint)
	case i >= 0:
		return offered[i], nil
	case t.Issuer != "":
		return "", failure("it trusts %s, not --issuer %s", quote(strings.Join(offered, ", ")), t.Issuer)
	}
	return offered[0], nil
}

var errNoMetadata = errors.New("gave no metadata")

// fetchIssuer reads an authorization server's metadata, in either standard's form.
func (t *Transport) fetchIssuer(ctx context.Context, issuer string) (*oauthex.AuthServerMeta, error) {
	u, err := url.Parse(issuer)
	if err == nil {
		err = t.checkAddress(u)
	}
	if err != nil {
		return nil, failure("its authorization server: %w", transport.WithoutURL(err))
	}
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	host, path := site(u), trimmedPath(u)
	meta, misses := fetchFirst(ctx, t, func(m *oauthex.AuthServerMeta) bool { return m.TokenEndpoint != "" },
		host+oauth+path, host+openID+path, host+path+openID)
	if meta == nil {
		return nil, failure("the authorization server %s %w", secret.MaskURL(issuer), errNoMetadata).WithDetails(misses...)
	}
	if !sameIssuer(meta.Issuer, issuer) {
		return nil, failure("the metadata of %s is for another issuer, %q", secret.MaskURL(issuer), quote(meta.Issuer)).
			WithHint("the server must name its authorization server exactly as that names itself")
	}
	return meta, nil
}

// fetchFirst returns the first complete document at these addresses, or what was wrong with each.
func fetchFirst[T any](ctx context.Context, t *Transport, complete func(*T) bool, addresses ...string) (_ *T, misses []string) {
	for i, address := range addresses {
		if address == "" || slices.Index(addresses, address) < i {
			continue
		}
		document := new(T)
		err := t.fetchJSON(ctx, address, document)
		if err == nil && complete(document) {
			return document, nil
		}
		misses = append(misses, fmt.Sprintf("%s: %v", secret.MaskURL(address), cmp.Or(transport.WithoutURL(err), errors.New("a required field is missing"))))
	}
	return nil, misses
}

func (t *Transport) fetchJSON(ctx context.Context, address string, document any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := t.web().Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("HTTP %s", response.Status)
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(document); err != nil {
		return fmt.Errorf("not JSON metadata of up to 1 MiB: %w", err)
	}
	return nil
}

// sameIssuer overlooks a last slash, which URL libraries add unasked.
func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// isWithin reports whether a resource is the server, or a part of its origin that holds it.
func isWithin(server *url.URL, resource string) bool {
	u, err := url.Parse(resource)
	return err == nil && transport.Origin(u) == transport.Origin(server) && strings.HasPrefix(trimmedPath(server)+"/", trimmedPath(u)+"/")
}

func failure(format string, args ...any) *fault.Error {
	return fault.Unreachable.Errorf(format, args...)
}
