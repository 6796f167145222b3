package e2e

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"mcpry/internal/testkit"
)

// loginBrowser is a user who agrees to everything.
var loginBrowser = program("login-browser", agreeInBrowser)

func agreeInBrowser() {
	response, err := http.Get(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	_ = response.Body.Close()
}

// loginSite is an MCP server and, on another origin, its authorization server.
// All secrets that it issues start with "SECRET".
type loginSite struct {
	URL, Issuer  string
	mcp, issuing *httptest.Server

	mu sync.Mutex
	// Set these through change.
	resource, metadata map[string]any
	life               int                                           // of a token, in seconds
	intercept          func(http.ResponseWriter, *http.Request) bool // sees each request first; true if it has answered
	answer             func(url.Values)                              // edits the redirect

	takesNoResource bool
	refreshNeeds    string // a parameter of the login page, without which there is no refresh token

	requests []string // "METHOD /path", or the grant type for /token
	codes    map[string]url.Values
	access   map[string]string // token to scope
	refresh  map[string]string
}

const loginClientSecret = "SECRET-of-app"

// parrot repeats the token that it was called with.
func parrot(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	return nil, errors.New("you sent " + call.Extra.Header.Get("Authorization"))
}

func newLoginSite(t *testing.T) *loginSite {
	s := &loginSite{
		life:    3600,
		codes:   map[string]url.Values{},
		access:  map[string]string{},
		refresh: map[string]string{},
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "guarded", Version: "1"}, nil)
	for _, name := range []string{"hello", "write"} {
		sayName := func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: name}}}, nil, nil
		}
		mcp.AddTool(server, &mcp.Tool{Name: name}, sayName)
	}
	server.AddTool(&mcp.Tool{Name: "parrot", InputSchema: json.RawMessage(`{"type":"object"}`)}, parrot)
	get := func(*http.Request) *mcp.Server { return server }
	own := http.NewServeMux()
	own.Handle("/mcp", s.guard(mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{Stateless: true})))
	own.Handle("/session", s.guard(mcp.NewStreamableHTTPHandler(get, nil)))
	own.Handle("/sse", s.guard(mcp.NewSSEHandler(get, nil)))
	own.Handle("GET /.well-known/oauth-protected-resource", s.publish(&s.resource))

	issuing := http.NewServeMux()
	// The last place that a client looks.
	issuing.Handle("GET /tenant/.well-known/openid-configuration", s.publish(&s.metadata))
	issuing.Handle("GET /authorize", s.locked(s.authorize))
	issuing.Handle("POST /token", s.locked(s.token))
	issuing.Handle("POST /device", s.locked(s.device))
	issuing.HandleFunc("POST /register", func(w http.ResponseWriter, _ *http.Request) {
		loginReply(w, 201, map[string]any{"client_id": "registered"})
	})
	issuing.Handle("POST /revoke", s.locked(func(_ http.ResponseWriter, r *http.Request) {
		delete(s.refresh, r.FormValue("token"))
		delete(s.access, r.FormValue("token"))
	}))

	s.mcp, s.issuing = s.serve(t, own), s.serve(t, issuing)
	at := s.issuing.URL
	s.URL, s.Issuer = s.mcp.URL+"/mcp", at+"/tenant"
	s.change(func() {
		s.resource = map[string]any{
			"resource":              s.mcp.URL + "/",
			"authorization_servers": []string{s.Issuer},
			"scopes_supported":      []string{"read"},
		}
		s.metadata = map[string]any{
			"issuer":                           s.Issuer,
			"authorization_endpoint":           at + "/authorize",
			"token_endpoint":                   at + "/token",
			"registration_endpoint":            at + "/register",
			"revocation_endpoint":              at + "/revoke",
			"code_challenge_methods_supported": []string{"S256"},
		}
	})
	return s
}

// newLogin starts a parallel test with a site, and a user whose browser agrees.
func newLogin(t *testing.T) (*testkit.User, *loginSite) {
	s := newLoginSite(t) // first, so that it outlives the user's processes
	u := newUser(t)
	u.Env = append(u.Env, "BROWSER="+loginBrowser)
	return u, s
}

func (s *loginSite) serve(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Method+" "+r.URL.Path)
		intercept := s.intercept
		s.mu.Unlock()
		if intercept == nil || !intercept(w, r) {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func (s *loginSite) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
}

// on answers one kind of request in the site's place.
func (s *loginSite) on(request string, handler http.HandlerFunc) {
	s.change(func() {
		s.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			matches := r.Method+" "+r.URL.Path == request
			if matches {
				handler(w, r)
			}
			return matches
		}
	})
}

