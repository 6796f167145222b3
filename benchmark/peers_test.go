//go:build benchmark && linux

package benchmark

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpry/internal/testkit"
)

const (
	server           = "instant-stdio"
	inspectorPackage = "@modelcontextprotocol/inspector@2.19.0"
)

// peers builds each client's command line for a job.
type peers struct {
	u                                     *testkit.User
	inspector, mcporter, fastmcp, mcpRepl string
}

func installPeers(b *testing.B, u *testkit.User) peers {
	u.Env = append(u.Env, "FASTMCP_CHECK_FOR_UPDATES=off")
	return peers{u,
		testkit.NodeProgram(b, inspectorPackage, "mcp-inspector"),
		testkit.NodeProgram(b, "mcporter@0.12.3", "mcporter"),
		filepath.Join(testkit.Python(b, "fastmcp==4.2.12"), ".venv", "bin", "fastmcp"),
		installMcpRepl(b)}
}

func installMcpRepl(b *testing.B) string {
	const crate = "mcp-repl@0.3.9"
	dir := testkit.Install(b, []string{crate}, strings.Fields("cargo install --quiet --locked --root . "+crate))
	return filepath.Join(dir, "bin", "mcp-repl")
}

func config(u *testkit.User, tools string) string {
	return u.Write(
		"mcp"+tools+".json",
		fmt.Sprintf(`{"imports":[],"mcpServers":{"s":{"command":%q,"args":[%q]}}}`, server, tools),
	)
}

// floor is the server alone, fed from a file.
func floor(u *testkit.User, tools string, requests ...string) entrant {
	lines := `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}` + "\n"
	for i, request := range requests {
		lines += fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,%s}`+"\n", i+1, request)
	}
	return run("the floor", server, tools).fed(u.Write("requests", lines))
}

// installed leaves out mcptools, which the benchmark does not install, unless it is on PATH.
func installed(entrants ...entrant) []entrant {
	_, missing := exec.LookPath("mcptools")
	return slices.DeleteFunc(entrants, func(e entrant) bool { return e.name == "mcptools" && missing != nil })
}

func (p peers) list(count int) []entrant {
	tools := fmt.Sprint(count)
	var pages []string
	for start := 0; start < count; start += 100 {
		pages = append(pages, fmt.Sprintf(`"method":"tools/list","params":{"cursor":"%d"}`, start))
	}
	return installed(
		floor(p.u, tools, pages...),
		mcpry("mcpry", "tools", server+" "+tools, "--json"),
		run("a plain client on the Go SDK", "sdkclient", server+" "+tools, "tools"),
		run("mcptools", "mcptools", "tools", "-f", "json", server, tools),
		run("mcp-repl", p.mcpRepl, "--json", "-e", "tools", "--", server, tools),
		run("Inspector", p.inspector, "--cli", server, tools, "--method", "tools/list"),
		run("mcporter", p.mcporter, "--config", config(p.u, tools), "list", "s", "--json"),
		run("fastmcp", p.fastmcp, "list", "--command", server+" "+tools, "--json"),
	)
}

func (p peers) call(tool, arguments string, words ...string) []entrant {
	return installed(
		floor(p.u, "3", fmt.Sprintf(`"method":"tools/call","params":{"name":%q,"arguments":%s}`, tool, arguments)),
		mcpry("mcpry", "call", server+" 3", tool).with(words...),
		run("a plain client on the Go SDK", "sdkclient", server+" 3", "call", tool, arguments),
		run("mcptools", "mcptools", "call", tool, "-p", arguments, server, "3"),
		run("mcp-repl", p.mcpRepl, "-e", tool+" "+strings.Join(words, " "), "--", server, "3"),
		run("Inspector", p.inspector, "--cli", server, "3", "--method", "tools/call", "--tool-name", tool).
			with("--tool-arg").with(words...),
		run("mcporter", p.mcporter, "--config", config(p.u, "3"), "call", "s."+tool).with(words...),
		run("fastmcp", p.fastmcp, "call", "--command", server+" 3", "--target", tool, "--input-json", arguments),
	)
}

func BenchmarkPeers(b *testing.B) {
	u := testkit.NewUser(b)
	p := installPeers(b, u)
	u.Lifetime = 15 * time.Second
	whole := func(output string) bool { return strings.Count(output, "quick") == 32<<14 }
	short := race(b, u, 51, has("echo", "big", "notify"), p.list(3)...)
	small := race(b, u, 51, has("hi-there"), p.call("echo", `{"message":"hi-there"}`, "message=hi-there")...)
	long := race(b, u, 11, has("echo", "tool_2500", "tool_4999"), p.list(5000)...)
	large := race(b, u, 11, whole, p.call("big", `{"mib":32,"kind":"text"}`, "mib=32", "kind=text")...)
	grid("on the instant server, in ms", timeOf("list 3 tools", short), timeOf("one call", small),
		timeOf("5,000 tools in 50 pages", long), timeOf("32 MiB of text", large), memoryOf("peak MB for that", large))
}

func BenchmarkWarm(b *testing.B) {
	u := testkit.NewUser(b)
	mcpdo := testkit.NodeProgram(b, inspectorPackage, "mcpdo")
	u.Run("up", server+" 3", "--name", "s").Exit(0)
	defer u.Run("down", "s")
	u.StartCommand(u.Command(mcpdo, "connect", "s", "--config", config(u, "3"))).Wait().Exit(0)
	defer func() { u.StartCommand(u.Command(mcpdo, "daemon", "stop")).Wait() }()
	standings("one call on a server that is up", race(b, u, 21, has("hi-there"),
		mcpry("mcpry", "call", "@s", "echo", "message=hi-there"),
		run("the Inspector's `mcpdo`", mcpdo, "@s", "tools/call", "echo", "message:=hi-there")))
}
