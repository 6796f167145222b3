package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/secret"
	"mcpry/internal/sys/textfile"
	"mcpry/internal/sys/version"
)

// The ways in which a client proves itself with a secret, or without.
const (
	methodNone  = "none"
	methodBasic = "client_secret_basic"
	methodPost  = "client_secret_post"
)

// secretMethod picks Basic, which is the standard's default, unless a server offers only the other.
func secretMethod(supported []string) string {
	if slices.Contains(supported, methodPost) && !slices.Contains(supported, methodBasic) {
		return methodPost
	}
	return methodBasic
}

// webAs returns an HTTP client that posts forms to the issuer as the client of a login.
func (t *Transport) webAs(l *login) *http.Client {
	web := t.web()
	web.Transport = clientRequests{t, l}
	return web
}

// postAs sends a form to the issuer as the client of a login. It returns the reply's body, or a refusal.
func (t *Transport) postAs(ctx context.Context, l *login, endpoint string, form url.Values) ([]byte, error) {
	form.Set("client_id", l.Client.ID)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := t.webAs(l).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, readRefusal(response)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxDocument))
}

// clientRequests adds a client's credentials to each request. They are made here, and not by whoever writes the
// form, because an assertion or a DPoP proof is good for one request only.
type clientRequests struct {
	*Transport
	login *login
}

func (c clientRequests) RoundTrip(request *http.Request) (*http.Response, error) {
	defer request.Body.Close()
	form, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	for round := 0; ; round++ {
		signed, err := c.withCredentials(request, string(form))
		if err != nil {
			return nil, err
		}
		if c.login.ProofKey == nil {
			return loginRequests{c.Transport}.RoundTrip(signed)
		}
		response, err := c.sendWithProof(loginRequests{c.Transport}, signed, c.login.ProofKey, "")
		if err != nil || round == maxNonceRounds || readRefusal(response).code != errorUseNonce {
			return response, err
		}
	}
}

func (c clientRequests) withCredentials(request *http.Request, encodedForm string) (*http.Request, error) {
	form, err := url.ParseQuery(encodedForm)
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	client := c.login.Client
	usesBasic := client.Secret != "" && client.Method == methodBasic
	switch {
	case usesBasic:
		request.SetBasicAuth(url.QueryEscape(client.ID), url.QueryEscape(client.Secret))
		secret.Add(strings.TrimPrefix(request.Header.Get("Authorization"), "Basic "))
	case client.Secret != "":
		form.Set("client_secret", client.Secret)
	case client.KeyFile != "":
		assertion, err := c.login.signAssertion()
		if err != nil {
			return nil, err
		}
		c.grants.Add(assertion)
		form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		form.Set("client_assertion", assertion)
	}
	if !usesBasic && client.ID != "" {
		form.Set("client_id", client.ID)
	}
	body := form.Encode()
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(body)), nil }
	request.ContentLength = int64(len(body))
	request.Body, err = request.GetBody()
	return request, err
}

// signAssertion returns the JWT of private_key_jwt.
func (l *login) signAssertion() (string, error) {
	key, method, err := readSigningKey(l.Client.KeyFile)
	if err != nil {
		return "", err
	}
	now := time.Now()
	token := jwt.NewWithClaims(method, jwt.MapClaims{
		"iss": l.Client.ID,
		"sub": l.Client.ID,
		"aud": l.issuerName(), // which was checked, while a token endpoint is whatever metadata claims
		"iat": now.Unix(),
		"exp": now.Add(2 * time.Minute).Unix(),
		"jti": rand.Text(),
	})
	if l.Client.KeyID != "" {
		token.Header["kid"] = l.Client.KeyID
	}
	signed, err := token.SignedString(key)
	if err != nil {
		return "", fault.Usage.Errorf("cannot sign with %s: %w", l.Client.KeyFile, err)
	}
	return signed, nil
}

func readSigningKey(path string) (key any, _ jwt.SigningMethod, _ error) {
	data, err := textfile.Read(path)
	if err != nil {
		return nil, nil, err
	}
	// openssl ecparam puts the curve's name before the key.
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		text := pem.EncodeToMemory(block)
		if key, err := jwt.ParseRSAPrivateKeyFromPEM(text); err == nil {
			return key, jwt.SigningMethodRS256, nil
		}
		if key, err := jwt.ParseEdPrivateKeyFromPEM(text); err == nil {
			return key, jwt.SigningMethodEdDSA, nil
		}
		if key, err := jwt.ParseECPrivateKeyFromPEM(text); err == nil {
			bySize := map[int]string{256: "ES256", 384: "ES384", 521: "ES512"}
			if method := jwt.GetSigningMethod(bySize[key.Params().BitSize]); method != nil {
				return key, method, nil
			}
		}
	}
	return nil, nil, fault.Usage.Errorf("%s holds no private key that can sign", path).
		WithHint("give an RSA, EC or Ed25519 key in PEM form, without a passphrase")
}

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
