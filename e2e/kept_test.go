//go:build unix

package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mcpry/internal/testkit"
)

// keep saves a server as db, with --keep.
func keep(t *testing.T, u *testkit.User, args ...string) {
	t.Helper()
	u.Run(append([]string{"servers", "add", "db", "--keep", "--force"}, args...)...).Exit(0)
	t.Cleanup(func() { u.Run("down", "db") })
}

// keeperPID returns the process id of db's keeper, or 0.
func keeperPID(u *testkit.User) int {
	return int(u.Run("servers", "--jq", `.[] | select(.name == "db") | .pid // 0`).Exit(0).JSON().Int())
}

// startedPIDs returns the process id of each awkward server that has started.
func startedPIDs(u *testkit.User) []string {
	noted, _ := os.ReadFile(filepath.Join(u.Dir, "pids"))
	return strings.Fields(string(noted))
}

func requireStarts(t *testing.T, u *testkit.User, want int) {
	t.Helper()
	if got := len(startedPIDs(u)); got != want {
		t.Errorf("%d servers were started, want %d", got, want)
	}
}

// hostSession is a host's connection to `mcpry serve`.
type hostSession struct {
	*testkit.Process
	input  io.WriteCloser
	lastID int
}

func startHostSession(t *testing.T, u *testkit.User, revision string, servers ...string) *hostSession {
	t.Helper()
	cmd := u.Command("mcpry", append([]string{"serve"}, servers...)...)
	input, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	s := &hostSession{Process: u.StartCommand(cmd), input: input}
	s.send("initialize", `{"protocolVersion":"`+revision+`","capabilities":{"roots":{}},`+
		`"clientInfo":{"name":"host","version":"1"}}`)
	fmt.Fprintln(input, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return s
}

func (s *hostSession) send(method, params string) {
	s.lastID++
	fmt.Fprintf(s.input, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", s.lastID, method, params)
}

// reply waits for the reply to the latest request.
func (s *hostSession) reply() string { return s.Await(fmt.Sprintf(`.*"id":%d,.*\n`, s.lastID)) }

func (s *hostSession) call(tool string) string {
	s.send("tools/call", `{"name":"`+tool+`"}`)
	return s.reply()
}

func TestTwentySessionsOnOneKeptServer(t *testing.T) {
	u := newUser(t)
	keep(t, u, awkwardProgram)
	u.Run("servers", "group", "work", "db", "demo").Exit(0)
	requireStarts(t, u, 0)
	var sessions []*hostSession
	for i := range 20 {
		server, tool := "db", "count"
		if i%2 == 0 {
			server, tool = "work", "db__count"
		}
		s := startHostSession(t, u, "2025-11-25", server)
		s.send("tools/call", `{"name":"`+tool+`"}`)
		sessions = append(sessions, s)
	}
	var counts []string
	for _, s := range sessions {
		_, count, _ := strings.Cut(s.reply(), `"text":"`)
		counts = append(counts, count)
	}
	slices.Sort(counts)
	if len(slices.Compact(counts)) != 20 {
		t.Errorf("the sessions did not count together: %q", counts)
	}
	elsewhere := u.Command("mcpry", "call", "db", "count")
	elsewhere.Dir = t.TempDir()
	u.StartCommand(elsewhere).Wait().Prints("21\n")
	requireStarts(t, u, 1)
}

func TestKeptServerIsOneProcessUntilItStops(t *testing.T) {
	u := newUser(t)
	keep(t, u, awkwardWith("child"))
	var commands []*testkit.Process
	for range 20 {
		commands = append(commands, u.Start("call", "db", "count"))
	}
	for _, p := range commands {
		p.Wait().Exit(0).Lacks("warning")
	}
	requireStarts(t, u, 2) // the server and its child
	u.Run("servers").Out("kept, pid ").Lacks("@")
	u.Run("down", "db").Exit(0)
	requireGone(t, u)

	keep(t, u, awkwardProgram, "--idle", "1s")
	u.Run("call", "db", "count").Prints("1\n").Lacks("warning")
	if !testkit.Eventually(func() bool { return keeperPID(u) == 0 }) {
		t.Error("an idle server was kept")
	}
	requireGone(t, u)

	keep(t, u, awkwardProgram)
	u.Run("call", "db", "count").Prints("1\n").Lacks("warning")
	u.Run("servers", "remove", "db").Exit(0)
	requireGone(t, u)

	keep(t, u, awkwardProgram)
	u.Run("call", "db", "count").Prints("1\n")
	u.Run("servers", "group", "db", "demo", "--force").Exit(0)
	requireGone(t, u)
}

func TestKeptServerIsReplacedWhenItsDefinitionChanges(t *testing.T) {
	u := newUser(t)
	u.Write("settings.env", "STAGE=one\n")
	keep(t, u, awkwardProgram, "--env-file", "settings.env")
	old := startHostSession(t, u, "2025-11-25", "db")
	old.call("count")
	keep(t, u, awkwardProgram, "--env-file", "settings.env")
	u.Env = append(u.Env, "UNRELATED=1")
	u.Run("call", "db", "count").Prints("2\n")

	u.Write("settings.env", "STAGE=two\n")
	u.Run("call", "db", "env").Out("STAGE=two").Err("has changed")
	keep(t, u, awkwardProgram, "-e", "STAGE=three")
	u.Run("call", "db", "env").Out("STAGE=three").Err("has changed")
	if env := old.call("env"); !strings.Contains(env, "STAGE=three") {
		t.Errorf("a session from before the change got %s", env)
	}
	requireStarts(t, u, 3)
	u.Run("servers", "add", "db", "demo", "--force").Exit(0)
	requireGone(t, u)
}

func TestKeptServerThatCannotStart(t *testing.T) {
	u := newUser(t)
	keep(t, u, awkwardWith("die"), "-e", "API_TOKEN")
	u.Run("tools", "db").Exit(2).Err("needs the variable API_TOKEN", "in the environment")
	u.Env = append(u.Env, "API_TOKEN=sk-live-8c1f2a9b7d")
	for range 2 {
		u.Run("tools", "db").Exit(3).Err("status 7", "Traceback").Lacks("sk-live")
	}
	if !testkit.Eventually(func() bool { return keeperPID(u) == 0 }) {
		t.Error("a keeper stayed without its server")
	}
}

func TestKeptServerShowsNoSecretToPs(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	u := newUser(t)
	keep(t, u, awkwardProgram, "-e", "API_TOKEN=hush-8c1f2a9b7d")
	u.Run("call", "db", "env").Out("API_TOKEN=hush")
	for _, part := range []string{"cmdline", "environ"} {
		shown, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", keeperPID(u), part))
		if err != nil || strings.Contains(string(shown), "hush") {
			t.Errorf("its %s is %q, %v", part, shown, err)
		}
	}
}

func TestFlagsAroundAKeptServer(t *testing.T) {
	u := newUser(t)
	keep(t, u, awkwardProgram, "--hide", "count")
	u.Run("call", "db", "count").Exit(2).Err("--all-tools")
	u.Run("call", "db", "count", "--all-tools").Prints("1\n")
	u.Run("raw", "db", "tools/call", `{"name":"count"}`).Exit(2)
	for _, flag := range []string{"-eA=b", "-HA: b", "--cwd=.", "--clean-env", "--transport=sse"} {
		u.Run("tools", "db", flag).Exit(2).Err("keeps the environment", "--force")
	}
	u.Run("call", "db", "echo", "--root", ".").Exit(2).Err("cannot take --root", "without --keep")
	requireStarts(t, u, 1)

	u.Run("servers", "group", "work", "db", "demo").Exit(0)
	u.Run("servers", "add", "x", "work", "--keep").Exit(2).Err("its members")
	u.Run("servers", "add", "x", "http://127.0.0.1:1/mcp", "--keep").Exit(2).Err("for a program")
	u.Run("servers", "add", "x", "demo", "--idle", "1m").Exit(2).Err("add --keep")
	keep(t, u, awkwardProgram, "-e", "API_TOKEN")
	u.Run("servers", "export", "db", "--for", "cursor").Out(`"serve"`, `"mcpry:db"`, "${env:API_TOKEN}")
}

func TestKeptMemberIsListedFromTheCache(t *testing.T) {
	u := newUser(t)
	keep(t, u, awkwardProgram)
	for range 2 {
		s := startHostSession(t, u, "2025-11-25", "db", "demo")
		s.send("tools/list", "{}")
		if tools := s.reply(); !strings.Contains(tools, "db__count") {
			t.Errorf("the list is %s", tools)
		}
		_ = s.input.Close()
		s.Wait().Exit(0)
		u.Run("down", "db").Exit(0)
	}
	requireStarts(t, u, 1)
}

func TestAnyRevisionUsesASharedServer(t *testing.T) {
	inBothEras(t, func(t *testing.T, u *testkit.User, demo func(string, ...string) []string) {
		up(t, u, demo("up")[1:]...)
		keep(t, u, append([]string{"--", "mcpry"}, demo("serve")...)...)
		for _, server := range []string{"@w", "db"} {
			for _, revision := range []string{"2025-06-18", "2025-11-25", "2026-07-28"} {
				u.Run("call", server, "ask_name", "--answer", "name=Ada", "--protocol", revision).
					Prints("Hello, Ada!\n")
			}
			startHostSession(t, u, "2024-11-05", server).Await(`"protocolVersion":"2024-11-05"`)
		}
	})
}

func TestRootOfOneCommandOnAWarmServer(t *testing.T) {
	u := newUser(t)
	up(t, u, awkwardProgram)
	u.Run("call", "@w", "count", "--root", ".").Exit(2).Err("cannot take --root", "mcpry up")
	u.Run("call", "@w", "count", "--root", ".", "--protocol", "2026-07-28").Exit(2).Err("cannot take --root")
	u.Run("call", "@w", "count").Prints("1\n")
	keep(t, u, awkwardWith("stateless"))
	u.Run("call", "db", "count", "--root", ".").Prints("1\n")
	u.Run("call", "db", "count", "--root", ".", "--protocol", "2025-11-25").Prints("2\n")
}

func TestUpTakesASavedName(t *testing.T) {
	u := newUser(t)
	u.Run("servers", "add", "db", awkwardProgram).Exit(0)
	u.Run("up", "demo").Exit(2).Err("--name")
	t.Cleanup(func() { u.Run("down", "db") })
	u.Run("up", "db").Exit(0).Err("@db is up")
	u.Run("call", "@db", "count").Prints("1\n").Lacks("warning")
	u.Run("call", "db", "count").Prints("1\n").Err("@db is up", "write @db")
	u.Run("down", "db").Exit(0)
	u.Run("call", "db", "count").Prints("1\n").Lacks("warning")
}
