// Package hosts reads the servers that mcpry and other programs have saved, and keeps mcpry's own list and
// the user's approvals. It starts nothing.
//
// A Host is a row of a table: where its files are, and how it spells things. Load finds those files and reads
// each server into an Entry, whose Definition is the same whichever host it came from. Its strings are Texts,
// in which references to variables stay unfilled. So a definition can be shown, approved, and written out
// again for another host by Export, without any secret being read.
//
// Reading is lenient, and takes every host's names for a field from any file. Writing is exact.
package hosts

import (
	"slices"
	"strings"
	"time"

	"mcpry/internal/rawjson"
)

// Host is a program that keeps a list of servers.
type Host struct {
	Name  string
	alias string
	files places
	// keys are the ways from the top of a file to its servers, parted by "/". The first is the usual one.
	keys     []string
	notation notation
	style    style
	tools    toolLists

	// CleanEnv says that it gives a server only the variables that the official SDKs pass on, and AlsoInherited.
	CleanEnv      bool
	AlsoInherited []string

	// switches applies what a file says about a server from outside its entry. It is given each of the host's
	// files, and those of settings.
	switches func(e *Entry, file rawjson.Value, folders []string)
	settings places
}

// places are where a host keeps files of one kind.
type places struct {
	// user holds paths with ${NAME} or ${NAME:-default} for a variable, and * for any name. APP is the system's
	// folder for applications' settings. Of paths parted by "|", the first whose variables are set counts.
	user    []string
	project []string // those that a repository may hold
}

// style is how a host wants an entry written.
type style struct {
	stdio, http, sse string // the values of "type", where it has one

	command, url, env, headers string // the names of these fields, where they are unusual

	cwd, envFile bool // it honours these fields
	oneList      bool // "command" holds the arguments too
	needsArgs    bool // "args" must be there, even if it is empty
	localOnly    bool // its file cannot name a URL
	noSSE        bool
	byName       bool // it has fields that take the name of a variable

	timeoutUnit time.Duration // of "timeout"; zero where that is not known
	oauth       oauthStyle
}

// toolLists names the fields of an entry that hold the tools to keep and those to take out.
type toolLists struct {
	only, hide string
	globs      bool // they hold patterns, not names
}

// thisProject stands, in a key, for the path of the project's folder.
const thisProject = "<project>"

const mcpServers = "mcpServers"

// The hosts that differ in more than their rows can say.
const (
	ownHost    = "mcpry"
	claudeCode = "claude-code"
	codex      = "codex"
	copilot    = "copilot"
	goose      = "goose"
	opencode   = "opencode"
)

const (
	xdg           = "${XDG_CONFIG_HOME:-~/.config}"
	vscodeUser    = "${APP}/Code/User"
	claudeFolder  = "${CLAUDE_CONFIG_DIR:-~/.claude}"
	geminiFolder  = "${GEMINI_CLI_HOME:-~}/.gemini"
	copilotFolder = "${COPILOT_HOME:-~/.copilot}"
	clineFile     = "/settings/cline_mcp_settings.json"
)

