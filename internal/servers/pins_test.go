package servers

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestCommandIdentity(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "server.py"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	// Each row is one server, and no two rows are.
	rows := [][]string{
		{"python3 server.py", "/venv/bin/python -u ./server.py", "uv run --quiet server.py"},
		{"python3 server.py --admin"},
		{"npx -y @acme/mcp", "npx @acme/mcp@1.2.3", "pnpm dlx @acme/mcp@latest", "bunx @acme/mcp@^2"},
		{"uvx acme-mcp", "uvx acme-mcp==0.4.1", "uv tool run acme-mcp@0.5"},
		{"docker run -i acme/mcp:1.0", "docker run --rm -i acme/mcp:2@sha256:0a1b"},
		{"npx mcp-remote http://127.0.0.1:3000"},
		{"npx mcp-remote http://127.0.0.1:4000"},
		{"npx other --token abc123def456", "npx other --token fed654cba321"},
	}
	identity := func(line string) []string { return commandIdentity(strings.Fields(line), dir) }
	for i, row := range rows {
		for _, line := range row {
			for j, other := range rows {
				if isSame := slices.Equal(identity(line), identity(other[0])); isSame != (i == j) {
					t.Errorf("%s is %q, and %s is %q", line, identity(line), other[0], identity(other[0]))
				}
			}
		}
	}
}
