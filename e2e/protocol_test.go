package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"mcpry/internal/testkit"
)

func requireReceived(t *testing.T, u *testkit.User, text string, want int) {
	t.Helper()
	if log := u.Read("received.jsonl"); strings.Count(log, text) != want {
		t.Errorf("the server got %s %d times, want %d:\n%s", text, strings.Count(log, text), want, log)
	}
}

func TestFindingTheRevision(t *testing.T) {
	t.Parallel()
	for quirks, revision := range map[string]string{
		"plain":             "2025-11-25",
		"null-id":           "2025-11-25",
		"ignores-probe":     "2025-11-25",
		"initialize-or-die": "2025-11-25",
		"slow":              "2025-11-25",
		"slow null-id":      "2025-11-25",
		"stateless":         "2026-07-28",
		"stateless slow":    "2026-07-28",
	} {
		t.Run(quirks, func(t *testing.T) {
			newUser(t).Run("members", awkwardWith(quirks), "--jq", `.protocolVersion, .tools[0].name`).
				Prints(revision + "\necho\n").Lacks("warning")
		})
	}
}

func TestNoCommonRevision(t *testing.T) {
	u := newUser(t)
	u.Run("info", awkwardWith("future")).Exit(3).Err("2099-01-01")
	requireReceived(t, u, `"initialize"`, 0)
	u.Run("info", awkwardProgram, "--protocol", "2026-07-28").Exit(3).Err("does not speak revision 2026-07-28")
	u.Run("info", awkwardProgram, "--protocol", "2024-11-05").Exit(3).Err("it offers 2025-11-25")
	u.Run("info", awkwardProgram, "--protocol", "1999").Exit(2).Err("2025-06-18")
	u.Run("info", awkwardWith("slow"), "--start-timeout", "100ms").Exit(4).Err("--start-timeout")
}

func TestArgumentsOnTheWire(t *testing.T) {
	u := newUser(t)
	u.Run("call", awkwardProgram, "echo", "thread_ts=1234567890.123456", "id=9007199254740993").
		Prints(`{"thread_ts":"1234567890.123456","id":9007199254740993}` + "\n")
	u.Pipe("\uFEFF{\n\"id\": 1\n}", "call", awkwardProgram, "echo", "-").Prints(`{"id":1}` + "\n")
	requireReceived(t, u, `"tools/call"`, 2)
	requireReceived(t, u, `"note"`, 0)

	u.Run("call", awkwardProgram, "echo", "id=x").Exit(2).Err("argument id: expected integer")
	u.Run("call", awkwardProgram, "echo", "thred_ts=1").Exit(2).Err("did you mean thread_ts?")
	u.Run("call", awkwardProgram, "ecko").Exit(2).Err("did you mean echo?")
	u.Run("call", awkwardProgram, "echo", `{"id": 1,}`).Exit(2).Err("column 9")
	u.Run("call", awkwardProgram, "echo", "--jq", ".[").Exit(2).Err("jq")
	requireReceived(t, u, `"tools/call"`, 2)

	u.Run("call", awkwardProgram, "unlisted", "id=x", "--no-validate", "--meta", "com.example/trace=1").
		Prints(`{"id":"x"}` + "\n")
	requireReceived(t, u, `"com.example/trace":"1"`, 2)
}

func TestUncompilableSchemaLetsTheCallThrough(t *testing.T) {
	u := newUser(t)
	remote := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the remote schema was fetched")
	}))
	defer remote.Close()
	u.Env = append(u.Env, "REMOTE_SCHEMA="+remote.URL)
	for _, tool := range []string{"remote", "cycle"} {
		u.Run("call", awkwardProgram, tool, "s=b").Prints(`{"s":"b"}` + "\n")
		u.Run("tools", awkwardProgram, tool).Exit(0).Out("Example:")
	}
}

func TestPatternWithLookaheadIsEnforced(t *testing.T) {
	u := newUser(t)
	u.Run("call", awkwardProgram, "lookahead", "s=a").Prints(`{"s":"a"}` + "\n")
	u.Run("call", awkwardProgram, "lookahead", "s=b").Exit(2).Err("^(?=a)")
	u.Run("tools", awkwardProgram, "lookahead").Exit(0).Out("Example:")
}

func TestRawAddsOnlyRequiredMeta(t *testing.T) {
	u := newUser(t)
	u.Run("raw", awkwardProgram, "odd/method", `[1, 2]`).Exit(1).Out(`{"code":-32601,"message":"no such method"}`)
	requireReceived(t, u, `"method":"odd/method","params":[1,2]}`, 1)
	u.Run("raw", awkwardWith("stateless"), "tools/list", `{"_meta":{"io.modelcontextprotocol/protocolVersion":"x"}}`).
		Exit(0)
	requireReceived(t, u,
		`{"_meta":{"io.modelcontextprotocol/protocolVersion":"x","io.modelcontextprotocol/clientInfo"`, 1)
	requireReceived(t, u, "progressToken", 0)
}

