//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"mcpry/internal/rawjson"
	"mcpry/internal/testkit"
	"mcpry/internal/testkit/fakemodel"
)

// up keeps a server running as @w, and returns its keeper's process id and socket.
func up(t *testing.T, u *testkit.User, args ...string) (pid int, socket string) {
	t.Helper()
	u.Run(append([]string{"up", "--name", "w"}, args...)...).Exit(0)
	t.Cleanup(func() { u.Run("down", "w") })
	description := rawjson.MustParse(u.Read("../home/mcpry/running/w.json"))
	return int(description.Get("pid").Int()), description.Get("socket").Text()
}

func TestWarmServerKeepsState(t *testing.T) {
	u := newUser(t)
	keeper, socket := up(t, u, "--", awkwardProgram, "child")
	u.Run("call", "@w", "count").Prints("1\n")
	u.Run("call", "@w", "count", "-e", "A=b").Exit(2).Err("keeps the environment")
	u.Run("call", "@w", "count").Prints("2\n")
	u.Pipe("reload\ncount\n", "@w").Exit(0).Out("3\n").Err("goes on running")
	u.Run("call", "w", "count").Exit(2).Err("did you mean @w")
	u.Run("up", "demo", "--name", "w").Exit(2).Err("already running")
	u.Run("tools", "@other").Exit(3).Err("mcpry up")
	u.Run("up", "demo", "--name", "../x").Exit(2)
	if info, err := os.Stat(socket); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket is %v, %v", info, err)
	}
	u.Run("down", "w").Exit(0)
	appendLine(filepath.Join(u.Dir, "pids"), fmt.Sprint(keeper))
	requireGone(t, u)
	if _, err := os.Stat(socket); err == nil {
		t.Error("the socket was left")
	}
	u.Run("up", awkwardWith("die"), "--name", "w").Exit(3).Err("status 7", "Traceback")
}

func TestWarmServerThatCannotBeReached(t *testing.T) {
	u := newUser(t)
	up(t, u, newWeb(t, func(c webCall) {
		if c.method == "tools/call" {
			panic(http.ErrAbortHandler)
		}
		c.usual()
	}).URL)
	u.Run("call", "@w", "echo").Exit(3).Err("mcpry: the connection broke")
}

func TestHTTPServerThatRestarts(t *testing.T) {
	u := newUser(t)
	first := u.Start("serve", awkwardProgram, "--http", "0")
	address := first.URL()
	up(t, u, address)
	u.Run("call", "@w", "count").Prints("1\n")
	watcher := u.Start("watch", address)
	watcher.Await("watching")
	first.Signal(syscall.SIGKILL)
	watcher.Await("cannot reach.*trying again")
	u.Start("serve", awkwardProgram, "--http", addressOf(address)).URL()
	watcher.Await("state is lost")
	u.Run("call", "@w", "count").Prints("1\n").Err("state is lost")
	u.Run("call", "@w", "count").Prints("2\n").Lacks("lost")
}

func TestStatelessWatchOutlastsARestart(t *testing.T) {
	u := newUser(t)
	first := u.Start("serve", "demo", "--http", "0")
	watcher := u.Start("watch", first.URL(), "clock://now")
	watcher.Await("watching")
	first.Signal(syscall.SIGKILL)
	watcher.Await("cannot reach.*trying again")
	u.Start("serve", "demo", "--http", addressOf(first.URL()))
	watcher.Await("is back")
}

func addressOf(endpoint string) string {
	return strings.TrimSuffix(strings.TrimPrefix(endpoint, "http://"), "/mcp")
}

func TestHundredCommandsOnOneWarmServer(t *testing.T) {
	u := newUser(t)
	up(t, u, awkwardWith("unlogged"))
	var commands []*testkit.Process
	for i := range 100 {
		commands = append(commands, u.Start("call", "@w", "progress", "steps=3", fmt.Sprintf("tag=-%d-", i), "-v"))
	}
	for i, p := range commands {
		r := p.Wait().Prints(fmt.Sprintf("finished-%d-\n", i))
		all := strings.Count(r.Stderr, "notifications/progress")
		own := strings.Count(r.Stderr, fmt.Sprintf(`"message":"-%d-"`, i))
		if all != 3 || own != 3 {
			t.Errorf("command %d saw %d reports, %d of them its own", i, all, own)
		}
	}
}

