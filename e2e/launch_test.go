//go:build unix

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpry/internal/testkit"
)

// listeningProgram serves HTTP at $ADDRESS, and notes its process id. It never reads its standard input.
var listeningProgram = program("listening-mcp", func() {
	noted, _ := os.OpenFile("pids", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	fmt.Fprintln(noted, os.Getpid())
	server := sdk.NewServer(&sdk.Implementation{Name: "listening", Version: "1"}, nil)
	tool := func(name string, answer func(*sdk.CallToolRequest) string) {
		sdk.AddTool(server, &sdk.Tool{Name: name, Description: "Tells the " + name + "."},
			func(_ context.Context, r *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: answer(r)}}}, nil, nil
			})
	}
	tool("pid", func(*sdk.CallToolRequest) string { return strconv.Itoa(os.Getpid()) })
	tool("header", func(r *sdk.CallToolRequest) string { return r.Extra.Header.Get("X-Team") })
	tool("crash", func(*sdk.CallToolRequest) string {
		fmt.Fprintln(os.Stderr, "out of cheese")
		os.Exit(9)
		return ""
	})
	tool("hang", func(*sdk.CallToolRequest) string {
		fmt.Println("hanging")
		time.Sleep(time.Hour)
		return ""
	})
	http.Handle("/mcp", sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	http.HandleFunc("/throws", func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), r.FormValue("on")) {
			fmt.Fprintln(os.Stderr, "TypeError in the handler")
			w.WriteHeader(http.StatusInternalServerError)
		} else {
			r.Body, r.URL.Path = io.NopCloser(bytes.NewReader(body)), "/mcp"
			http.DefaultServeMux.ServeHTTP(w, r)
		}
	})
	listener, err := net.Listen("tcp", os.Getenv("ADDRESS"))
	if err == nil {
		fmt.Fprintf(os.Stderr, "running on http://%s (Press CTRL+C to quit)\n", listener.Addr())
		err = http.Serve(listener, nil)
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
})

// withFreePort tells listeningProgram where to listen, and returns its URL.
func withFreePort(t *testing.T, u *testkit.User) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	u.Env = append(u.Env, "ADDRESS="+listener.Addr().String())
	return "http://" + listener.Addr().String() + "/mcp"
}

func requireRuns(t *testing.T, u *testkit.User, want int) {
	t.Helper()
	requireGone(t, u)
	if got := len(strings.Fields(u.Read("pids"))); got != want {
		t.Errorf("the server was started %d times, want %d", got, want)
	}
	u.Write("pids", "")
}

func TestURLStartsOneProcessAndEndsIt(t *testing.T) {
	u := newUser(t)
	url := withFreePort(t, u)
	u.Run("call", listeningProgram, "header", "--url", url, "-H", "X-Team: blue", "--cwd", ".").Prints("blue\n")
	requireRuns(t, u, 1)
	u.Run("check", listeningProgram, "--url", url).Out("2025-06-18")
	requireRuns(t, u, 1)
	u.Run("bench", listeningProgram, "pid", "--url", url, "--connections", "3", "-n", "9").Exit(0)
	requireRuns(t, u, 1)

	proxy := u.Start("serve", listeningProgram, "--url", url, "--http", "127.0.0.1:0")
	served := proxy.URL()
	u.Run("call", served, "pid").Prints(u.Run("call", served, "pid").Exit(0).Stdout)
	proxy.Signal(syscall.SIGTERM)
	proxy.Wait()
	requireRuns(t, u, 1)

	u.Run("servers", "add", "mine", listeningProgram).Exit(0)
	u.Run("up", "mine", "--url", url).Exit(0)
	u.Run("call", "@mine", "pid").Prints(u.Run("call", "@mine", "pid").Exit(0).Stdout)
	u.Run("down", "mine").Exit(0)
	requireGone(t, u)
}

func TestURLStartsAfreshAfterACrash(t *testing.T) {
	u := newUser(t)
	r := u.Pipe("call pid\ncall crash\ncall pid\n", "repl", listeningProgram, "--url", withFreePort(t, u)).
		Err("exited with status 9", "out of cheese")
	if pids := strings.Fields(u.Read("pids")); len(pids) != 2 || !slices.Equal(strings.Fields(r.Stdout), pids) {
		t.Errorf("the calls reached %q, and the processes were %q", r.Stdout, pids)
	}
	requireGone(t, u)
}

func TestURLRestartsOnASave(t *testing.T) {
	u := newUser(t)
	writeProgram(t, u, "wrapper", listeningProgram+"; exit")
	u.Write("t.yaml", "url: "+withFreePort(t, u)+"\n"+suiteFile("./wrapper", `{call: header, expect: {equals: ""}}`))
	watching := u.Start("test", "t.yaml", "--watch")
	watching.Await(`(?s)1 passed in.*watching`)
	writeProgram(t, u, "wrapper", "echo saved > mark; "+listeningProgram+"; exit")
	watching.Await(`(?s)1 passed in.*1 passed in.*watching`)
	watching.Signal(syscall.SIGINT)
	watching.Wait().Exit(130)
	if u.Read("mark") != "saved\n" {
		t.Error("the saved program did not run")
	}
	requireGone(t, u)
}

