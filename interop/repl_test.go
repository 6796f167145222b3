//go:build interop

package interop

import (
	"testing"

	"mcpry/internal/testkit"
)

func TestREPLOnServerEverything(t *testing.T) {
	t.Parallel()
	const prompt = "mcp> "
	tty := testkit.NewUser(t).Terminal("repl", referenceServer(t, "everything")).
		Expect("mcp-servers/everything", prompt)
	tty.Type("prompt comp\td\tE\tn\tB\t\r").Expect("department=Engineering name=Bob", "user:", "Bob", prompt)
	tty.Type("simulate-research-query topic=python ambiguous=true &\r").Expect("[1] started", "interpretation", "): ")
	tty.Type("1\r").Expect("Send this answer?").Type("\r").Expect("Research Report", "[1] done", prompt)
	tty.Type("stderr\r").Expect("Starting default (STDIO) server", prompt).Type("\x04").Wait().Exit(0)
}
