package auth

import (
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

	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// maxDocument bounds what is read of a reply during a login.
const maxDocument = 1 << 20

// ResourceMetadataPath is where an origin has its ResourceMetadata.
const ResourceMetadataPath = "/.well-known/oauth-protected-resource"

// ResourceMetadata is what a server says about its own login (RFC 9728).
type ResourceMetadata = oauthex.ProtectedResourceMetadata

// IssuerMetadata is what an authorization server says about itself (RFC 8414, or OpenID Connect Discovery).
type IssuerMetadata struct {
	oauthex.AuthServerMeta
	DeviceEndpoint string `json:"device_authorization_endpoint"`
}

// Lookup is the search for a document at the addresses where it may be.
//
// The SDK's getters are too strict for this: they want a resource spelt exactly
// as its URL, and PKCE even of a server that is used without a browser.
type Lookup[T any] struct {
	Document *T            // nil if it was at none
	JSON     rawjson.Value // as it came
	URL      string        // where it was
	Misses   []string      // what was wrong at each address before that
}

func (t *Transport) lookUpResource(ctx context.Context, c *Challenge) Lookup[ResourceMetadata] {
	wellKnown := site(t.Server) + ResourceMetadataPath
	isComplete := func(m *ResourceMetadata) bool { return m.Resource != "" }
	return lookUp(ctx, t.web(), isComplete, c.MetadataURL, wellKnown+trimmedPath(t.Server), wellKnown)
}

// lookUpIssuer fails only for an address that must not be contacted.
func (t *Transport) lookUpIssuer(ctx context.Context, issuer string) (Lookup[IssuerMetadata], error) {
	u, err := url.Parse(issuer)
	if err == nil {
		err = t.checkAddress(u)
	}
	if err != nil {
		return Lookup[IssuerMetadata]{}, failure("its authorization server: %w", transport.WithoutURL(err))
	}
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	host, path := site(u), trimmedPath(u)
	isComplete := func(m *IssuerMetadata) bool { return m.TokenEndpoint != "" }
	return lookUp(ctx, t.web(), isComplete, host+oauth+path, host+openID+path, host+path+openID), nil
}

// lookUp finds the first complete document at these addresses.
func lookUp[T any](ctx context.Context, web *http.Client, isComplete func(*T) bool, addresses ...string) Lookup[T] {
	var misses []string
	for i, address := range addresses {
		if address == "" || slices.Index(addresses, address) < i {
			continue
		}
		document := new(T)
		raw, err := fetchJSON(ctx, web, address, document)
		if err == nil && !isComplete(document) {
			err = errors.New("a required field is missing")
		}
		if err == nil {
			return Lookup[T]{Document: document, JSON: raw, URL: address, Misses: misses}
		}
		misses = append(misses, fmt.Sprintf("%s: %v", secret.MaskURL(address), transport.WithoutURL(err)))
	}
	return Lookup[T]{Misses: misses}
}

func fetchJSON(ctx context.Context, web *http.Client, address string, document any) (raw rawjson.Value, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return raw, err
	}
	response, err := web.Do(request)
	if err != nil {
		return raw, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return raw, fmt.Errorf("HTTP %s", response.Status)
	}
	var text json.RawMessage
	err = json.NewDecoder(io.LimitReader(response.Body, maxDocument)).Decode(&text)
	if err == nil {
		err = json.Unmarshal(text, document)
	}
	if err != nil {
		return raw, fmt.Errorf("not JSON metadata of up to 1 MiB: %w", err)
	}
	return rawjson.Parse(string(text))
}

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
