//go:build benchmark && linux

package benchmark

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpry/internal/testkit"
)

// realServers installs five servers that people use, and returns their commands.
func realServers(b *testing.B) [][]string {
	node := func(name string) string {
		return testkit.NodeProgram(b, "@modelcontextprotocol/server-"+name+"@2026.8.31", "mcp-server-"+name)
	}
	python := testkit.Python(b, "mcp-server-time==2026.10.19", "mcp-server-git==2026.10.19") + "/.venv/bin"
	return [][]string{
		{node("everything"), "stdio"}, {node("memory")}, {filepath.Join(python, "mcp-server-time")},
		{node("filesystem"), "."}, {filepath.Join(python, "mcp-server-git")},
	}
}

// realCall is a call with one argument on a real server, and a text that its result has.
type realCall struct {
	name                      string
	command                   []string
	tool, key, value, replies string
}

func realCalls(b *testing.B) []realCall {
	commands := realServers(b)
	return []realCall{
		{"server-everything", commands[0], "echo", "message", "hi-there", "Echo: hi-there"},
		{"server-memory", commands[1], "search_nodes", "query", "x", "relations"},
		{"mcp-server-time", commands[2], "get_current_time", "timezone", "UTC", "day_of_week"},
	}
}

// alone has each entrant's server end before the next entrant starts, since some clients do not wait for that.
func alone(u *testkit.User, entrants ...entrant) []entrant {
	for i, e := range entrants {
		entrants[i].after = func() {
			if e.after != nil {
				e.after()
			}
			testkit.Within(testkit.Grace, func() bool { return residentMiB(u) == 0 })
		}
	}
	return installed(entrants...)
}

func BenchmarkRealList(b *testing.B) {
	u, mcpRepl := testkit.NewUser(b), installMcpRepl(b)
	var columns []column
	for _, c := range realCalls(b) {
		entrants := alone(u,
			mcpry("mcpry", "tools", "--").with(c.command...),
			run("mcptools", "mcptools", "tools").with(c.command...),
			run("mcp-repl", mcpRepl, "-e", "tools", "--").with(c.command...))
		for i := range entrants {
			entrants[i].isClose = true
		}
		columns = append(columns, timeOf(c.name, race(b, u, 15, has(c.tool), entrants...)))
	}
	grid("listing the tools, in ms", columns...)
}

const scriptCalls = 20

// inScript has a shell run the entrant's command again and again.
func (e entrant) inScript() entrant {
	loop := fmt.Sprintf(`for i in $(seq %d); do "$@" || exit; done`, scriptCalls)
	e.args = slices.Concat([]string{"sh", "-c", loop, "sh"}, e.args)
	return e
}

// BenchmarkRealScript starts each script with no server running, so mcpry's time includes one start.
func BenchmarkRealScript(b *testing.B) {
	u, mcpRepl := testkit.NewUser(b), installMcpRepl(b)
	var columns []column
	for _, c := range realCalls(b) {
		word, arguments := c.key+"="+c.value, fmt.Sprintf("{%q:%q}", c.key, c.value)
		u.Run(append([]string{"servers", "add", c.name, "--keep", "--"}, c.command...)...).Exit(0)
		kept := mcpry("mcpry, saved with `--keep`", "call", c.name, c.tool, word).inScript()
		kept.after = func() { u.Run("down", c.name).Exit(0) }
		allReplied := func(output string) bool { return strings.Count(output, c.replies) >= scriptCalls }
		outcomes := race(b, u, 3, allReplied, alone(u, kept,
			run("mcptools", "mcptools", "call", c.tool, "-p", arguments).with(c.command...).inScript(),
			run("mcp-repl", mcpRepl, "-e", c.tool+" "+word, "--").with(c.command...).inScript())...)
		columns = append(columns, timeOf(c.name, outcomes))
	}
	grid(fmt.Sprint(scriptCalls, " calls from a script, in ms"), columns...)
}
