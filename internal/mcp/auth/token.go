package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"mcpry/internal/mcp/transport"
	"mcpry/internal/secret"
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

func (c client) usesBasic() bool { return c.Secret != "" && c.Method == methodBasic }

// requestToken sends any grant to the token endpoint, and puts the tokens in l.
func (t *Transport) requestToken(ctx context.Context, l *login, grant url.Values) error {
	form, err := l.signedAssertion()
	if err != nil {
		return err
	}
	maps.Copy(form, grant)
	form.Set("resource", l.Resource)
	// Of the library's flows, only this one lets every grant carry a resource.
	config := clientcredentials.Config{ClientID: l.Client.ID, ClientSecret: l.Client.Secret, TokenURL: l.TokenURL,
		EndpointParams: form, AuthStyle: oauth2.AuthStyleInParams}
	if l.Client.usesBasic() {
		config.AuthStyle = oauth2.AuthStyleInHeader
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, t.web()))
	if err != nil {
		return explainTokenError(err, l.TokenURL, l.Client.Secret, form.Get("code"), form.Get("refresh_token"), form.Get("assertion"), form.Get("client_assertion"))
	}
	if strings.EqualFold(token.TokenType, "DPoP") {
		return failure("%s issues DPoP tokens, which mcpry cannot use", l.Issuer)
	}
	l.AccessToken, l.RefreshToken, l.Expiry = token.AccessToken, token.RefreshToken, token.Expiry.Round(0)
	granted, _ := token.Extra("scope").(string)
	t.stepf("got a token: %s", describe(l, granted))
	return nil
}

func describe(l *login, grantedScope string) string {
	facts := []string{"no stated expiry", "no refresh token"}
	if !l.Expiry.IsZero() {
		facts[0] = "expires in " + time.Until(l.Expiry).Round(time.Second).String()
	}
	if l.RefreshToken != "" {
		facts[1] = "can be refreshed"
	}
	if grantedScope != "" {
		facts = append(facts, "scope "+grantedScope)
	}
	return strings.Join(facts, ", ")
}

// tokenRefusal rewords the library's error, which quotes a whole body.
type tokenRefusal struct {
	message string
	cause   *oauth2.RetrieveError
}

func (e tokenRefusal) Error() string { return e.message }
func (e tokenRefusal) Unwrap() error { return e.cause }

func explainTokenError(err error, endpoint string, secrets ...string) error {
	endpoint = secret.MaskURL(endpoint)
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return failure("no token came from %s: %w", endpoint, transport.WithoutURL(err))
	}
	reason := cmp.Or(oauthReason(refusal.ErrorCode, refusal.ErrorDescription), "HTTP "+refusal.Response.Status)
	explained := failure("%w", tokenRefusal{fmt.Sprintf("%s gave no token: %s", endpoint, quote(reason, secrets...)), refusal})
	switch refusal.ErrorCode {
	case "invalid_client", "unauthorized_client":
		explained.Hint = "check --client-id and its secret or key, and that the client may use this grant"
	case "invalid_scope":
		explained.Hint = "name the scopes to ask for with --scope"
	}
	return explained
}

func oauthReason(code, description string) string {
	if description == "" {
		return code
	}
	return code + " (" + description + ")"
}

// grantUnattended gets a token by one of the grants that need no person.
func (t *Transport) grantUnattended(ctx context.Context, l *login) error {
	t.stepf("asking for a token by %s, with scope %q", l.Grant.Kind, strings.Join(l.Scopes, " "))
	form := url.Values{}
	if len(l.Scopes) > 0 {
		form.Set("scope", strings.Join(l.Scopes, " "))
	}
	if l.Grant.Kind == byClientCredentials {
		return t.requestToken(ctx, l, form)
	}
	assertion, err := readSecret(l.Grant.TokenFile)
	if err == nil && l.Grant.Kind == byEnterprise {
		assertion, err = t.exchangeIDToken(ctx, l, assertion)
	}
	if err != nil {
		return err
	}
	form.Set("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer")
	form.Set("assertion", assertion)
	return t.requestToken(ctx, l, form)
}

// exchangeIDToken has the company's identity provider vouch for the user to the server's issuer.
func (t *Transport) exchangeIDToken(ctx context.Context, l *login, idToken string) (string, error) {
	idp, err := t.fetchIssuer(ctx, l.Grant.IDP)
	if err != nil {
		return "", err
	}
	credentials := &oauthex.ClientCredentials{ClientID: l.Grant.IDPClientID}
	if l.Grant.IDPSecret != "" {
		credentials.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: l.Grant.IDPSecret}
	}
	token, err := oauthex.ExchangeToken(ctx, idp.TokenEndpoint, &oauthex.TokenExchangeRequest{
		RequestedTokenType: oauthex.TokenTypeIDJAG, Audience: l.Issuer, Resource: l.Resource, Scope: l.Scopes,
		SubjectToken: idToken, SubjectTokenType: oauthex.TokenTypeIDToken,
	}, credentials, t.web())
	if err != nil {
		return "", explainTokenError(err, idp.TokenEndpoint, idToken, l.Grant.IDPSecret)
	}
	return token.AccessToken, nil
}
