package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"mcpry/internal/testkit"
)

func TestRecordAndReplay(t *testing.T) {
	u := newUser(t)
	u.Pipe("count\ncount\n", awkwardWith("banner", "chatty"), "--record", "t.jsonl").Exit(0)
	for _, call := range [][]string{
		{"echo", "id=1", "note=a"}, {"progress", "steps=2"}, {"ask", "--answer", "name=Ada"},
	} {
		u.Run(append([]string{"call", awkwardProgram, "--record", "t.jsonl"}, call...)...).Exit(0)
	}
	if info, _ := os.Stat(filepath.Join(u.Dir, "t.jsonl")); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the recording's mode is %v", info.Mode())
	}
	u.Run("log", "t.jsonl").Exit(0).
		Out("stray: Listening on stdio!", "stderr: log log", `-> tools/call echo {"id":1,"note":"a"}`, "<- tools/call ")
	u.Run("log", "t.jsonl", "--method", "elicit*", "--jq", ".kind").Prints("received\nsent\n")

	u.Pipe("count\ncount\ncount\n", "t.jsonl").Exit(0).Out("1\n2\n2\n")
	u.Run("call", "t.jsonl", "echo", "note=a", "id=1").Prints(`{"id":1,"note":"a"}` + "\n")
	u.Run("call", "t.jsonl", "echo", "id=2", "note=a").Exit(1).
		Err(`nearest is tools/call {"arguments":{"id":1,"note":"a"}`)
	u.Run("call", "mcpry serve t.jsonl", "progress", "steps=2", "-v").Prints("finished\n").Err("notifications/progress")
	u.Run("call", u.Start("serve", "t.jsonl", "--http", "0").URL(), "ask", "--answer", "name=Ada", "-v").
		Exit(0).Out("Ada").Err("<- elicitation/create")
}

func TestEveryRecordedCallReplays(t *testing.T) {
	u := newUser(t)
	u.Run("raw", awkwardProgram, "tools/call", `{"name":"count","arguments":{}}`, "--record", "t.jsonl").Exit(0)
	u.Run("call", "t.jsonl", "count").Prints("1\n")
	u.Run("tools", awkwardWith("malformed"), "--record", "t.jsonl").Exit(0)
	u.Run("call", awkwardProgram, "big", "mib:=0", "--record", "t.jsonl").Exit(0)
	u.Run("call", "t.jsonl", "big", "mib:=0").Exit(0)
	u.Run("call", "t.jsonl", "absent").Exit(2).Err("has no tool")
}

func TestRecordingCutShort(t *testing.T) {
	u := newUser(t)
	u.Run("call", awkwardProgram, "echo", "id=1", "--record", "t.jsonl").Exit(0)
	u.Write("t.jsonl", u.Read("t.jsonl")+`{"time":"2030-01-01T00:00:00Z","kind":"se`)
	u.Run("log", "t.jsonl").Exit(0).Out("tools/call").Err("cut short")
	follower := u.Start("log", "t.jsonl", "--follow")
	follower.Await(`"id":1`)
	u.Run("call", awkwardProgram, "echo", "id=2", "--record", "t.jsonl").Exit(0)
	follower.Await(`echo \{"id":2\}`)
	u.Write("windows.jsonl", "\uFEFF"+strings.ReplaceAll(u.Read("t.jsonl"), "\n", "\r\n"))
	u.Run("call", "windows.jsonl", "echo", "id=2").Prints(`{"id":2}` + "\n")
	u.Run("call", "t.jsonl", "echo", "id=3").Exit(1).Err("the nearest is", "not valid JSON were skipped (1)")
}

func TestRecordLeavesOtherFilesAlone(t *testing.T) {
	u := newUser(t)
	for _, content := range []string{"my notes\n", `{"format":"mcpry-recording","version":2}` + "\n"} {
		u.Write("t.jsonl", content)
		u.Run("tools", "demo", "--record", "t.jsonl").Exit(2)
		u.Run("tools", "t.jsonl").Exit(2)
		if u.Read("t.jsonl") != content {
			t.Error("the file was changed")
		}
	}
}

func TestSnapshotIsAServer(t *testing.T) {
	inBothEras(t, func(_ *testing.T, u *testkit.User, demo func(string, ...string) []string) {
		saved := u.Run(demo("members", "--json")...).Exit(0).Out("\n  \"tools\": [\n").Stdout
		u.Write("api.json", "\uFEFF"+saved)
		u.Run("members", "api.json", "--json").Prints(saved)
		u.Run("call", "api.json", "get_time").Exit(1).Err("only a server's lists")
		u.Write("api.json", `{"capabilities":{},"protocolVersion":"25.11.2025"}`)
		u.Run("tools", "api.json").Exit(2).Err("protocolVersion \"25.11.2025\"")
		u.Write("mcp.json", `{"mcpServers":{}}`)
		u.Run("tools", "mcp.json").Exit(2).Err("--config")
	})
}
