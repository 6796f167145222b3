package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"mcpry/internal/testkit"
)

const loginPagePattern = `http://\S+/authorize\?\S+\s`

// loginRedirect returns the address that the browser would end at.
func loginRedirect(t *testing.T, page string) string {
	t.Helper()
	browser := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := browser.Get(strings.TrimSpace(page))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.Header.Get("Location")
}

func loginVisit(t *testing.T, address string, want int) {
	t.Helper()
	response, err := http.Get(strings.TrimSpace(address))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != want {
		t.Errorf("%s gave %s, want %d", address, response.Status, want)
	}
}

func loginFiles(u *testkit.User) []string {
	files, _ := filepath.Glob(filepath.Join(u.Home, "mcpry", "logins", "*.json"))
	return files
}

// The site's issuer offers only openid-configuration, under a path.
func TestLoginFindsOpenIDConfigurationUnderAPath(t *testing.T) {
	u, s := newLogin(t)
	// As a web app does, it answers an address that it does not know with a page.
	s.on("GET /.well-known/oauth-authorization-server/tenant", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte("<html>"))
	})
	u.Run("login", s.URL, "-v").Exit(0).Out("Logged in to "+s.URL, s.Issuer, "read").
		Err("/.well-known/openid-configuration/tenant: 404", "/tenant/.well-known/openid-configuration: 200").
		Err("registered as", "got a token")
	u.Run("call", s.URL, "hello").Prints("hello\n")
}

func TestLoginFromFirstRefusalToLogout(t *testing.T) {
	u, s := newLogin(t)
	u.Run("call", s.URL, "hello").Exit(3).Err("needs a login", "mcpry login "+s.URL)
	s.saw(t, 2, "POST /mcp") // the probe, and initialize in case only the probe is refused
	if entries, _ := os.ReadDir(u.Home); len(entries) > 0 {
		t.Errorf("a refusal left %v behind", entries)
	}
	u.Run("login", s.URL, "--trace", "--record", "login.jsonl").Exit(0).Lacks("SECRET")
	s.expireTokens()
	u.Run("call", s.URL, "hello", "--trace").Prints("hello\n").Lacks("SECRET")
	if recording, _ := os.ReadFile(filepath.Join(u.Dir, "login.jsonl")); strings.Contains(string(recording), "SECRET") {
		t.Errorf("the recording holds a secret:\n%s", recording)
	}
	if info, err := os.Stat(loginFiles(u)[0]); err != nil || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the login's file: %v, %v", info, err)
	}
	u.Run("call", s.mcp.URL+"/session", "hello").Exit(3)
	u.Run("call", s.URL+"?tenant=other", "hello").Exit(3).Lacks("other")

	u.Run("logout", s.URL).Prints("Logged out of " + s.URL + ".\n")
	s.change(func() {
		if len(s.access)+len(s.refresh)+len(loginFiles(u)) > 0 {
			t.Errorf("left after logout: %v %v %v", s.access, s.refresh, loginFiles(u))
		}
	})
	u.Run("logout", s.URL).Exit(0).Out("no stored login")
	u.Run("call", s.URL, "hello").Exit(3)
}

func TestLoginOnATerminalThenGoesOn(t *testing.T) {
	for name, args := range map[string][]string{
		"/mcp": nil, "/session": nil, "/sse": nil, "/sse pinned": {"--transport", "sse"},
	} {
		t.Run(name, func(t *testing.T) {
			u, s := newLogin(t)
			address := s.mcp.URL + strings.Fields(name)[0]
			u.Terminal(append([]string{"call", address, "write"}, args...)...).
				Expect("To log in", "To log in", "\nwrite\n").Wait().Exit(0)
			s.saw(t, 1, "registered asks for read")
			s.saw(t, 1, "registered asks for read write")
			u.Run("call", address, "write").Prints("write\n")
		})
	}
}

func TestLoginWhereOnlyTheEventStreamIsGuarded(t *testing.T) {
	u, s := newLogin(t)
	s.change(func() {
		s.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			unrouted := r.Method == http.MethodPost && r.URL.String() == "/sse"
			if unrouted {
				http.NotFound(w, r)
			}
			return unrouted
		}
	})
	u.Run("call", s.mcp.URL+"/sse", "hello").Exit(3).Err("needs a login")
	u.Run("login", s.mcp.URL+"/sse").Exit(0)
	u.Run("call", s.mcp.URL+"/sse", "hello").Prints("hello\n")
}