func TestWarmQuestionGoesToItsCause(t *testing.T) {
	u := newUser(t)
	up(t, u, awkwardProgram)
	u.Run("call", "@w", "ask", "--answer", "name=Ada").Exit(0).Out("Ada")
	other := u.Start("call", "@w", "hang", "--answer", "name=Eve")
	testkit.Eventually(func() bool { return strings.Contains(u.Read("received.jsonl"), `"hang"`) })
	u.Run("call", "@w", "ask", "--answer", "name=Ada").Prints(`{"action":"decline"}` + "\n").Err("was declined")
	other.Signal(syscall.SIGKILL)
	wasCancelled := func() bool { return strings.Contains(u.Read("received.jsonl"), "notifications/cancelled") }
	if !testkit.Eventually(wasCancelled) {
		t.Error("the call of a command that has gone was not cancelled")
	}
}

func TestWarmServerWatch(t *testing.T) {
	inBothEras(t, func(t *testing.T, u *testkit.User, demo func(string, ...string) []string) {
		up(t, u, demo("up")[1:]...)
		bystander, watcher := u.Start("watch", "@w"), u.Start("watch", "@w", "clock://now")
		bystander.Await("watching")
		watcher.Await("(?s)resource updated.*resource updated")
		u.Run("down", "w").Exit(0)
		bystander.Wait().Exit(3).Err("stopped").Lacks("resource updated")
	})
}

func TestWarmServerDies(t *testing.T) {
	u := newUser(t)
	keeper, socket := up(t, u, awkwardProgram)
	u.Run("call", "@w", "count").Prints("1\n")
	u.Run("call", "@w", "crash").Exit(3).Err("status 9", "out of cheese")
	u.Run("call", "@w", "count").Prints("1\n").Err("state is lost")
	u.Run("call", "@w", "count").Prints("2\n").Lacks("lost")

	_ = syscall.Kill(keeper, syscall.SIGKILL)
	requireGone(t, u)
	u.Run("call", "@w", "count").Exit(3).Err("state is lost", "mcpry up")
	if _, err := os.Stat(socket); err == nil {
		t.Error("the dead keeper's socket was left")
	}
	keeper, _ = up(t, u, awkwardProgram, "--idle", "1s")
	if !testkit.Eventually(func() bool { return !isRunning(keeper) }) {
		t.Error("an idle server was kept")
	}
}

func TestWarmTaskKeepsItsProgressAndQuestions(t *testing.T) {
	u := newUser(t)
	up(t, u, awkwardProgram)
	other := u.Start("call", "@w", "hang", "--answer", "name=Eve", "-v")
	other.Await("-> tools/call")
	task := u.Start("call", "@w", "job", "kind=reports", "--answer", "name=Ada", "--trace")
	task.Await("halfway")
	task.Await("Ada")
	seen := other.Stderr.String()
	if strings.Contains(seen, "halfway") || strings.Contains(seen, "elicitation/create") {
		t.Errorf("another command saw the task's messages:\n%s", seen)
	}
}

func TestDownEndsARestartThatHangs(t *testing.T) {
	u := newUser(t)
	up(t, u, awkwardProgram)
	u.Run("call", "@w", "crash").Exit(3)
	u.Write("freeze", "")
	waiting := u.Start("call", "@w", "count")
	testkit.Eventually(func() bool { return len(strings.Fields(u.Read("pids"))) == 2 })
	u.Run("down", "w").Exit(0)
	waiting.Wait().Exit(3).Err("stopped")
	requireGone(t, u)
}

func TestUpHandsInputsToTheKeeper(t *testing.T) {
	u := newUser(t)
	u.Write("mcp.json", `{"inputs": [{"id": "key", "description": "Your key", "password": true}],
		"servers": {"a": {"command": "`+awkwardProgram+`", "env": {"SEEN": "${input:key}"}}}}`)
	t.Cleanup(func() { u.Run("down", "w") })
	u.Terminal("up", "a", "--config", "mcp.json", "--name", "w").Expect("Your key: ").Type("typed\r").Wait().Exit(0)
	if env := u.Run("call", "@w", "env").Exit(0).Out("SEEN=typed").Stdout; strings.Count(env, "typed") != 1 {
		t.Errorf("the server got the answer twice:\n%s", env)
	}
}

func TestUpReadsAPipeOnce(t *testing.T) {
	u := newUser(t)
	u.Env = append(u.Env, "DB=prod")
	t.Cleanup(func() { u.Run("down", "w") })
	u.Pipe("DB=staging\n", "up", awkwardProgram, "--name", "w", "--env-file", "/dev/stdin").Exit(0)
	u.Run("call", "@w", "env").Exit(0).Out("DB=staging").Lacks("DB=prod")
	u.Run("call", "@w", "crash").Exit(3)
	u.Run("call", "@w", "env").Exit(0).Out("DB=staging")
}

