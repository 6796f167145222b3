package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"mcpry/internal/servers/hosts"
	"mcpry/internal/testkit"
)

// namesTools checks which tools of guardedProgram are on offer. It has get_note, delete_all and leak.
func namesTools(u *testkit.User, want string, args ...string) {
	u.Run(append([]string{"tools", "--jq", `map(.name) | sort | join(" ")`}, args...)...).Prints(want + "\n")
}

// namesGuarded is a file in the usual format whose server, db, has more fields.
func namesGuarded(fields string) string {
	return `{"mcpServers": {"db": {"command": "guarded-mcp", ` + fields + `}}}`
}

func TestNamesApplyEachHostsToolLists(t *testing.T) {
	t.Parallel()
	const (
		codex    = "[mcp_servers.db]\ncommand = 'guarded-mcp'\n"
		goose    = "extensions:\n  db:\n    cmd: guarded-mcp\n    available_tools: "
		amp      = `{"amp.mcpServers": {"db": {"command": "guarded-mcp"`
		opencode = `{"mcp": {"db": {"type": "local", "command": ["guarded-mcp"]}}, `
		all      = "delete_all get_note leak"
	)
	for _, c := range []struct{ host, file, want string }{
		{"gemini", namesGuarded(`"excludeTools": ["delete_all"]`), "get_note leak"},
		{"gemini", namesGuarded(`"includeTools": ["get_note(a)", "leak"], "excludeTools": ["leak"]`), "get_note"},
		{"gemini", namesGuarded(`"includeTools": ["get_*"]`), ""},
		{"gemini", namesGuarded(`"includeTools": []`), ""},
		{"windsurf", namesGuarded(`"disabledTools": "delete_all"`), "get_note leak"},
		{"kiro", namesGuarded(`"disabledTools": ["*"]`), ""},
		{"roo", namesGuarded(`"disabledTools": ["delete_all"]`), "get_note leak"},
		{"copilot", namesGuarded(`"tools": ["leak"]`), "leak"},
		{"copilot", namesGuarded(`"tools": []`), ""},
		{"copilot", `{"db": {"command": "guarded-mcp", "tools": ["*"]}}`, all},
		{"cursor", namesGuarded(`"tools": [{"name": "leak"}]`), all},
		{"codex", codex + "enabled_tools = ['leak', 'delete_all']\ndisabled_tools = ['delete_all']", "leak"},
		{"goose", goose + "[leak]", "leak"},
		{"goose", goose + "[]", all},
		{"amp", amp + `, "includeTools": ["get_*"]}}}`, "get_note"},
		{"amp", amp + `}}, "amp.tools.disable": ["mcp__db__delete_*", "mcp__other__leak"]}`, "get_note leak"},
		{"opencode", opencode + `"tools": {"db_delete*": false, "other_*": false}}`, "get_note leak"},
		{"opencode", opencode + `"tools": {"db*": false, "db_leak": true}}`, "leak"},
		{"opencode", opencode + `"permission": {"*": "ask", "*_delete_*": "deny"}}`, "get_note leak"},
		{"opencode", opencode + `"permissions": [{"action": "db_leak", "resource": "*", "effect": "deny"}]}`,
			"delete_all get_note"},
		{"mcpry", namesGuarded(`"tools": {"readOnly": true, "hide": ["l*"]}`), "get_note"},
	} {
		t.Run(c.host, func(t *testing.T) {
			u := newUser(t)
			namesWrite(u, namesFiles[c.host][0], c.file)
			namesTools(u, c.want, "db")
			namesTools(u, all, "db", "--all-tools")
			u.Run("servers", "add", "copy", "db").Exit(0)
			namesTools(u, c.want, "copy")
		})
	}
}

func TestNamesExportKeepsTheFilter(t *testing.T) {
	t.Parallel()
	for _, host := range hosts.HostNames()[1:] {
		t.Run(host, func(t *testing.T) {
			u := newUser(t)
			u.Write("from.toml", "[mcp_servers.db]\ncommand = 'guarded-mcp'\ndisabled_tools = ['delete_all']")
			export := func(args ...string) {
				snippet := u.Run(append([]string{"servers", "export", "--for", host}, args...)...).Exit(0).Stdout
				namesWrite(u, namesFiles[host][0], snippet)
			}
			export("db", "--config", "from.toml")
			namesTools(u, "get_note leak", host+":db")
			for flags, want := range map[string]string{
				"--only leak,get_note --hide get*": "leak",
				"--only leak --hide leak":          "",
				"--read-only --hide db:LEAK":       "get_note",
			} {
				u.Run(strings.Fields("servers add db guarded-mcp --force " + flags)...).Exit(0)
				export("db")
				namesTools(u, want, host+":db")
			}
		})
	}
}

