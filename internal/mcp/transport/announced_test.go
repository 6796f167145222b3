package transport

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestEndpointAt(t *testing.T) {
	for _, c := range []struct {
		route  string
		status int
		want   string
	}{
		{"GET /mcp", http.StatusNotAcceptable, "/mcp"},
		{"POST /mcp", http.StatusNotAcceptable, "/mcp"},
		{"GET /sse", http.StatusBadRequest, "/sse"},
		{"POST /mcp", http.StatusMethodNotAllowed, ""},
		{"POST /mcp", http.StatusOK, ""},
		{"GET /login", http.StatusBadRequest, ""},
	} {
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method+" "+r.URL.Path == c.route {
				w.WriteHeader(c.status)
			} else {
				http.NotFound(w, r)
			}
		}))
		address, _ := url.Parse(site.URL)
		if got := strings.TrimPrefix(endpointAt(address), site.URL); got != c.want {
			t.Errorf("with %d at %s, got %q, want %q", c.status, c.route, got, c.want)
		}
		site.Close()
	}
}
