// Package hosts reads the servers that mcpry and other hosts have saved, and
// keeps mcpry's own list and the user's approvals. It starts nothing.
package hosts

import (
	"slices"
	"strings"
)

// Host is a program that keeps a list of servers.
type Host struct {
	Name string
	// user holds the paths of the user's files, in mcpry's own notation and with
	// * for any name. APP is the system's folder for applications' settings.
	user    []string
	project []string // the files that a repository may hold
	// keys are the ways from the top of a file to its servers, parted by "/".
	// The first is the usual one.
	keys     []string
	notation notation
	style    style
}

// style is how a host wants an entry written. Reading accepts every host's.
type style struct {
	stdio, http, sse string // the values of "type", where it has one
	url, env         string // the names of these fields, where they are unusual
	headers, sseURL  string
	cwd, envFile     bool // it honours these fields
	oneList          bool // "command" holds the arguments too
	localOnly        bool // its file cannot name a URL
	byName           bool // it has fields that take the name of a variable
}

// thisProject stands, in a key, for the path of the project's folder.
const thisProject = "<project>"

const mcpServers = "mcpServers"

// ownHost is mcpry. It comes first in hosts.
const ownHost = "mcpry"

// hosts has a row for each host. A new row needs a sample in
// e2e/testdata/hosts, its place in namesFiles there, and a line in docs/servers.md.
var hosts = []Host{
	{Name: ownHost, user: []string{"${MCPRY}/" + ownFile}, keys: []string{mcpServers},
		notation: ownNotation, style: style{http: "http", sse: "sse", cwd: true, envFile: true}},

	{Name: "claude-desktop", user: []string{
		"${LOCALAPPDATA}/Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json",
		"${APP}/Claude/claude_desktop_config.json"},
		keys: []string{mcpServers}, style: style{localOnly: true}},

	{Name: "claude-code", user: []string{"${CLAUDE_CONFIG_DIR:-~}/.claude.json"}, project: []string{".mcp.json"},
		keys:     []string{mcpServers, "projects/" + thisProject + "/" + mcpServers},
		notation: shellBraces, style: style{stdio: "stdio", http: "http", sse: "sse"}},

	{Name: "cursor", user: []string{"~/.cursor/mcp.json"}, project: []string{".cursor/mcp.json"},
		keys: []string{mcpServers}, notation: envColon | places, style: style{envFile: true}},

	{Name: "vscode", user: []string{
		"${APP}/Code/User/mcp.json", "${APP}/Code/User/profiles/*/mcp.json", "${APP}/Code/User/settings.json"},
		project: []string{".vscode/mcp.json"}, keys: []string{"servers", "mcp/servers", "mcp.servers"},
		notation: envColon | places | inputColon, style: style{stdio: "stdio", http: "http", sse: "sse", cwd: true, envFile: true}},

	{Name: "windsurf", user: []string{"~/.codeium/windsurf/mcp_config.json"}, project: []string{".windsurf/mcp_config.json"},
		keys: []string{mcpServers}, notation: envColon | fileColon, style: style{url: "serverUrl"}},

	{Name: "gemini", user: []string{"~/.gemini/settings.json"}, project: []string{".gemini/settings.json"},
		keys: []string{mcpServers}, notation: shellBraces | shellBare, style: style{url: "httpUrl", sseURL: "url", cwd: true}},

	{Name: "codex", user: []string{"${CODEX_HOME:-~/.codex}/config.toml"}, project: []string{".codex/config.toml"},
		keys: []string{"mcp_servers"}, style: style{headers: "http_headers", cwd: true, byName: true}},

	{Name: "zed", user: []string{"${APP}/zed/settings.json", "~/.config/zed/settings.json"}, project: []string{".zed/settings.json"},
		keys: []string{"context_servers"}},

	{Name: "opencode", user: []string{
		"${XDG_CONFIG_HOME:-~/.config}/opencode/opencode.json", "${XDG_CONFIG_HOME:-~/.config}/opencode/opencode.jsonc"},
		project: []string{"opencode.json", "opencode.jsonc"}, keys: []string{"mcp"}, notation: noDollar,
		style: style{stdio: "local", http: "remote", sse: "remote", env: "environment", cwd: true, oneList: true}},

	{Name: "cline", user: []string{
		"${APP}/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
		"${CLINE_DIR:-~/.cline}/data/settings/cline_mcp_settings.json"},
		keys: []string{mcpServers}, notation: envColon, style: style{http: "streamableHttp", sse: "sse"}},

	{Name: "lm-studio", user: []string{"~/.lmstudio/mcp.json", "~/.cache/lm-studio/mcp.json"}, keys: []string{mcpServers}},
}

// HostNames lists the hosts, mcpry first.
func HostNames() []string {
	names := make([]string, len(hosts))
	for i, host := range hosts {
		names[i] = host.Name
	}
	return names
}

// FindHost returns a host, or nil. Letter case and hyphens do not matter.
func FindHost(name string) *Host {
	bare := func(name string) string { return strings.ReplaceAll(name, "-", "") }
	at := slices.IndexFunc(hosts, func(host Host) bool { return strings.EqualFold(bare(host.Name), bare(name)) })
	if at < 0 {
		return nil
	}
	return &hosts[at]
}

// SplitName parts "cursor:github". The host is nil for a word that names none.
func SplitName(word string) (host *Host, name string) {
	if prefix, name, ok := strings.Cut(word, ":"); ok {
		if host := FindHost(prefix); host != nil {
			return host, name
		}
	}
	return nil, word
}
