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
	"unicode/utf8"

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

// DeniesAccess reports whether err is a demand for credentials, or a failure to get them.
func DeniesAccess(err error) bool {
	status, ok := errors.AsType[*StatusError](err)
	return ok && status.DeniesAccess()
}

const (
	errorBodyShown = 300
	errorBodyRead  = 4 * errorBodyShown // a page may be mostly white space

	useHTTPS = "write https:// in place of http://"
)

func (e *Endpoint) statusError(response *http.Response, body []byte) error {
	status := &StatusError{e.String(), response.StatusCode}
	err := fault.Unreachable.Errorf("%w", status).
		WithDetails("content type: " + cmp.Or(response.Header.Get("Content-Type"), "none"))
	if encoding := response.Header.Get("Content-Encoding"); encoding != "" {
		err.Details = append(err.Details, "content encoding: "+encoding)
	}
	page := fault.Excerpt(string(body[:min(len(body), errorBodyRead)]), errorBodyRead-utf8.UTFMax)
	if strings.TrimSpace(page) != "" && compression(response) == "" {
		text := strings.Join(strings.Fields(secret.MaskEchoes(page, response.Request)), " ")
		err.Details = append(err.Details, "body: "+fault.Excerpt(text, errorBodyShown))
	}
	location, locationErr := response.Location()
	switch {
	case status.DeniesAccess() && response.Request.Response != nil && Origin(response.Request.URL) != Origin(e.URL):
		err.Hint = "it redirects to another origin, where no credential follows; if you trust that one, use " +
			secret.MaskURL(response.Request.URL.String())
	case status.DeniesAccess():
		err.Hint = "log in with `mcpry login`, or pass a key with -H 'Authorization: Bearer ...'"
	case locationErr == nil && status.Code/100 == 3:
		err.Hint = e.redirectHint(response, location)
	case status.Code >= http.StatusInternalServerError || status.Code == http.StatusTooManyRequests:
		err.Hint = "the fault is at the server's end; try again later"
	case status.Code == http.StatusBadRequest && e.URL.Scheme == "http" && strings.Contains(page, "HTTPS"):
		err.Hint = useHTTPS // as Go's server, nginx and Apache all say
	default:
		err.Hint = "check the URL; an MCP endpoint often ends in /mcp or /sse"
	}
	return err
}

// redirectHint says why checkRedirect did not follow a redirect, and what to do instead.
func (e *Endpoint) redirectHint(response *http.Response, target *url.URL) string {
	redirects := 0
	for r := response; r != nil; r = r.Request.Response {
		redirects++
	}
	shown := secret.MaskURL(target.String())
	isDowngrade := e.URL.Scheme == "https" && target.Scheme == "http"
	switch {
	case redirects >= maxRedirects:
		return "its redirects go round in a circle, through " + shown + "; the fault is the server's or its proxy's"
	case isDowngrade && target.Hostname() == e.URL.Hostname(): // the server does not know of the proxy's TLS
		secure := *target
		secure.Scheme, secure.Host = e.URL.Scheme, e.URL.Host
		return "it redirects to plain HTTP, which is not followed; use " + secret.MaskURL(secure.String())
	case isDowngrade:
		return "it redirects to plain HTTP, which anyone on the way can read; if you accept that, use " + shown
	}
	return "its redirect would drop the message; unless it leads to a login page, use " + shown
}

// refusal is statusError for a response whose body is still unread.
func (e *Endpoint) refusal(response *http.Response) error {
	return e.statusError(response, BodyStart(response, errorBodyRead))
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
func (c *httpConn) networkError(err error) error {
	err = WithoutURL(err)
	if _, explained := errors.AsType[*fault.Error](err); explained || errors.Is(err, context.Canceled) {
		return err
	}
	opErr, isNet := errors.AsType[*net.OpError](err)
	wasCutOff := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		isNet && (opErr.Op == "read" || opErr.Op == "write")
	if !wasCutOff {
		return fault.Unreachable.Errorf("cannot reach %s: %w", c.endpoint, err).
			WithHint("%s", cmp.Or(tlsHint(err), "check the address, and that the server is running"))
	}
	broken := fault.Unreachable.Errorf("%w: %s: %w", ErrBroken, c.endpoint, err)
	if c.endpoint.URL.Scheme == "http" && !c.hasResponded.Load() {
		broken.Hint = "a server that expects TLS hangs up like this; if this one does, " + useHTTPS
	}
	return broken
}
