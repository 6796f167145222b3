package auth

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// requestToken sends any grant to the token endpoint, and puts the tokens in l.
func (t *Transport) requestToken(ctx context.Context, l *login, grant url.Values) error {
	if l.Resource != "" {
		grant.Set("resource", l.Resource)
	}
	// Of the library's flows, only this one lets every grant carry a resource.
	config := clientcredentials.Config{TokenURL: l.TokenURL, EndpointParams: grant, AuthStyle: oauth2.AuthStyleInParams}
	return t.fetchToken(ctx, l, config.Token)
}

// fetchToken runs one of the library's flows as the login's client, and puts the tokens in l.
func (t *Transport) fetchToken(ctx context.Context, l *login, flow func(context.Context) (*oauth2.Token, error)) error {
	token, err := flow(context.WithValue(ctx, oauth2.HTTPClient, t.webAs(l)))
	if err != nil {
		err = explainRequest(err, l.TokenURL, "token")
		r, refused := errors.AsType[refusal](err)
		if !refused || !r.mentions("dpop") || l.ProofKey != nil {
			return err
		}
		t.stepf("the issuer wants DPoP")
		l.ProofKey, err = newProofKey()
		if err != nil {
			return err
		}
		return t.fetchToken(ctx, l, flow)
	}
	l.AccessToken, l.RefreshToken = token.AccessToken, token.RefreshToken
	l.Expiry = token.Expiry.Round(0)
	l.Bound = strings.EqualFold(token.TokenType, schemeDPoP)
	t.hideSecrets(l)
	idToken, _ := token.Extra("id_token").(string)
	t.grants.Add(idToken)
	if l.Bound && l.ProofKey == nil {
		return failure("%s issued a DPoP token, though it was given no key to bind it to", l.Issuer)
	}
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
	if l.Bound {
		facts = append(facts, "bound by DPoP")
	}
	if grantedScope != "" {
		facts = append(facts, "scope "+grantedScope)
	}
	return strings.Join(facts, ", ")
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
	if err != nil {
		return err
	}
	t.grants.Add(assertion)
	if l.Grant.Kind == byEnterprise {
		assertion, err = t.exchangeIDToken(ctx, l, assertion)
		if err != nil {
			return err
		}
	}
	form.Set("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer")
	form.Set("assertion", assertion)
	return t.requestToken(ctx, l, form)
}

// exchangeIDToken has the company's identity provider vouch for the user to the server's issuer.
func (t *Transport) exchangeIDToken(ctx context.Context, l *login, idToken string) (string, error) {
	idp, err := t.readIssuer(ctx, l.Grant.IDP, l.Adjustments)
	if err != nil {
		return "", err
	}
	credentials := &oauthex.ClientCredentials{ClientID: l.Grant.IDPClientID}
	if l.Grant.IDPSecret != "" {
		credentials.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: l.Grant.IDPSecret}
	}
	token, err := oauthex.ExchangeToken(ctx, idp.TokenEndpoint, &oauthex.TokenExchangeRequest{
		RequestedTokenType: oauthex.TokenTypeIDJAG,
		Audience:           l.issuerName(),
		Resource:           l.Resource,
		Scope:              l.Scopes,
		SubjectToken:       idToken,
		SubjectTokenType:   oauthex.TokenTypeIDToken,
	}, credentials, t.web())
	if err != nil {
		return "", explainRequest(err, idp.TokenEndpoint, "token")
	}
	t.grants.Add(token.AccessToken)
	return token.AccessToken, nil
}
