package auth

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/secret"
)

// challenge is a server's demand for a token, or for one with more scope.
type challenge struct {
	status      int // 0 where the user asks for a login that the server has not demanded
	metadataURL string
	scopes      []string
	evidence    []string // the server's own words
}

func (c *challenge) wantsScope() bool { return c.status == http.StatusForbidden }

// readChallenge returns nil for a response that a login cannot help. Otherwise it closes the body.
func readChallenge(response *http.Response, token string) *challenge {
	if response.StatusCode != http.StatusUnauthorized && response.StatusCode != http.StatusForbidden {
		return nil
	}
	headers := response.Header.Values("WWW-Authenticate")
	params := bearerParams(headers)
	c := &challenge{status: response.StatusCode, metadataURL: params["resource_metadata"], scopes: strings.Fields(params["scope"])}
	if c.wantsScope() && params["error"] != "insufficient_scope" {
		return nil
	}
	body := transport.BodyStart(response, 64<<10)
	words := secret.MaskEchoes(cmp.Or(params["error_description"], string(body), params["error"]), response.Request)
	if said := quote(words, token); said != "" {
		c.evidence = []string{"it says: " + said}
	}
	return c
}

// bearerParams reads the Bearer challenge. A malformed one counts as empty,
// since the well-known addresses may still lead to a login.
func bearerParams(headers []string) map[string]string {
	const longest = 16 << 10
	for _, header := range headers {
		challenges, _ := oauthex.ParseWWWAuthenticate([]string{header[:min(len(header), longest)]})
		for _, c := range challenges {
			if c.Scheme == "bearer" {
				return c.Params
			}
		}
	}
	return nil
}

// quote shortens a server's words to a line, and hides the secrets that it may have echoed.
func quote(text string, secrets ...string) string {
	for _, credential := range secrets {
		if credential != "" {
			text = strings.ReplaceAll(text, credential, secret.Masked)
		}
	}
	return fault.Excerpt(strings.Join(strings.Fields(text), " "), 300)
}

// denial marks a failed login as the refusal that it began with, so that the
// client does not take it for a sign of another revision or transport.
type denial struct {
	error
	status *transport.StatusError
}

func (d denial) Unwrap() []error { return []error{d.error, d.status} }
