package secret

import (
	"strings"
	"testing"
)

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
