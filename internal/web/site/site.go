// Package site is a web server on loopback for one person's browser.
//
// Its pages can run programs, and any other page in that browser can send requests to loopback. So every address
// starts with a token that is made for the run. The token is in no cookie, since cookies ignore ports, and the
// browser is told to send no referrer. A request under another host's name, or from another origin, is refused.
package site

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/server"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/sys/browser"
)

//go:embed base.css
var files embed.FS

// Site serves what is mounted on it. Patterns and handlers see paths without the token.
type Site struct {
	*http.ServeMux
	listener net.Listener
	token    string
	tickets  sync.Map // from a path that works once to the one that it leads to
}

// Listen binds a port on loopback. Port 0 picks a free one.
func Listen(port int) (*Site, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return nil, fault.Usage.Errorf("%w", err).WithHint("choose another --port, or leave it out for a free one")
	}
	s := &Site{ServeMux: http.NewServeMux(), listener: listener, token: rand.Text()}
	s.Handle("GET /base.css", http.FileServerFS(files))
	return s, nil
}

// Origin returns the scheme, host and port.
func (s *Site) Origin() string { return "http://" + s.listener.Addr().String() }

// Path puts the token before a path that starts with a slash.
func (s *Site) Path(path string) string { return "/" + s.token + path }

// URL returns the whole address of a path that starts with a slash.
func (s *Site) URL(path string) string { return s.Origin() + s.Path(path) }

// Open shows a path in the user's browser. Other users can read a command line, so the browser is started on an
// address that works once, and not on the token.
func (s *Site) Open(path string) error {
	ticket := "/" + rand.Text()
	s.tickets.Store(ticket, s.Path(path))
	return browser.Open(&url.URL{Scheme: "http", Host: s.listener.Addr().String(), Path: ticket})
}

// Serve answers requests until ctx ends.
func (s *Site) Serve(ctx context.Context) error { return server.ServeUntil(ctx, s.listener, s.guard) }

// AllowFrames sets a response's content security policy to the strict one, with frames from this source.
func AllowFrames(w http.ResponseWriter, source string) {
	w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; "+
		"img-src 'self'; media-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "+
		"frame-ancestors 'self'; frame-src "+source)
}

// maxBody bounds what a page may send.
const maxBody = 64 << 20

func (s *Site) guard(w http.ResponseWriter, r *http.Request) {
	AllowFrames(w, "'self'")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	w.Header().Set("Cache-Control", "no-store")

	origin := r.Header.Get("Origin")
	token, _, hasPath := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch {
	case !transport.IsLoopback((&url.URL{Host: r.Host}).Hostname()): // as under a name that was pointed here
		http.Error(w, "The Host header must name loopback.", http.StatusForbidden)
	case origin != "" && origin != "http://"+r.Host:
		http.Error(w, "Requests from another origin are refused.", http.StatusForbidden)
	case hasPath && subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) == 1:
		http.StripPrefix(s.Path(""), http.MaxBytesHandler(s.ServeMux, maxBody)).ServeHTTP(w, r)
	default:
		s.redeem(w, r)
	}
}

func (s *Site) redeem(w http.ResponseWriter, r *http.Request) {
	if path, isTicket := s.tickets.LoadAndDelete(r.URL.Path); isTicket {
		http.Redirect(w, r, path.(string), http.StatusSeeOther)
		return
	}
	http.Error(w, "Open the whole address that mcpry printed. It changes with each run.", http.StatusForbidden)
}