func (s *loginSite) locked(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { s.change(func() { handler(w, r) }) }
}

func (s *loginSite) publish(document *map[string]any) http.HandlerFunc {
	return s.locked(func(w http.ResponseWriter, _ *http.Request) { loginReply(w, 200, *document) })
}

// expireTokens ends the access tokens behind the client's back.
func (s *loginSite) expireTokens() { s.change(func() { clear(s.access) }) }

func (s *loginSite) count(request string) (n int) {
	s.change(func() {
		n = len(slices.DeleteFunc(slices.Clone(s.requests), func(r string) bool { return r != request }))
	})
	return n
}

func (s *loginSite) saw(t *testing.T, want int, request string) {
	t.Helper()
	if got := s.count(request); got != want {
		t.Errorf("saw %q %d times, want %d", request, got, want)
	}
}

func (s *loginSite) guard(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		s.mu.Lock()
		scope, valid := s.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
		s.mu.Unlock()
		switch {
		case !valid:
			w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
			http.Error(w, "no good: "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		case strings.Contains(string(body), `"name":"write"`) && !strings.Contains(scope, "write"):
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="write"`)
			w.WriteHeader(http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	}
}

func (s *loginSite) authorize(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	answer := url.Values{"code": {"SECRET" + rand.Text()}, "state": {query.Get("state")}, "iss": {s.Issuer}}
	s.codes[answer.Get("code")] = query
	s.requests = append(s.requests, fmt.Sprintf("%s asks for %s", query.Get("client_id"), query.Get("scope")))
	if s.answer != nil {
		s.answer(answer)
	}
	http.Redirect(w, r, query.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
}

// offerDevices adds the device flow. Call it through change.
func (s *loginSite) offerDevices() {
	s.metadata["device_authorization_endpoint"] = s.issuing.URL + "/device"
}

// device gives out a code, which the user enters at once.
func (s *loginSite) device(w http.ResponseWriter, r *http.Request) {
	if s.refusesClient(w, r) {
		return
	}
	code := "SECRET" + rand.Text()
	s.codes[code] = r.Form
	loginReply(w, 200, map[string]any{
		"device_code": code, "user_code": "WDJB-MJHT", "verification_uri": s.issuing.URL + "/activate", "interval": 1,
	})
}

func (s *loginSite) refusesClient(w http.ResponseWriter, r *http.Request) bool {
	id, secret, _ := r.BasicAuth()
	refused := (r.FormValue("client_id") == "app" || id == "app") && secret != loginClientSecret
	if refused {
		loginReply(w, 401, map[string]any{"error": "invalid_client", "error_description": "not " + secret})
	}
	return refused
}

func (s *loginSite) hasRightResource(form url.Values) bool {
	if s.takesNoResource {
		return !form.Has("resource")
	}
	return form.Get("resource") == s.resource["resource"]
}

func (s *loginSite) token(w http.ResponseWriter, r *http.Request) {
	grant := r.FormValue("grant_type")
	s.requests = append(s.requests, grant)
	if s.refusesClient(w, r) {
		return
	}
	if !s.hasRightResource(r.Form) {
		loginReply(w, 400, map[string]any{"error": "invalid_target"})
		return
	}
	scope, valid, lasts := r.FormValue("scope"), false, true
	switch grant {
	case "authorization_code":
		asked := s.codes[r.FormValue("code")]
		scope = asked.Get("scope")
		valid = asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) &&
			asked.Get("redirect_uri") == r.FormValue("redirect_uri") && s.hasRightResource(asked)
		lasts = s.refreshNeeds == "" || asked.Has(s.refreshNeeds)
	case "urn:ietf:params:oauth:grant-type:device_code":
		asked := s.codes[r.FormValue("device_code")]
		scope = asked.Get("scope")
		valid = s.hasRightResource(asked)
	case "refresh_token":
		scope, valid = s.refresh[r.FormValue("refresh_token")]
		delete(s.refresh, r.FormValue("refresh_token"))
	case "client_credentials":
		id, _, _ := r.BasicAuth()
		valid = id == "app"
		lasts = false
	}
	if !valid {
		s.requests = append(s.requests, "invalid_grant")
		loginReply(w, 400, map[string]any{"error": "invalid_grant"})
		return
	}
	access, refresh := "SECRET"+rand.Text(), "SECRET"+rand.Text()
	reply := map[string]any{"access_token": access, "token_type": "bearer", "expires_in": s.life}
	s.access[access] = scope
	if lasts {
		reply["refresh_token"] = refresh
		s.refresh[refresh] = scope
	}
	loginReply(w, 200, reply)
}

func loginReply(w http.ResponseWriter, status int, body map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
