//go:build unix

package e2e

import (
	"os"
	"regexp"
	"testing"

	"mcpry/internal/testkit"
)

func TestPageAsksForEachListOnceAfterASave(t *testing.T) {
	t.Parallel()
	for _, era := range []string{"stateful", "stateless"} {
		u := testkit.NewUser(t)
		replFakeNode(t, u)
		saveServer(t, u, era, readingTool)
		p := startPage(t, u, "server.js", "--watch")
		p.await("", "in all")
		saveServer(t, u, era, readingTool, `{"name":"added"}`)
		p.await("", "row-added", "Restarted at")
		requireReceived(t, u, "tools/list", 2)
	}
}

func TestPageEndsItsServer(t *testing.T) {
	u := newUser(t)
	u.Run("ui", "--watch").Exit(2).Err("--watch needs a server")
	u.Run("ui", "-H", "X-Key: 1").Exit(2).Err("--header needs a server")
	u.Run("ui", "missing.py").Exit(2).Lacks("http://")
	p := startPage(t, u, awkwardWith())
	p.await("", "row-hang")
	u.Run("ui", "demo", "--port", regexp.MustCompile(`:(\d+)/`).FindStringSubmatch(p.base)[1]).Exit(2).Err("--port")
	p.Signal(os.Interrupt)
	p.Wait()
	requireGone(t, u)
}
