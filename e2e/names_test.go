package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpry/internal/testkit"
)

// namesList is a file in the usual format, where each name starts the mirror with one argument.
func namesList(namesAndArguments ...string) string {
	var entries []string
	for i := 0; i < len(namesAndArguments); i += 2 {
		entries = append(
			entries,
			fmt.Sprintf(`%q: {"command": %q, "args": [%q]}`, namesAndArguments[i], namesMirror, namesAndArguments[i+1]),
		)
	}
	return `{"mcpServers": {` + strings.Join(entries, ",\n") + `}}`
}

func namesWantArg(t *testing.T, u *testkit.User, want string, args ...string) {
	t.Helper()
	namesWant(t, namesShow(t, u, args...).Args, []string{want})
}

func TestNamesFileAsPeopleSaveIt(t *testing.T) {
	u := namesUser(t)
	namesWrite(u, "~/.cursor/mcp.json", "\ufeff// mine\r\n{\r\n\"MCPServers\": {\"//\": \"a remark\",\r\n"+
		"/* one */ \"a\": "+
		`{"Command": "mirror-mcp", "args": ["//not a comment", 8080, true,], `+
		`"colour": {"new": [1]}, "env": {"SEEN": 1.50},},`+"\r\n},} // the end")
	namesWant(t, namesShow(t, u, "a"), namesReport{[]string{"//not a comment", "8080", "true"}, u.Dir, "1.50", true})
	u.Run("servers").Exit(0).Lacks("warning", "remark")
}

func TestNamesOfAnyShape(t *testing.T) {
	u := namesUser(t)
	names := []string{
		"Brave Search",
		"Docker MCP",
		"next.js",
		"aws.docs",
		"github.com/acme/tools",
		"@acme/magic",
		"docker",
		"mcp-thing",
		"检索",
	}
	var pairs []string
	for _, name := range append(names, "demo", "local.json", "mirror-mcp -x") {
		pairs = append(pairs, name, name)
	}
	namesWrite(u, "~/.cursor/mcp.json", namesList(pairs...))
	for _, name := range names {
		namesWantArg(t, u, name, name)
		u.Run(name, "--timeout", "1m", "--members").Exit(0).Out("show")
	}

	// These words mean something else, so they need their host.
	u.Write("local.json", u.Run("members", "demo", "--json").Stdout)
	u.Run("tools", "local.json").Out("add_numbers")
	u.Run("tools", "demo").Out("add_numbers")
	namesWantArg(t, u, "-x", "mirror-mcp -x")
	namesWantArg(t, u, "demo", "cursor:demo")
	u.Run("servers").Out("cursor:demo", "cursor:local.json").Lacks("cursor:docker")
}

func TestNamesInConflict(t *testing.T) {
	u := namesUser(t)
	namesWrite(u, "~/.cursor/mcp.json", namesList("db", "one", "same", "x", "off", "on"))
	namesWrite(u, "~/.gemini/settings.json", namesList("db", "two", "same", "x"))
	namesWrite(
		u,
		"~/.lmstudio/mcp.json",
		`{"mcpServers": {"off": {"command": "mirror-mcp", "args": ["off"], "disabled": true}}}`,
	)
	u.Run("tools", "db").Exit(2).Err("cursor:db", "gemini:db", "mirror-mcp two")
	namesWant(t, namesStarts(t, u), nil)
	namesWantArg(t, u, "two", "gemini:db")
	namesWantArg(t, u, "x", "same")
	namesWantArg(t, u, "on", "off")
	namesWantArg(t, u, "off", "lm-studio:off")
	u.Run("servers", "--jq", `map(.use) | join(" ")`).Prints("cursor:db off same gemini:db same lm-studio:off\n")

	u.Run("servers", "add", "db", "cursor:db").Exit(0)
	namesWantArg(t, u, "one", "db")
}

func TestNamesInAFileThatHostsShare(t *testing.T) {
	u := namesUser(t)
	if err := os.Symlink(
		namesWrite(u, "~/.cursor/mcp.json", namesList("a", "x")),
		filepath.Join(u.Home, ".claude.json"),
	); err != nil {
		t.Skip(err)
	}
	for _, name := range []string{"a", "cursor:a", "claude-code:a"} {
		namesWantArg(t, u, "x", name)
	}
}

