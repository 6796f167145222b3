package server

import (
	"context"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// Path is where the MCP endpoint is.
const Path = "/mcp"

// Listener is an HTTP address that lets in only those who may use it.
type Listener struct {
	net.Listener
	token string
}

// Listen binds an address. A bare port means loopback, and any other host needs a token.
func Listen(address, token string) (*Listener, error) {
	if !strings.Contains(strings.TrimPrefix(address, ":"), ":") {
		address = "127.0.0.1:" + strings.TrimPrefix(address, ":")
	}
	host, _, err := net.SplitHostPort(address)
	if err == nil && token == "" && !transport.IsLoopback(host) {
		return nil, fault.Usage.Errorf("anyone who can reach %s could use the server", address).
			WithHint("require a bearer token with --token, or listen on 127.0.0.1")
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fault.Usage.Errorf("%w", err).WithHint("--http takes a port or host:port; port 0 picks a free one")
	}
	return &Listener{listener, token}, nil
}

// URL returns the address of the endpoint.
func (l *Listener) URL() string { return "http://" + l.Addr().String() + Path }

// serve runs an MCP handler until ctx ends.
func (l *Listener) serve(ctx context.Context, handler http.Handler) error {
	guarded := func(w http.ResponseWriter, r *http.Request) {
		status, reason := l.judge(r)
		if status == http.StatusOK {
			handler.ServeHTTP(w, r)
			return
		}
		if status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		badRequest(status, reason).write(w, rawjson.Null)
	}
	return ServeUntil(ctx, l, guarded)
}

// ServeUntil answers HTTP requests until ctx ends, which also ends those under way.
func ServeUntil(ctx context.Context, l net.Listener, handler http.HandlerFunc) error {
	server := &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       idleClient,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(l); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// judge keeps out web pages, which a browser lets send requests to loopback,
// also under a name that DNS rebinding has pointed there.
func (l *Listener) judge(r *http.Request) (status int, reason string) {
	host := (&url.URL{Host: r.Host}).Hostname()
	origin, err := url.Parse(r.Header.Get("Origin"))
	isLocalOrigin := err == nil && transport.IsLoopback(origin.Hostname())
	switch {
	case l.token == "" && !transport.IsLoopback(host):
		return http.StatusForbidden, "the Host header must name loopback"
	case r.Header.Get("Origin") != "" && !isLocalOrigin:
		return http.StatusForbidden, "requests from this Origin are not allowed"
	case l.token != "" && !l.hasToken(r):
		return http.StatusUnauthorized, "send the proxy's token as 'Authorization: Bearer ...'"
	case r.URL.Path != Path && r.URL.Path != "/":
		return http.StatusNotFound, "the endpoint is " + Path
	}
	return http.StatusOK, ""
}

func (l *Listener) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(token), []byte(l.token)) == 1
}
