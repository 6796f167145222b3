//go:build benchmark && linux

package benchmark

import (
	"fmt"
	"testing"

	"mcpry/internal/testkit"
)

// BenchmarkFind searches servers whose lists each program already has: mcpry in its cache, and mcpc in its daemons.
func BenchmarkFind(b *testing.B) {
	mcpc := testkit.NodeProgram(b, "@apify/mcpc@0.2.6", "mcpc")
	search := func(query, expected string, commands [][]string) []outcome {
		u := testkit.NewUser(b)
		file := hostFile(u, commands)
		for i := range commands {
			name := fmt.Sprint("s", i)
			u.StartCommand(u.Command(mcpc, "connect", file+":"+name, "@"+name)).Wait().Exit(0)
			defer func() { u.StartCommand(u.Command(mcpc, "close", "@"+name)).Wait() }()
		}
		u.Run("find", query, "--config", file).Exit(0)
		return race(b, u, 11, has(expected),
			mcpry("`mcpry find`", "find", query, "--config", file), run("`mcpc grep`", mcpc, "grep", query))
	}

	grid("a search, in ms",
		timeOf("five real servers", search("directory", "create_directory", realServers(b))),
		timeOf("5,000 small tools", search("4242", "tool_4242", [][]string{{server, "5000"}})))
}