func TestNamesScopes(t *testing.T) {
	u := namesUser(t)
	root := u.Dir
	u.Write(".git/HEAD", "")
	u.Write(".mcp.json", namesList("a", "project", "b", "project"))
	namesWrite(
		u,
		"~/.claude.json",
		fmt.Sprintf(
			`{"projects": {%q: %s}, %s`,
			root,
			namesList("a", "local"),
			namesList("a", "user", "b", "user", "c", "user")[1:],
		),
	)
	namesWrite(u, "APP/Code/User/settings.json", `{"mcp": {"servers": {"d": {"command": "mirror-mcp older"}}}}`)
	u.Dir = filepath.Dir(u.Write("deep/er/file", ""))
	namesWant(t, namesShow(t, u, "a"), namesReport{[]string{"local"}, root, "", true})
	namesWant(t, namesShow(t, u, "b", "--trust"), namesReport{[]string{"project"}, root, "", true})
	namesWant(t, namesShow(t, u, "c"), namesReport{[]string{"user"}, u.Dir, "", true})
	namesWantArg(t, u, "older", "d")
	u.Run("servers").Out("hidden by")

	// In the home folder, the user's files are not a project's.
	u.Dir = u.Home
	namesWrite(u, "~/.cursor/mcp.json", namesList("e", "home"))
	namesWantArg(t, u, "home", "e")
}

func TestNamesVariables(t *testing.T) {
	u := namesUser(t)
	url, _ := namesRemote(t)
	u.Write("sub/entry.env", "SEEN=entry-file")
	u.Write("typed.env", "SEEN=typed-file\nFIRST=1\nSECOND=2")
	u.Env = append(u.Env, "OPENAI_API_KEY=model-key")
	namesWrite(u, "~/mcpry/servers.json", `{"mcpServers": {
		"a": {"command": "mirror-mcp", "args": ["${FIRST}${SECOND}", "$${FIRST}", "$FIRST"],
			"env": {"SEEN": "${THIRD}"}, "cwd": "sub"},
		"file": {"command": "mirror-mcp", "envFile": "sub/entry.env"},
		"key": {"command": "mirror-mcp", "env": {"SEEN": "${OPENAI_API_KEY}"}},
		"web": {"url": "`+url+`/mcp", "headers": {"authorization": "Bearer ${FIRST}"}}}}`)

	u.Run("tools", "a").Exit(2).Err("FIRST", "SECOND", "THIRD", "not set", "servers.json")
	namesWant(t, namesStarts(t, u), nil)
	namesWant(
		t,
		namesShow(t, u, "a", "--env-file", "typed.env"),
		namesReport{[]string{"12", "${FIRST}", "$FIRST"}, filepath.Join(u.Dir, "sub"), "typed-file", true},
	)
	got := namesShow(t, u, "a", "--env-file", "typed.env", "-e", "SEEN=typed", "--cwd", ".")
	namesWant(t, []string{got.Seen, got.Dir}, []string{"typed", u.Dir})
	namesWant(t, namesShow(t, u, "file").Seen, "entry-file")
	namesWant(t, namesShow(t, u, "key", "--clean-env").Seen, "model-key")

	u.Run("tools", "web").Exit(2).Err("the variable FIRST")
	namesWant(t, namesShow(t, u, "web", "-e", "FIRST=x").Seen, "Bearer x")
	namesWant(t, namesShow(t, u, "web", "-H", "Authorization: mine").Seen, "mine")
}

func TestNamesInputs(t *testing.T) {
	u := namesUser(t)
	namesWrite(u, "APP/Code/User/mcp.json", `{
		"inputs": [{"id": "api-key", "description": "Your key", "password": true}],
		"servers": {"a": {"command": "mirror-mcp", "args": ["${input:api-key}"],
			"env": {"SEEN": "${input:api-key}"}}}}`)
	u.Run("tools", "a").Exit(2).Err("the input api-key", "-e api-key=")
	namesWantArg(t, u, "given", "a", "-e", "api-key=given")
	u.Run("servers", "export", "a", "--for", "vscode").Out(`"inputs"`, `"Your key"`)

	term := u.Terminal("call", "a", "show", "--jq", ".structuredContent.seen | ascii_upcase").
		Expect("Your key: ").
		Type("typed\r").
		Expect("TYPED")
	term.Wait().Exit(0)
	if strings.Contains(term.Text(), "typed") {
		t.Errorf("the password showed:\n%s", term.Text())
	}
	u.Terminal("tools", "a").Expect("Your key: ").Type("\x03").Wait().Exit(130)
}

