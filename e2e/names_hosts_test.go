package e2e

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpry/internal/rawjson"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/testkit"
)

// namesMirror is a server whose one tool, show, tells how it was started. It
// adds a line to the file "started" in the home folder.
var namesMirror = program("mirror-mcp", func() {
	if log, err := os.OpenFile(
		filepath.Join(os.Getenv("HOME"), "started"),
		os.O_WRONLY|os.O_CREATE|os.O_APPEND,
		0o600,
	); err == nil {
		_, _ = log.WriteString(strings.Join(os.Args[1:], " ") + "\n")
		_ = log.Close()
	}
	dir, _ := os.Getwd()
	_ = namesServer(
		namesReport{os.Args[1:], dir, os.Getenv("SEEN"), os.Getenv("PATH") != ""},
	).Run(context.Background(), &mcp.StdioTransport{})
})

type namesReport struct {
	Args    []string `json:"args,omitempty"`
	Dir     string   `json:"dir"`
	Seen    string   `json:"seen"` // the variable SEEN, or the Authorization header
	HasPath bool     `json:"hasPath"`
}

func namesServer(report namesReport) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "mirror"}, nil)
	mcp.AddTool(
		server,
		&mcp.Tool{Name: "show"},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, namesReport, error) {
			return nil, report, nil
		},
	)
	return server
}

// namesRemote offers the mirror at /mcp and /sse, and counts its requests.
func namesRemote(t *testing.T) (url string, requests *atomic.Int64) {
	t.Helper()
	mirror := func(r *http.Request) *mcp.Server {
		return namesServer(namesReport{Seen: r.Header.Get("Authorization")})
	}
	mux, requests := http.NewServeMux(), new(atomic.Int64)
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(mirror, &mcp.StreamableHTTPOptions{Stateless: true}))
	mux.Handle("/sse", mcp.NewSSEHandler(mirror, nil))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

const namesToken = "open-sesame"

// namesUser has the token in the variable TOKEN and in ~/token.txt.
func namesUser(t *testing.T) *testkit.User {
	t.Helper()
	u := newUser(t)
	u.Env = append(u.Env, "TOKEN="+namesToken)
	namesWrite(u, "~/token.txt", namesToken+"\n")
	return u
}

// namesWrite is Write for a path that may start with ~ or APP.
func namesWrite(u *testkit.User, path, content string) string {
	app := map[string]string{"darwin": "~/Library/Application Support", "windows": "~/AppData"}[runtime.GOOS]
	if app == "" {
		app = "~/.config"
	}
	return u.Write(strings.Replace(strings.Replace(path, "APP", app, 1), "~", "../home", 1), content)
}

// namesShow calls the mirror.
func namesShow(t *testing.T, u *testkit.User, args ...string) (report namesReport) {
	t.Helper()
	result := u.Run(slices.Concat([]string{"call", "--jq", ".structuredContent", args[0], "show"}, args[1:])...).Exit(0)
	if err := result.JSON().Decode(&report); err != nil {
		t.Fatal(err)
	}
	return report
}

