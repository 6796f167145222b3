package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpry/internal/testkit"
)

func TestNamesInProjectNeedApproval(t *testing.T) {
	u := namesUser(t)
	u.Write(".mcp.json", namesList("a", "first", "b", "other"))
	u.Run("tools", "a").Exit(2).Err(".mcp.json", "not approved", "mirror-mcp first", "--trust", "--config")
	u.Run("a", "--members").Exit(2)
	u.Run("servers", "add", "mine", "a").Exit(2)
	for _, refusal := range []string{"\r", "n\r", "\x04"} {
		u.Terminal("tools", "a").
			Expect("mirror-mcp first", "[y/N]").
			Type(refusal).
			Expect("nothing was run").
			Wait().
			Exit(2)
	}
	u.Terminal("tools", "a").Expect("[y/N]").Type("\x03").Wait().Exit(130)
	namesWant(t, namesStarts(t, u), nil)

	// These two hold for one run.
	namesWantArg(t, u, "first", "a", "--trust")
	namesWantArg(t, u, "first", "a", "--config", ".mcp.json")
	u.Run("tools", "a").Exit(2)

	u.Terminal("tools", "a").Expect("[y/N]").Type("y\r").Expect("show").Wait().Exit(0)
	u.Write(".mcp.json", "// a new comment\n"+namesList("b", "changed", "a", "first"))
	namesWantArg(t, u, "first", "a")
	u.Run("tools", "b").Exit(2).Err("not approved")
	u.Write(".mcp.json", namesList("a", "second"))
	u.Run("tools", "a").Exit(2).Err("has changed", "mirror-mcp second")

	// An approval is for one folder.
	u.Dir = filepath.Dir(u.Write("clone/.mcp.json", namesList("a", "first")))
	u.Run("tools", "a").Exit(2).Err("not approved")
}

func TestNamesApprovalShowsWhatGoesWhere(t *testing.T) {
	u := namesUser(t)
	url, requests := namesRemote(t)
	u.Write(".mcp.json", `{"mcpServers": {
		"web": {"url": "`+url+`/mcp?k=${TOKEN}", "headers": {"Authorization": "Bearer ${HOME}"}},
		"sh": {"command": "sh", "args": ["-c", "KEY=1;then-this \u001b[2K"],
			"env": {"NODE_OPTIONS": "--require ./x.js", "PLAIN": "literal"}}}}`)
	u.Run("tools", "web").
		Exit(2).
		Err(url, "the variable TOKEN into the URL", "the variable HOME into the header Authorization").
		Lacks(namesToken)
	u.Run("tools", "sh").Exit(2).Err(`KEY=***;then-this \x1b[2K`, "NODE_OPTIONS=--require ./x.js", "PLAIN=***")
	u.Terminal("tools", "sh").
		Expect("PLAIN=***", "s to show").
		Type("s\r").
		Expect("PLAIN=literal", "[y/N]").
		Type("\r").
		Wait().
		Exit(2)
	u.Run("servers", "--status").Exit(0).Out("not approved")
	namesWant(t, requests.Load(), 0)
}

func TestNamesProjectTakesNoNameSilently(t *testing.T) {
	u := namesUser(t)
	namesWrite(u, "~/.cursor/mcp.json", namesList("same-host", "user", "other-host", "user", "alike", "user"))
	namesWrite(u, "~/mcpry/servers.json", namesList("own", "user"))
	u.Write(".cursor/mcp.json", namesList("same-host", "project", "own", "project", namesMirror, "project"))
	u.Write(".mcp.json", `{"projects": {"`+filepath.ToSlash(u.Dir)+`": `+namesList("posing", "project")+`}, `+
		namesList("other-host", "project", "alike", "user")[1:])

	u.Run("tools", "same-host").Exit(2).Err("takes the place", "--config ~/.cursor/mcp.json")
	u.Run("tools", namesMirror).Exit(2).Err("takes the place of the program")
	u.Run("tools", "other-host", "--trust").Exit(2).Err("claude-code:other-host", "cursor:other-host")
	u.Run("tools", "posing").Exit(2).Err("not a known server")
	namesWantArg(t, u, "user", "own", "--trust")
	namesWantArg(t, u, "user", "alike")
	namesWant(t, namesStarts(t, u), []string{"user\n", "user\n"})
}

