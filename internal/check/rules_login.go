package check

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/auth"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/secret"
)

// The subjects of login findings.
const (
	theChallenge        = "the challenge"
	theResourceMetadata = "the resource metadata"
	theIssuerMetadata   = "the issuer's metadata"
)

// account returns nil where OAuth has no part in reaching the server.
func (c *checker) account() *auth.Account {
	if c.session.Server.Account == nil {
		return nil
	}
	account, err := c.session.Server.Account() // the connection reports a failure
	if err != nil || account.Header["Authorization"] != nil {
		return nil
	}
	return account
}

// connectAndJudgeLogin is connectFirst, and a look at the login set-up of a server that has one. It opens no
// browser, since a broken set-up would end there, before any report. If that leaves us locked out, it returns
// the report of the set-up alone.
func (c *checker) connectAndJudgeLogin(ctx context.Context) (first *visit, lockedOut *Report, err error) {
	account := c.account()
	if account != nil {
		account.NeverAsk()
	}
	first, err = c.connectFirst(ctx)
	denied := transport.DeniesAccess(err)
	if account == nil || !denied && (err != nil || !account.HasToken()) {
		return first, nil, err
	}
	setup := account.Survey(ctx, c.session.Tap)
	if ctx.Err() != nil || setup.Challenge.Status == http.StatusForbidden && setup.Resource.Document == nil {
		return first, nil, err // a firewall, for all we know
	}
	for _, rule := range rulesThat(func(r *Rule) bool { return r.login != nil }) {
		rule.login(setup, c.found.reporter(rule))
	}
	if !denied {
		return first, nil, nil
	}
	c.found.skip("all but the login set-up, since the server did not let mcpry in")
	lockedOut = c.report(mcp.Server{}, nil)
	lockedOut.Stopped = err
	if lockedOut.Failed {
		lockedOut.Stopped = fault.Failed.Errorf("%w", err)
	}
	return first, lockedOut, nil
}

func showURL(address string) string { return fault.Excerpt(secret.MaskURL(address), 300) }

func showMisses(misses []string) string { return fault.Excerpt(strings.Join(misses, "; "), 1000) }

// isExposed reports whether an address is plain HTTP beyond loopback.
func isExposed(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Scheme == "http" && !auth.IsConfidential(u)
}

var loginStatus = &Rule{
	Name: "login-status", Level: Error,
	Summary: "A request without a token is refused with HTTP 403",
	Breaks:  "Clients on the TypeScript, Python and Go SDKs, which start their first login on a 401",
	Fix:     "Answer 401 where a token is missing, expired or invalid, and keep 403 for a lack of scope",

	login: func(s *auth.Setup, report reporter) {
		if s.Challenge.Status == http.StatusForbidden {
			report("a request without a token", "gets HTTP 403")
		}
	},
}

var loginChallenge = &Rule{
	Name: "login-challenge", Level: Warning,
	Summary: "The WWW-Authenticate header of a 401 is missing or malformed, or does not start with Bearer",
	Breaks:  "The Go SDK (1.8) gives up on a malformed header. The TypeScript SDK (1.32) reads resource_metadata and scope only from one that starts with Bearer",
	Fix:     `Send WWW-Authenticate: Bearer resource_metadata="URL", with commas between its parameters`,

	login: func(s *auth.Setup, report reporter) {
		header := strings.Join(s.Challenge.Header, ", ")
		scheme, _, _ := strings.Cut(header, " ")
		switch {
		case s.Challenge.Status != http.StatusUnauthorized || s.NeedsDPoP():
		case s.Resource.Document == nil && s.Issuer.Document == nil: // it may not be OAuth at all
		case header == "":
			report(theChallenge, "is missing")
		case s.Challenge.Malformed:
			report(theChallenge, "is malformed: %s", brief(header))
		case !strings.EqualFold(scheme, "Bearer"):
			report(theChallenge, "starts with %s", brief(scheme))
		}
	},
}

var loginNoMetadata = &Rule{
	Name: "login-no-metadata", Level: Warning,
	Summary: "The server wants credentials, and has no protected resource metadata",
	Breaks:  "Clients on the TypeScript, Python and Go SDKs can only guess that the server is its own issuer. OpenAI's guide for ChatGPT requires the document",
	Fix:     "Serve /.well-known/oauth-protected-resource, which OAuth servers must since 2025-06-18. A server that takes only API keys can ignore this",

	login: func(s *auth.Setup, report reporter) {
		isUnnamed := s.Challenge.Status == http.StatusUnauthorized && s.Challenge.MetadataURL == ""
		if s.Resource.Document == nil && isUnnamed && !isExposed(s.Server.String()) {
			report(theResourceMetadata, "was not found: %s", showMisses(s.Resource.Misses))
		}
	},
}