func TestKeeperShowsNoSecretToPs(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	u := newUser(t)
	w := newWeb(t, webCall.usual)
	keeper, _ := up(t, u, w.URL+"?key=hush-in-url", "-H", "X-Key: hush-in-header")
	for _, part := range []string{"cmdline", "environ"} {
		shown, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", keeper, part))
		if err != nil || strings.Contains(string(shown), "hush") {
			t.Errorf("its %s is %q, %v", part, shown, err)
		}
	}
	u.Run("call", "@w", "echo").Exit(0)
	if got := w.headers("tools/call")[0].Get("X-Key"); got != "hush-in-header" {
		t.Errorf("the server got the key %q", got)
	}
}

func TestSecretsOfUpAreMaskedByLaterCommands(t *testing.T) {
	u := newUser(t)
	up(t, u, awkwardProgram, "-e", "API_TOKEN=sk-live-8c1f2a9b7d")
	r := u.Run("call", "@w", "env", "--trace", "--record", "t.jsonl").Exit(0).Err("API_TOKEN=***")
	if strings.Contains(r.Stderr+u.Read("t.jsonl"), "sk-live") {
		t.Error("the token is in the log or the recording")
	}
}

func TestSlowReaderOfAWarmServer(t *testing.T) {
	u := newUser(t)
	_, socket := up(t, u, awkwardWith("unlogged"))
	slow, err := net.Dial("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	defer slow.Close()
	fmt.Fprintln(slow, `{"jsonrpc":"2.0","id":"slow","method":"tools/call","params":{"name":"flood"}}`)
	lines := bufio.NewScanner(slow)
	for lines.Scan() && !strings.Contains(lines.Text(), "notifications/message") {
		continue // the call has not begun
	}

	// The server answers this only once the keeper has taken the whole flood from it.
	u.Run("call", "@w", "count").Prints("1\n")
	logs := 1
	for lines.Scan() && !strings.Contains(lines.Text(), "dry land") {
		logs++
	}
	if logs != 100_000 || !strings.Contains(lines.Text(), `"id":"slow"`) {
		t.Errorf("the slow reader got %d log messages, and then %q", logs, lines.Text())
	}
}

func TestWarmRecordingThatFails(t *testing.T) {
	u := newUser(t)
	t.Cleanup(func() { u.Run("down", "w") })
	inShell(u, "ulimit -f 64; mcpry up '"+awkwardWith("unlogged")+"' --name w --record t.jsonl").Wait().Exit(0)
	u.Run("call", "@w", "count").Prints("1\n").Lacks("incomplete")
	u.Run("call", "@w", "big", "mib:=1", "--jq", "1").Exit(0)
	u.Run("call", "@w", "count").Prints("2\n").Err("the recording is incomplete")
	u.Run("down", "w").Exit(0).Err("the recording is incomplete")
}

func TestFlagsAroundAWarmServer(t *testing.T) {
	u := newUser(t)
	up(t, u, awkwardProgram, "--meta", "team=blue", "--hide", "crash")
	u.Run("call", "@w", "count").Prints("1\n")
	u.Run("call", "@w", "count", "--meta", "team=red").Prints("2\n")
	for _, want := range []string{`tools/call.*"team":"blue"`, `tools/call.*"team":"red"`} {
		if !regexp.MustCompile(want).MatchString(u.Read("received.jsonl")) {
			t.Errorf("the server got no %s", want)
		}
	}
	u.Run("raw", "@w", "tools/call", `{"name":"crash"}`).Exit(2).Err("not on offer")

	for _, flag := range []string{"-eA=b", "-HA: b", "--cwd=.", "--clean-env", "--transport=sse"} {
		u.Run("tools", "@w", flag).Exit(2).Err("keeps the environment", "mcpry down")
	}
	u.Run("diff", "@w", "@w", "-e", "A=b").Exit(0).Err("warning: @w keeps the environment")
	u.Write("t.yaml", "tests: [{call: echo, args: {note: '${env:A}'}, expect: {contains: given}}]\n")
	u.Run("test", "t.yaml", "--server", "@w", "-e", "A=given").Exit(0)
	model := fakemodel.Start(t, fakemodel.Calling())
	ask := chatArgs(model, fakemodel.APIs[0], "ask", "@w", "hello", "-e", "A=b")
	u.Run(ask...).Exit(2).Err("keeps the environment")
	u.Run(append(ask, "--with", "demo")...).Exit(0).Err("warning: @w keeps the environment")
}
