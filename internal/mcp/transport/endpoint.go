package transport

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"mime"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/secret"
)

// Binding is one of the two ways to speak MCP over HTTP.
type Binding string

// The bindings. The zero one tries Streamable HTTP, then HTTP+SSE.
const (
	Streamable Binding = "http"
	LegacySSE  Binding = "sse"
)

// The media types of an MCP response.
const (
	MediaJSON   = "application/json"
	MediaEvents = "text/event-stream"
)

// Endpoint is a server at a URL.
type Endpoint struct {
	URL     *url.URL
	Binding Binding
	Header  http.Header // the user's; sent to the URL's origin only
	// Network makes the round tripper of one connection, which may log in.
	Network func(tap wire.Tap) (http.RoundTripper, error)
}

// String returns the URL with its credentials masked.
func (e *Endpoint) String() string { return secret.MaskURL(e.URL.String()) }

// Origin returns a URL's scheme, host and port in one spelling.
func Origin(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), port)
}

// IsLoopback reports whether a host name or address can only mean this computer.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// originGuard adds the user's headers, keeps cookies and shows requests to the tap. It sees that each origin gets
// only the credentials that are meant for it.
type originGuard struct {
	endpoint *Endpoint
	origin   string
	next     http.RoundTripper
	tap      wire.Tap
	cookies  cookieJars
}

func (g *originGuard) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL != g.endpoint.URL && Origin(request.URL) != g.origin {
		request = request.Clone(request.Context())
		for _, name := range []string{"Authorization", "Referer"} { // Referer repeats the query
			request.Header.Del(name)
		}
	} else if len(g.endpoint.Header) > 0 {
		request = request.Clone(request.Context())
		maps.Copy(request.Header, g.endpoint.Header)
		request.Host = cmp.Or(g.endpoint.Header.Get("Host"), request.Host)
	}
	request = g.cookies.addTo(request)
	g.tap.Detail(func() string {
		address := secret.MaskURL(request.URL.String())
		return fmt.Sprintf("> %s %s%s", request.Method, address, showHeader(request.Header))
	})
	response, err := g.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	g.tap.Detail(func() string {
		return fmt.Sprintf("< %s%s", response.Status, showHeader(response.Header))
	})
	g.cookies.keep(request.URL, response)
	// Go follows a 301 or 302 with a GET, which would drop the message.
	if response.StatusCode == http.StatusMovedPermanently || response.StatusCode == http.StatusFound {
		if location, err := response.Location(); err == nil && location.Hostname() == request.URL.Hostname() {
			response.StatusCode = http.StatusTemporaryRedirect
		}
	}
	return response, nil
}

func showHeader(header http.Header) string {
	var shown strings.Builder
	for _, name := range slices.Sorted(maps.Keys(header)) {
		fmt.Fprintf(&shown, "\n  %s: %s", name, secret.MaskHeader(name, header[name]))
	}
	return shown.String()
}

func (g *originGuard) CloseIdleConnections() {
	(&http.Client{Transport: g.next}).CloseIdleConnections()
}

const maxRedirects = 10

func checkRedirect(request *http.Request, via []*http.Request) error {
	downgrade := via[0].URL.Scheme == "https" && request.URL.Scheme != "https"
	if len(via) >= maxRedirects || request.Method != via[0].Method || downgrade {
		return http.ErrUseLastResponse
	}
	return nil
}

// MediaType returns a response's content type without its parameters.
func MediaType(response *http.Response) string {
	declared := response.Header.Get("Content-Type")
	if declared == MediaJSON || declared == MediaEvents {
		return declared
	}
	media, _, _ := mime.ParseMediaType(declared)
	return media
}

// cookieJars keeps the cookies of one connection, such as those by which a load balancer finds its session.
// Each origin has a jar of its own, since one jar would share cookies among ports and among sibling hosts.
type cookieJars struct {
	inUse    atomic.Bool
	byOrigin sync.Map // to *cookiejar.Jar
}

func (j *cookieJars) of(u *url.URL) *cookiejar.Jar {
	empty, _ := cookiejar.New(nil) // it never fails
	jar, _ := j.byOrigin.LoadOrStore(Origin(u), empty)
	return jar.(*cookiejar.Jar)
}

func (j *cookieJars) keep(from *url.URL, response *http.Response) {
	if cookies := response.Cookies(); len(cookies) > 0 {
		j.of(from).SetCookies(from, cookies)
		j.inUse.Store(true)
	}
}

// addTo returns the request with its origin's cookies. One that the user gave by hand wins.
func (j *cookieJars) addTo(request *http.Request) *http.Request {
	if !j.inUse.Load() {
		return request
	}
	withCookies := request.Clone(request.Context())
	for _, cookie := range j.of(request.URL).Cookies(request.URL) {
		if len(request.CookiesNamed(cookie.Name)) == 0 {
			withCookies.AddCookie(cookie)
		}
	}
	return withCookies
}

// Manual builds the requests that an HTTP connection would send, and leaves
// it to the caller to alter them and to read the responses.
type Manual struct{ conn *httpConn }

// Endpoint returns the server that the requests go to.
func (m *Manual) Endpoint() *Endpoint { return m.conn.endpoint }

// Binding returns the binding that the connection settled on.
func (m *Manual) Binding() Binding {
	if m.conn.postURL.Load() != nil {
		return LegacySSE
	}
	return Streamable
}

// Post returns the request that carries a message.
func (m *Manual) Post(ctx context.Context, message *jsonrpc.Message) *http.Request {
	return m.conn.newPost(ctx, message)
}

// Bodiless returns a GET or DELETE.
func (m *Manual) Bodiless(ctx context.Context, method string) *http.Request {
	return m.conn.newRequest(ctx, method, MediaEvents, true)
}

// Do sends a request with the user's headers and login.
func (m *Manual) Do(request *http.Request) (*http.Response, error) { return m.conn.do(request) }
