package secret

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpry/internal/rawjson"
)

// only makes these values the run's secrets.
func only(values ...string) {
	known.values, known.spellings = nil, nil
	Add(values...)
}

func TestWhatIsPlainlyASetting(t *testing.T) {
	for _, variable := range []string{
		"DEBUG=1", "API_KEY=true", "PORT=8080", "RATE=0.25", "DB=staging", "CITY=São Paulo", "TZ=Europe/London",
		"REGION=us-east-1", "LANG=en_US.UTF-8", "SIZE=512MiB", "HOST=localhost:8080", "IP=127.0.0.1", "MODEL=gpt-4o",
		"TOOLSETS=repos,issues", "ME=me@example.com", "MAX_TOKENS=4096", "TOKEN_TTL=3600", "AUTH_MODE=basic",
		"KEY_FILE=./keys/id.pem", "DATA=/no/such/folder/notes.db", "TOKEN=" + t.TempDir(),
		"API=https://api.example.com/v1?page=2", "GIT_AUTHOR_NAME=A Name",
	} {
		if name, value, _ := strings.Cut(variable, "="); !IsSetting(name, value) {
			t.Errorf("%s is taken for a secret", variable)
		}
	}
	for _, variable := range []string{
		"API_TOKEN=fake123", "PGPASSWORD=postgres", "PIN=1234", "accessToken=plain", "X=x9Qk2LmZ", "X=fake123",
		"X=my-secret-value", "X=/wJalrXUtnFEMI+K7MDENG/bPxRfiCY", "X=123456789012", "X=pa$$word", "X=me:pw@host",
		"Authorization=Bearer word", "HOOK=https://h/T0123456789abcdefABCDEF", "URL=https://h/?api_key=word",
	} {
		if name, value, _ := strings.Cut(variable, "="); IsSetting(name, value) {
			t.Errorf("%s is taken for a setting", variable)
		}
	}
}

func TestMask(t *testing.T) {
	only("postgres", "abc-123456", "3456-xyz")
	t.Cleanup(func() { only() })
	for text, want := range map[string]string{
		"postgres_query as postgres": "postgres_query as ***",
		`line\npostgres`:             `line\n***`,
		"xabc-123456y":               "x***y",
		"abc-123456-xyz":             "***",
		"cut at abc-12…":             "cut at ***…",
		"abc…":                       "abc…",
	} {
		if got := Mask(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyCredentialsAreTakenFromAnInheritedEnvironment(t *testing.T) {
	only()
	t.Cleanup(func() { only() })
	AddInherited(
		[]string{"GH_TOKEN=t0ken-1", "DB=mysql://me:pa55word@h/d", "BUILD=x9Qk2LmZ", "XDG_SESSION_TYPE=wayland"},
	)
	if got, want := Mask("t0ken-1 pa55word x9Qk2LmZ wayland"), "*** *** x9Qk2LmZ wayland"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNoSpellingOfASecretSurvives(t *testing.T) {
	t.Cleanup(func() { only() })
	rapid.Check(t, func(t *rapid.T) {
		value := "Q7" + rapid.StringMatching(`[a-z"'\\/<&% é😀\n]{2,12}`).Draw(t, "middle") + "Z9"
		only(value)
		once, _ := json.Marshal(value)
		twice, _ := json.Marshal("log: " + string(once))
		spellings := []string{value, string(once), string(twice), url.QueryEscape(value), url.PathEscape(value)}
		for _, text := range spellings {
			if masked := Mask("<" + text + ">"); strings.ContainsAny(masked, "QZ") {
				t.Fatalf("%s became %s", text, masked)
			}
		}
		document := rawjson.MustParse(`{"n":1.50,"list":[` + string(twice) + `],` + string(once) + `:null}`)
		if got, want := MaskJSON(document).Raw(), `{"n":1.50,"list":["log: \"***\""],"***":null}`; got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}
