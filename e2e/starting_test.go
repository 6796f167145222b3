//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"mcpry/internal/testkit"
)

// requireGone checks that every process that noted its id has ended.
func requireGone(t *testing.T, u *testkit.User) {
	t.Helper()
	noted, _ := os.ReadFile(filepath.Join(u.Dir, "pids"))
	for _, text := range strings.Fields(string(noted)) {
		pid, _ := strconv.Atoi(text)
		if !testkit.Within(testkit.Grace, func() bool { return !isRunning(pid) }) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
			t.Errorf("process %d was left running", pid)
		}
	}
}

// isRunning does not count a zombie, which a container may be slow to collect.
func isRunning(pid int) bool {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(status), ") Z ")
}

func writeProgram(t *testing.T, u *testkit.User, name, script string) {
	t.Helper()
	// A file that we write while another test forks cannot be run at once, so a child writes it.
	path := u.Write(name+".txt", "#!/bin/sh\n"+script+"\n")
	u.StartCommand(u.Command("install", path, filepath.Join(u.Dir, name))).Wait().Exit(0)
}

func TestMissingProgramOrScript(t *testing.T) {
	u := newUser(t)
	u.Run("tools", "--", "no-such-program", "x").Exit(3).Err("no-such-program", "not on PATH")
	u.Run("tools", "./absent").Exit(3).Err("absent", "no such file")
	u.Run("tools", "absent.py").Exit(2).Err("no script absent.py")
	u.Write("plain", "text")
	u.Run("tools", "./plain").Exit(3).Err("not executable")
	u.Write("cases.yaml", "tests: []")
	u.Run("check", "./cases.yaml").Exit(2).Err("mcpry test")
}

func TestGuessRunsNothing(t *testing.T) {
	u := newUser(t)
	u.Write("server.py", "keep me")
	u.Run("rm", "server.py").Exit(2).Err("nothing was run", "-- rm")
	u.Run("tools", "true").Exit(2).Err("did you mean", "-- true")
	u.Run("tols", "demo").Exit(2).Err("did you mean tools?")
	u.Run("tools", "dem").Exit(2).Err("did you mean demo?")
	u.Run("demo", "tools").Exit(2).Err("mcpry tools demo")
	u.Run("tools", "localhost:3000/mcp").Exit(2).Err("http://localhost:3000/mcp")
	u.Run("info", "python", "server.py").Exit(2).Err("in quotes")
	if u.Read("server.py") != "keep me" {
		t.Error("the script was changed")
	}
}

func TestServerDies(t *testing.T) {
	u := newUser(t)
	u.Run("tools", awkwardWith("die", "chatty"), "-e", "API_TOKEN=hunter2hunter2", "-v").Exit(3).
		Err("exited with status 7 before it answered", "ran: API_TOKEN=*** ", "Traceback: no module named ***").
		Lacks("hunter2")
	// A child that holds the pipes must not hide the death.
	u.Run("call", awkwardWith("child"), "crash").Exit(3).Err("exited with status 9", "ran: ", "out of cheese")
	requireGone(t, u)
}

func TestStderrIsDrainedAndBounded(t *testing.T) {
	u := newUser(t)
	u.Run("call", awkwardWith("chatty"), "echo").Prints("{}\n").Lacks("log log")
	if r := u.Run("call", awkwardWith("chatty"), "crash").Exit(3); len(r.Stderr) > 5000 {
		t.Errorf("the error holds %d bytes of the server's log", len(r.Stderr))
	}
}

func TestChildEnvironment(t *testing.T) {
	u := newUser(t)
	u.Env = append(u.Env, "MINE=inherited", "OPENAI_API_KEY=sk-one", "ANTHROPIC_API_KEY=sk-two")
	u.Write(".env", "FROM_DOTENV=leaked\n")
	u.Write("more.env", "\uFEFF# note\r\nLOADED='two words'\r\nSET=from the file\r\n")
	env := func(flags ...string) testkit.Result {
		return u.Run(append([]string{"call", awkwardProgram, "env"}, flags...)...).Exit(0)
	}
	env("-e", "SET=a=b", "--env-file", "more.env").Out("MINE=inherited", "PATH=", "SET=a=b", "LOADED=two words\n").
		Lacks("sk-one", "sk-two", "leaked", "from the file")
	env("--clean-env", "-e", "OPENAI_API_KEY").Out("PATH=", "HOME=", "OPENAI_API_KEY=sk-one").Lacks("MINE")
	u.Run("tools", awkwardProgram, "-e", "UNSET").Exit(2).Err("UNSET")
}

func TestWordsArriveAsTyped(t *testing.T) {
	u := newUser(t)
	u.Run("call", "argv", "--", awkwardProgram, "a b", `c"d`, `e\f`, "$HOME", "-v").
		Prints(`a b|c"d|e\f|$HOME|-v|` + u.Dir + "\n")
	u.Run("call", awkwardProgram+` 'a b' "c\"d" 'e\f' $HOME ;`, "argv").Prints(`a b|c"d|e\f|$HOME|;|` + u.Dir + "\n")
	writeProgram(t, u, "my dir/it's a server", "exec "+awkwardProgram+` "$@"`)
	u.Run("call", "my dir/it's a server", "argv", "--cwd", u.Home).Prints(u.Home + "\n")
	// With no subcommand, the flags are the program's up to --members.
	u.Run("./my dir/it's a server", "pages", "-v", "--members", "--jq", ".tools|length").Prints("3\n").Lacks("->")
}

