package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/secret"
)

// StatusError is an HTTP response that holds no MCP reply.
type StatusError struct {
	URL  string // masked
	Code int
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s answered HTTP %d %s, not an MCP reply", e.URL, e.Code, http.StatusText(e.Code))
}

// DeniesAccess reports whether the server wants credentials, or better ones.
func (e *StatusError) DeniesAccess() bool {
	return e.Code == http.StatusUnauthorized || e.Code == http.StatusForbidden
}

const errorBodyShown = 300

func (e *Endpoint) statusError(response *http.Response, body []byte) error {
	status := &StatusError{e.String(), response.StatusCode}
	err := &fault.Error{Kind: fault.Unreachable, Err: status,
		Details: []string{"content type: " + cmp.Or(response.Header.Get("Content-Type"), "none")},
		Hint:    "check the URL; an MCP endpoint often ends in /mcp or /sse"}
	if text := strings.Join(strings.Fields(string(body[:min(len(body), 4*errorBodyShown)])), " "); text != "" {
		err.Details = append(err.Details, "body: "+fault.Excerpt(MaskEchoes(text, response.Request), errorBodyShown))
	}
	location, locationErr := response.Location()
	switch {
	case status.DeniesAccess():
		err.Hint = "log in with `mcpry login`, or pass a key with -H 'Authorization: Bearer ...'"
	case locationErr == nil:
		err.Hint = "it redirects to " + secret.MaskURL(location.String())
	case status.Code >= http.StatusInternalServerError || status.Code == http.StatusTooManyRequests:
		err.Hint = "the fault is at the server's end; try again later"
	}
	return err
}

// refusal is statusError for a response whose body is still unread.
func (e *Endpoint) refusal(response *http.Response) error {
	return e.statusError(response, BodyStart(response, 4*errorBodyShown))
}

// BodyStart returns the first bytes of a refusal's body, and closes it.
func BodyStart(response *http.Response, limit int64) (body []byte) {
	defer response.Body.Close()
	if MediaType(response) != MediaEvents { // which may never end
		body, _ = io.ReadAll(io.LimitReader(response.Body, limit))
	}
	return body
}

// WithoutURL drops the URL that net/http puts in front of an error, query and all.
func WithoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

// networkError words a failed request without the URL's credentials.
func (e *Endpoint) networkError(err error) error {
	err = WithoutURL(err)
	if _, explained := errors.AsType[*fault.Error](err); explained || errors.Is(err, context.Canceled) {
		return err
	}
	opErr, isNet := errors.AsType[*net.OpError](err)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || isNet && (opErr.Op == "read" || opErr.Op == "write") {
		return Link{}.broken(fmt.Errorf("%s: %w", e, err))
	}
	hint := "check the address, and that the server is running"
	if strings.Contains(err.Error(), "certificate") {
		hint = "name a private authority with --cacert FILE, and a client certificate with --cert and --key"
	}
	return fault.Unreachable.Errorf("cannot reach %s: %w", e, err).WithHint("%s", hint)
}
