//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestStatusCountsTokensAndStartsEachServerOnce(t *testing.T) {
	u := newUser(t)
	u.Run("servers", "add", "db", awkwardProgram).Exit(0)
	u.Run("servers", "add", "sample", "demo").Exit(0)
	u.Run("servers", "group", "work", "db", "sample", "--hide", "get_*").Exit(0)
	shown := u.Run("servers", "--status").Exit(0)
	requireStarts(t, u, 1)

	tokens := map[string]int64{}
	for _, name := range []string{"db", "sample", "work"} {
		tokens[name] = u.Run("check", name, "--jq", ".tokens").JSON().Int()
		u.Run("servers", "--status", name, "--jq", ".[].status.tokens").Prints(fmt.Sprintln(tokens[name]))
	}
	total := fmt.Sprintf(" and %d tokens in all\n", tokens["db"]+tokens["sample"])
	if summary := strings.ReplaceAll(shown.Stdout, ",", ""); !strings.HasSuffix(summary, total) {
		t.Errorf("want the ending %q:\n%s", total, shown.Stdout)
	}
	shown.Out("3 ok, 0 failed, 0 not started")

	u.Run("servers", "add", "db", awkwardWith("die"), "--force").Exit(0)
	u.Run("servers", "--status", "work", "sample").Exit(1).Out("its member db failed", "1 ok, 1 failed")
}

func TestStatusOfNamedServers(t *testing.T) {
	u := newUser(t)
	entry := `{"command": "` + awkwardProgram + `"`
	u.Write("../home/.cursor/mcp.json", `{"mcpServers": {"on": `+entry+`}, "off": `+entry+`, "disabled": true}}}`)
	u.Write(".mcp.json", `{"mcpServers": {"stranger": `+entry+`}}}`)
	u.Run("servers", "--status", "stranger").Exit(1).Out("failed", "approv")
	u.Run("servers", "--status", "onn").Exit(2).Err("did you mean on")
	u.Run("servers", "on").Exit(2).Err("only with --status")
	requireStarts(t, u, 0)
	u.Run("servers", "--status", "cursor:").Exit(0).Out("1 ok, 0 failed, 1 not started").Lacks("stranger")
	u.Run("servers", "--status", "cursor:off").Exit(0).Out("1 ok, 0 failed, 0 not started")
}

func TestStatusGivesAnEntryTheEnvironmentOfItsHost(t *testing.T) {
	u := newUser(t)
	u.Env = append(u.Env, "FROM_SHELL=1")
	needs := func(variable string) string {
		return `["-c", "printenv ` + variable + ` >&2 && exec ` + awkwardProgram + `"]`
	}
	list := `{"mcpServers": {"shell": {"command": "sh", "args": ` + needs("FROM_SHELL") + `}}}`
	u.Write("../home/.cursor/mcp.json", list)
	u.Write("../home/.cline/data/settings/cline_mcp_settings.json", list)
	u.Write("../home/.codex/config.toml", "[mcp_servers.shell]\ncommand = 'sh'\nargs = "+needs("FROM_SHELL")+
		"\n[mcp_servers.language]\ncommand = 'sh'\nargs = "+needs("LANG"))
	u.Run("servers", "--status", "--jq", `.[] | "\(.host):\(.name) \(.status.ok)"`).Exit(1).
		Out("cursor:shell true", "cline:shell false", "codex:shell false", "codex:language true")
	u.Run("servers", "--status", "cline:shell").Exit(1).Out("passes on few variables")
	u.Run("tools", "cline:shell").Exit(0)
}
