package auth

import (
	"errors"
	"net/url"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/zalando/go-keyring"
	"pgregory.net/rapid"

	"mcpry/internal/sys/userdir"
)

// newTestStore has a folder and a keyring of its own.
func newTestStore(t *testing.T) (_ store, path string) {
	t.Helper()
	keyring.MockInit()
	t.Setenv(KeyringVariable, "")
	t.Setenv(userdir.Variable, t.TempDir())
	s := newStore(mustParse("https://mcp.invalid/mcp?key=SECRET"), "label", nil)
	path, err := userdir.Prepare(s.name)
	if err != nil {
		t.Fatal(err)
	}
	return s, path
}

func mustParse(address string) *url.URL {
	u, err := url.Parse(address)
	if err != nil {
		panic(err)
	}
	return u
}

func TestKeyringHoldsAnyLoginAndNothingStale(t *testing.T) {
	s, path := newTestStore(t)
	rapid.Check(t, func(t *rapid.T) {
		token := "SECRET" + strings.Repeat(rapid.String().Draw(t, "piece"), rapid.IntRange(0, 900).Draw(t, "times"))
		want := &login{AccessToken: token, RefreshToken: "SECRET"}
		if place, err := s.save(t.Context(), want); err != nil || !strings.Contains(place, "keyring") {
			t.Fatalf("saved in %q: %v", place, err)
		}
		if got, err := s.load(t.Context()); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("loaded %v: %v", got, err)
		}
		if file, _ := os.ReadFile(path); strings.Contains(string(file), "SECRET") {
			t.Fatalf("the file holds a secret: %s", file)
		}
		r, _ := s.read()
		names, _ := keyring.ListUsers(keyringService)
		if len(names) != len(r.Keyring) {
			t.Fatalf("the keyring holds %v, and the file names %v", names, r.Keyring)
		}
		for _, name := range names {
			if part, _ := keyring.Get(keyringService, name); len(part) > 2560 || !utf8.ValidString(part) {
				t.Fatalf("a part of %d bytes that a real keyring would refuse", len(part))
			}
		}
	})
	err := s.remove(t.Context(), false)
	if names, _ := keyring.ListUsers(keyringService); err != nil || len(names) > 0 {
		t.Errorf("remove: %v, leaving %v", err, names)
	}
}

func TestKeyringThatFails(t *testing.T) {
	s, path := newTestStore(t)
	locked, want := errors.New("locked"), &login{AccessToken: "a"}
	keyring.MockInitWithError(locked)
	if got, err := s.load(t.Context()); got != nil || err != nil {
		t.Errorf("a server with no login reached the keyring: %v, %v", got, err)
	}

	keyring.MockInit()
	if _, err := s.save(t.Context(), want); err != nil {
		t.Fatal(err)
	}
	keyring.MockInitWithError(locked)
	if _, err := s.load(t.Context()); !errors.Is(err, locked) {
		t.Errorf("load: %v", err)
	}
	if err := s.remove(t.Context(), false); !errors.Is(err, locked) {
		t.Errorf("remove claims too much: %v", err)
	}
	if place, err := s.save(t.Context(), want); place != path || err != nil {
		t.Errorf("saved in %q: %v", place, err)
	}
	if got, err := s.load(t.Context()); !reflect.DeepEqual(got, want) {
		t.Errorf("loaded %v: %v", got, err)
	}
}

func TestVersion1StillOpens(t *testing.T) {
	const stored = `{"client":{"source":"user","id":"app","secret":"s","method":"client_secret_post",
			"keyFile":"/k","keyId":"1","redirectUri":"http://localhost:1/"},
		"grant":{"kind":"enterprise","tokenFile":"/t","idp":"https://idp.invalid","idpClientId":"i","idpSecret":"j"},
		"issuer":"https://as.invalid","resource":"https://mcp.invalid",
		"tokenUrl":"https://as.invalid/t","revocationUrl":"https://as.invalid/r",
		"scopes":["read"],"accessToken":"a","refreshToken":"r","expiry":"2027-01-02T03:04:05Z"}`
	want := &login{
		identity: identity{
			client{fromUser, "app", "s", methodPost, "/k", "1", "http://localhost:1/"},
			grant{byEnterprise, "/t", "https://idp.invalid", "i", "j"},
		},
		Issuer:        "https://as.invalid",
		Resource:      "https://mcp.invalid",
		TokenURL:      "https://as.invalid/t",
		RevocationURL: "https://as.invalid/r",
		Scopes:        []string{"read"},
		AccessToken:   "a",
		RefreshToken:  "r",
		Expiry:        time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC),
	}
	s, path := newTestStore(t)
	if !strings.HasSuffix(path, "6dc846c6f8793cddffd4954f85d5974c.json") {
		t.Errorf("the login has moved to %s", path)
	}
	_ = keyring.Set("mcpry", "x", stored[:9])
	_ = keyring.Set("mcpry", "y", stored[9:])
	for _, file := range []string{`{"version":1,"login":` + stored + `}`, `{"version":1,"keyring":["x","y"]}`} {
		_ = os.WriteFile(path, []byte(file), 0o600)
		if got, err := s.load(t.Context()); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v: %v", file, got, err)
		}
	}
}

func TestSpellingsOfOneServerShareALogin(t *testing.T) {
	name := newStore(mustParse("https://mcp.invalid/mcp"), "", nil).name
	for address, same := range map[string]bool{
		"HTTPS://MCP.invalid:443/mcp/#top": true,
		"http://mcp.invalid/mcp":           false,
		"https://mcp.invalid:8443/mcp":     false,
		"https://mcp.invalid/MCP":          false,
		"https://mcp.invalid/mcp?tenant=b": false,
	} {
		if got := newStore(mustParse(address), "", nil).name == name; got != same {
			t.Errorf("%s shares it: %v", address, got)
		}
	}
}
