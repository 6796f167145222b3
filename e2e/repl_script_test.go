package e2e

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"mcpry/internal/sys/userdir"
	"mcpry/internal/testkit"
	"mcpry/internal/testkit/fakemodel"
)

func replScript(lines ...string) string { return strings.Join(lines, "\n") + "\n" }

func TestREPLScriptRunsTheShellsCommands(t *testing.T) {
	u := newUser(t)
	var want string
	for _, line := range []string{"info", "members", "tools get_*", "prompts --json", "read greeting_file",
		"prompt greeting_prompt name=Ada"} {
		name, rest, _ := strings.Cut(line, " ")
		want += u.Run(append([]string{name, "demo"}, strings.Fields(rest)...)...).Exit(0).Stdout
	}
	u.Pipe(replScript("INFO", "Members", "tools get_*", "prompts --json", "read greeting_file",
		"prompt greeting_prompt name=Ada",
		"", "# it's a comment", `call add_numbers {"a": 5,`, `  "b": 3}`, "add_numbers a=1 b=2",
		`echo message="é 東" --jq .content[0].text`,
		"echo message=kept -o out.txt", "ask_name --answer name=Ada", "Exit", "never run"), "demo").
		Prints(want + "5 + 3 = 8\n1 + 2 = 3\né 東\nHello, Ada!\n").Err("Connected to mcp-demo-server").Lacks("mcp>")
	if got := u.Read("out.txt"); got != "kept\n" {
		t.Errorf("-o wrote %q", got)
	}
	if _, err := os.Stat(replHistory(u)); err == nil {
		t.Error("a script left a history")
	}
}

func replHistory(u *testkit.User) string {
	for _, variable := range u.Env {
		if dir, ok := strings.CutPrefix(variable, userdir.Variable+"="); ok {
			return dir + "/repl_history"
		}
	}
	return ""
}

func TestREPLScriptLosesOneLineToOneSlip(t *testing.T) {
	u := newUser(t)
	for _, slip := range []string{
		`echo note=C:\tmp\`, `echo id=1 \`, `echo note="C:\tmp\"`, `echo note='open`, `echo {"id":1`, `echo {"id":`,
		`echo any:=[`, `echo '{"id":1`, "echo note=caf\xe9", "echo --jq '\"\xe9\"'",
		"echo {any: [\n\"count\"\n]}", // no part of broken JSON runs as a command
	} {
		result := u.Pipe(replScript(slip, "count", `echo note="it's"`), awkwardProgram).Exit(2).
			Err("line 1: error:", "1 of 3 commands failed")
		if want := "1\n" + `{"note":"it's"}` + "\n"; result.Stdout != want {
			t.Errorf("after %q, the script printed %q", slip, result.Stdout)
		}
	}
	u.Pipe(replScript("echo {", `"any": [`, "", "true,", "-1.5 ,null", "]} --jq .content[0].text", "echo '{", `"id": 1`,
		"}'", "echo {", "nope"), awkwardProgram).Exit(2).
		Out(`{"any":[true,-1.5,null]}`+"\n"+`{"id":1}`).Err("line 10: error: invalid JSON", "line 11: error: unknown")
}

func TestREPLHelp(t *testing.T) {
	u := newUser(t)
	help := u.Pipe(replScript("help", "help read", "call --help", "help echo"), "demo").Exit(0).
		Out("log-level", "quit", "--jq", "message*")
	var examples []string
	for line := range strings.Lines(help.Stdout) {
		if (strings.HasPrefix(line, "  call ") || strings.HasPrefix(line, "  read ")) && !strings.Contains(line, "<") {
			examples = append(examples, line)
		}
	}
	u.Pipe(replScript(examples...), "demo").Exit(0).Out("5 + 3 = 8", "Hello, Ada!")
}

func TestREPLJobs(t *testing.T) {
	u := newUser(t)
	for _, server := range []string{awkwardProgram, awkwardWith("stateless")} {
		u.Pipe(replScript("hang &", "job kind=ok &", "await 2", "jobs", "cancel 1", "job kind=fails &"), server).
			Exit(1).
			Out("job done\n[1] running", "[2] done").
			Err("[1] cancelled", "[3] error:", "job failed", "1 of 6 commands failed")
	}
}

func TestREPLLogLevelOutlastsAReload(t *testing.T) {
	u := newUser(t)
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		result := u.Pipe(replScript("count_slowly to=1", "log-level INFO", "reload", "count_slowly to=1",
			"log-level off", "count_slowly to=1"),
			"demo", "--protocol", revision).Exit(0)
		if n := strings.Count(result.Stderr, "counted 1"); n != 1 {
			t.Errorf("%s: %d messages in\n%s", revision, n, result.Stderr)
		}
	}
}

func TestREPLAsksInPlainWords(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		return fakemodel.Reply{Text: "<" + r.Messages[len(r.Messages)-1].Text + ">"}
	})
	u.Pipe(replScript(`ask What's "5  + 3"?`, "ask it's {open --jq .answer", "add_numbers a=5 b=3"),
		append([]string{"demo"}, model.Flags("chat")...)...).
		Prints("<What's \"5  + 3\"?>\n<it's {open>\n5 + 3 = 8\n")
	u.Pipe(replScript("chat", "info", "quit", "nope", "add_numbers a=5 b=3"),
		append([]string{"demo"}, model.Flags("chat")...)...).
		Exit(2).Out("<info>\n", "5 + 3 = 8").Err("line 4: error: unknown command")
}

// replFakeNode makes node a shell, so that a script can start any test server.
func replFakeNode(t *testing.T, u *testkit.User) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	if err := os.Chmod(u.Write("bin/node", "#!/bin/sh\nexec sh \"$@\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	u.Env = append(u.Env, "PATH="+u.Dir+"/bin:"+os.Getenv("PATH"))
}

func TestREPLGivesAScriptItsWords(t *testing.T) {
	u := newUser(t)
	replFakeNode(t, u)
	u.Write("server.js", "exec "+awkwardProgram+` "$@"`)
	u.Pipe("argv\n", "server.js", "/tmp", "two words", "-v").Exit(0).Out("/tmp|two words|").Err("-> tools/call argv")
	u.Pipe("argv\n", "server.js", "--", "--port", "3").Exit(0).Out("--port|3|")
	u.Pipe("argv\n", "node", "server.js", "-v").Exit(0).Out("-v|").Lacks("-> tools/call")
	u.Run("demo", "extra").Exit(2).Err("this takes one server")
	u.Run("demo", "--watch").Exit(2).Err("no source files")
}
