//go:build interop

package interop

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mcpry/internal/mcp"
	"mcpry/internal/testkit"
)

// checkErrors runs check, and compares its errors with those that are known to be true.
func checkErrors(t *testing.T, u *testkit.User, want []string, args ...string) {
	t.Helper()
	result := u.Run(append([]string{"check", "--json"}, args...)...)
	var got []string
	for finding := range result.JSON().Get("findings").Items() {
		line := fmt.Sprintf("%s: %s %s",
			finding.Get("rule").Text(), finding.Get("subject").Text(), finding.Get("message").Text())
		t.Log(line)
		if finding.Get("level").Text() == "error" {
			got = append(got, line)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the errors %q\nwant %q", got, want)
	}
	t.Log(result.JSON().Get("revisions").Raw(), result.JSON().Get("skipped").Raw(), result.JSON().Get("probed").Raw())
	result.Exit(min(1, len(got)))
}

// Each error below breaks a MUST.
const (
	// JSON-RPC 2.0, section 5.1, gives a method that does not exist -32601.
	pythonUnknownMethod = "unknown-method: an unknown method gets error -32602 (Invalid request parameters)"
	// Transports, Security: a server validates Origin on all connections, and answers a foreign one with 403.
	openOrigin = "http-origin: a foreign Origin gets HTTP 200"
	// Transports, Session Management: a session that has ended gets 404.
	endedSession = "http-session: an ended session gets HTTP 400 with error -32000 (Bad Request: No valid session ID provided)"
)

func TestCheckEverything(t *testing.T) {
	// Of the other tools, some wait for minutes and one fetches a URL.
	probe := []string{"--probe", "echo", "--probe", "get-sum", "--probe", "get-*-*", "--probe", "trigger-*-request"}
	wanted := map[string][]string{"stdio": nil, "streamableHttp": {openOrigin, endedSession}, "sse": {openOrigin}}
	for mode, want := range wanted {
		t.Run(mode, func(t *testing.T) {
			u := testkit.NewUser(t)
			server := referenceServer(t, "everything") + " stdio"
			if mode != "stdio" {
				server = everythingURL(t, u, mode)
			}
			checkErrors(t, u, want, append(probe, server)...)
		})
	}
}

func TestCheckFilesystem(t *testing.T) {
	u := testkit.NewUser(t)
	checkErrors(t, u, nil, "--probe", "*", "--", referenceServer(t, "filesystem"), u.Dir)
}

func TestCheckPython(t *testing.T) {
	const overHTTP = `import sys, uvicorn, server
uvicorn.run(server.server.streamable_http_app(), host="127.0.0.1", port=int(sys.argv[1]))`
	for sdk, want := range map[string][]string{pythonSDK1: {pythonUnknownMethod}, pythonSDK2: nil} {
		t.Run(sdk, func(t *testing.T) {
			u := testkit.NewUser(t)
			port := freePort(t)
			pythonProject(t, u, sdk)
			checkErrors(t, u, want, "server.py", "--probe", "*")
			u.StartCommand(u.Command(filepath.Join(u.Dir, ".venv", "bin", "python"), "-c", overHTTP, port)).
				Await("Uvicorn running")
			checkErrors(t, u, want, "http://127.0.0.1:"+port+"/mcp", "--probe", "*")
		})
	}
}

func TestCheckFastMCPBehindALogin(t *testing.T) {
	u := testkit.NewUser(t)
	port := freePort(t)
	python := filepath.Join(testkit.Python(t, "fastmcp==4.1.6"), ".venv", "bin", "python")
	u.StartCommand(u.Command(python, loginMust(filepath.Abs(filepath.Join("testdata", "guarded.py"))), port)).
		Await("Uvicorn running")
	address := "http://127.0.0.1:" + port + "/mcp"
	u.Run("check", address).Exit(3).Err("mcpry login")
	login := u.Start("login", address)
	loginAsAda(t, login.Await(loginPage))
	login.Wait().Exit(0)
	checkErrors(t, u, []string{openOrigin}, address, "--probe", "*")
}

func TestCheckGoSDKOnEachRevision(t *testing.T) {
	for _, revision := range mcp.Revisions {
		t.Run(string(revision), func(t *testing.T) {
			checkErrors(t, testkit.NewUser(t), nil, "sdkserver "+string(revision), "--probe", "*")
		})
	}
}

func TestCheckPassesAHelloWorldOnTheTypeScriptSDK(t *testing.T) {
	u := testkit.NewUser(t)
	modules := filepath.Join(testkit.NPM(t, "@modelcontextprotocol/server@2.6.0"), "node_modules")
	if err := os.Symlink(modules, filepath.Join(u.Dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	u.Write("hello.mjs", `import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
serveStdio(() => {
  const server = new McpServer({ name: "hello", version: "1.0.0" });
  server.registerTool("greet", { description: "Say hello." }, () => ({ content: [{ type: "text", text: "Hello" }] }));
  return server;
});`)
	u.Run("check", "hello.mjs", "--strict").Exit(0).Out("checked on 2026-07-28, 2025-11-25")
}
