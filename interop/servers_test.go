//go:build interop

package interop

import (
	"testing"

	"mcpry/internal/mcp"
	"mcpry/internal/testkit"
)

func TestEverythingOnEachTransport(t *testing.T) {
	for _, mode := range []string{"stdio", "streamableHttp", "sse"} {
		t.Run(mode, func(t *testing.T) {
			u := testkit.NewUser(t)
			server := referenceServer(t, "everything") + " stdio"
			if mode != "stdio" {
				server = everythingURL(t, u, mode)
			}
			u.Run("info", server).Exit(0).Out("mcp-servers/everything", "2025-11-25")
			u.Run("members", server, "--root", ".").Exit(0).Out("TOOLS (17)", "PROMPTS (4)", "RESOURCE TEMPLATES (2)")
			u.Run("call", server, "get-sum", "a=2", "b=3.5").Prints("The sum of 2 and 3.5 is 5.5.\n")
			u.Run("prompt", server, "args-prompt", "city=Oslo").Exit(0).Out("user:", "Oslo")
			u.Run("read", server, "demo://resource/dynamic/text/{resourceId}", "resourceId=7").Exit(0).Out("Resource 7")
			u.Run("call", server, "trigger-elicitation-request", "--answer", "name=Ada").Exit(0).Out("Name: Ada")
		})
	}
}

func TestFilesystem(t *testing.T) {
	u := testkit.NewUser(t)
	u.Write("draft.txt", "naïve \"text\"\nin two lines\n")
	run := func(args ...string) testkit.Result {
		return u.Run(append(args, "--", referenceServer(t, "filesystem"), u.Dir)...)
	}
	run("tools", "--jq", "length").Prints("14\n")
	run("call", "write_file", "path=a b.txt", "content@=draft.txt").Exit(0)
	run("call", "read_text_file", "path=a b.txt").Prints(u.Read("draft.txt"))
	run("call", "read_multiple_files", "paths=a b.txt").Exit(0).Out("in two lines")
	run("call", "read_text_file", "path=missing").Exit(1).Out("ENOENT")
	run("prompts").Exit(2).Err("does not support prompts")
}

func TestPython(t *testing.T) {
	for sdk, revision := range map[string]string{pythonSDK1: "2025-11-25", pythonSDK2: "2026-07-28"} {
		t.Run(sdk, func(t *testing.T) {
			u := testkit.NewUser(t)
			pythonProject(t, u, sdk)
			u.Run("info", "server.py", "--jq", ".protocolVersion").Prints(revision + "\n")
			u.Run("server.py", "--members").Exit(0).Out("TOOLS (4)", "PROMPTS (1)", "RESOURCES (1)")
			u.Run("call", "server.py", "add", "a=9007199254740992", "b=1").Prints("9007199254740993\n")
			u.Run("call", "server.py", "search", "zip=01234", "filter.top=5", "filter.tags=a").
				Prints("'01234' Filter(top=5, tags=['a'])\n")
			u.Run("call", "server.py", "work", "steps=2", "-v").Prints("done\n").Err("notifications/progress")
			u.Run("call", "server.py", "fail").Exit(1)
			u.Run("prompt", "server.py", "review", "code=x").Prints("user:\nReview this: x\n")
			u.Run("read", "server.py", "by_title", "title=two").Prints("note two\n")
			// So slow a start that the server finds both eras' openings waiting.
			u.Run("call", "add", "a=1", "b=2", "--", "sh", "-c", "sleep 2.5; exec .venv/bin/python server.py").
				Prints("3\n")
		})
	}
}

func TestGoSDKOnEachRevision(t *testing.T) {
	for _, revision := range mcp.Revisions {
		t.Run(string(revision), func(t *testing.T) {
			u, server := testkit.NewUser(t), "sdkserver "+string(revision)
			u.Run("members", server, "--jq", `"\(.protocolVersion) \(.tools | length)"`).
				Prints(string(revision) + " 5\n")
			u.Run("call", server, "repeat4", "text=hi").Prints("hi\n")
		})
	}
}
