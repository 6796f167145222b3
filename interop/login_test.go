//go:build interop

package interop

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mcpry/internal/testkit"
)

func loginMust[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// guardedByOIDCProvider starts testdata/guarded.mjs, and gives the user robot.pem. It returns the
// process and the server's URL.
func guardedByOIDCProvider(t *testing.T, u *testkit.User, tokenLife, tokenKind string) (*testkit.Process, string) {
	t.Helper()
	installed := testkit.NPM(t,
		"oidc-provider@9.13.3", "@modelcontextprotocol/sdk@1.32.3", "express@5.3.0", "jose@6.3.1")
	if err := os.Symlink(filepath.Join(installed, "node_modules"), filepath.Join(u.Dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	u.Write("guarded.mjs", string(loginMust(os.ReadFile(filepath.Join("testdata", "guarded.mjs")))))
	key := loginMust(x509.MarshalPKCS8PrivateKey(loginMust(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))))
	u.Write("robot.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	server := u.StartCommand(u.Command("node", "guarded.mjs", tokenLife, "robot.pem", tokenKind))
	return server, server.URL()
}

// loginAsAda plays the user in a browser: it follows redirects, and submits each form that it meets.
func loginAsAda(t *testing.T, page string) {
	t.Helper()
	browser := &http.Client{Jar: loginMust(cookiejar.New(nil))}
	action := regexp.MustCompile(`<form[^>]* action="([^"]+)"`)
	hidden := regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`)
	response, err := browser.Get(strings.TrimSpace(page))
	for err == nil {
		text := string(loginMust(io.ReadAll(response.Body)))
		_ = response.Body.Close()
		form := action.FindStringSubmatch(text)
		if form == nil {
			if !strings.Contains(text, "You can close this page") && !strings.Contains(text, "Sign-in Success") {
				t.Fatalf("the browser ended at %s:\n%s", response.Request.URL, text)
			}
			return
		}
		fields := url.Values{"login": {"ada"}, "password": {"any"}}
		for _, field := range hidden.FindAllStringSubmatch(text, -1) {
			fields.Set(field[1], field[2])
		}
		response, err = browser.PostForm(form[1], fields)
	}
	t.Fatal(err)
}

// runLoginAsAda runs a login to its end.
func runLoginAsAda(t *testing.T, u *testkit.User, args ...string) testkit.Result {
	t.Helper()
	login := u.Start(append([]string{"login"}, args...)...)
	loginAsAda(t, login.Await(loginPage))
	return login.Wait().Exit(0)
}

const loginPage = `http://127\.0\.0\.1:\d+/\S*(?:auth\w*|device)\?\S+\s`

func TestLoginAtOIDCProvider(t *testing.T) {
	u := testkit.NewUser(t)
	server, address := guardedByOIDCProvider(t, u, "3600", "bearer")
	u.Run("call", address, "whoami").Exit(3).Err("mcpry login " + address)
	u.Run("check", address).Exit(3).Out("No findings")

	runLoginAsAda(t, u, address).Out("Logged in", "/tenant", "notes:read")
	u.Run("call", address, "whoami").Prints("ada notes:read\n")

	u.Run("call", address, "write").Exit(3).Err("--scope 'notes:read notes:write' --scope offline_access")
	term := u.Terminal("call", address, "write").Expect("opening in your browser")
	loginAsAda(t, regexp.MustCompile(loginPage).FindString(term.Text()))
	term.Expect("ada notes:read notes:write").Wait().Exit(0)

	u.Run("logout", address).Exit(0).Out("Logged out").Lacks("warning")
	server.Await("revoked")
	u.Run("call", address, "whoami").Exit(3)
}

// oidc-provider ends the whole grant when it sees a refresh token twice.
func TestRefreshAtOIDCProvider(t *testing.T) {
	u := testkit.NewUser(t)
	server, address := guardedByOIDCProvider(t, u, "9", "bearer") // so short that each request renews it
	runLoginAsAda(t, u, address)

	var calls []*testkit.Process
	for range 6 {
		calls = append(calls, u.Start("call", address, "whoami"))
	}
	for _, call := range calls {
		call.Wait().Prints("ada notes:read\n")
	}
	log := server.Stdout.String()
	if strings.Count(log, "granted refresh_token") < len(calls) || strings.Contains(log, "revoked") {
		t.Errorf("want a refresh for each call, and no revocation:\n%s", log)
	}
}

func TestClientCredentialsAtOIDCProvider(t *testing.T) {
	u := testkit.NewUser(t)
	_, address := guardedByOIDCProvider(t, u, "3600", "bearer")
	u.Run("call", address, "write", "--client-credentials", "--client-id", "robot", "--client-key", "robot.pem").
		Prints("robot notes:read notes:write\n")

	asCI := []string{"call", address, "whoami", "--client-credentials", "--client-id", "ci"}
	u.Env = append(u.Env, "MCPRY_CLIENT_SECRET=s3cret+/ &:")
	u.Run(asCI...).Prints("ci notes:read\n")
	u.Env = append(u.Env, "MCPRY_CLIENT_SECRET=wrong")
	u.Run(asCI...).Exit(3).Err("invalid_client")
}

// Both the issuer and the server want a nonce in each proof, and the refresh token is bound to the key too.
func TestDPoPAtOIDCProvider(t *testing.T) {
	u := testkit.NewUser(t)
	server, address := guardedByOIDCProvider(t, u, "9", "dpop")
	u.Run("check", address).Exit(3).Out("login-dpop")
	runLoginAsAda(t, u, address, "-v").Err("bound by DPoP")
	u.Run("call", address, "whoami").Prints("ada notes:read\n")
	server.Await("granted refresh_token")
	server.Await("the issuer wants a nonce")
	server.Await("the server wants a nonce")
	u.Run("logout", address).Exit(0).Lacks("warning")
	server.Await("revoked")

	// The issuer refuses an assertion that it has seen, as it would be in a request that is merely sent again.
	u.Run("call", address, "whoami", "--client-credentials", "--client-id", "robot", "--client-key", "robot.pem").
		Prints("robot notes:read\n")
}

func TestDeviceLoginAtOIDCProvider(t *testing.T) {
	for _, tokenKind := range []string{"bearer", "dpop"} {
		t.Run(tokenKind, func(t *testing.T) {
			u := testkit.NewUser(t)
			server, address := guardedByOIDCProvider(t, u, "9", tokenKind)
			runLoginAsAda(t, u, address, "--device").Out("Logged in").Err("The code is")
			server.Await("granted urn:ietf:params:oauth:grant-type:device_code")
			u.Run("call", address, "whoami").Prints("ada notes:read\n")
			server.Await("granted refresh_token")
		})
	}
}

func TestLoginAtFastMCP(t *testing.T) {
	u, port := testkit.NewUser(t), freePort(t)
	python := filepath.Join(testkit.Python(t, "fastmcp==4.1.6"), ".venv", "bin", "python")
	script := loginMust(filepath.Abs(filepath.Join("testdata", "guarded.py")))
	u.StartCommand(u.Command(python, script, port)).Await("Uvicorn running")
	address := "http://127.0.0.1:" + port + "/mcp"

	u.Run("check", address).Exit(3).Out("No findings")
	runLoginAsAda(t, u, address).Out("Logged in", "notes")
	u.Run("call", address, "hello").Prints("hello\n")
	u.Run("logout", address).Exit(0).Lacks("warning")
	u.Run("call", address, "hello").Exit(3).Err("mcpry login")
}
