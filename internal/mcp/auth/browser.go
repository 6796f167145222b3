package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"mcpry/internal/mcp/transport"
	"mcpry/internal/secret"
	"mcpry/internal/sys/browser"
	"mcpry/internal/sys/version"
)

const scopeOffline = "offline_access"

// grantInBrowser is the authorization code flow, with PKCE.
func (t *Transport) grantInBrowser(ctx context.Context, l *login, p *provider) error {
	if err := t.checkBrowserFlow(p); err != nil {
		return err
	}
	back, err := listen(l.Client.RedirectURI, rand.Text())
	if err != nil {
		return err
	}
	defer back.close()

	scopes, verifier := l.Scopes, oauth2.GenerateVerifier()
	params := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", l.Resource)}
	// On its own, this scope would displace the defaults that a server gives to a request with none.
	if len(scopes) > 0 && slices.Contains(p.ScopesSupported, scopeOffline) {
		scopes = union(scopes, []string{scopeOffline})
		params = append(params, oauth2.SetAuthURLParam("prompt", "consent")) // OpenID Connect ignores the scope otherwise
	}
	if l.Client, err = t.chooseClient(ctx, l.Client, p, back.uri, scopes); err != nil {
		return err
	}
	config := oauth2.Config{ClientID: l.Client.ID, RedirectURL: back.uri, Scopes: scopes, Endpoint: oauth2.Endpoint{AuthURL: p.AuthorizationEndpoint}}
	page, err := browser.Parse(config.AuthCodeURL(back.state, params...))
	if err != nil {
		return err
	}
	t.stepf("asking the user for scope %q, to come back to %s", strings.Join(scopes, " "), back.uri)
	answer, err := t.visit(ctx, page, back)
	if err == nil {
		err = checkAnswer(answer, p)
	}
	if err != nil {
		return err
	}
	t.stepf("the browser came back with a code")
	return t.requestToken(ctx, l, url.Values{"grant_type": {"authorization_code"},
		"code": {answer.Get("code")}, "code_verifier": {verifier}, "redirect_uri": {back.uri}})
}

// checkBrowserFlow finds what would fail later, before the user has done any work.
func (t *Transport) checkBrowserFlow(p *provider) error {
	if p.AuthorizationEndpoint == "" {
		return failure("%s has no login page", p.Issuer).WithHint("log in as a client: --client-id ID --client-credentials")
	}
	for _, address := range []string{p.AuthorizationEndpoint, p.TokenEndpoint} {
		u, err := browser.Parse(address)
		if err == nil {
			err = t.checkAddress(u)
		}
		if err != nil {
			return failure("the metadata of %s: %w", p.Issuer, err)
		}
	}
	if !slices.Contains(p.CodeChallengeMethodsSupported, "S256") {
		return failure("%s does not offer PKCE, which MCP requires", p.Issuer).
			WithHint("its metadata must list S256 in code_challenge_methods_supported")
	}
	return nil
}

// checkAnswer applies RFC 9207 first: another issuer's answer is not even shown.
func checkAnswer(answer url.Values, p *provider) error {
	switch {
	case answer.Has("iss") && answer.Get("iss") != p.Issuer:
		return failure("the browser came back from %q, not from %q", quote(answer.Get("iss")), p.Issuer)
	case !answer.Has("iss") && p.AuthorizationResponseIssParameterSupported:
		return failure("the browser came back without the iss parameter that %s promises", p.Issuer)
	case answer.Has("error"):
		return failure("%s refused: %s", p.Issuer, quote(oauthReason(answer.Get("error"), answer.Get("error_description"))))
	case answer.Get("code") == "":
		return failure("the browser came back without a code")
	}
	return nil
}

const registerHint = "register an OAuth app there, then log in with --client-id ID --redirect-uri URI"

// chooseClient follows the spec's order: a given client, a metadata document, then registration.
// A registration is not used for a second login: a server that has forgotten
// it would say so only in the browser, and leave us waiting.
func (t *Transport) chooseClient(ctx context.Context, given client, p *provider, redirectURI string, scopes []string) (client, error) {
	if given.Source == fromUser || given.Source == fromDocument && p.ClientIDMetadataDocumentSupported {
		t.stepf("using the client %s", given.ID)
		return given, nil
	}
	if p.RegistrationEndpoint == "" {
		hint := registerHint
		if p.ClientIDMetadataDocumentSupported {
			hint += "; or host a client ID metadata document, and name it with --client-metadata URL"
		}
		return client{}, failure("%s does not let clients register themselves", p.Issuer).WithHint("%s", hint)
	}
	metadata := &oauthex.ClientRegistrationMetadata{ClientName: "mcpry", SoftwareVersion: version.String(), ApplicationType: "native",
		RedirectURIs: []string{redirectURI}, ResponseTypes: []string{"code"}, GrantTypes: []string{"authorization_code", "refresh_token"},
		TokenEndpointAuthMethod: methodNone, Scope: strings.Join(scopes, " ")}
	if methods := p.TokenEndpointAuthMethodsSupported; len(methods) > 0 && !slices.Contains(methods, methodNone) {
		metadata.TokenEndpointAuthMethod = given.Method
	}
	registered, err := t.register(ctx, p.RegistrationEndpoint, metadata)
	if err != nil {
		return client{}, cmp.Or[error](p.guessed, failure("%s did not register mcpry: %s", secret.MaskURL(p.RegistrationEndpoint), quote(err.Error())).WithHint(registerHint))
	}
	t.stepf("registered as the client %s", registered.ClientID)
	c := client{Source: fromRegistration, ID: registered.ClientID, Secret: registered.ClientSecret,
		Method: cmp.Or(registered.TokenEndpointAuthMethod, given.Method)}
	if c.Method == methodNone {
		c.Secret = ""
	}
	return c, nil
}

func (t *Transport) register(ctx context.Context, endpoint string, metadata *oauthex.ClientRegistrationMetadata) (*oauthex.ClientRegistrationResponse, error) {
	registered, err := oauthex.RegisterClient(ctx, endpoint, metadata, t.web())
	// Some servers grant only what a client registered for. Others refuse a
	// resource's scopes here, or a grant that they lack.
	if _, refused := errors.AsType[*oauthex.ClientRegistrationError](err); refused {
		t.stepf("%v; asking for less", err)
		metadata.Scope = ""
		if strings.Contains(err.Error(), "grant") {
			metadata.GrantTypes = metadata.GrantTypes[:1]
		}
		registered, err = oauthex.RegisterClient(ctx, endpoint, metadata, t.web())
	}
	// The SDK's wrapping quotes the response, which may hold the new secret.
	return registered, transport.WithoutURL(cmp.Or(errors.Unwrap(err), err))
}