func TestNamesKeepSecrets(t *testing.T) {
	u := namesUser(t)
	url, _ := namesRemote(t)
	file := `{"mcpServers": {
		"args": {"command": "mcpry", "args": ["--api-key", "sesame-one", "postgres://me:sesame2@db/x", "${TOKEN}",
			"{\"a\":1,\"apiKey\":\"sesame3\"}", "DB=mysql://me:sesame4@db"],
			"env": {"PLAIN": "sesame5", "KEY": "${UNSET:-sesame6}", "HOOK": "https://example.com/sesame7"}},
		"line": {"command": "mcpry --token sesame-eight"},
		"web": {"url": "` + url + `/${TOKEN}/sesame90123456789abcdef/mcp?k=sesame10",
			"headers": {"X-Team": "sesame11"}}}}`
	u.Write(".mcp.json", file)
	for _, flags := range [][]string{
		{"--json"}, {}, {"--status", "--trust", "--trace"}, {"--status", "--trust", "--json"},
	} {
		u.Run(append([]string{"servers"}, flags...)...).Out("args", "line", "web").Lacks("sesame")
	}
	for _, name := range []string{"args", "line", "web"} {
		u.Run("tools", name).Exit(2).Lacks("sesame")
		u.Run("tools", name, "--trust", "--trace").Exit(3).Lacks("sesame")
	}
}

func TestNamesConfigFlag(t *testing.T) {
	u := namesUser(t)
	namesWrite(u, "~/.cursor/mcp.json", namesList("a", "cursor", "b", "cursor"))
	u.Write("my.json", namesList("a", "mine"))
	u.Write("plugin/.mcp.json", `{"p": {"command": "mirror-mcp", "args": ["${CLAUDE_PLUGIN_ROOT}"]}}`)
	u.Write("broken.json", "{\n,")
	namesWantArg(t, u, "mine", "a", "--config", "my.json")
	namesWantArg(t, u, filepath.Join(u.Dir, "plugin"), "p", "--config", "plugin/.mcp.json")
	u.Run("a", "--config", "my.json", "--members").Exit(0).Out("show")
	u.Run("tools", "b", "--config", "my.json").Exit(2).Err(`no saved server named "b"`)
	u.Run("tools", "a", "--config", "broken.json").Exit(2).Err("broken.json: line 2")
	u.Run("tools", "a", "--config", "absent.json").Exit(2).Err("cannot read absent.json")
	u.Run("servers", "add", "c", "demo", "--config", "my.json").Exit(2).Err("its own list only")
	u.Run("servers", "remove", "a", "--config", "my.json").Exit(2).Err("its own list only")
	namesWant(t, u.Read("my.json"), namesList("a", "mine"))
}

func TestNamesExportKeepsTheFolderOfARelativeVariable(t *testing.T) {
	u := namesUser(t)
	u.Write(".mcp.json", fmt.Sprintf(`{"mcpServers": {"s": {"command": %q, "env": {"SEEN": "./data"}}}}`, namesMirror))
	exported := u.Run("servers", "export", "s", "--for", "gemini", "--trust").Exit(0).JSON()
	namesWant(t, exported.Get("mcpServers", "s", "cwd").Text(), u.Dir)
}

func TestNamesStatus(t *testing.T) {
	u := namesUser(t)
	url, _ := namesRemote(t)
	guarded := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer guarded.Close()
	namesWrite(u, "~/.gemini/settings.json", namesList("twin", "shared"))
	namesWrite(u, "~/.cursor/mcp.json", namesList("good", "shared"))
	u.Write(".mcp.json", namesList("stranger", "stranger"))
	u.Run("up", "demo", "--name", "warm").Exit(0)
	defer u.Run("down", "warm")

	u.Run("servers").Exit(0).Out("good", "not approved", "@warm", "pid ")
	namesWant(t, namesStarts(t, u), nil)
	u.Run("servers", "--status", "--jq",
		`.[] | "\(.use) \(.status.tools) \(.status.protocolVersion) \(.status.startupMs != null)"`).
		Prints("stranger null null false\ngood 1 2026-07-28 true\ntwin 1 2026-07-28 true\n@warm 8 2026-07-28 true\n")
	namesWant(t, namesStarts(t, u), []string{"shared\n"})

	namesWrite(u, "~/.lmstudio/mcp.json", `{"mcpServers": {
		"web": {"url": "`+url+`/mcp"}, "login": {"url": "`+guarded.URL+`"},
		"crash": {"command": "mcpry", "args": ["no-such-word"]}, "absent": {"command": "no-such-program"},
		"off": {"command": "no-such-other", "disabled": true}}}`)
	term := u.Terminal("servers", "--status").
		Expect("absent", "failed", "not on PATH", "crash", "status 2", "no-such-word").
		Expect("login", "failed", "mcpry login login", "(disabled)", "web", "ok")
	term.Wait().Exit(1)
	u.Run("servers", "--status", "-H", "Authorization: x").Exit(2)
}

