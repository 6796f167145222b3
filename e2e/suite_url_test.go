//go:build unix

package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestSuiteStartsAServerThatListens(t *testing.T) {
	u := newUser(t)
	url := withFreePort(t, u)
	head := "url: " + url + "\nheaders: {X-Team: blue}\n"
	u.Write("a.yaml", head+"protocol: [2025-11-25, 2025-06-18]\n"+
		suiteFile(listeningProgram, `{call: header, expect: {equals: blue}}`))
	u.Write("b.yaml", head+suiteFile(listeningProgram, `{call: crash}`, `{call: pid}`))
	u.Run("test", ".").Exit(1).Out("3 passed, 1 failed", "out of cheese", "crash --url "+url)
	requireRuns(t, u, 4)

	// A server that is running already takes the place of both the command and its address.
	running := u.Start("serve", "demo", "--http", "127.0.0.1:0").URL()
	u.Write("c.yaml", head+suiteFile(listeningProgram, `{call: get_time}`))
	u.Run("test", "c.yaml", "--server", running).Exit(0)
	u.Run("test", "c.yaml", "--server", running, "--url", url).Exit(2).Err("a url is for a script or a command")
	u.Write("d.yaml", head+suiteFile("demo", `{call: get_time}`))
	u.Run("test", "d.yaml").Exit(2).Err("d.yaml", "a url is for a script or a command")
	requireRuns(t, u, 0)
}

func TestSuiteSavesTheURLOfAServerThatListens(t *testing.T) {
	u := newUser(t)
	url := withFreePort(t, u)
	u.Pipe("call pid\nsave t.yaml\n", "repl", listeningProgram, "--url", url).Exit(0)
	if saved := u.Read("t.yaml"); !strings.Contains(saved, "url: "+url) {
		t.Errorf("the file lacks the address:\n%s", saved)
	}
	u.Run("test", "t.yaml").Exit(0).Out("1 passed")
	requireRuns(t, u, 2)
}

func TestSuiteWatchesAnotherPath(t *testing.T) {
	u := newUser(t)
	u.Write("data/word", "old")
	u.Write("t.yaml", suiteFile(suiteServer, `{call: cat, args: {path: data/word}, expect: {equals: new}}`))
	watching := u.Start("test", "t.yaml", "--watch-path", "data")
	watching.Await(`(?s)1 failed in.*watching`)
	u.Write("data/word", "new")
	watching.Await(`\n1 passed in`)
	watching.Signal(os.Interrupt)
	watching.Wait().Exit(130)
}
