package auth

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"mcpry/internal/mcp/transport"
	"mcpry/internal/secret"
	"mcpry/internal/sys/version"
)

const registerHint = "register an OAuth app there, then log in with --client-id ID --redirect-uri URI"

// chooseClient follows the spec's order: a given client, a metadata document, then registration.
// A registration is not used for a second login: a server that has forgotten
// it would say so only in the browser, and leave us waiting.
func (t *Transport) chooseClient(
	ctx context.Context, l *login, p *provider, redirectURI string, scopes []string,
) (client, error) {
	given := l.Client
	if given.Source == fromUser || given.Source == fromDocument && p.ClientIDMetadataDocumentSupported {
		t.stepf("using the client %s", given.ID)
		return given, nil
	}
	if p.RegistrationEndpoint == "" {
		err := failure("%s does not let clients register themselves", p.Issuer).WithHint(registerHint)
		if p.ClientIDMetadataDocumentSupported {
			err.Hint += "; or host a client ID metadata document, and name it with --client-metadata URL"
		}
		return client{}, err
	}
	metadata := &oauthex.ClientRegistrationMetadata{
		ClientName:              "mcpry",
		SoftwareVersion:         version.String(),
		ApplicationType:         "native",
		RedirectURIs:            []string{redirectURI},
		ResponseTypes:           []string{"code"},
		GrantTypes:              []string{"authorization_code", grantRefresh},
		TokenEndpointAuthMethod: methodNone,
		Scope:                   strings.Join(scopes, " "),
	}
	if l.Adjustments.Device {
		metadata.GrantTypes = append(metadata.GrantTypes, grantDevice)
	}
	if methods := p.TokenEndpointAuthMethodsSupported; len(methods) > 0 && !slices.Contains(methods, methodNone) {
		metadata.TokenEndpointAuthMethod = given.Method
	}
	registered, err := t.register(ctx, p.RegistrationEndpoint, metadata)
	if err != nil {
		err = failure("%s did not register mcpry: %s", secret.MaskURL(p.RegistrationEndpoint), excerpt(err.Error())).
			WithHint(registerHint)
		return client{}, cmp.Or(p.guessed, err)
	}
	secret.Add(registered.ClientSecret)
	t.stepf("registered as the client %s", registered.ClientID)
	c := client{Source: fromRegistration, ID: registered.ClientID}
	c.Method = cmp.Or(registered.TokenEndpointAuthMethod, given.Method)
	if c.Method != methodNone {
		c.Secret = registered.ClientSecret
	}
	return c, nil
}

func (t *Transport) register(
	ctx context.Context, endpoint string, metadata *oauthex.ClientRegistrationMetadata,
) (*oauthex.ClientRegistrationResponse, error) {
	registered, err := oauthex.RegisterClient(ctx, endpoint, metadata, t.web())
	// Some servers grant only what a client registered for. Others refuse a
	// resource's scopes here, or a grant that they lack.
	if _, refused := errors.AsType[*oauthex.ClientRegistrationError](err); refused {
		t.stepf("%v; asking for less", err)
		metadata.Scope = ""
		if strings.Contains(err.Error(), "grant") {
			isRefresh := func(grant string) bool { return grant == grantRefresh }
			metadata.GrantTypes = slices.DeleteFunc(metadata.GrantTypes, isRefresh)
		}
		registered, err = oauthex.RegisterClient(ctx, endpoint, metadata, t.web())
	}
	// The SDK's wrapping quotes the response, which may hold the new secret.
	return registered, transport.WithoutURL(cmp.Or(errors.Unwrap(err), err))
}