func TestEachKindOfContent(t *testing.T) {
	u := newUser(t)
	u.Run("call", awkwardProgram, "fail").Exit(1).Out("it went wrong")
	u.Run("call", awkwardProgram, "fail", "--json").Exit(1).Out(`"isError":true`)
	u.Run("call", awkwardProgram, "mixed").Exit(0).
		Out("[image image/png, 3 B]", "embedded\n", "[link mem://b b]", `"depth":3`, `{"z":9007199254740993,"a":1.50}`)
	u.Run("call", awkwardProgram, "mixed", "--json").Exit(0).
		Out(`"structuredContent":{"z":9007199254740993,"a":1.50},"extra":true}`)
	u.Run("call", awkwardProgram, "mixed", "--jq", ".structuredContent.z").Prints("9007199254740993\n")
	u.Run("read", awkwardProgram, "bytes").Prints("\x00\xff\n")
}

func TestSavingOutput(t *testing.T) {
	u := newUser(t)
	u.Run("call", awkwardProgram, "mixed", "-o", "a.png").Exit(0).Out("embedded")
	u.Run("call", awkwardProgram, "echo", "-o", "a.png").Exit(2).Err("--force")
	u.Run("call", awkwardProgram, "echo", "-o", "absent/a").Exit(2).Err("no folder")
	requireReceived(t, u, `"tools/call"`, 1)
	u.Run("call", awkwardProgram, "fail", "-o", "a.png", "--force").Exit(1)
	if got := u.Read("a.png"); got != "\x00\xff\n" {
		t.Errorf("saved %q", got)
	}
	u.Run("call", awkwardProgram, "echo", "-o", "a.png", "--force").Prints("")
	u.Run("call", awkwardProgram, "mixed", "-o", ".").Exit(0)
	u.Run("call", awkwardProgram, "mixed", "-o", ".").Exit(0)
	if got := u.Read("a.png") + u.Read("output.png") + u.Read("output-2.png"); got != "{}\n\x00\xff\n\x00\xff\n" {
		t.Errorf("saved %q", got)
	}
}

func TestLargeResult(t *testing.T) {
	u := newUser(t)
	u.Run("call", awkwardProgram, "big", "mib=32").Prints(strings.Repeat("0123456789abcde\n", 32<<16))

	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd := u.Command("mcpry", "call", awkwardProgram, "big", "mib=4")
	cmd.Stdout = writer
	p := u.StartCommand(cmd)
	_, _ = reader.Read(make([]byte, 10))
	_, _ = reader.Close(), writer.Close()
	if r := p.Wait().Exit(0); r.Stderr != "" {
		t.Errorf("a closed pipe gave %q", r.Stderr)
	}
}

func TestTimeouts(t *testing.T) {
	u := newUser(t)
	u.Run("call", awkwardProgram, "progress", "steps=50", "--timeout", "2s").Prints("finished\n")
	u.Run("call", awkwardProgram, "progress", "steps=1000", "--max-time", "1s").Exit(4).Err("--max-time")
	u.Run("call", awkwardProgram, "hang", "--timeout", "1").Exit(4).Err("--timeout")
	requireReceived(t, u, `"method":"notifications/cancelled","params":{"requestId":4,`, 2)
}

func TestServerTextCannotDriveTheTerminal(t *testing.T) {
	u := newUser(t)
	for _, args := range [][]string{
		{"call"}, {"call", "--json"}, {"call", "--jq", ".content[0].text"},
		{"tools"}, {"tools", "--json"}, {"call", "--trace"},
	} {
		term := u.Terminal(append(args, awkwardProgram, "evil")...)
		term.Expect(`a\`).Wait().Exit(0)
		if screen := term.Screen.String(); strings.ContainsAny(screen, "\x1b\a\u009b") {
			t.Errorf("%v wrote %q", args, screen)
		}
	}
	u.Run("call", awkwardProgram, "evil").Prints("a\x1b[2Jb\rc\n")
}

func TestTextThatIsNotUTF8(t *testing.T) {
	u := newUser(t)
	for _, server := range []string{awkwardProgram, newWeb(t, webCall.usual).URL} {
		u.Run("call", server, "latin1", "--no-validate", "--json").Exit(1).Err("not UTF-8", "0xe9").Lacks("caf")
		u.Run("call", server, "half", "--no-validate", "--json").Exit(0).
			Out(`"\ud83d\ude00\ufffd"`).Err("lone surrogate")
	}
	u.Run("tools", awkwardWith("latin1"), "--json").Exit(0).Out("caf\ufffd").Err("not UTF-8")
	u.Pipe("call latin1 --no-validate\nlast --json\n", awkwardProgram).Exit(1).Out("caf\ufffd")
}
