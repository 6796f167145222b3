package e2e

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"mcpry/internal/testkit"
)

// hintedFlags returns the flags that a failure's hint says to add.
func hintedFlags(t *testing.T, failed testkit.Result) []string {
	t.Helper()
	match := regexp.MustCompile(`hint: .*, add (--.*)`).FindStringSubmatch(failed.Exit(3).Stderr)
	if match == nil {
		t.Fatalf("no flag is named in:\n%s", failed.Stderr)
	}
	flags, err := shellquote.Split(match[1])
	if err != nil {
		t.Fatal(err)
	}
	return flags
}

// refuseWhen has the login page answer with an error where the query is not to its taste.
func (s *loginSite) refuseWhen(code string, dislikes func(url.Values) bool) {
	s.answer = func(answer url.Values) {
		if dislikes(s.codes[answer.Get("code")]) {
			answer.Set("error", code)
		}
	}
}

// oddProviders each depart from the standard in a way that one flag cures.
var oddProviders = map[string]struct {
	flag string
	edit func(*loginSite)
}{
	"S256 is not listed": {"--assume-pkce", func(s *loginSite) {
		delete(s.metadata, "code_challenge_methods_supported")
	}},
	"another issuer name": {"--accept-issuer", func(s *loginSite) {
		s.metadata["issuer"] = s.issuing.URL + "/{tenantid}/v2.0"
	}},
	"a resource that is no URL": {"--resource", func(s *loginSite) { s.resource["resource"] = "api://notes" }},
	"no resource at the page": {"--resource", func(s *loginSite) {
		s.takesNoResource = true
		s.refuseWhen("invalid_target", func(query url.Values) bool { return query.Has("resource") })
	}},
	"no resource at the token endpoint": {"--resource", func(s *loginSite) { s.takesNoResource = true }},
	"no login page": {"--device", func(s *loginSite) {
		delete(s.metadata, "authorization_endpoint")
		s.offerDevices()
	}},
}

func TestLoginHintsWorkAndAreKept(t *testing.T) {
	for name, provider := range oddProviders {
		t.Run(name, func(t *testing.T) {
			u, s := newLogin(t)
			s.change(func() { provider.edit(s) })
			flags := hintedFlags(t, u.Run("login", s.URL))
			if flags[0] != provider.flag {
				t.Fatalf("the hint names %v", flags)
			}
			u.Run(append([]string{"login", s.URL}, flags...)...).Exit(0).Out("Logged in")
			s.expireTokens()
			u.Run("call", s.URL, "hello").Prints("hello\n")
			s.saw(t, 1, "refresh_token")
			u.Run("login", s.URL).Exit(0)

			u.Run("logout", s.URL).Exit(0)
			u.Run("login", s.URL).Exit(3).Err(provider.flag)
		})
	}
}

func TestLoginOffersToGoOnOnATerminal(t *testing.T) {
	for name, provider := range oddProviders {
		t.Run(name, func(t *testing.T) {
			u, s := newLogin(t)
			s.change(func() { provider.edit(s) })
			question := "Go on with " + provider.flag
			u.Terminal("call", s.URL, "hello").Expect(question, "[y/N]").Type("\r").Expect("hint:").Wait().Exit(3)
			if files := loginFiles(u); files != nil {
				t.Errorf("a login that was declined left %v", files)
			}
			u.Terminal("call", s.URL, "hello").Expect(question, "[y/N]").Type("y\r").Expect("\nhello\n").Wait().Exit(0)
			u.Run("login", s.URL).Exit(0)
		})
	}
}

func TestLoginWaiversDoNotFollowAServerToAnotherIssuer(t *testing.T) {
	u, s := newLogin(t)
	const alias = "https://alias.invalid"
	s.change(func() { s.metadata["issuer"] = alias })
	u.Run("login", s.URL, "--accept-issuer", "https://other.invalid").Exit(3).Err("for another issuer")
	u.Env = append(u.Env, "MCPRY_CLIENT_SECRET="+loginClientSecret)
	u.Run("login", s.URL, "--accept-issuer", alias, "--client-id", "app").Exit(0)

	other := newLoginSite(t)
	other.change(func() { other.metadata["issuer"] = alias })
	s.change(func() { s.resource["authorization_servers"] = []string{other.Issuer} })
	u.Run("login", s.URL).Exit(3).Err("for another issuer")
	u.Run("login", s.URL, "--accept-issuer", alias).Exit(3).Err("your credentials are for " + s.Issuer)
	other.saw(t, 0, "GET /authorize")
}

func TestLoginForOneResourceDoesNotServeAnother(t *testing.T) {
	u, s := newLogin(t)
	u.Run("login", s.URL).Exit(0)
	u.Run("call", s.URL, "hello", "--resource", "api://notes").Exit(3).Err("mcpry login", "--resource api://notes")
}