// namesStarts returns the arguments of each mirror that was started.
func namesStarts(t *testing.T, u *testkit.User) []string {
	t.Helper()
	log, err := os.ReadFile(filepath.Join(u.Home, "started"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		t.Fatal(err)
	}
	return slices.Sorted(strings.Lines(string(log)))
}

func namesWant[T any](t *testing.T, got, want T) {
	t.Helper()
	if got, want := rawjson.From(got).Raw(), rawjson.From(want).Raw(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// namesFiles says where each host keeps the file that testdata/hosts has a sample of.
var namesFiles = map[string][]string{
	"mcpry": {"~/mcpry/servers.json"},
	"claude-desktop": {
		"APP/Claude/claude_desktop_config.json",
		"~/Local/Packages/Claude_x1/LocalCache/Roaming/Claude/claude_desktop_config.json",
	},
	"claude-code": {"~/.claude.json", ".mcp.json", "~/managed/managed-mcp.json"},
	"cursor":      {"~/.cursor/mcp.json", ".cursor/mcp.json"},
	"vscode":      {"APP/Code/User/mcp.json", "APP/Code/User/profiles/4f1/mcp.json", ".vscode/mcp.json"},
	"windsurf": {"~/.codeium/windsurf/mcp_config.json", ".windsurf/mcp_config.json",
		"~/.config/devin/mcp_config.json", ".devin/mcp_config.json", ".devin/mcp_config.local.json"},
	"gemini":   {"~/.gemini/settings.json", ".gemini/settings.json"},
	"codex":    {"~/.codex/config.toml", ".codex/config.toml"},
	"zed":      {"~/.config/zed/settings.json", ".zed/settings.json"},
	"opencode": {"~/.config/opencode/opencode.json", "opencode.jsonc", ".opencode/opencode.json"},
	"cline": {"~/.cline/data/settings/cline_mcp_settings.json",
		"APP/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"},
	"lm-studio": {"~/.lmstudio/mcp.json", "~/.cache/lm-studio/mcp.json"},
	"copilot":   {"~/.copilot/mcp-config.json", ".github/mcp.json"},
	"goose":     {"~/.config/goose/config.yaml", "~/AppData/Block/goose/config/config.yaml"},
	"kiro":      {"~/.kiro/settings/mcp.json", ".kiro/settings/mcp.json"},
	"roo":       {"APP/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json", ".roo/mcp.json"},
	"amp":       {"~/.config/amp/settings.json", ".amp/settings.json"},
}

func namesSample(t *testing.T, host, url string) string {
	t.Helper()
	if namesFiles[host] == nil {
		t.Fatalf("namesFiles has no row for %s", host)
	}
	sample, err := os.ReadFile(filepath.Join("testdata", "hosts", host+filepath.Ext(namesFiles[host][0])))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(sample), "http://mirror.invalid", url)
}

func TestNamesOfEveryHostRun(t *testing.T) {
	t.Parallel()
	url, _ := namesRemote(t)
	for _, host := range hosts.HostNames() {
		sample := namesSample(t, host, url)
		for _, path := range append(slices.Clone(namesFiles[host]), "elsewhere"+filepath.Ext(namesFiles[host][0])) {
			t.Run(host+" "+path, func(t *testing.T) {
				u := namesUser(t)
				file, prefix, flag := namesWrite(u, path, sample), host+":", "--trust"
				if strings.HasPrefix(path, "elsewhere") {
					if host == "gemini" {
						t.Skip("only its place tells that $TOKEN is a variable")
					}
					prefix, flag = "", "--config="+file
				}
				namesWant(
					t,
					namesShow(t, u, "local", flag),
					namesReport{[]string{"two words", "dé"}, u.Dir, namesToken, true},
				)
				if host != "claude-desktop" {
					namesWant(t, namesShow(t, u, prefix+"remote", flag).Seen, "Bearer "+namesToken)
				}
				u.Run("servers", flag).
					Exit(0).
					Out(filepath.Base(path), "local", namesMirror).
					Lacks(namesToken, "warning")
			})
		}
	}
}

// What export prints is put where the host would look, and run from another folder.
func TestNamesExportedRunAgain(t *testing.T) {
	t.Parallel()
	url, _ := namesRemote(t)
	for _, host := range hosts.HostNames()[1:] {
		t.Run(host, func(t *testing.T) {
			u := namesUser(t)
			data, home := u.Write("sub/data.txt", ""), u.Dir
			u.Run("servers", "add", "local", "--cwd", "sub", "-e", "SEEN=it's",
				"--", namesMirror, "data.txt", `a "b" \c`).
				Exit(0)
			u.Run("servers", "add", "remote", url+"/sse", "--transport", "sse", "-H", "Authorization: Bearer abc").
				Exit(0)
			u.Dir = u.Home
			export := func(name string) {
				namesWrite(
					u,
					namesFiles[host][0],
					u.Run("servers", "export", name, "--for", host).Exit(0).Lacks("warning", `"`+namesMirror).Stdout,
				)
			}
			export("mcpry:local")
			namesWant(
				t,
				namesShow(t, u, host+":local"),
				namesReport{[]string{data, `a "b" \c`}, filepath.Join(home, "sub"), "it's", true},
			)
			export("remote")
			namesWant(t, namesShow(t, u, host+":remote").Seen, "Bearer abc")
		})
	}
}

func TestNamesExportKeepsVariables(t *testing.T) {
	u := namesUser(t)
	u.Run("servers", "add", "local", namesMirror, "-e", "TOKEN").Exit(0)
	u.Run("servers", "add", "remote", "https://example.com/mcp",
		"-H", "Authorization: Bearer ${TOKEN}", "-H", "X-Team: ${TEAM}").
		Exit(0)
	export := func(name, host string) testkit.Result {
		return u.Run("servers", "export", name, "--for", host).Exit(0).Lacks(namesToken)
	}
	export("local", "claude-code").Out(`"TOKEN": "${TOKEN}"`).Lacks("warning")
	export("local", "cursor").Out(`"TOKEN": "${env:TOKEN}"`).Lacks("warning")
	export("local", "opencode").Out(`"TOKEN": "{env:TOKEN}"`).Lacks("warning")
	export("local", "codex").Out(`env_vars = ['TOKEN']`).Lacks("warning", "[mcp_servers]")
	export("local", "claude-desktop").Err("claude-desktop cannot fill in ${TOKEN}")
	export("remote", "codex").Out(`bearer_token_env_var = 'TOKEN'`, `X-Team = 'TEAM'`).Lacks("warning")
	export("remote", "gemini").Out(`"url": "https://example.com/mcp"`, `"type": "http"`).Lacks("httpUrl")
	export("local", "zed").Out(`"args": []`)
	export("local", "copilot").Out(`"args": []`, `"tools": ["*"]`, `"TOKEN": "${TOKEN}"`)
	export("local", "goose").Out("env_keys:", "- TOKEN", "enabled: true").Lacks("warning")
	export("remote", "goose").Out("type: streamable_http", "- TEAM", "Bearer ${TOKEN}").Lacks("warning")
	export("remote", "Claude-Desktop").Out(`"serve"`).Err("no field for a URL")
	u.Run("servers", "export", "local").Exit(2).Err("--for", "cursor")
	u.Run("servers", "export", "local", "--for", "emacs").Exit(2).Err("choose from")
	u.Run("servers", "export", "locale", "--for", "zed").Exit(2).Err("did you mean local?")
}
