package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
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
	case status.Code == http.StatusInternalServerError:
		err.Hint = "the fault is at the server's end, and its log should say why"
	case status.Code > http.StatusInternalServerError || status.Code == http.StatusTooManyRequests:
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

// tlsHint says how to cure a failure to agree on TLS, and returns "" for any other error.
func tlsHint(err error) string {
	if mismatch, ok := errors.AsType[x509.HostnameError](err); ok {
		return hostnameHint(mismatch.Certificate)
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok {
		if invalid.Reason == x509.Expired {
			return "if this computer's clock is right, the server needs a new certificate; no flag gets round that"
		}
		return "the server needs a sound certificate; no flag gets round that"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "if you trust who issued its certificate, name that authority's PEM file with --cacert FILE"
	}
	if _, isNotTLS := errors.AsType[tls.RecordHeaderError](err); isNotTLS || errors.Is(err, http.ErrSchemeMismatch) {
		return "it does not speak TLS on that port; write http:// in place of https://"
	}
	// The alerts of crypto/tls, and net/http's complaint about one, have no types of their own.
	text := err.Error()
	alert, isNet := errors.AsType[*net.OpError](err)
	switch {
	case strings.Contains(text, `malformed HTTP response "\x15\x03`):
		return useHTTPS
	case !isNet || alert.Op != "remote error":
		return ""
	case strings.Contains(text, "certificate"):
		return "it wants a client certificate that it trusts; name one with --cert FILE and --key FILE"
	case strings.Contains(text, "handshake failure"):
		return "it may want a client certificate; name one with --cert FILE and --key FILE"
	}
	return "it refused the TLS handshake; check the host name, and that it offers TLS 1.2 or later"
}

func hostnameHint(certificate *x509.Certificate) string {
	const shown = 5
	names := slices.Clone(certificate.DNSNames)
	for _, address := range certificate.IPAddresses {
		names = append(names, address.String())
	}
	if len(names) == 0 {
		return "the server needs a certificate that has its name as a subjectAltName"
	}
	return "put a name that its certificate is for in the URL: " + strings.Join(names[:min(len(names), shown)], ", ")
}

const plainEncodingHint = "ask for no compression with -H 'Accept-Encoding: identity'"

// compression returns the way in which a body is still compressed, if any. net/http has undone the gzip that
// it asked for. Other values, such as the utf-8 that some servers put here, leave the body readable.
func compression(response *http.Response) string {
	declared := strings.ToLower(response.Header.Get("Content-Encoding"))
	for name := range strings.SplitSeq(declared, ",") {
		if slices.Contains([]string{"br", "compress", "deflate", "gzip", "x-gzip", "zstd"}, strings.TrimSpace(name)) {
			return declared
		}
	}
	return ""
}

// checkEncoding refuses a reply that is still compressed, and has one that fails to unpack say so.
func (e *Endpoint) checkEncoding(response *http.Response) error {
	if response.Uncompressed {
		response.Body = unpackedBody{response.Body}
	}
	encoding := compression(response)
	if encoding == "" || response.StatusCode != http.StatusOK || response.ContentLength == 0 {
		return nil
	}
	_ = response.Body.Close()
	hint := plainEncodingHint + "; if that changes nothing, the fault is the server's or its proxy's"
	if asked := e.Header.Get("Accept-Encoding"); asked != "" && asked != "identity" {
		hint = "leave out the Accept-Encoding header, and mcpry asks for what it can unpack"
	}
	return fault.Unreachable.Errorf("%s sent a reply with Content-Encoding: %s, which mcpry did not ask for",
		e, encoding).WithHint("%s", hint)
}

// unpackedBody is a body that net/http takes out of gzip.
type unpackedBody struct{ io.ReadCloser }

func (b unpackedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, context.Canceled) {
		err = fault.Unreachable.Errorf("%w: %w, in a body with Content-Encoding: gzip", ErrBroken, err).
			WithDetails("if this happens each time, " + plainEncodingHint)
	}
	return n, err
}
