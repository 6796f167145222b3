package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestServeListsAGroupFromItsCache(t *testing.T) {
	u := newUser(t)
	u.Run("servers", "add", "a", awkwardProgram).Exit(0)
	u.Run("servers", "add", "b", awkwardWith("stateless")).Exit(0)
	u.Run("servers", "group", "work", "a", "b").Exit(0)
	requireStarts := func(want int, after string) {
		t.Helper()
		if got := len(strings.Fields(u.Read("pids"))); got != want {
			t.Fatalf("after %s, %d servers have started, want %d", after, got, want)
		}
		u.Write("pids", "")
	}
	const gateway = "mcpry serve work"

	first := u.Run("members", gateway, "--json").Exit(0).Out("a__echo", "b__echo")
	requireStarts(2, "the first list")
	u.Run("members", gateway, "--json").Prints(first.Stdout)
	u.Run("tools", "mcpry serve a b --hide 'a:*'").Exit(0).Out("b__echo").Lacks("a__echo")
	requireStarts(0, "lists from the cache")
	u.Run("call", gateway, "b__count").Prints("1\n")
	requireStarts(1, "a call")
	u.Run("tools", "work").Exit(0)
	requireStarts(2, "tools, which always asks")

	u.Run("servers", "add", "a", awkwardWith("pages"), "--force").Exit(0)
	u.Run("tools", gateway).Exit(0).Out("a__three").Lacks("a__echo")
	requireStarts(1, "a new definition")
	u.Run("tools", gateway+" -e MODE=other").Exit(0)
	requireStarts(2, "a new variable")

	files, _ := filepath.Glob(filepath.Join(u.Home, "mcpry", "lists", "*"))
	for _, file := range files {
		if info, _ := os.Stat(file); info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %s", file, info.Mode())
		}
		if err := os.WriteFile(file, []byte(`[{"name":"cut`), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	u.Run("tools", gateway).Exit(0).Out("a__three", "b__echo")
	u.Run("tools", gateway).Exit(0)
	requireStarts(2, "damage to the cache")
}