func TestNamesFilterOfAProjectIsApprovedToo(t *testing.T) {
	u := newUser(t)
	narrow, wide := namesGuarded(`"includeTools": ["leak"]`), namesGuarded(`"includeTools": ["leak", "delete_all"]`)
	file := u.Write(".gemini/settings.json", narrow)
	u.Terminal("tools", "db").Expect("offers", "only leak", "[y/N]").Type("y\r").Wait().Exit(0)
	for _, changed := range []string{wide, namesGuarded(`"args": []`)} {
		u.Write(".gemini/settings.json", changed)
		u.Run("tools", "db").Exit(2).Err("has changed")
	}

	// An approval of the first release holds, and covers the filter from its first use on.
	approveAsBefore := func(definition string) {
		approvals := fmt.Sprintf(
			`{"version": 1, "approved": {%q: {"db": "%x"}}}`,
			file,
			sha256.Sum256([]byte(definition)),
		)
		namesWrite(u, "~/mcpry/trusted.json", approvals)
	}
	approveAsBefore(`{"command":[[{"value":"guarded-mcp"}]]}`)
	u.Write(".gemini/settings.json", narrow)
	namesTools(u, "leak", "db")
	u.Write(".gemini/settings.json", wide)
	u.Run("tools", "db").Exit(2).Err("has changed", "only leak delete_all")

	// It does not let a login read a variable.
	url, _ := namesRemote(t)
	approveAsBefore(`{"url":[{"value":"` + url + `/mcp"}]}`)
	login := `{"mcpServers": {"db": {"url": "` + url + `/mcp", "oauth": {"clientId": "%s"}}}}`
	u.Write(".gemini/settings.json", fmt.Sprintf(login, "${HOME}"))
	u.Run("tools", "db").Exit(2).Err("the variable HOME into the login")
	u.Write(".gemini/settings.json", fmt.Sprintf(login, "app"))
	u.Run("tools", "db").Exit(0)
}

func TestNamesOfClaudeCodesPluginsAndSettings(t *testing.T) {
	u := namesUser(t)
	root := strings.TrimSuffix(namesWrite(u, "~/kit/.mcp.json", `{"bare": {"command": "guarded-mcp"}}`), ".mcp.json")
	namesWrite(u, "~/kit/.claude-plugin/plugin.json", namesList("inline", "${CLAUDE_PLUGIN_ROOT}x"))
	namesWrite(u, "~/.claude/plugins/installed_plugins.json", fmt.Sprintf(`{"version": 2, "plugins": {
		"kit@shop": [{"scope": "user", "installPath": %[1]q}],
		"off@shop": [{"scope": "user", "installPath": %[1]q}],
		"far@shop": [{"scope": "project", "projectPath": "/elsewhere", "installPath": %[1]q}]}}`, root))
	namesWrite(u, "~/.claude/settings.json", `{"enabledPlugins": {"kit@shop": true},
		"permissions": {"deny": ["Bash(rm *)", "mcp__plugin_kit_bare__delete_all"]}}`)
	u.Write(".claude/settings.json", `{"enabledPlugins": {"off@shop": true}}`)
	namesWrite(u, "~/.claude.json", fmt.Sprintf(`{"projects": {%q: {"disabledMcpServers": ["paused"]}}, %s`,
		u.Dir, namesList("paused", "paused", "mine", "mine")[1:]))

	started := func(want string) {
		u.Run("servers", "--status", "--jq", `map(select(.status.ok) | .use) | join(" ")`).Prints(want + "\n")
	}
	started("mine plugin:kit:inline plugin:kit:bare")
	namesWantArg(t, u, root+"x", "inline")
	namesTools(u, "get_note leak", "plugin:kit:bare")

	namesWrite(u, "~/managed/managed-mcp.json", namesList("mine", "managed"))
	started("mine")
	namesWantArg(t, u, "managed", "mine")
}

func TestNamesTimeoutsReachTheClient(t *testing.T) {
	u := newUser(t)
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	t.Cleanup(silent.Close)
	u.Write("c.toml", "[mcp_servers.s]\nurl = '"+silent.URL+"'\nstartup_timeout_ms = 150")
	u.Run("tools", "s", "--config", "c.toml").Exit(4).Err("150ms")
	u.Run("tools", "s", "--config", "c.toml", "--start-timeout", "250ms").Exit(4).Err("250ms")
}

func TestNamesLogInAsTheEntrySays(t *testing.T) {
	u, s := newLogin(t)
	u.Env = append(u.Env, "APP_SECRET="+loginClientSecret)
	namesWrite(u, "~/.gemini/settings.json", `{"mcpServers": {"team": {"url": "`+s.URL+`",
		"oauth": {"clientId": "app", "clientSecret": "$APP_SECRET", "scopes": ["read", "extra"]}}}}`)
	u.Run("login", "team", "--trace").Exit(0).Out("extra").Lacks(loginClientSecret, "registered as")
	u.Run("call", "team", "hello").Prints("hello\n")
	u.Run("login", "team", "--scope", "mine").Exit(0).Out("mine")
	u.Run("call", "team", "hello").Prints("hello\n") // the entry's scopes do not undo that login

	u.Run("logout", "team").Exit(0)
	u.Run("login", s.URL).Exit(0)
	u.Run("call", "team", "hello").Prints("hello\n") // nor does its client undo one made without it

	u.Run("servers", "export", "team", "--for", "opencode").Out(`"scope": "read extra"`, `"{env:APP_SECRET}"`)
	u.Run("servers", "export", "team", "--for", "cursor").
		Out(`"--client-id"`, `"MCPRY_CLIENT_SECRET": "${env:APP_SECRET}"`).Lacks(loginClientSecret)

	u.Write(".mcp.json", `{"mcpServers": {"port": {"url": "`+s.URL+`", "oauth": {"callbackPort": 3118}}}}`)
	u.Run("servers", "export", "port", "--for", "gemini").Out(`"http://localhost:3118/callback"`)
	u.Run("servers", "export", "port", "--for", "claude-code").Out(`"callbackPort": 3118`)
}