func TestLoginServesWhereAGatewayRefusesTheProbe(t *testing.T) {
	u, s := newLogin(t)
	address := s.mcp.URL + "/session"
	u.Run("login", address).Exit(0)
	s.change(func() {
		s.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			isProbe := r.Header.Get("Mcp-Method") == "server/discover"
			if isProbe {
				w.WriteHeader(http.StatusUnauthorized)
			}
			return isProbe
		}
	})
	u.Run("call", address, "hello", "-v").Prints("hello\n").Err("the server answered 401")
}

func TestLoginTimeIsNotTheServers(t *testing.T) {
	u, s := newLogin(t)
	u.Env = append(u.Env, "BROWSER=true")
	term := u.Terminal("info", s.URL, "--start-timeout", "2", "--jq", ".protocolVersion").
		Expect("opening in your browser")
	page := regexp.MustCompile(loginPagePattern).FindString(term.Text())
	time.Sleep(2500 * time.Millisecond) // the start timeout must run out unnoticed, so there is no event to wait for
	back := loginRedirect(t, page)
	loginVisit(t, strings.Replace(back, "state=", "state=x", 1), http.StatusBadRequest)
	loginVisit(t, back, http.StatusOK)
	term.Expect("2026-07-28").Wait().Exit(0)
	s.saw(t, 2, "POST /mcp") // and no initialize beside the probe

	u.Run("login", s.URL, "--login-timeout", "50ms").Exit(4).Err("--login-timeout")
	u.Terminal("login", s.URL, "--no-browser").Expect("Paste").Type("\x03").Wait().Exit(130)
	u.Run("call", s.URL, "hello").Prints("hello\n") // neither cost the old login
}

func TestLoginByPasting(t *testing.T) {
	u, s := newLogin(t)
	term := u.Terminal("login", s.URL, "--no-browser").Expect("Paste")
	back := loginRedirect(t, regexp.MustCompile(loginPagePattern).FindString(term.Text()))
	term.Type("nonsense\r").Expect("does not belong", "Paste").Type(back + "\r").Expect("Logged in").Wait().Exit(0)

	cmd := u.Command("mcpry", "login", s.URL, "--no-browser", "--redirect-uri", "https://app.invalid/back")
	stdin, _ := cmd.StdinPipe()
	piped := u.StartCommand(cmd)
	_, _ = stdin.Write([]byte(loginRedirect(t, piped.Await(loginPagePattern)) + "\r\n"))
	piped.Wait().Exit(0).Out("Logged in")

	u.Pipe(back+"\n", "login", s.URL, "--no-browser").Exit(3).Err("does not belong")
	s.saw(t, 2, "GET /authorize")
}

func TestLoginNamesTheScopeThatAScriptLacks(t *testing.T) {
	u, s := newLogin(t)
	u.Run("login", s.URL).Exit(0)
	u.Run("call", s.URL, "write").Exit(3).Err("more scope", "mcpry login "+s.URL+" --scope 'read write'")
	u.Run("login", s.URL, "--scope", "read write").Exit(0)
	u.Run("call", s.URL, "write").Prints("write\n")
	s.saw(t, 0, "refresh_token")
}

func TestLoginTwoProcessesOneRefreshToken(t *testing.T) {
	u, s := newLogin(t)
	u.Run("login", s.URL).Exit(0)
	s.expireTokens()
	before := s.count("POST /mcp")
	// The refresh is held back until both have been refused with the old token.
	s.on("POST /token", func(w http.ResponseWriter, r *http.Request) {
		testkit.Eventually(func() bool { return s.count("POST /mcp") >= before+2 })
		s.locked(s.token)(w, r)
	})
	first, second := u.Start("call", s.URL, "hello"), u.Start("call", s.URL, "hello")
	first.Wait().Prints("hello\n")
	second.Wait().Prints("hello\n")
	s.saw(t, 1, "refresh_token")
	s.saw(t, 0, "invalid_grant")
}