func TestLoginSendsScopesAsTyped(t *testing.T) {
	u, s := newLogin(t)
	s.change(func() {
		s.metadata["scopes_supported"] = []string{"offline_access"}
		s.refuseWhen("access_denied", func(query url.Values) bool { return query.Has("prompt") })
	})
	u.Run("login", s.URL, "--scope", "read").Exit(0)
	s.saw(t, 1, "GET /authorize")
	s.saw(t, 1, "registered asks for read")

	// So the command that a script is told to run must ask for a refresh token itself.
	u.Run("login", s.URL).Exit(0)
	u.Run("call", s.URL, "write").Exit(3).Err("--scope 'read write' --scope offline_access")
	u.Run("login", s.URL, "--scope", "read write", "--scope", "offline_access").Exit(0)
	u.Run("call", s.URL, "write").Prints("write\n")
}

func TestLoginDropsAdditionsThatAreRefused(t *testing.T) {
	asksOffline := func(query url.Values) bool { return strings.Contains(query.Get("scope"), "offline_access") }
	asksConsent := func(query url.Values) bool { return query.Get("prompt") == "consent" }
	for name, c := range map[string]struct {
		code                 string
		dislikes             func(url.Values) bool
		exit                 int
		withOffline, without int
	}{
		"the scope":               {"invalid_scope", asksOffline, 0, 1, 1},
		"the scope, worded oddly": {"invalid_request", asksOffline, 0, 2, 1},
		"the prompt":              {"access_denied", asksConsent, 0, 2, 0},
		"the user says no":        {"access_denied", func(url.Values) bool { return true }, 3, 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			u, s := newLogin(t)
			s.change(func() {
				s.metadata["scopes_supported"] = []string{"offline_access"}
				s.refuseWhen(c.code, c.dislikes)
			})
			u.Run("login", s.URL).Exit(c.exit).Err("trying again without")
			s.saw(t, c.withOffline, "registered asks for read offline_access")
			s.saw(t, c.without, "registered asks for read")
			s.saw(t, 1, "POST /register")
		})
	}
}

// Keycloak lets the user log in, and only then refuses the code.
func TestLoginDropsAScopeThatTheTokenEndpointRefuses(t *testing.T) {
	u, s := newLogin(t)
	s.change(func() { s.metadata["scopes_supported"] = []string{"offline_access"} })
	s.on("POST /token", s.locked(func(w http.ResponseWriter, r *http.Request) {
		if s.codes[r.FormValue("code")].Get("scope") == "read" {
			s.token(w, r)
			return
		}
		loginReply(w, 400, map[string]any{"error": "not_allowed", "error_description": "Offline tokens not allowed"})
	}))
	u.Run("login", s.URL).Exit(0).Err("trying again without offline_access")
	u.Run("call", s.URL, "hello").Prints("hello\n")
}

func TestLoginParamIsHintedSentAndKept(t *testing.T) {
	u, s := newLogin(t)
	s.change(func() { s.refreshNeeds = "access_type" })
	hint := regexp.MustCompile(`--login-param \S+`).FindString(u.Run("login", s.URL).Out("cannot be refreshed").Stderr)
	u.Run(append([]string{"login", s.URL}, strings.Fields(hint)...)...).Exit(0).Lacks("cannot be refreshed")
	u.Run("login", s.URL).Exit(0).Lacks("cannot be refreshed")
	s.expireTokens()
	u.Run("call", s.URL, "hello").Prints("hello\n")
}

func TestLoginOnAnotherDevice(t *testing.T) {
	u, s := newLogin(t)
	u.Run("login", s.URL, "--device").Exit(3).Err("no login with a code", "--no-browser")
	s.change(s.offerDevices)
	u.Env = append(u.Env, "MCPRY_CLIENT_SECRET="+loginClientSecret)
	u.Run("login", s.URL, "--device", "--client-id", "app", "--trace").Exit(0).
		Err(s.issuing.URL+"/activate", "WDJB-MJHT").Lacks("SECRET")
	u.Run("call", s.URL, "hello").Prints("hello\n")
	s.saw(t, 0, "GET /authorize")

	u.Run("login", s.URL, "--login-timeout", "50ms").Exit(4).Err("the code was not entered")
	s.on("POST /token", func(w http.ResponseWriter, r *http.Request) {
		loginReply(w, 400, map[string]any{"error": "access_denied", "error_description": r.FormValue("device_code")})
	})
	u.Run("login", s.URL).Exit(3).Err("access_denied").Lacks("SECRET")
	for reply, want := range map[string]string{
		"null": "no code came",
		`{"device_code":"d","user_code":"u","verification_uri":"file:///page"}`: "not an http or https URL",
	} {
		s.on("POST /device", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(reply)) })
		u.Run("login", s.URL).Exit(3).Err(want)
	}
}
