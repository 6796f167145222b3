package secret

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpry/internal/rawjson"
)

// only makes these values the run's secrets.
func only(values ...string) {
	known.spellings = nil
	Add(values...)
}

func TestWhatIsPlainlyASetting(t *testing.T) {
	for _, variable := range []string{
		"DEBUG=1", "API_KEY=true", "PORT=8080", "RATE=0.25", "DB=staging", "CITY=São Paulo", "TZ=Europe/London",
		"REGION=us-east-1", "LANG=en_US.UTF-8", "SIZE=512MiB", "HOST=localhost:8080", "IP=127.0.0.1", "MODEL=gpt-4o",
		"TOOLSETS=repos,issues", "ME=me@example.com", "MAX_TOKENS=4096", "TOKEN_TTL=3600", "AUTH_MODE=basic",
		"KEY_FILE=./keys/id.pem", "DATA=/no/such/folder/notes.db", "TOKEN=" + t.TempDir(),
		"API=https://api.example.com/v1?page=2", "GIT_AUTHOR_NAME=A Name",
		"X=staging", "X=us-east-1", "X=Europe/London", "X=en-GB", "X=2027-01-02", "X=read-only", "X=my-org/my-repo",
		"GCP_PROJECT_ID=my-project", "MODEL=claude-sonnet-4-20250514", "MODEL=llama3.2", "ORG=OpenAI",
		"PGDATABASE=shop_2024", "ENABLED_TOOLS=read_file", "JIRA_PROJECT_KEY=SHOP", "DB=pg://h/d?sslmode=verify-full",
	} {
		if name, value, _ := strings.Cut(variable, "="); !IsSetting(name, value) {
			t.Errorf("%s is taken for a secret", variable)
		}
	}
	for _, variable := range []string{
		"API_TOKEN=fake123", "PGPASSWORD=postgres", "PIN=1234", "accessToken=plain", "X=x9Qk2LmZ", "X=fake123",
		"X=my-secret-value", "X=/wJalrXUtnFEMI+K7MDENG/bPxRfiCY", "X=123456789012", "X=pa$$word", "X=me:pw@host",
		"Authorization=Bearer word", "HOOK=https://h/T0123456789abcdefABCDEF", "URL=https://h/?api_key=word",
		"X=open-sesame", "X=correct horse battery staple", "X=sk-live-12345", "X=tok_abc_1", "DB_PW=word",
		"MODEL=x9Qk2LmZ", "NAME=my-secret-value", "accessKey=word", "SESSION_ID=open-sesame",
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

func TestAPlainPasswordLeavesTheShapeOfJSON(t *testing.T) {
	only("name")
	t.Cleanup(func() { only() })
	if got, want := MaskJSON(rawjson.MustParse(`{"name":"name"}`)).Raw(), `{"name":"***"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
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

func TestSeriesForgetsOnlyItsOwnOldValues(t *testing.T) {
	const lasting, shared = "series.refresh/token", "series.given/elsewhere"
	token := func(i int) string { return fmt.Sprintf("series.access/%d.end", i) }
	Add(shared)
	var series Series
	series.Add(shared, "")
	var sizes []int
	for i := range 10 * seriesLength {
		series.Add(token(i), lasting)
		sizes = append(sizes, len(known.spellings))
	}
	last := len(sizes) - 1
	if sizes[last] != sizes[seriesLength] {
		t.Errorf("the set grew from %d spellings to %d", sizes[seriesLength], sizes[last])
	}
	for value, hidden := range map[string]bool{
		lasting: true, shared: true, token(last): true, token(last - seriesLength/2): true, token(0): false,
	} {
		if got := Mask(value); (got == Masked) != hidden {
			t.Errorf("%s shows as %s", value, got)
		}
	}
}

func TestStreamMasksASecretInPieces(t *testing.T) {
	Add("sk-streamed-1234s")
	const text = "a sk-streamed-1234s, not sk-stream"
	for size := 1; size <= len(text); size++ {
		var stream Stream
		shown := ""
		for piece := range slices.Chunk([]byte(text), size) {
			shown += stream.Add(string(piece))
		}
		shown += stream.Flush()
		if want := "a ***, not sk-stream"; shown != want {
			t.Errorf("in pieces of %d: got %q, want %q", size, shown, want)
		}
	}
}

func TestMaskArgs(t *testing.T) {
	for line, want := range map[string]string{
		"npx|-y|@scope/server|/tmp":                          "npx|-y|@scope/server|/tmp",
		"s|--api-key|abc|--port|3":                           "s|--api-key|***|--port|3",
		"s|--token=abc|--url=https://h/?k=abc":               "s|--token=***|--url=https://h/?k=***",
		"docker|-e|GITHUB_TOKEN=abc|-e|DEBUG=1":              "docker|-e|GITHUB_TOKEN=***|-e|DEBUG=1",
		"s|Server=x;User Id=sa;Pwd=a b;":                     "s|Server=x;User Id=sa;Pwd=***;",
		"s|--dsn=host=h password=abc":                        "s|--dsn=host=h password=***",
		"s|--dsn=me:abc@tcp(h:1)/db|--pat|abc|--path|p":      "s|--dsn=***@tcp(h:1)/db|--pat|***|--path|p",
		"docker|image:1@sha256:abc|npm:pkg@1|PWD=/x":         "docker|image:1@sha256:abc|npm:pkg@1|PWD=/x",
		"s|--header|Authorization: Bearer abc":               "s|--header|Authorization:***",
		"s|postgres://me:abc@h/db|https://h/p?abc&x=abc#abc": "s|postgres://***@h/db|https://h/p?***&x=***",
	} {
		if got := strings.Join(MaskArgs(strings.Split(line, "|")), "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCredentials(t *testing.T) {
	for variable, want := range map[string]string{
		"GH_PAT=abc":                             "abc",
		"DATABASE_URL=postgres://me:a@b@h/db":    "me:a@b|a@b",
		"DATABASE_URL=mysql://root:root@h":       "root:root",
		"DB=Host=h; Password=a b;":               "a b",
		"HOME_PAGE=https://h:8080/@me":           "",
		"DSN=me:YQ==@tcp(h)/db":                  "me:YQ==|YQ==",
		"DB=postgres://me:abc@h/db?name=me@corp": "me:abc|abc",
		"OLDPWD=/home":                           "",
	} {
		name, value, _ := strings.Cut(variable, "=")
		if got := strings.Join(In(name, value), "|"); got != want {
			t.Errorf("%s: got %q, want %q", variable, got, want)
		}
	}
}
