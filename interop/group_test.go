//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mcpry/internal/mcp"
	"mcpry/internal/testkit"
)

// realGroup saves a group of servers on three SDKs. server-everything is of the earlier era, and the others of both.
func realGroup(t *testing.T) *testkit.User {
	t.Helper()
	u := testkit.NewUser(t)
	pythonProject(t, u, pythonSDK2)
	u.Run("servers", "add", "python", "server.py").Exit(0)
	u.Run("servers", "add", "everything", referenceServer(t, "everything")+" stdio").Exit(0)
	u.Run("servers", "group", "work", "everything", "python", "demo").Exit(0)
	return u
}

func groupClient(t *testing.T, u *testkit.User, script string) []string {
	t.Helper()
	source, err := os.ReadFile(filepath.Join("testdata", script))
	if err != nil {
		t.Fatal(err)
	}
	u.Write(script, string(source))
	if filepath.Ext(script) == ".py" {
		return []string{filepath.Join(u.Dir, ".venv", "bin", "python"), script}
	}
	modules := filepath.Join(testkit.NPM(t, "@modelcontextprotocol/client@2.6.0"), "node_modules")
	if err := os.Symlink(modules, filepath.Join(u.Dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	return []string{"node", script}
}

func TestOfficialClientsUseAGroup(t *testing.T) {
	for _, script := range []string{"group-client.mjs", "group-client.py"} {
		for _, revision := range []mcp.Revision{mcp.Latest, mcp.LatestStateful} {
			t.Run(script+"/"+string(revision), func(t *testing.T) {
				u := realGroup(t)
				client := append(groupClient(t, u, script), string(revision))
				// The first run fills the cache, and the second starts each member at its first call.
				url := u.Start("serve", "work", "--http", "0").URL()
				for _, server := range [][]string{{"mcpry", "serve", "work"}, {url}} {
					u.StartCommand(u.Command(client[0], slices.Concat(client[1:], server)...)).Wait().Exit(0).
						Out("revision "+string(revision), "everything__get-sum", "42", "progress 1", "Name: Ada",
							"Hello, Ada", "LLM sampling result", "A sampled reply.", "Review this: x", "note milk",
							"Engineering")
				}
			})
		}
	}
}

func TestAGroupOfRealServers(t *testing.T) {
	u := realGroup(t)
	u.Run("check", "work").Exit(0)
	u.Run("check", "mcpry serve work").Exit(0)
	for _, revision := range []mcp.Revision{mcp.Latest, mcp.LatestStateful} {
		u.Run("call", "work", "everything__simulate-research-query", "topic=groups", "--protocol", string(revision)).
			Exit(0).Out("Research Report: groups")
	}
}
