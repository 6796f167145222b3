package servers

import (
	"path/filepath"
	"strings"
	"testing"

	"mcpry/internal/fault"
	"mcpry/internal/sys/userdir"
)

// FuzzServerName checks that no word is taken for a program on a guess.
func FuzzServerName(f *testing.F) {
	seeds := []string{
		"rm", "'rm'", " rm ", `r\m`, "sh -c x", "http://", "HTTPS://h/?a",
		"@", "@a/b", "a.py", `"`, "", "x:1", "a.json",
	}
	for _, seed := range seeds {
		f.Add(seed)
	}
	home := f.TempDir()
	for _, name := range []string{
		"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME",
		"CLINE_DIR", "CLINE_DATA_DIR", "CLINE_MCP_SETTINGS_PATH", "COPILOT_HOME", "GEMINI_CLI_HOME", "GOOSE_PATH_ROOT",
		userdir.Variable, userdir.ManagedVariable,
	} {
		f.Setenv(name, home)
	}
	f.Fuzz(func(t *testing.T, word string) {
		if strings.ContainsAny(word, `/\`) && isDocument(word) { // it might name a real file
			return
		}
		resolved, err := Options{Base: home}.Resolve(t.Context(), Name{Word: word})
		if err != nil {
			if kind := fault.KindOf(err); kind != fault.Usage && kind != fault.Unreachable {
				t.Fatalf("%v has kind %d", err, kind)
			}
			return
		}
		command, runs := resolved.Command, resolved.Kind == Process
		if runs && len(command.Args) == 1 && !isPath(word) && !namesMCP(filepath.Base(command.Args[0])) {
			t.Fatalf("%q would run %s", word, command)
		}
	})
}