var loginResourceMetadata = &Rule{
	Name: "login-resource-metadata", Level: Error,
	Summary: "The resource metadata is not where the challenge says, or names no authorization server",
	Breaks:  "Clients on the TypeScript SDK (1.32) look nowhere else, and take the server for its own issuer. The Go SDK (1.8) stops at a document without authorization_servers",
	Fix:     "Serve JSON with resource and authorization_servers at the challenge's resource_metadata, to requests without a token",

	login: func(s *auth.Setup, report reporter) {
		named := s.Challenge.MetadataURL
		switch {
		case named != "" && s.Resource.URL != named && !isExposed(named):
			report(theResourceMetadata, "cannot be read at %s", showMisses(s.Resource.Misses[:1]))
		case s.Resource.Document != nil && len(s.Resource.Document.AuthorizationServers) == 0:
			report(theResourceMetadata, "has no authorization_servers")
		}
	},
}

var loginResource = &Rule{
	Name: "login-resource", Level: Error,
	Summary: "The resource metadata is for another address than the server's",
	Breaks:  "Clients on the TypeScript (1.32, 2.6) and Python (2.4) SDKs stop, and those on the Go SDK (1.8) ignore the document. mcpry needs --resource",
	Fix:     "Set resource to the URL that clients connect to; behind a proxy, that is the public one",

	login: func(s *auth.Setup, report reporter) {
		if s.Resource.Document != nil && !s.NamesServer() {
			report(theResourceMetadata, "is for %s", showURL(s.Resource.Document.Resource))
		}
	},
}

var loginResourceSpelling = &Rule{
	Name: "login-resource-spelling", Level: Warning,
	Summary: "The resource metadata names the server, but not letter for letter",
	Breaks:  "Clients on the Go SDK (1.8) ignore the document. Gemini CLI stopped over a last slash (January 2026)",
	Fix:     "Spell resource exactly as the URL that users are given, with its path and any last slash",

	login: func(s *auth.Setup, report reporter) {
		if s.Resource.Document == nil || !s.NamesServer() {
			return
		}
		named, origin := s.Resource.Document.Resource, s.Server.Scheme+"://"+s.Server.Host
		isForOrigin := named == origin && s.Resource.URL == origin+auth.ResourceMetadataPath
		if exact := origin + s.Server.EscapedPath(); named != exact && named != s.Server.String() && !isForOrigin {
			report(theResourceMetadata, "is for %s, not %s", showURL(named), showURL(exact))
		}
	},
}

var loginIssuerMetadata = &Rule{
	Name: "login-issuer-metadata", Level: Error,
	Summary: "The authorization server's metadata cannot be found",
	Breaks:  "Clients on the TypeScript and Go SDKs can only guess at /authorize, /token and /register. mcpry stops",
	Fix:     "List the issuer's own URL in authorization_servers, not that of an endpoint or a document, and serve /.well-known/oauth-authorization-server or openid-configuration there",

	login: func(s *auth.Setup, report reporter) {
		if s.Resource.Document != nil && s.IssuerURL != "" && s.Issuer.Document == nil && !isExposed(s.IssuerURL) {
			report(theIssuerMetadata, "was not found: %s", showMisses(s.Issuer.Misses))
		}
	},
}

var loginIssuerFields = &Rule{
	Name: "login-issuer-fields", Level: Warning,
	Summary: "The authorization server's metadata lacks a field that clients require, or has null for one",
	Breaks:  "Clients on the TypeScript SDK (1.32, 2.6) reject the whole document",
	Fix:     "Add the field, and leave an optional one out rather than send null",

	login: func(s *auth.Setup, report reporter) {
		if s.Issuer.Document == nil {
			return
		}
		required := []string{"authorization_endpoint", "response_types_supported"}
		if strings.Contains(s.Issuer.URL, "/.well-known/openid-configuration") {
			required = append(required, "jwks_uri", "subject_types_supported", "id_token_signing_alg_values_supported")
		}
		optional := []string{"registration_endpoint", "scopes_supported", "grant_types_supported",
			"token_endpoint_auth_methods_supported", "code_challenge_methods_supported"}
		for _, name := range slices.Concat(required, optional) {
			field := s.Issuer.JSON.Get(name)
			if field.Raw() == "null" || !field.Exists() && slices.Contains(required, name) {
				report(theIssuerMetadata+": "+name, "is %s", show(field))
			}
		}
	},
}