func TestURLEndsTheTreeOnASignal(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			u := newUser(t)
			writeProgram(t, u, "wrapper",
				"trap '' TERM; echo $$ >> pids; sleep 600 & echo $! >> pids; "+listeningProgram)
			p := u.Start("call", "./wrapper", "hang", "--url", withFreePort(t, u), "-v")
			p.Await("(hanging)")
			p.Signal(signal)
			p.Wait()
			requireRuns(t, u, 3)
		})
	}
}

func TestURLFailures(t *testing.T) {
	u := newUser(t)
	url := withFreePort(t, u)
	writeProgram(t, u, "dies", "echo no database >&2; exit 7")
	u.Run("tools", "./dies", "--url", url).Exit(3).Err("exited with status 7 before "+url+" answered", "no database")
	writeProgram(t, u, "idle", "echo $$ >> pids; echo warming up; sleep 600")
	u.Run("tools", "./idle", "--url", url, "--start-timeout", "2s").Exit(4).Err("did not answer", "warming up")
	requireRuns(t, u, 1)

	taken := u.Start("serve", "demo", "--http", "127.0.0.1:0").URL()
	u.Run("tools", listeningProgram, "--url", taken).Exit(2).Err("already answers", "was not run")
	u.Run("tools", listeningProgram, "--url", "localhost:1").Exit(2).Err("must start with http://")
	u.Run("tools", "demo", "--url", url).Exit(2).Err("--url is for a script or a command")
	u.Run("tools", taken, "--url", url).Exit(2).Err("--url is for a script or a command")
	u.Run("serve", listeningProgram, "demo", "--url", url).Exit(2).Err("single server")
	u.Run("audit", "--url", url).Exit(2).Err("single server")
	u.Run("servers", "add", "mine", listeningProgram, "--url", url).Exit(2).Err("add --url where you use it")
	u.Run("tools", taken, "--sse").Exit(2).Err("--transport sse")
	u.Run("call", "demo", "echo", "--args", "{}").Exit(2).Err("one JSON object")
	requireRuns(t, u, 0)
}

func TestURLShowsWhyAHandlerThrew(t *testing.T) {
	u := newUser(t)
	url := strings.TrimSuffix(withFreePort(t, u), "mcp") + "throws?on="
	for _, on := range []string{"jsonrpc", "tools/call"} {
		u.Run("call", listeningProgram, "pid", "--url", url+on).Exit(3).Err("HTTP 500", "TypeError in the handler").
			Lacks("try again")
	}
}

func TestURLIsInALineThatRepeatsACall(t *testing.T) {
	u := newUser(t)
	url := withFreePort(t, u)
	u.Run("tools", listeningProgram, "pid", "--url", url).Out("mcpry call " + listeningProgram + " pid --url " + url)
}

func TestSilentProgramThatPrintsAURL(t *testing.T) {
	u := newUser(t)
	url := withFreePort(t, u)
	u.Run("tools", listeningProgram).Exit(3).Err("add --url " + url)
	requireRuns(t, u, 1)
}

func TestSlowStdioServerMayPrintURLs(t *testing.T) {
	u := newUser(t)
	relayed := withFreePort(t, u)
	dashboard := strings.TrimSuffix(relayed, "mcp") + "dashboard"
	writeProgram(t, u, "slow", "echo docs: https://example.com/mcp, "+dashboard+" and $1 >&2\n"+
		"until [ -e go ]; do sleep 0.1; done; exec mcpry serve demo")
	p := u.Start("tools", "./slow "+relayed)
	p.Await("(still waiting).* add --url")
	u.Write("go", "")
	p.Wait().Exit(0).Out("echo")
}

func TestBundleThatLacksAModule(t *testing.T) {
	u := newUser(t)
	u.Write("a.mcpb", bundleOf(`{"server":{"mcp_config":{"command":"sh",
		"args":["-c","echo ModuleNotFoundError >&2; exit 1"]}}}`))
	u.Run("tools", "a.mcpb").Exit(3).Err("a.mcpb exited", ".mcpbignore").Lacks("install")
}

func TestCheckFindsASettingThatIsNeededButOptional(t *testing.T) {
	u := newUser(t)
	writeProgram(t, u, "start", `[ -n "$KEY" ] || { echo no key >&2; exit 1; }; exec `+checkServer+` false nothing ""`)
	u.Write("manifest.json", `{"version":"1","tools":[{"name":"lookup"}],"user_config":{"key":{},"size":{}},"server":{
		"mcp_config":{"command":"./start","env":{"KEY":"${user_config.key}","B":"${user_config.typo}"}}}}`)
	u.Run("check", "manifest.json", "-e", "key=1", "--hide", "lookup").
		Out("is optional in manifest.json", "no key", "typo", "not in its user_config").Lacks("package-tools")
}