func TestLoginRefreshesAheadOfExpiry(t *testing.T) {
	u, s := newLogin(t)
	s.change(func() { s.life = 5 })
	u.Run("login", s.URL).Exit(0)
	s.change(func() { s.life = 3600 })
	u.Run("call", s.URL, "hello", "-v").Prints("hello\n").Err("refreshing").Lacks("answered 401")
	s.saw(t, 1, "refresh_token")
}

func TestLoginSurvivesAnInterruptDuringARefresh(t *testing.T) {
	u, s := newLogin(t)
	u.Run("login", s.URL).Exit(0)
	s.expireTokens()
	arrived := make(chan struct{})
	s.change(func() {
		s.intercept = func(_ http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path == "/token" {
				_ = r.ParseForm()
				close(arrived)
				time.Sleep(500 * time.Millisecond) // a slow issuer; a process that waits rightly shows no sign of it
			}
			return false
		}
	})
	p := u.Start("call", s.URL, "hello")
	<-arrived
	s.change(func() { s.intercept = nil })
	p.Signal(os.Interrupt)
	p.Wait().Exit(130)
	testkit.Eventually(func() bool { return s.count("refresh_token") == 1 })
	u.Run("call", s.URL, "hello").Prints("hello\n")
}

func TestLoginSurvivesAnOutageButNotARevocation(t *testing.T) {
	u, s := newLogin(t)
	u.Run("login", s.URL).Exit(0)
	s.expireTokens()
	s.on("POST /token", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	u.Run("call", s.URL, "hello").Exit(3).Err("502", "login is kept")
	s.change(func() { s.intercept = nil })
	u.Run("call", s.URL, "hello").Prints("hello\n")

	s.change(func() {
		clear(s.access)
		clear(s.refresh)
	})
	u.Run("call", s.URL, "hello").Exit(3).Err("no longer works", "mcpry login").Lacks("SECRET")
	u.Terminal("call", s.URL, "hello").Expect("To log in", "\nhello\n").Wait().Exit(0)
	s.saw(t, 1, "invalid_grant")
}

func TestLoginIsNeverStartedInTheBackground(t *testing.T) {
	u, s := newLogin(t)
	address := s.mcp.URL + "/session"
	u.Run("login", address).Exit(0)
	for _, request := range []string{"GET /session", "DELETE /session"} {
		before := s.count(request)
		s.on(request, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
		u.Terminal("call", address, "hello", "--protocol", "2025-11-25").Expect("hello").Wait().Exit(0)
		s.saw(t, before+1, request)
	}
	s.saw(t, 1, "POST /token")
	s.saw(t, 1, "POST /register")
}

func TestLoginRemembersAGivenClientForItsIssuerOnly(t *testing.T) {
	u, s := newLogin(t)
	s.change(func() { delete(s.metadata, "registration_endpoint") })
	u.Run("login", s.URL).Exit(3).Err("--client-id")
	u.Write("secret", "\ufeff"+loginClientSecret+"\r\n")
	u.Run("login", s.URL, "--client-id", "app", "--client-secret-file", "secret").Exit(0)
	s.expireTokens()
	u.Run("call", s.URL, "hello").Prints("hello\n")
	u.Run("login", s.URL).Exit(0)
	s.saw(t, 2, "app asks for read")
	u.Run("call", s.URL, "hello", "--client-id", "other").Exit(3).Err("--client-id other")

	other := newLoginSite(t)
	s.change(func() { s.resource["authorization_servers"] = []string{other.Issuer} })
	u.Run("login", s.URL).Exit(3).Err("is now "+other.Issuer, "mcpry logout")
	other.saw(t, 0, "GET /authorize")
}

func TestLoginWithClientCredentials(t *testing.T) {
	u, s := newLogin(t)
	s.change(func() { delete(s.metadata, "code_challenge_methods_supported") })
	as := []string{"--client-id", "app", "--client-credentials", "--client-secret-env", "APP"}
	u.Env = append(u.Env, "APP=SECRET-but-wrong")
	u.Run(append(as, "call", s.URL, "hello")...).Exit(3).Err("invalid_client").Lacks("SECRET")
	u.Env = append(u.Env, "APP="+loginClientSecret)
	u.Run(append(as, "call", s.URL, "hello", "--issuer", s.mcp.URL)...).Exit(3).Err("not --issuer")
	s.saw(t, 1, "POST /token")
	u.Run(append(as, "call", s.URL, "write", "--trace")...).Prints("write\n").Lacks("SECRET")
	if files := loginFiles(u); files != nil {
		t.Errorf("one command's credentials were stored in %v", files)
	}

	u.Run(append(as, "login", s.URL)...).Exit(0)
	s.expireTokens()
	u.Env = append(u.Env, "APP=")
	u.Run("call", s.URL, "hello").Prints("hello\n")
	s.saw(t, 0, "GET /authorize")
}

func TestLoginExplainsABrokenSetUp(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*loginSite)
		want string
	}{
		"another resource": {func(s *loginSite) { s.resource["resource"] = s.mcp.URL + "/m" }, "for another resource"},
		"no issuer": {func(s *loginSite) {
			delete(s.resource, "authorization_servers")
		}, "no authorization_servers"},
		"no OAuth": {func(s *loginSite) { clear(s.resource) }, "-H 'Authorization"},
		"no metadata": {func(s *loginSite) {
			clear(s.metadata)
		}, "openid-configuration: a required field is missing"},
		"another issuer": {func(s *loginSite) { s.metadata["issuer"] = s.mcp.URL }, "for another issuer"},
		"no PKCE": {func(s *loginSite) {
			s.metadata["code_challenge_methods_supported"] = []string{"plain"}
		}, "PKCE"},
		"no web page": {func(s *loginSite) {
			s.metadata["authorization_endpoint"] = "file:///no/such/page"
		}, "not an http or https URL"},
		"denied": {func(s *loginSite) {
			s.answer = func(v url.Values) {
				v.Set("error", "access_denied")
				v.Set("error_description", "no\x1b[2J")
			}
		}, `access_denied (no\x1b[2J)`},
		"denied by another": {func(s *loginSite) {
			s.answer = func(v url.Values) {
				v.Set("error", "SECRET")
				v.Set("iss", s.Issuer+"/")
			}
		}, "came back from"},
	} {
		t.Run(name, func(t *testing.T) {
			u, s := newLogin(t)
			s.change(func() { c.edit(s) })
			u.Run("login", s.URL).Exit(3).Err("cannot log in to "+s.URL, c.want, "hint:").Lacks("SECRET")
			s.saw(t, 0, "POST /token")
		})
	}
}