var loginIssuer = &Rule{
	Name: "login-issuer", Level: Error,
	Summary: "The authorization server calls itself by another name than the server gives it",
	Breaks:  "Clients on the Python SDK (2.4) stop, even over a last slash. Over any more than that, so do the TypeScript (2.6) and Go (1.8) SDKs, and mcpry needs --accept-issuer",
	Fix:     "Copy the issuer field of its metadata into authorization_servers, letter for letter",

	login: func(s *auth.Setup, report reporter) {
		m := s.Issuer.Document
		// A server that names no issuer has not said whether its own host ends in a slash.
		if m != nil && m.Issuer != s.IssuerURL && (s.Resource.Document != nil || m.Issuer != s.IssuerURL+"/") {
			report(theIssuerMetadata, "is for %q, not %q", showURL(m.Issuer), showURL(s.IssuerURL))
		}
	},
}

var loginPKCE = &Rule{
	Name: "login-pkce", Level: Error,
	Summary: "The authorization server does not list PKCE with S256",
	Breaks:  "Clients on the Go SDK (1.8) stop if the list is missing or empty, and those on the TypeScript SDK (1.32, 2.6) if it is there without S256. mcpry needs --assume-pkce",
	Fix:     `Support S256, and say so with "code_challenge_methods_supported":["S256"]`,

	login: func(s *auth.Setup, report reporter) {
		const field = "code_challenge_methods_supported"
		m := s.Issuer.Document
		if m != nil && m.AuthorizationEndpoint != "" && !slices.Contains(m.CodeChallengeMethodsSupported, "S256") {
			report(theIssuerMetadata+": "+field, "is %s", show(s.Issuer.JSON.Get(field)))
		}
	},
}

var loginRegistration = &Rule{
	Name: "login-registration", Level: Warning,
	Summary: "A client can neither register itself nor name a client ID metadata document",
	Breaks:  "Claude Code (June 2026) and clients on the TypeScript and Go SDKs stop, until their user registers an app and enters its ID. mcpry needs --client-id",
	Fix:     "Support client ID metadata documents, and registration for older clients; or publish a client ID for users to enter",

	login: func(s *auth.Setup, report reporter) {
		m := s.Issuer.Document
		if m != nil && m.RegistrationEndpoint == "" && !m.ClientIDMetadataDocumentSupported {
			report(theIssuerMetadata, "has neither registration_endpoint nor client_id_metadata_document_supported")
		}
	},
}

var loginPlainHTTP = &Rule{
	Name: "login-plain-http", Level: Error,
	Summary: "An address that a login uses is plain HTTP, beyond loopback",
	Breaks:  "The user, whose tokens anyone on the way can read. The Go SDK (1.8) and mcpry refuse such an address, and the TypeScript SDK (2.6) such a token endpoint",
	Fix:     "Use https; behind a proxy that ends TLS, build addresses from the public URL",

	login: func(s *auth.Setup, report reporter) {
		judge := func(subject, address string) {
			if isExposed(address) {
				report(subject, "is %s", showURL(address))
			}
		}
		if s.Challenge.MetadataURL != "" {
			judge("the server's URL", s.Server.String())
			judge(theChallenge+": resource_metadata", s.Challenge.MetadataURL)
		}
		if s.Resource.Document != nil {
			judge("the issuer", s.IssuerURL)
		}
		for _, name := range []string{"authorization_endpoint", "token_endpoint", "registration_endpoint"} {
			judge(theIssuerMetadata+": "+name, s.Issuer.JSON.Get(name).Text())
		}
	},
}

var loginDPoP = &Rule{
	Name: "login-dpop", Level: Warning,
	Summary: "The server takes only tokens that are bound by DPoP",
	Breaks:  "Clients on the TypeScript (1.32), Python (2.4) and Go (1.8) SDKs, which send only bearer tokens",
	Fix:     "Take bearer tokens too, unless all of the server's clients can use DPoP",

	login: func(s *auth.Setup, report reporter) {
		if s.NeedsDPoP() {
			report("the server", "takes no bearer tokens")
		}
	},
}
