package e2e

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"mcpry/internal/testkit"
	"mcpry/internal/testkit/faulty"
)

// makeSound gives a site a login set-up that check has nothing to say about.
func (s *loginSite) makeSound() {
	s.change(func() {
		s.resource["resource"] = s.URL
		s.metadata["response_types_supported"] = []string{"code"}
		s.metadata["jwks_uri"] = s.Issuer + "/keys"
		s.metadata["subject_types_supported"] = []string{"public"}
		s.metadata["id_token_signing_alg_values_supported"] = []string{"RS256"}
	})
}

// checkLoginExample logs in to a healthy server, changes one part of its login set-up, and checks it.
func checkLoginExample(t *testing.T, u *testkit.User, on, answer string, args []string) testkit.Result {
	t.Helper()
	s := newLoginSite(t)
	s.makeSound()
	healthy := s.guard(&faulty.Server{})
	u.Env = append(u.Env, "BROWSER="+loginBrowser)
	s.on("POST /mcp", healthy)
	u.Run("login", s.URL).Exit(0)

	answer = strings.NewReplacer("ORIGIN", s.mcp.URL, "ISSUER", s.Issuer).Replace(answer)
	s.change(func() {
		delete(s.metadata, "registration_endpoint")
		s.metadata["client_id_metadata_document_supported"] = true
		document := map[string]map[string]any{
			"the resource metadata": s.resource,
			"the issuer's metadata": s.metadata,
		}[on]
		if answer == "HTTP 404" {
			clear(document)
		} else if document != nil && answer != "(as usual)" {
			if err := json.Unmarshal([]byte(answer), &document); err != nil {
				t.Error(err)
			}
		}
		s.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			hasToken := r.Header.Get("Authorization") != ""
			switch {
			case r.URL.Path != "/mcp":
				return false
			case !hasToken && answer == "HTTP 403":
				w.WriteHeader(http.StatusForbidden)
			case !hasToken && on == "the challenge":
				w.Header().Set("WWW-Authenticate", answer)
				w.WriteHeader(http.StatusUnauthorized)
			default:
				healthy(w, r)
			}
			return true
		}
	})
	return u.Run(append(args, s.URL)...)
}

func TestCheckDiagnosesALoginWithoutLoggingIn(t *testing.T) {
	u, s := newLogin(t)
	s.makeSound()
	// It has not seen the server, so it cannot pass it.
	u.Run("check", s.URL).Exit(3).Out("Not checked: all but the login set-up").Err("mcpry login " + s.URL)

	s.change(func() {
		s.resource["resource"] = "api://notes"
		s.metadata["issuer"] = s.issuing.URL
		delete(s.metadata, "code_challenge_methods_supported")
	})
	report := u.Run("check", s.URL, "--json").Exit(1).JSON()
	if got := checkRulesBroken(report); !slices.Equal(got, []string{"login-resource", "login-issuer", "login-pkce"}) {
		t.Errorf("found %v", got)
	}
	u.Run("check", s.URL, "--ignore", "login-resource,login-issuer,login-pkce").Exit(3)
	u.Terminal("check", s.URL).Expect("login-pkce", "Go SDK", "--assume-pkce").Wait().Exit(1)
	for _, request := range []string{"POST /register", "GET /authorize", "POST /token"} {
		s.saw(t, 0, request)
	}
}

func TestCheckFollowsTheChallengeToTheMetadata(t *testing.T) {
	u, s := newLogin(t)
	s.makeSound()
	s.on("POST /mcp", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+s.mcp.URL+`/moved"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	u.Run("check", s.URL).Exit(1).Out("login-resource-metadata", "/moved: HTTP 404")
}

func TestCheckDoesNotFaultAServerForTakingKeys(t *testing.T) {
	u, s := newLogin(t)
	s.change(func() { clear(s.resource) })
	u.Run("check", s.URL).Exit(3).Out("login-no-metadata", "API keys").Err("-H 'Authorization")
	u.Run("check", s.URL, "-H", "Authorization: Bearer wrong-key").Exit(3).Lacks("login-no-metadata")
}
