package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
)

// fallbackProgram has a tool with a view for a host that shows views, and a plain one for any other.
var fallbackProgram = program("fallback-mcp", func() {
	tool := `{"name":"chart","description":"As text.","inputSchema":{"type":"object"}}`
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		request, _ := rawjson.Parse(lines.Text())
		answer := `"error":{"code":-32601,"message":"no such method"}`
		switch request.Get("method").Text() {
		case mcp.MethodInitialize:
			if request.Get("params", "capabilities", "extensions", mcp.ExtensionApps, "mimeTypes").IsSet() {
				tool = strings.Replace(tool, `"As text."`, `"As a view.","_meta":{"ui":{"resourceUri":"ui://c"}}`, 1)
			}
			answer = `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},` +
				`"serverInfo":{"name":"fallback","version":"1"}}`
		case mcp.MethodListTools:
			answer = `"result":{"tools":[` + tool + `]}`
		}
		if id := request.Get("id"); id.Exists() {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", id.Raw(), answer)
		}
	}
})

func TestEveryPathDeclaresApps(t *testing.T) {
	u := newUser(t)
	u.Run("servers", "add", "one", fallbackProgram).Exit(0)
	u.Run("servers", "group", "both", "one", "demo").Exit(0)
	u.Run("pin", "one", "--yes").Exit(0)
	paths := [][]string{{"one"}, {"both"}, {"mcpry serve one"}, {"mcpry serve one demo"}}
	if runtime.GOOS != "windows" {
		u.Run("servers", "add", "kept", fallbackProgram, "--keep").Exit(0)
		u.Run("up", fallbackProgram, "--name", "warm").Exit(0)
		defer u.Run("down", "kept")
		defer u.Run("down", "warm")
		paths = append(paths, []string{"kept"}, []string{"@warm"})
	}
	for _, path := range paths {
		u.Run(append([]string{"tools", "--json"}, path...)...).Exit(0).Out("As a view.")
	}
	// A host that shows no views gets the server's fallback, which the pin approves too.
	if list := startPinnedHost(t, u, "one").ask("tools/list", "{}"); !strings.Contains(list, "As text.") {
		t.Errorf("a plain host gets %s", list)
	}
}

func TestAppSaysWhatIsWrongBeforeItCalls(t *testing.T) {
	u := newUser(t)
	u.Env = append(u.Env, "MCPRY_BROWSER=no-such-browser")
	weather := func(flags ...string) []string {
		return append([]string{"app", "demo", "get_current_weather", "city=London", "-v"}, flags...)
	}
	u.Run(weather("--json")...).Exit(2).Err("MCPRY_BROWSER", "Chromium").Lacks("tools/call")
	u.Run(weather("-o", "a.jpg")...).Exit(2).Err("-o view.png")
	u.Run(weather("--size", "big")...).Exit(2).Err("800x600")
	u.Run(weather("--theme", "blue")...).Exit(2).Err("dark")
	u.Write("a.png", "mine")
	u.Run(weather("-o", "a.png")...).Exit(2).Err("--force")
	u.Run("app", "demo", "get_time").Exit(2).Err("get_time has no view")
	u.Write("t.yaml", "server: demo\ntests:\n  - app: get_current_weather\n")
	u.Run("test", "t.yaml").Exit(2).Err("t.yaml:3: MCPRY_BROWSER")
}

func TestAppServesItsPanelUntilInterrupted(t *testing.T) {
	u := newUser(t)
	p := u.Start("app", "demo", "get_current_weather", "city=London", "-v")
	response, err := http.Get(p.URL())
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if page, _ := io.ReadAll(response.Body); !strings.Contains(string(page), `sandbox="allow-scripts`) {
		t.Errorf("the panel is %s", page)
	}
	p.Await("<- tools/call")
}