func TestLoginStopsWhenANewTokenIsRefused(t *testing.T) {
	u, s := newLogin(t)
	s.on("POST /mcp", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "wrong audience", http.StatusUnauthorized)
	})
	u.Run("login", s.URL).Exit(3).Err("refuses the token", "wrong audience")
	s.saw(t, 1, "POST /token")
}

func TestLoginSendsNothingToAnotherOrigin(t *testing.T) {
	u, s := newLogin(t)
	var heard testkit.Buffer
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = r.Write(&heard)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer elsewhere.Close()
	s.on("POST /register", func(w http.ResponseWriter, r *http.Request) {
		_ = r.Header.Write(&heard)
		loginReply(w, 201, map[string]any{"client_id": "registered"})
	})
	u.Run("login", s.URL, "-H", "X-Gateway: SECRET").Exit(0)
	s.expireTokens()
	for _, request := range []string{"POST /token", "POST /mcp"} {
		s.on(request, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP)
		u.Run("call", s.URL, "hello").Exit(3)
	}
	if text := heard.String(); strings.Contains(text, "SECRET") || !strings.Contains(text, "server/discover") {
		t.Errorf("want the redirected message, and no secret:\n%s", text)
	}
}

func TestLoginYieldsToTheUsersHeader(t *testing.T) {
	u, s := newLogin(t)
	u.Run("login", s.URL).Exit(0)
	u.Terminal("call", s.URL, "hello", "-H", "Authorization: Bearer mine").Expect("401").Wait().Exit(3)
	u.Run("login", s.URL, "-H", "Authorization: Bearer mine").Exit(2)
	s.saw(t, 1, "POST /token")
}

func TestLoginWhereTheServerDoesNotAsk(t *testing.T) {
	u, s := newLogin(t)
	s.change(func() { s.access[""] = "read" })
	u.Run("login", s.URL).Exit(0).Out("Logged in")
	s.change(func() { clear(s.resource) })
	u.Run("login", s.URL).Prints(s.URL + " needs no login.\n")
}

