package e2e

import (
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"
)

func TestLoginIsNotSpentWhereItCannotBeStored(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs ulimit")
	}
	u, s := newLogin(t)
	u.Run("login", s.URL).Exit(0)
	s.expireTokens()
	// A limit on the size of files stands for a full disk, and binds root too.
	full := u.Command("sh", "-c", `ulimit -f 0; exec mcpry call "$0" hello`, s.URL)
	u.StartCommand(full).Wait().Exit(3).Err("could not be stored", "MCPRY_CONFIG_DIR")
	s.saw(t, 0, "refresh_token")
	u.Run("call", s.URL, "hello").Prints("hello\n")
}

func TestLogoutKeepsALoginThatItCouldNotRevoke(t *testing.T) {
	u, s := newLogin(t)
	u.Run("login", s.URL).Exit(0)
	draft := loginFiles(u)[0] + "1339126441" // as a write that was killed leaves it
	if err := os.WriteFile(draft, []byte("SECRET"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.on("POST /revoke", func(w http.ResponseWriter, r *http.Request) {
		loginReply(w, 503, map[string]any{"error": "down", "error_description": r.FormValue("token")})
	})
	u.Run("logout", s.URL).Exit(3).Err("login is kept", "--force").Lacks("SECRET")
	if _, err := os.Stat(draft); err == nil {
		t.Error("the temporary copy is still there")
	}
	u.Run("call", s.URL, "hello").Prints("hello\n")
	u.Run("logout", s.URL, "--force").Exit(0).Out("Logged out").Err("not revoked")
	u.Run("call", s.URL, "hello").Exit(3)
}

func TestLogoutSaysWhenTokensCanNeverBeRevoked(t *testing.T) {
	u, s := newLogin(t)
	u.Run("login", s.URL).Exit(0)
	s.on("POST /revoke", func(w http.ResponseWriter, _ *http.Request) {
		loginReply(w, 400, map[string]any{"error": "unsupported_token_type"})
	})
	u.Run("logout", s.URL).Exit(0).Err("no way to revoke")
	s.change(func() { delete(s.metadata, "revocation_endpoint") })
	u.Run("login", s.URL).Exit(0)
	u.Run("logout", s.URL).Exit(0).Err("no way to revoke")
	if files := loginFiles(u); files != nil {
		t.Errorf("logout left %v", files)
	}
}

// version1Login is a file as the first release wrote it. Its addresses are filled in.
const version1Login = `{
  "version": 1,
  "server": "%[1]s/mcp",
  "login": {
    "client": {
      "source": "registration",
      "id": "registered",
      "method": "client_secret_basic"
    },
    "grant": {
      "kind": "browser"
    },
    "issuer": "%[2]s/tenant",
    "resource": "%[1]s/",
    "tokenUrl": "%[2]s/token",
    "revocationUrl": "%[2]s/revoke",
    "scopes": [
      "read"
    ],
    "accessToken": "SECRET-access",
    "refreshToken": "SECRET-refresh",
    "expiry": "2999-01-02T03:04:05.678Z"
  }
}
`

func TestLoginOfVersion1StillWorks(t *testing.T) {
	u, s := newLogin(t)
	u.Run("login", s.URL).Exit(0) // which gives the file its name
	stored := fmt.Appendf(nil, version1Login, s.mcp.URL, s.issuing.URL)
	if err := os.WriteFile(loginFiles(u)[0], stored, 0o600); err != nil {
		t.Fatal(err)
	}
	s.change(func() {
		s.access = map[string]string{"SECRET-access": "read"}
		s.refresh = map[string]string{"SECRET-refresh": "read"}
	})
	u.Run("call", s.URL, "hello").Prints("hello\n")
	s.saw(t, 0, "refresh_token")
	s.expireTokens()
	u.Run("call", s.URL, "hello").Prints("hello\n")
	u.Run("logout", s.URL).Exit(0).Lacks("warning")
	s.saw(t, 2, "POST /revoke")
}

func TestLoginTokenIsHiddenWhereTheServerRepeatsIt(t *testing.T) {
	u, s := newLogin(t)
	u.Run("login", s.URL).Exit(0)
	u.Run("call", s.URL, "parrot", "--trace", "--record", "calls.jsonl").Exit(1).
		Err("you sent Bearer ***").Lacks("SECRET")
	if recording := u.Read("calls.jsonl"); strings.Contains(recording, "SECRET") {
		t.Errorf("the recording holds a secret:\n%s", recording)
	}
}
