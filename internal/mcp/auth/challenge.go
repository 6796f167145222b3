package auth

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"mcpry/internal/mcp/transport"
	"mcpry/internal/secret"
)

// Challenge is a server's demand for a token, or for one with more scope.
type Challenge struct {
	Status      int      // 0 where the user asks for a login that the server has not demanded
	Header      []string // WWW-Authenticate
	Malformed   bool
	MetadataURL string
	Scopes      []string

	bearer, dpop      bool     // the schemes that it names
	code, description string   // of its OAuth error
	evidence          []string // the server's own words
}

func (c *Challenge) wantsScope() bool { return c.Status == http.StatusForbidden }

// wantsNonce means that the token is fine, and its DPoP proof must be made again.
func (c *Challenge) wantsNonce() bool {
	return c.Status == http.StatusUnauthorized && c.code == errorUseNonce
}

// parseChallenge reads the header. A malformed one counts as empty,
// since the well-known addresses may still lead to a login.
func parseChallenge(response *http.Response) *Challenge {
	const longest = 16 << 10
	c := &Challenge{Status: response.StatusCode, Header: response.Header.Values("WWW-Authenticate")}
	scope := ""
	for _, header := range c.Header {
		offers, err := oauthex.ParseWWWAuthenticate([]string{header[:min(len(header), longest)]})
		c.Malformed = c.Malformed || err != nil
		for _, offer := range offers {
			switch offer.Scheme {
			case "bearer":
				c.bearer = true
			case "dpop":
				c.dpop = true
			default:
				continue
			}
			c.MetadataURL = cmp.Or(c.MetadataURL, offer.Params["resource_metadata"])
			c.code = cmp.Or(c.code, offer.Params["error"])
			c.description = cmp.Or(c.description, offer.Params["error_description"])
			scope = cmp.Or(scope, offer.Params["scope"])
		}
	}
	c.Scopes = strings.Fields(scope)
	return c
}

// readChallenge returns nil for a response that a login cannot help. Otherwise it closes the body.
func readChallenge(response *http.Response) *Challenge {
	if response.StatusCode != http.StatusUnauthorized && response.StatusCode != http.StatusForbidden {
		return nil
	}
	c := parseChallenge(response)
	if c.wantsNonce() || c.wantsScope() && c.code != "insufficient_scope" {
		return nil
	}
	body := transport.BodyStart(response, 64<<10)
	said := excerpt(secret.MaskEchoes(cmp.Or(c.description, string(body), c.code), response.Request))
	if said != "" {
		c.evidence = []string{"it says: " + said}
	}
	return c
}

// denial marks a failed login as the refusal that it began with, so that the
// client does not take it for a sign of another revision or transport.
type denial struct {
	error
	status *transport.StatusError
}

func (d denial) Unwrap() []error { return []error{d.error, d.status} }