func TestLoginStoreThatCannotBeUsed(t *testing.T) {
	u, s := newLogin(t)
	u.Run("login", s.URL).Exit(0)
	file := loginFiles(u)[0]
	_ = os.WriteFile(file, []byte(`{"version":1,"login":{"accessToken":"SECRET`), 0o600)
	u.Run("call", s.URL, "hello").Exit(3).Err("is damaged", "mcpry login").Lacks("SECRET")
	u.Run("login", s.URL).Exit(0)
	u.Run("call", s.URL, "hello").Prints("hello\n")

	_ = os.WriteFile(file, []byte(`{"version":2,"login":[]}`), 0o600)
	for _, command := range []string{"info", "login", "logout"} {
		u.Run(command, s.URL).Exit(2).Err("newer mcpry")
	}

	u.Env = append(u.Env, "MCPRY_CONFIG_DIR="+u.Write("a-file", ""))
	u.Terminal("call", s.URL, "hello").Expect("this command only", "\nhello\n").Wait().Exit(0)
	u.Run("login", s.URL).Exit(3).Err("could not be stored")
}

func TestLoginRefusesBadFlags(t *testing.T) {
	u, s := newLogin(t)
	u.Write("text", "two\nlines\n")
	for flags, want := range map[string]string{
		"--client-credentials":                          "needs --client-id",
		"--client-credentials --client-id a":            "MCPRY_CLIENT_SECRET",
		"--client-id a --client-secret-env SECRET":      "is not set",
		"--client-id a --client-secret-file text":       "one line",
		"--client-id a --client-key text":               "no private key",
		"--client-id a --id-token text":                 "go together",
		"--assertion missing":                           "cannot read missing",
		"--client-metadata http://app.invalid/app.json": "https",
		"--redirect-uri http://app.invalid/back":        "loopback",
		"--login-param prompt":                          "name=value",
		"--login-param state=known":                     "protects the login",
		"--login-param scope=all":                       "use --scope",
		"--device --assertion text":                     "by a person",
		"--root .":                                      "does not take --root",
		"--cacert text":                                 "no certificate",
		"--cert text":                                   "client certificate",
		"--key text":                                    "needs --cert",
	} {
		u.Run(append([]string{"login", s.URL}, strings.Fields(flags)...)...).Exit(2).Err(want).Lacks(" SECRET")
	}
	u.Run("login", "demo").Exit(2).Err("not at a URL")
	s.saw(t, 0, "POST /mcp")
}

func TestLoginUnderASavedName(t *testing.T) {
	u, s := newLogin(t)
	u.Run("servers", "add", "notes", s.URL).Exit(0)
	u.Run("call", "notes", "hello").Exit(3).Err("notes needs a login", "`mcpry login notes`")
	u.Run("login", "notes").Exit(0).Out("Logged in to notes")
	u.Run("call", s.URL, "hello").Prints("hello\n")
	u.Run("logout", "notes").Exit(0).Out("Logged out")
}

// loginNosyBrowser notes its environment, and then agrees to everything.
var loginNosyBrowser = program("nosy-browser", func() {
	_ = os.WriteFile("browser.env", []byte(strings.Join(os.Environ(), "\n")), 0o600)
	agreeInBrowser()
})

func TestLoginKeepsAnEntrysSecretFromTheBrowser(t *testing.T) {
	u, s := newLogin(t)
	u.Env = append(u.Env, "BROWSER="+loginNosyBrowser)
	u.Write("c.json", `{"mcpServers": {"team": {"url": "`+s.URL+`",
		"oauth": {"clientId": "app", "clientSecret": "`+loginClientSecret+`"}}}}`)
	u.Run("login", "team", "--config", "c.json").Exit(0)
	if strings.Contains(u.Read("browser.env"), loginClientSecret) {
		t.Error("the browser inherited the client's secret")
	}
}

func TestLoginServesTheProxy(t *testing.T) {
	u, s := newLogin(t)
	u.Run("login", s.URL).Exit(0)
	proxy := u.Start("serve", s.URL, "--http", "127.0.0.1:0")
	address := strings.Fields(proxy.Await(` at http://\S+\s`))[1]
	u.Run("call", address, "hello").Prints("hello\n")
	s.expireTokens()
	u.Run("call", address, "hello").Prints("hello\n")
	s.saw(t, 1, "refresh_token")
}
