package auth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"mcpry/internal/mcp"
	"mcpry/internal/secret"
)

// inMemory is a network with no sockets.
type inMemory http.HandlerFunc

func (handle inMemory) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	handle(recorder, request)
	response := recorder.Result()
	response.Request = request
	return response, nil
}

// loggedIn returns an account whose stored token is "old", at a server that takes only "new".
func loggedIn(t *testing.T, expiry time.Time, tokenStatus int) (_ *Transport, refreshes *atomic.Int32) {
	t.Helper()
	s, _ := newTestStore(t)
	stored := &login{TokenURL: "https://as.invalid/token", AccessToken: "old", RefreshToken: "r", Expiry: expiry}
	stored.Grant.Kind = byPerson
	if _, err := s.save(t.Context(), stored); err != nil {
		t.Fatal(err)
	}
	refreshes = new(atomic.Int32)
	return connect(t, func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(time.Second)
		switch {
		case r.URL.Path == "/token":
			refreshes.Add(1)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(tokenStatus)
			_, _ = io.WriteString(w, `{"access_token":"new"}`)
		case r.Header.Get("Authorization") != "Bearer new":
			w.WriteHeader(http.StatusUnauthorized)
		}
	}), refreshes
}

// connect returns a connection to the server of newTestStore.
func connect(t *testing.T, network inMemory) *Transport {
	t.Helper()
	account, err := NewAccount(Config{
		Server:     mustParse("https://mcp.invalid/mcp?key=SECRET"),
		NewNetwork: func() http.RoundTripper { return network },
	})
	if err != nil {
		t.Fatal(err)
	}
	return account.Transport(nil)
}

func succeeds(network *Transport, method string) bool {
	header := http.Header{mcp.HeaderRevision: {"2025-11-25"}}
	response, err := network.RoundTrip(&http.Request{Method: method, URL: network.Server, Header: header})
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func TestConcurrentRequestsShareOneOutcome(t *testing.T) {
	for status, want := range map[int]int32{http.StatusOK: 50, http.StatusBadGateway: 0} {
		synctest.Test(t, func(t *testing.T) {
			network, refreshes := loggedIn(t, time.Time{}, status)
			var requests sync.WaitGroup
			var succeeded atomic.Int32
			for range 50 {
				requests.Go(func() {
					if succeeds(network, http.MethodPost) {
						succeeded.Add(1)
					}
				})
			}
			requests.Wait()
			if succeeded.Load() != want || refreshes.Load() != 1 {
				t.Errorf("%d succeeded after %d refreshes, want %d after 1", succeeded.Load(), refreshes.Load(), want)
			}
		})
	}
}

func TestStandingStreamRenewsOnlyAnExpiredToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network, refreshes := loggedIn(t, time.Now().Add(renewalMargin/2), http.StatusOK)
		if succeeds(network, http.MethodGet) {
			t.Error("a refused GET got a new token")
		}
		time.Sleep(renewalMargin)
		if succeeds(network, http.MethodDelete) || !succeeds(network, http.MethodGet) || refreshes.Load() != 1 {
			t.Errorf("want one refresh, by the GET; got %d", refreshes.Load())
		}
	})
}

func TestEachKindOfKeySigns(t *testing.T) {
	rsaKey, _ := rsa.GenerateKey(rand.Reader, 2048)
	p384, _ := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	_, edwards, _ := ed25519.GenerateKey(rand.Reader)
	for algorithm, key := range map[string]crypto.Signer{"RS256": rsaKey, "ES384": p384, "EdDSA": edwards} {
		der, _ := x509.MarshalPKCS8PrivateKey(key)
		text := string(pem.EncodeToMemory(&pem.Block{Type: "EC PARAMETERS", Bytes: []byte{6}})) +
			string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
		l := login{Issuer: "https://as.invalid"}
		l.Client = client{ID: "app", KeyID: "k1", KeyFile: filepath.Join(t.TempDir(), "key")}
		_ = os.WriteFile(l.Client.KeyFile, []byte(strings.ReplaceAll(text, "\n", "\r\n")), 0o600)
		assertion, err := l.signAssertion()
		if err != nil {
			t.Fatal(err)
		}
		token, err := jwt.Parse(assertion, func(*jwt.Token) (any, error) { return key.Public(), nil },
			jwt.WithValidMethods([]string{algorithm}), jwt.WithAudience(l.Issuer),
			jwt.WithIssuer("app"), jwt.WithSubject("app"), jwt.WithExpirationRequired())
		if err != nil || token.Header["kid"] != "k1" {
			t.Errorf("%s: %v, %v", algorithm, token, err)
		}
	}
}

func TestAddresses(t *testing.T) {
	server := mustParse("https://mcp.invalid/team/mcp")
	for resource, want := range map[string]bool{
		"https://MCP.invalid:443/team/mcp/": true, "https://mcp.invalid": true, "https://mcp.invalid/team": true,
		"https://mcp.invalid/te": false, "https://mcp.invalid/team/mcp/x": false,
		"http://mcp.invalid": false, "https://mcp.invalid.invalid": false, "mcp": false,
	} {
		if isWithin(server, resource) != want {
			t.Errorf("isWithin(%s) is %v", resource, !want)
		}
	}
	for address, want := range map[string]bool{
		"https://mcp.invalid": true, "http://localhost:1": true, "http://127.0.0.2": true, "http://[::1]:1": true,
		"http://mcp.invalid": false, "http://localhost.invalid": false, "http://127.0.0.1.invalid": false,
		"ftp://localhost": false, "https:mcp": false,
	} {
		if IsConfidential(mustParse(address)) != want {
			t.Errorf("IsConfidential(%s) is %v", address, !want)
		}
	}
}

func FuzzChallenge(f *testing.F) {
	f.Add(`Basic realm="a", Bearer error="invalid_token", scope="a b", error_description="not secret-0"`,
		"secret-0 is bad")
	f.Add(`Bearer realm="`, "line\nsecret-0")
	secret.Add("secret-0")
	f.Fuzz(func(t *testing.T, header, body string) {
		c := readChallenge(&http.Response{
			StatusCode: http.StatusUnauthorized,
			Header:     http.Header{"Www-Authenticate": {header}},
			Body:       io.NopCloser(strings.NewReader(body)),
			Request:    httptest.NewRequest(http.MethodPost, "/", nil),
		})
		if c == nil {
			return
		}
		shown := strings.Join(c.evidence, "")
		if strings.Contains(shown, "secret-0") || strings.Contains(shown, "\n") || len(shown) > 400 {
			t.Errorf("shows %q", shown)
		}
	})
}
