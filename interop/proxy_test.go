//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mcpry/internal/testkit"
)

// officialClient returns the command that runs testdata's client in this language.
func officialClient(t *testing.T, u *testkit.User, language string) []string {
	t.Helper()
	if err := os.CopyFS(u.Dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	if language == "python" {
		return []string{filepath.Join(testkit.Python(t, pythonSDK2), ".venv", "bin", "python"), "client.py"}
	}
	modules := filepath.Join(testkit.NPM(t, "@modelcontextprotocol/sdk@1.32.3"), "node_modules")
	if err := os.Symlink(modules, filepath.Join(u.Dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	return []string{"node", "client.mjs"}
}

func TestOfficialClientsThroughTheProxy(t *testing.T) {
	for _, language := range []string{"typescript", "python"} {
		for _, transport := range []string{"stdio", "http"} {
			t.Run(language+"/"+transport, func(t *testing.T) {
				u := testkit.NewUser(t)
				client := officialClient(t, u, language)
				use := func(serve ...string) {
					t.Helper()
					server := append([]string{"mcpry", "serve"}, serve...)
					if transport == "http" {
						server = []string{u.Start(slices.Concat(server[1:], []string{"--http", "0"})...).URL()}
					}
					u.StartCommand(u.Command(client[0], slices.Concat(client[1:], server)...)).Wait().Exit(0).
						Out("get-tiny-image", "The sum of 2 and 3 is 5.",
							"progress 1", "progress 2", "operation completed", "asked", "Name: Ada").
						Lacks("get-env")
				}
				use(referenceServer(t, "everything")+" stdio", "--record", "trace.jsonl", "--hide", "get-env")
				use("trace.jsonl", "--hide", "echo") // a filtered tool is not recorded, so get-env needs no hiding now
			})
		}
	}
}
