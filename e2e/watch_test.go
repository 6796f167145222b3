//go:build unix

package e2e

import (
	"os"
	"strings"
	"testing"

	"mcpry/internal/testkit"
)

const (
	readingTool = `{"name":"argv","description":"Tells its words.","annotations":{"readOnlyHint":true},` +
		`"inputSchema":{"type":"object"}}`
	writingTool = `{"name":"argv","description":"Tells its words.","inputSchema":{"type":"object"}}`
)

// saveServer replaces server.js at once, as an editor does. Its tool argv answers with the word.
func saveServer(t *testing.T, u *testkit.User, word string, tools ...string) {
	t.Helper()
	source := "AWKWARD_TOOLS='" + strings.Join(tools, ",") + "' exec " + awkwardProgram + " " + word
	if err := os.Rename(u.Write("server.tmp", source), u.Dir+"/server.js"); err != nil {
		t.Fatal(err)
	}
}

func TestWatchShowsWhatASaveChanged(t *testing.T) {
	u := newUser(t)
	replFakeNode(t, u)
	saveServer(t, u, "first", readingTool)
	tty := replTerminal(t, u, "server.js", "--watch").Expect(replPrompt).Type("argv\r").Expect("first|")

	saveServer(t, u, "second", readingTool)
	tty.Expect("server.js changed", "The interface is the same.", "calling again: argv", "second|")

	saveServer(t, u, "third", readingTool, `{"name":"faulty","inputSchema":{"type":"string"}}`)
	tty.Expect("tool faulty: added", "error", "faulty", "Fix: ", "third|")
	tty.Type("fau\t").Expect("faulty").Type("\x03")

	// A save that breaks the server is passed over, so the next is compared with the last that worked.
	saveServer(t, u, "die")
	tty.Expect("exited with status 7", "Traceback")
	saveServer(t, u, "fourth", writingTool)
	tty.Expect("BREAKING", "tool faulty: removed", "argv is not called again: it is not marked read-only")
	if calls := strings.Count(u.Read("received.jsonl"), "tools/call"); calls != 3 {
		t.Errorf("the tool was called %d times, want 3", calls)
	}

	// diff goes back to the start, which had no such tool.
	tty.Type("diff --jq '[.changes[].subject] | unique | join(\"+\") | ascii_upcase'\r").Expect("TOOL ARGV\n")
}

func TestWatchReadsAPackageAgain(t *testing.T) {
	u := newUser(t)
	for file, pack := range map[string]func(string) string{"manifest.json": strings.Clone, "a.mcpb": bundleOf} {
		save := func(word string) {
			manifest := `{"server":{"mcp_config":{"command":"` + awkwardProgram + `","args":["` + word + `"]}}}`
			if err := os.Rename(u.Write("next.tmp", pack(manifest)), u.Dir+"/"+file); err != nil {
				t.Fatal(err)
			}
		}
		save("first")
		tty := replTerminal(t, u, file, "--watch").Expect(replPrompt).Type("argv\r").Expect("first|")
		save(`"`)
		tty.Expect(file+" changed", "cannot use "+file)
		save("second")
		tty.Expect(file+" changed", "The interface is the same.").Type("argv\r").Expect("second|")
	}
}

func TestWatchLeavesAServerThatHangsAtTheNextSave(t *testing.T) {
	u := newUser(t)
	replFakeNode(t, u)
	saveServer(t, u, "first", readingTool)
	tty := replTerminal(t, u, "server.js", "--watch").Expect(replPrompt)
	saveServer(t, u, "idle deaf")
	tty.Expect("server.js changed")
	saveServer(t, u, "mended", readingTool)
	tty.Expect("server.js changed", "The interface is the same.").Type("argv\r").Expect("mended|")
}

func TestWatchRestartsAServerThatListens(t *testing.T) {
	u := newUser(t)
	url := withFreePort(t, u)
	u.Write("data/word", "old")
	u.Write("t.yaml", suiteFile("demo", `{call: pid}`))
	tty := replTerminal(t, u, "repl", listeningProgram, "--url", url, "--watch-path", "data").Expect(replPrompt)
	u.Write("data/word", "new")
	tty.Expect("word changed", "The interface is the same.")
	tty.Type("test t.yaml\r").Expect("stopping", "1 passed", replPrompt)
	tty.Type("diff\r").Expect("No changes.", replPrompt).Type("\x04").Wait().Exit(0)
	requireRuns(t, u, 4)
}

func TestTestWatchOutlastsAServerThatBuildsItself(t *testing.T) {
	u := newUser(t)
	replFakeNode(t, u)
	u.Write("server.js", "echo built > built.js; sleep 0.5; exec "+awkwardProgram)
	u.Write("t.yaml", suiteFile("server.js", `{call: argv}`))
	watching := u.Start("test", "t.yaml", "--watch")
	watching.Await(`built.js changed`) // once, since the file is new
	watching.Await(`(?s)1 passed.*watching`)
	watching.Signal(os.Interrupt)
	watching.Wait().Exit(130)
}
