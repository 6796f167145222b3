package auth

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"mcpry/internal/mcp/transport"
	"mcpry/internal/secret"
	"mcpry/internal/sys/browser"
)

// stepTimeout bounds each request that a login makes.
const stepTimeout = 30 * time.Second

// IsConfidential reports whether what is sent to a URL stays off the open network.
func IsConfidential(u *url.URL) bool {
	return u.Scheme == "https" && u.Hostname() != "" || u.Scheme == "http" && isLoopback(u)
}

// isLoopback is stricter than transport's: net/http sends LOCALHOST, so spelt, to the proxy.
func isLoopback(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return err == nil && address.IsLoopback() || u.Hostname() == "localhost"
}

// checkAddress vets a URL that came from a server. Only a server on loopback
// may name plain HTTP there: any other could use it to reach local services.
func (t *Transport) checkAddress(u *url.URL) error {
	if !IsConfidential(u) || u.Scheme != "https" && !isLoopback(t.Server) {
		return fmt.Errorf("refused %s, which is not an https URL", secret.MaskURL(u.String()))
	}
	return nil
}

// parsePage vets an address that a person or a secret will be sent to.
func (t *Transport) parsePage(address string) (*url.URL, error) {
	page, err := browser.Parse(address)
	if err != nil {
		return nil, err
	}
	return page, t.checkAddress(page)
}

func (t *Transport) checkEndpoints(p *provider, addresses ...string) error {
	for _, address := range addresses {
		if _, err := t.parsePage(address); err != nil {
			return failure("the metadata of %s: %w", p.Issuer, err)
		}
	}
	return nil
}

// web returns the client for a login's own requests. It never adds the access token.
func (t *Transport) web() *http.Client {
	return &http.Client{Transport: loginRequests{t}, Timeout: stepTimeout, CheckRedirect: checkRedirect}
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	const maxRedirects = 10
	if len(via) >= maxRedirects {
		return errors.New("too many redirects")
	}
	first := via[0]
	staysPut := next.Method == first.Method && transport.Origin(next.URL) == transport.Origin(first.URL)
	if first.Method != http.MethodGet && !staysPut {
		return http.ErrUseLastResponse // its body holds secrets
	}
	return nil
}

// loginRequests vets each address, and shows each request as a step.
type loginRequests struct{ *Transport }

func (t loginRequests) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.checkAddress(request.URL); err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "mcpry")
	request.Header.Set("Accept", cmp.Or(request.Header.Get("Accept"), transport.MediaJSON))
	request.Header.Del("Referer")
	if transport.Origin(request.URL) == t.origin { // a gateway in front of the server wants them here too
		for name, values := range t.Header {
			if request.Header[name] == nil {
				request.Header[name] = values
			}
		}
		request.Host = cmp.Or(t.Header.Get("Host"), request.Host)
	}
	response, err := t.next.RoundTrip(request)
	if err == nil {
		t.stepf("%s %s: %s", request.Method, secret.MaskURL(request.URL.String()), response.Status)
	}
	return response, err
}

func (t *Transport) stepf(format string, args ...any) { t.tap.Stepf("login: "+format, args...) }

func trimmedPath(u *url.URL) string { return strings.TrimRight(u.EscapedPath(), "/") }

// site returns a URL's scheme and host, as a resource indicator spells them.
func site(u *url.URL) string { return u.Scheme + "://" + strings.ToLower(u.Host) }
