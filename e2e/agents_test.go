//go:build unix

package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tiktoken-go/tokenizer/codec"
	"go.yaml.in/yaml/v4"

	"mcpry/internal/rawjson"
)

func tokensIn(t *testing.T, text string) int {
	t.Helper()
	tokens, err := codec.NewO200kBase().Count(text)
	if err != nil {
		t.Fatal(err)
	}
	return tokens
}

func TestAgentsSkill(t *testing.T) {
	u := newUser(t)
	t.Cleanup(func() { u.Run("down", "kept") }) // should an example fail before the one that stops it
	skill := u.Run("help", "agents").Exit(0).Stdout
	if tokens := tokensIn(t, skill); tokens >= 800 {
		t.Errorf("the skill has %d tokens", tokens)
	}
	parts := strings.SplitN(skill, "---\n", 3)
	if len(parts) < 3 || parts[0] != "" {
		t.Fatalf("the skill does not start with front matter:\n%s", skill)
	}
	var front struct{ Name, Description string }
	if err := yaml.Unmarshal([]byte(parts[1]), &front); err != nil || front.Name != "mcpry" || front.Description == "" {
		t.Errorf("its front matter is %+v: %v", front, err)
	}
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(skill, -1)
	if len(blocks) == 0 {
		t.Fatal("it has no examples")
	}
	for _, block := range blocks {
		for line := range strings.Lines(block[1]) {
			inShell(u, line).Wait().Exit(0)
		}
	}
}

func TestMaxResultCountsTokens(t *testing.T) {
	t.Parallel()
	noise := make([]byte, 60_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for name, middle := range map[string]string{
		"prose":   strings.Repeat("The quick brown fox jumps over the lazy dog.\n", 2000),
		"base64":  base64.StdEncoding.EncodeToString(noise),
		"Chinese": strings.Repeat("读取文件，然后返回内容。", 3000),
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.Env = append(u.Env, "TMPDIR="+u.Dir)
			text := "START" + middle + "END\n"
			r := u.Pipe(text, "call", "demo", "echo", "message@=-", "--max-result", "1000").Exit(0)
			if tokens := tokensIn(t, r.Stdout); tokens < 850 || tokens > 1100 {
				t.Errorf("it printed %d tokens", tokens)
			}
			r.Out("START", " cut …]\n", "END\n")
			_, path, _ := strings.Cut(strings.TrimSpace(r.Stderr), " is in ")
			if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
				t.Fatalf("%q is no private file: %v", path, err)
			}
			if u.Read(filepath.Base(path)) != text {
				t.Error("the file does not hold the whole")
			}
		})
	}
}

func TestMaxResultRemovesOnlyItsOldFiles(t *testing.T) {
	u := newUser(t)
	u.Env = append(u.Env, "TMPDIR="+u.Dir)
	ages := map[string]time.Duration{"mcpry-result-1.txt": 25, "mcpry-result-2.txt": 23, "notes.txt": 25}
	for name, hours := range ages {
		if err := os.Chtimes(u.Write(name, "x"), time.Time{}, time.Now().Add(-hours*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	u.Run("call", "demo", "get_time", "--max-result", "1").Exit(0)
	for name := range ages {
		_, err := os.Stat(filepath.Join(u.Dir, name))
		if isGone := err != nil; isGone != (name == "mcpry-result-1.txt") {
			t.Errorf("%s is gone: %v", name, isGone)
		}
	}
}

func TestMaxResultLosesNothingWithoutAFolder(t *testing.T) {
	u := newUser(t)
	u.Env = append(u.Env, "TMPDIR="+filepath.Join(u.Dir, "absent"))
	u.Run("call", "demo", "echo", "message=one two three", "--max-result", "1").
		Exit(1).Out("one two three\n").Err("TMPDIR")
}

// lastWords never answers, and logs as it ends.
var lastWords = program("mcp-last-words", func() {
	_, _ = io.Copy(io.Discard, os.Stdin)
	fmt.Fprint(os.Stderr, "goodbye")
})

func TestJSONErrorComesLast(t *testing.T) {
	u := newUser(t)
	r := u.Run("tools", lastWords, "--start-timeout", "200ms", "-v", "--json").Exit(4)
	lines := strings.Split(strings.TrimSpace(r.Stderr), "\n")
	last, err := rawjson.Parse(lines[len(lines)-1])
	if err != nil || last.Get("error", "exit").Int() != 4 {
		t.Errorf("standard error does not end in the error:\n%s", r.Stderr)
	}
}

func TestJSONErrorIsNotForATerminal(t *testing.T) {
	u := newUser(t)
	terminal := u.Terminal("call", "demo", "ecko", "--json").Expect("did you mean echo?")
	terminal.Wait().Exit(2)
	if strings.Contains(terminal.Text(), `"error"`) {
		t.Errorf("a person was shown JSON:\n%s", terminal.Text())
	}
}