// hosts has a row for each host, mcpry first. A new row needs a sample in e2e/testdata/hosts, its place in
// namesFiles there, and a line in docs/hosts.md.
var hosts = []Host{
	{
		Name:     ownHost,
		files:    places{user: []string{"${MCPRY}/" + ownFile}},
		keys:     []string{mcpServers},
		notation: ownNotation,
		style:    style{http: "http", sse: "sse", cwd: true, envFile: true, oauth: scopesInList},
	},
	{
		Name: "claude-desktop",
		files: places{user: []string{
			"${LOCALAPPDATA}/Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json",
			"${APP}/Claude/claude_desktop_config.json",
		}},
		keys:     []string{mcpServers},
		style:    style{localOnly: true},
		CleanEnv: true,
	},
	{
		Name:     claudeCode,
		files:    places{[]string{"${CLAUDE_CONFIG_DIR:-~}/.claude.json"}, []string{".mcp.json"}},
		keys:     []string{mcpServers, "projects/" + thisProject + "/" + mcpServers},
		notation: shellBraces,
		style:    style{stdio: "stdio", http: "http", sse: "sse", timeoutUnit: time.Millisecond, oauth: portOnly},
		switches: claudeSwitches,
		settings: places{
			[]string{claudeFolder + "/settings.json"},
			[]string{".claude/settings.json", ".claude/settings.local.json"},
		},
	},
	{
		Name:     "cursor",
		files:    places{[]string{"~/.cursor/mcp.json"}, []string{".cursor/mcp.json"}},
		keys:     []string{mcpServers},
		notation: envColon | folderNames,
		style:    style{envFile: true},
	},
	{
		Name: "vscode",
		files: places{
			[]string{vscodeUser + "/mcp.json", vscodeUser + "/profiles/*/mcp.json", vscodeUser + "/settings.json"},
			[]string{".vscode/mcp.json"},
		},
		keys:     []string{"servers", "mcp/servers", "mcp.servers"},
		notation: envColon | folderNames | inputColon,
		style:    style{stdio: "stdio", http: "http", sse: "sse", cwd: true, envFile: true},
	},
	{
		Name:  "windsurf",
		alias: "devin",
		files: places{
			[]string{
				xdg + "/devin/mcp_config.json",
				"${APPDATA}/devin/mcp_config.json",
				"~/.codeium/windsurf/mcp_config.json",
			},
			[]string{".devin/mcp_config.local.json", ".devin/mcp_config.json", ".windsurf/mcp_config.json"},
		},
		keys:     []string{mcpServers},
		notation: envColon | fileColon,
	},
	{
		Name:     "gemini",
		files:    places{[]string{geminiFolder + "/settings.json"}, []string{".gemini/settings.json"}},
		keys:     []string{mcpServers},
		notation: shellBraces | shellBare,
		style:    style{http: "http", sse: "sse", cwd: true, timeoutUnit: time.Millisecond, oauth: scopesInList},
		tools:    toolLists{only: "includeTools", hide: "excludeTools"},
		switches: geminiSwitches,
		settings: places{user: []string{geminiFolder + "/mcp-server-enablement.json"}},
	},
	{
		Name:  codex,
		files: places{[]string{"${CODEX_HOME:-~/.codex}/config.toml"}, []string{".codex/config.toml"}},
		keys:  []string{"mcp_servers"},
		style: style{headers: "http_headers", cwd: true, noSSE: true, byName: true},
		tools: toolLists{only: "enabled_tools", hide: "disabled_tools"},

		CleanEnv:      true,
		AlsoInherited: []string{"LANG", "LC_ALL", "TMPDIR", "TZ", "__CF_USER_TEXT_ENCODING", "TMP", "USERDOMAIN"},
	},
	{
		Name: "zed",
		files: places{
			[]string{"${APP}/zed/settings.json", "~/.config/zed/settings.json"},
			[]string{".zed/settings.json"},
		},
		keys:  []string{"context_servers"},
		style: style{needsArgs: true},
	},
	{
		Name: opencode,
		files: places{
			[]string{xdg + "/opencode/opencode.json", xdg + "/opencode/opencode.jsonc"},
			[]string{".opencode/opencode.json", ".opencode/opencode.jsonc", "opencode.json", "opencode.jsonc"},
		},
		keys:     []string{"mcp", "mcp/servers"},
		notation: noDollar,
		style: style{
			stdio: "local", http: "remote", sse: "remote", env: "environment", cwd: true, oneList: true,
			timeoutUnit: time.Millisecond, oauth: scopesInText,
		},
		switches: opencodeSwitches,
	},
	{
		Name: "cline",
		files: places{user: []string{
			vscodeUser + "/globalStorage/saoudrizwan.claude-dev" + clineFile,
			"${CLINE_MCP_SETTINGS_PATH}|${CLINE_DATA_DIR}" + clineFile + "|${CLINE_DIR:-~/.cline}/data" + clineFile,
		}},
		keys:     []string{mcpServers},
		notation: envColon,
		style:    style{http: "streamableHttp", sse: "sse", timeoutUnit: time.Second},
		CleanEnv: true,
	},
	{
		Name:  "lm-studio",
		files: places{user: []string{"~/.lmstudio/mcp.json", "~/.cache/lm-studio/mcp.json"}},
		keys:  []string{mcpServers},
	},
	{
		Name:     copilot,
		alias:    "copilot-cli",
		files:    places{[]string{copilotFolder + "/mcp-config.json"}, []string{".github/mcp.json"}},
		keys:     []string{mcpServers},
		notation: shellBraces | shellBare,
		style: style{
			stdio: "local", http: "http", sse: "sse", cwd: true, needsArgs: true, timeoutUnit: time.Millisecond,
		},
		tools:    toolLists{only: "tools"},
		switches: copilotSwitches,
		settings: places{user: []string{copilotFolder + "/settings.json", copilotFolder + "/config.json"}},
	},
	{
		Name: goose,
		files: places{user: []string{
			"${GOOSE_PATH_ROOT}/config/config.yaml|" + xdg + "/goose/config.yaml",
			"${APPDATA}/Block/goose/config/config.yaml",
		}},
		keys:     []string{"extensions"},
		notation: shellBraces | shellBare | remoteOnly,
		style: style{
			stdio: "stdio", http: "streamable_http", command: "cmd", url: "uri", env: "envs",
			needsArgs: true, noSSE: true, timeoutUnit: time.Second,
		},
		tools: toolLists{only: "available_tools"},
	},
	{
		Name:     "kiro",
		files:    places{[]string{"~/.kiro/settings/mcp.json"}, []string{".kiro/settings/mcp.json"}},
		keys:     []string{mcpServers},
		notation: shellBraces,
		style:    style{needsArgs: true},
		tools:    toolLists{hide: "disabledTools"},
	},
	{
		Name:  "roo",
		alias: "roo-code",
		files: places{
			[]string{vscodeUser + "/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json"},
			[]string{".roo/mcp.json"},
		},
		keys:     []string{mcpServers},
		notation: envColon | folderNames,
		style:    style{http: "streamable-http", sse: "sse", cwd: true, timeoutUnit: time.Second},
		CleanEnv: true,
		tools:    toolLists{hide: "disabledTools"},
	},
	{
		Name: "amp",
		files: places{
			[]string{xdg + "/amp/settings.json", xdg + "/amp/settings.jsonc"},
			[]string{".amp/settings.json", ".amp/settings.jsonc"},
		},
		keys:     []string{"amp.mcpServers"},
		notation: shellBraces,
		tools:    toolLists{only: "includeTools", globs: true},
		switches: ampSwitches,
	},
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
	bare := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "-", "")) }
	at := slices.IndexFunc(hosts, func(host Host) bool {
		return bare(name) == bare(host.Name) || host.alias != "" && bare(name) == bare(host.alias)
	})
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
