package auth

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"golang.org/x/oauth2"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// refusal is an issuer's no, at its login page or at one of its endpoints.
type refusal struct {
	code, description string
	status            int // 0 at the login page
}

// readRefusal reads an endpoint's response as a refusal, and leaves the body to be read again.
func readRefusal(response *http.Response) refusal {
	body := transport.BodyStart(response, maxDocument)
	response.Body = io.NopCloser(bytes.NewReader(body))
	reply, _ := rawjson.Parse(string(body)) // a page of another kind has no code
	return refusal{reply.Get("error").Text(), reply.Get("error_description").Text(), response.StatusCode}
}

func (r refusal) Error() string {
	switch {
	case r.code == "":
		return fmt.Sprintf("HTTP %d %s", r.status, http.StatusText(r.status))
	case r.description == "":
		return excerpt(r.code)
	}
	return excerpt(r.code + " (" + r.description + ")")
}

// mentions finds what a refusal is about. Issuers agree on few codes, but name the parameter that they dislike.
func (r refusal) mentions(word string) bool {
	return strings.Contains(strings.ToLower(r.code+" "+r.description), word)
}

func (r refusal) blamesScope() bool { return r.code == "invalid_scope" || r.mentions("offline") }

func (r refusal) blamesResource() bool {
	return r.code == "invalid_target" || r.code == "invalid_resource" ||
		r.code == "invalid_request" && r.mentions("resource")
}

func (r refusal) isOutage() bool {
	return r.status >= http.StatusInternalServerError || r.status == http.StatusTooManyRequests
}

// explain words a refusal after what did not happen, and adds the next step.
func (r refusal) explain(outcome string) *fault.Error {
	err := failure("%s: %w", outcome, r)
	switch {
	case r.code == "invalid_client", r.code == "unauthorized_client":
		err.Hint = "check --client-id and its secret or key, and that the client may use this grant"
	case r.code == "expired_token":
		err.Hint = "log in again, and enter the code before it expires"
	case r.blamesScope():
		err.Hint = "name the scopes to ask for with --scope"
	case r.status == 0 && r.code == "invalid_request":
		err.Hint = "if the issuer needs a parameter of its own, add it with --login-param name=value"
	}
	return err
}

// explainRequest words the failure of a request to the issuer. wanted names what the endpoint should have given.
func explainRequest(err error, endpoint, wanted string) error {
	endpoint = secret.MaskURL(endpoint)
	if reply, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // which quotes a whole body
		err = refusal{reply.ErrorCode, reply.ErrorDescription, reply.Response.StatusCode}
	}
	if r, ok := errors.AsType[refusal](err); ok {
		return r.explain(endpoint + " gave no " + wanted)
	}
	return failure("no %s came from %s: %w", wanted, endpoint, transport.WithoutURL(err))
}

// excerpt fits a server's words on one line.
func excerpt(text string) string {
	// A secret is masked first, since the rest could change it past recognition.
	return fault.Excerpt(strings.Join(strings.Fields(secret.Mask(text)), " "), 300)
}

func failure(format string, args ...any) *fault.Error {
	return fault.Unreachable.Errorf(format, args...)
}
