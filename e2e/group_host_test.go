package e2e

import (
	"path/filepath"
	"testing"
)

func TestGroupOfAHostsServersGoesBackToThatHost(t *testing.T) {
	u := newUser(t)
	const notes = `"notes": {"command": "guarded-mcp"}`
	const gateway = `"all": {"command": "mcpry", "args": ["serve", "mcpry:all"]}`
	file, _ := filepath.Rel(u.Dir, filepath.Join(u.Home, ".cursor", "mcp.json"))
	cursorHas := func(entries string) { u.Write(file, `{"mcpServers": {`+entries+`}}`) }
	cursorHas(notes)
	u.Run("servers", "group", "work", "notes", "demo").Exit(0)
	u.Run("servers", "group", "outer", "work").Exit(0)
	u.Run("servers", "group", "all", "cursor:").Exit(0)
	u.Run("servers", "export", "outer", "--for", "cursor").Exit(0).Err("needs entries of cursor (notes)")
	u.Run("servers", "export", "all", "--for", "cursor").Exit(0).Err("needs entries of cursor (cursor:)")
	u.Run("servers", "export", "work", "--for", "vscode").Exit(0).Lacks("needs entries")

	cursorHas(notes + "," + gateway)
	u.Run("tools", "mcpry:all").Exit(0).Out("notes__get_note").Lacks("all__", "warning")
	cursorHas(gateway)
	u.Run("tools", "work").Exit(0).Err(`no server is saved as "notes" any more`)

	cursorHas(notes)
	u.Run("servers", "add", "notes", "cursor:notes").Exit(0)
	u.Run("servers", "export", "work", "--for", "cursor").Exit(0).Lacks("needs entries")
	cursorHas("")
	u.Run("tools", "work").Exit(0).Out("notes__get_note")
}

func TestReadOnlySaysWhyItKeepsNoTool(t *testing.T) {
	u := newUser(t)
	offerSend(u, "Sends.")
	u.Run("tools", changingProgram, "--read-only").Exit(0).Err("marks no tool read-only")
	u.Run("tools", "demo", "--read-only", "--hide", "*").Exit(0).Lacks("warning")
}

func TestPinWithYesShowsWhatItApproves(t *testing.T) {
	u := newUser(t)
	offerSend(u, "First.")
	u.Run("pin", changingProgram, "--yes").Exit(0).Out("First.", "Looks.").Err("is pinned")
	offerSend(u, "Second.")
	u.Run("pin", changingProgram, "--yes").Exit(0).Out("Second.").Lacks("Looks.")
}