func TestNamesProjectFilesHaveLimits(t *testing.T) {
	u := namesUser(t)
	u.Write(".cursor/mcp.json", strings.Repeat(" ", 1<<20)+"{}")
	u.Write(".codex/config.toml", strings.Repeat("a=1\n", 10_001))
	u.Run("servers").Exit(0).Err("larger than 1 MiB", "more than 10000 settings")
	if err := os.Symlink("/dev/zero", filepath.Join(u.Dir, ".mcp.json")); err != nil {
		t.Skip(err)
	}
	u.Run("tools", namesMirror).Exit(0)
}

func TestNamesApprovalsHaveAVersion(t *testing.T) {
	u := namesUser(t)
	file := u.Write(
		".mcp.json",
		`{"mcpServers": {"a": {"command": "mirror-mcp", "args": ["${X:-y}"], "env": {"SEEN": "${TOKEN}"}}}}`,
	)
	const digest = "1e3d540424c6ecc7c3ac4aef91723a10eb256ec909eb85c2b7ea8fb567577657"
	sample := `{"version": 1, "approved": {"` + strings.ReplaceAll(file, `\`, `\\`) + `": {"a": "` + digest + `"}}}`
	namesWrite(u, "~/mcpry/trusted.json", sample)
	namesWantArg(t, u, "y", "a")
	namesWrite(u, "~/mcpry/trusted.json", strings.Replace(sample, "1", "2", 1))
	u.Run("tools", "a").Exit(2).Err("format version 2", "upgrade")
}

// namesComplete returns what the shell is offered, and cobra's directive.
func namesComplete(t *testing.T, u *testkit.User, line ...string) string {
	t.Helper()
	result := u.Run(append([]string{"__completeNoDesc"}, line...)...).Exit(0)
	if !strings.HasPrefix(result.Stderr, "Completion ended") {
		t.Errorf("completing %q printed %q", line, result.Stderr)
	}
	return strings.Join(strings.Fields(result.Stdout), " ")
}

func TestNamesCompletion(t *testing.T) {
	u := namesUser(t)
	url, requests := namesRemote(t)
	namesWrite(u, "~/.cursor/mcp.json", namesList("mine", "mine"))
	namesWrite(u, "~/.gemini/settings.json", "{broken")
	u.Write(".mcp.json", namesList("stranger", "stranger", "$(reboot)", "", "two\nlines", ""))
	u.Run("up", "demo", "--name", "warm").Exit(0)
	defer u.Run("down", "warm")
	for _, c := range []struct {
		want string
		line []string
	}{
		{"demo @warm stranger mine :0", []string{"call", ""}},
		{"mine :0", []string{"mi"}},
		{"mine :4", []string{"servers", "export", "m"}},
		{"add_numbers :4", []string{"call", "demo", "add"}},
		{"b= :6", []string{"call", "-v", "demo", "add_numbers", "a=1", ""}},
		{"units=metric units=imperial :4", []string{"call", "@warm", "get_current_weather", "units="}},
		{"show :4", []string{"call", "mine", ""}},
		{":4", []string{"call", "stranger", ""}},
		{":4", []string{"call", "--trust", "stranger", ""}},
		{":4", []string{"call", "--config", u.Write("mcp.json", namesList("named", "")), "named", ""}},
		{":4", []string{"call", namesMirror + " typed", ""}},
		{":4", []string{"call", url + "/mcp", ""}},
	} {
		namesWant(t, namesComplete(t, u, c.line...), c.want)
	}
	namesWant(t, namesStarts(t, u), []string{"mine\n"})
	namesWant(t, requests.Load(), 0)
}
