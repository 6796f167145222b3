package textfile

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func readEnvText(t *testing.T, text string) (map[string]string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), ".env")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadEnv(path)
}

func TestReadEnv(t *testing.T) {
	for text, want := range map[string]string{
		"A=1": "1",
		"\ufeff# note\r\n\r\n  export A = 1 \r\n": "1",
		"A=0\rA=1\r":              "1",
		"A=pa$SWORD${HOME}":       "pa$SWORD${HOME}",
		"A=":                      "",
		"A= # fill in":            "",
		"A=b # c # d":             "b",
		"A=#fff":                  "#fff",
		"A=a#b=c":                 "a#b=c",
		"A=it's two words":        "it's two words",
		`A={"a": "b"}`:            `{"a": "b"}`,
		`A=C:\new`:                `C:\new`,
		`A="C:\Users\me"`:         `C:\Users\me`,
		`A="say \"hi\"\n" # note`: "say \"hi\"\n",
		`A=' \n # '`:              ` \n # `,
		"A=\"x\r\nB=y\"\r\n":      "x\nB=y",
	} {
		if got, err := readEnvText(t, text); err != nil || !maps.Equal(got, map[string]string{"A": want}) {
			t.Errorf("%q gives %q, %v; want A=%q", text, got, err, want)
		}
	}
}

func TestReadEnvNamesTheLineAndNoValue(t *testing.T) {
	for _, line := range []string{"sesame", "set A=sesame", `A="sesame`, `A="ses"ame`, "=sesame", "A=sesame\xe9"} {
		_, err := readEnvText(t, "B='two\nlines'\n"+line+"\n")
		if err == nil || !strings.Contains(err.Error(), "line 3 ") || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%q gives %v", line, err)
		}
	}
}