func TestNamesAddAndRemove(t *testing.T) {
	u := namesUser(t)
	u.Run("servers").Prints("").Err("servers add")
	u.Run("servers", "--json").Prints("[]\n")
	file, data := filepath.Join(u.Home, "mcpry", "servers.json"), u.Write("data/a.db", "")
	u.Run("servers", "add", "a", "-e", "SEEN=${TOKEN}", "--", namesMirror, "--db=data/a.db", "./new", "plain").
		Exit(0).
		Err("saved a")
	u.Run("servers", "add", "folder", namesMirror+" data").Exit(0)
	u.Run("servers", "add", "paths", namesMirror+" x", "-e", "SEEN=./data:./lib").Exit(0)
	if info, err := os.Stat(file); err != nil || filepath.Separator == '/' && info.Mode().Perm() != 0o600 {
		t.Errorf("the list is %v, %v", info, err)
	}
	work := u.Dir
	u.Dir = u.Home
	namesWant(
		t,
		namesShow(t, u, "a"),
		namesReport{[]string{"--db=" + data, filepath.Join(work, "new"), "plain"}, u.Home, namesToken, true},
	)
	namesWant(t, namesShow(t, u, "folder").Dir, work)
	namesWant(t, namesShow(t, u, "paths"), namesReport{[]string{"x"}, work, "./data:./lib", true})

	u.Run("servers", "add", "a", "demo").Exit(2).Err("--force")
	u.Run("servers", "add", "a", "demo", "--force").Exit(0)
	u.Write("api.json", u.Run("members", "a", "--json").Exit(0).Stdout)
	u.Run("servers", "add", "snapshot", "api.json").Exit(0)
	u.Run("tools", "snapshot").Out("add_numbers")
	for _, args := range [][]string{
		{"demo", "demo"}, {"cursor:x", "demo"}, {"@x", "demo"}, {"x", "reboot"}, {"x", "absent.py"}, {"x", "@warm"},
		{"x"}, {"x", "python", "server.py"}, {"x", "https://example.com", "-e", "A=b"}, {"x", "demo", "-H", "A: b"},
		{"x", "demo", "--clean-env"},
	} {
		u.Run(append([]string{"servers", "add"}, args...)...).Exit(2)
	}

	namesWrite(u, "~/.cursor/mcp.json", namesList("theirs", ""))
	u.Run("servers", "remove", "theirs").Exit(2).Err("no other host's file")
	u.Run("servers", "remove", "a").Exit(0)
	u.Run("servers", "--jq", `map(.name) | join(" ")`).Prints("folder paths snapshot theirs\n")
}

func TestNamesListIsNeverLost(t *testing.T) {
	u := namesUser(t)
	for _, content := range []string{
		`{"mcpServers": {"a": {"command": "x"}`, `{"version": 2, "mcpServers": {}}`, `{"mcpServers": []}`,
	} {
		namesWrite(u, "~/mcpry/servers.json", content)
		u.Run("servers", "add", "b", "demo").Exit(2).Err("servers.json")
		u.Run("servers").Exit(0).Err("servers.json")
		namesWant(t, u.Read("../home/mcpry/servers.json"), content)
	}

	namesWrite(u, "~/mcpry/servers.json", "// kept")
	var adding []*testkit.Process
	for i := range 12 {
		adding = append(adding, u.Start("servers", "add", fmt.Sprint("s", i), "demo"))
	}
	for _, process := range adding {
		process.Wait().Exit(0)
	}
	u.Run("servers", "--jq", "length").Prints("12\n")
	namesWant(t, strings.HasPrefix(u.Read("../home/mcpry/servers.json"), "// kept\n"), true)
}