func TestScriptRunners(t *testing.T) {
	u := newUser(t)
	fake := func(name string) { writeProgram(t, u, name, `exec `+awkwardProgram+` "$0" "$@"`) }
	for _, name := range []string{"python3", "uv", "node", "java", "go", "deno"} {
		fake("bin/" + name)
	}
	u.Env = append(u.Env, "PATH="+filepath.Join(u.Dir, "bin")+":"+os.Getenv("PATH"))
	runs := func(script, content, want string, flags ...string) {
		t.Helper()
		u.Write(script, content)
		u.Run(append([]string{"call", script, "argv"}, flags...)...).Exit(0).Out(strings.ReplaceAll(want, "~", u.Dir))
	}
	runs("plain/s.py", "", "bin/python3|~/plain/s.py|")
	runs("inline/s.py", "# /// script\n# ///\n", "bin/uv|run|--quiet|~/inline/s.py|")
	u.Write("project/pyproject.toml", "[tool.uv]\n")
	runs("project/src/s.py", "", "bin/uv|run|--quiet|--project|~/project|~/project/src/s.py|")
	fake("project/.venv/bin/python")
	runs("project/src/s.py", "", "~/project/.venv/bin/python|")
	fake("active/bin/python")
	runs("project/src/s.py", "", "~/active/bin/python|", "-e", "VIRTUAL_ENV="+filepath.Join(u.Dir, "active"))
	runs("build/INDEX.JS", "", "bin/node|~/build/INDEX.JS|")
	runs("app.jar", "", "bin/java|-jar|~/app.jar|")
	runs("lone.go", "", "bin/go|run|~/lone.go|")
	fake("web/node_modules/.bin/tsx")
	runs("web/s.ts", "", "~/web/node_modules/.bin/tsx|~/web/s.ts|")
}

func TestStrayOutputIsSkipped(t *testing.T) {
	u := newUser(t)
	r := u.Run("call", awkwardWith("banner"), "echo", "id=1").Prints(`{"id":1}` + "\n").Err(`"Listening on stdio!"`)
	if n := strings.Count(r.Stderr, "warning"); n != 1 {
		t.Errorf("%d warnings, want 1:\n%s", n, r.Stderr)
	}
	u.Run("call", awkwardProgram, "print").Prints("printed\n").Err(`"no newline"`)
}

func TestReplyThatIsNotJSONFailsItsRequestAtOnce(t *testing.T) {
	u := newUser(t)
	secret := strings.Repeat("s3cret", 20)
	asBody := newWeb(t, webCall.usual)
	asEvent := newWeb(t, func(c webCall) {
		if c.method == "tools/call" {
			c.stream("data: " + c.answer() + "\n\n")
		} else {
			c.usual()
		}
	})
	for _, server := range []string{awkwardProgram, asBody.URL, asEvent.URL} {
		u.Run("call", server, "nan", "--no-validate", "-e", "API_TOKEN="+secret).Exit(1).
			Err("the reply is invalid JSON at column", `"mean":NaN}}`).Lacks("s3cret", "logs belong")
	}
	u.Run("call", awkwardProgram, "nan", "--no-validate", "-e", `API_TOKEN=s3cret\qs3cret`).Exit(1).
		Err("invalid JSON").Lacks("s3cret")
	u.Run("call", awkwardProgram, "quote", "--no-validate").Prints("quoted\n")
	u.Pipe("call nan --no-validate\ncall count\n", awkwardProgram).Exit(1).Out("1\n")
}

func TestWholeTreeEnds(t *testing.T) {
	u := newUser(t)
	p := u.Start("call", "echo", "--", "sh", "-c", awkwardWith("stubborn", "child")+"; true")
	p.Await(`\{\}`)
	p.Wait().Prints("{}\n")
	requireGone(t, u)
}

func TestSignalsEndTheTree(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			u := newUser(t)
			p := u.Start("call", awkwardWith("stubborn", "child"), "hang", "-v")
			p.Await("-> tools/call")
			p.Signal(signal)
			p.Wait().Exit(130)
			requireGone(t, u)
			requireReceived(t, u, `"method":"notifications/cancelled"`, 1)
		})
	}
}

func TestPromptServerIsNotSignalled(t *testing.T) {
	newUser(t).Run("call", awkwardProgram, "echo", "-v").Exit(0).Lacks("outlived")
}

func TestSecretsThatAServerRepeatsAreMasked(t *testing.T) {
	u := newUser(t)
	u.Run("call", awkwardWith("blabs", "--api-key", "sesame-street"), "echo", "-e", "API_TOKEN=sesame-seeds", "-v",
		"--record", "r.jsonl").
		Exit(0).Err("using *** and ***", "started with").Lacks("sesame")
	u.Run("log", "r.jsonl", "--json").Exit(0).Out("using *** and ***", "started with").Lacks("sesame")
}
