//go:build benchmark && linux

package benchmark

import (
	"fmt"
	"path/filepath"
	"testing"

	"mcpry/internal/rawjson"
	"mcpry/internal/testkit"
)

// BenchmarkFind searches servers whose lists each program already has: mcpry in its cache, and mcpc in its daemons.
func BenchmarkFind(b *testing.B) {
	mcpc := testkit.NodeProgram(b, "@apify/mcpc@0.2.6", "mcpc")
	compare := func(job, query, expected string, commands map[string][]string) {
		u := testkit.NewUser(b)
		entries := rawjson.EmptyObject
		for name, words := range commands {
			entries = entries.With(name, rawjson.Object(
				rawjson.Field("command", rawjson.String(words[0])), rawjson.Field("args", rawjson.From(words[1:]))))
		}
		file := u.Write("servers.json", fmt.Sprintf(`{"mcpServers":%s}`, entries.Raw()))
		for name := range commands {
			u.StartCommand(u.Command(mcpc, "connect", file+":"+name, "@"+name)).Wait().Exit(0)
			defer func() { u.StartCommand(u.Command(mcpc, "close", "@"+name)).Wait() }()
		}
		u.Run("find", query, "--config", file).Exit(0)
		standings(job, race(b, u, 11, has(expected),
			mcpry("mcpry find", "find", query, "--config", file), run("mcpc grep", mcpc, "grep", query)))
	}

	node := func(name string) string {
		return testkit.NodeProgram(b, "@modelcontextprotocol/server-"+name+"@2026.8.31", "mcp-server-"+name)
	}
	python := filepath.Join(testkit.Python(b, "mcp-server-time==2026.10.19", "mcp-server-git==2026.10.19"), ".venv", "bin")
	compare("search five real servers", "directory", "create_directory", map[string][]string{
		"everything": {node("everything")},
		"memory":     {node("memory")},
		"filesystem": {node("filesystem"), b.TempDir()},
		"time":       {filepath.Join(python, "mcp-server-time")},
		"git":        {filepath.Join(python, "mcp-server-git")},
	})
	compare("search 5,000 tools", "4242", "tool_4242", map[string][]string{"many": {server, "5000"}})
}
