package auth

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
)

// Setup is what a server and its issuer publish about logging in. Nothing in it has been judged.
type Setup struct {
	Server    *url.URL
	Challenge *Challenge // the answer to a request without a token; its Status is 0 if there was none
	Resource  Lookup[ResourceMetadata]
	// IssuerURL is the issuer as the server names it, or else the server's own host. It is empty where the
	// resource metadata leads nowhere.
	IssuerURL string
	Issuer    Lookup[IssuerMetadata]
}

// NamesServer reports whether the resource in the metadata is the server, or a part of its origin that holds it.
func (s *Setup) NamesServer() bool { return isWithin(s.Server, s.Resource.Document.Resource) }

// NeedsDPoP reports whether the server takes no bearer tokens.
func (s *Setup) NeedsDPoP() bool { return needsDPoP(s.Challenge, s.Resource.Document) }

// HasToken reports whether requests to the server carry a login's token.
func (a *Account) HasToken() bool { return a.current.Load().token() != "" }

// NeverAsk keeps the account from starting a login that needs a person. Call it before the first request.
func (a *Account) NeverAsk() { a.Prompter = nil }

// Survey reads all that a client reads before it logs in. It registers nothing, and sends no token.
func (a *Account) Survey(ctx context.Context, tap wire.Tap) *Setup {
	t := a.Transport(tap)
	defer t.CloseIdleConnections()
	s := &Setup{Server: a.Server, Challenge: t.drawChallenge(ctx)}
	s.Resource = t.lookUpResource(ctx, s.Challenge)
	if s.Resource.Document == nil && s.Challenge.MetadataURL != "" {
		return s
	}
	s.IssuerURL, _ = t.chooseIssuer(s.Resource.Document, "")
	if s.IssuerURL == "" {
		return s
	}
	found, err := t.lookUpIssuer(ctx, s.IssuerURL)
	if err != nil {
		found.Misses = []string{err.Error()}
	}
	s.Issuer = found
	return s
}

// drawChallenge returns what the server says to a request without a token, and sends one if need be.
func (t *Transport) drawChallenge(ctx context.Context) *Challenge {
	if c := t.firstChallenge.Load(); c != nil {
		return c
	}
	ping := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.Server.String(), ping)
	if err != nil {
		return &Challenge{}
	}
	request.Header.Set("Content-Type", transport.MediaJSON)
	request.Header.Set("Accept", transport.MediaJSON+", "+transport.MediaEvents)
	response, err := t.web().Do(request)
	if err != nil {
		return &Challenge{}
	}
	defer response.Body.Close()
	return parseChallenge(response)
}
