package e2e

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpry/internal/rawjson"
	"mcpry/internal/testkit"
)

// checkSettling speaks both eras, and lists only the stateless one. With the argument "first", it refuses an unknown
// revision in its first request alone, as the TypeScript SDK does.
var checkSettling = program("settling-mcp", func() {
	const info = `{"name":"settling","version":"1"}`
	isFirst := true
	for in := bufio.NewScanner(os.Stdin); in.Scan(); isFirst = false {
		m := rawjson.MustParse(in.Text())
		asked := m.Get("params", "protocolVersion").Text()
		revision := m.Get("params", "_meta", "io.modelcontextprotocol/protocolVersion").Text()
		answer := `"error":{"code":-32601,"message":"no"}`
		switch method := m.Get("method").Text(); {
		case !m.Get("id").Exists():
			continue
		case revision > "2026-07-28" && isFirst && os.Args[1] == "first":
			answer = `"error":{"code":-32022,"message":"no","data":{"supported":["2026-07-28"],"requested":"` +
				revision + `"}}`
		case method == "server/discover":
			answer = `"result":{"resultType":"complete","ttlMs":0,"cacheScope":"public",` +
				`"supportedVersions":["2026-07-28"],"capabilities":{}}`
		case method == "initialize":
			answer = fmt.Sprintf(`"result":{"protocolVersion":%q,"capabilities":{},"serverInfo":%s}`,
				max(asked, "2025-03-26"), info)
		}
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", m.Get("id").Raw(), answer)
	}
})

func TestCheckAsksForAFutureRevisionAsALaterClientWould(t *testing.T) {
	u := newUser(t)
	u.Run("check", "--protocol", "2026-07-28", "--json", "--", checkSettling, "first").Lacks("unsupported-revision")
	u.Run("check", "--protocol", "2026-07-28", "--", checkSettling, "never").
		Exit(1).Out("error unsupported-revision", "a future revision gets a result").Lacks("HTTP 400")
}

func TestCheckTriesTheOlderRevisionsOfAServerOfBothEras(t *testing.T) {
	newUser(t).Run("check", "--jq", ".revisions", "--", checkSettling, "first").
		Out(`["2026-07-28","2025-11-25","2025-06-18","2025-03-26"]`)
}

func TestCheckCountsADescriptionInCharacters(t *testing.T) {
	tool := func(length int) []string {
		const form = `{"name":"t","description":%q,"inputSchema":{"type":"object","properties":{}}}`
		return []string{fmt.Sprintf(form, strings.Repeat("é ", length/2))}
	}
	u := newUser(t)
	checkTools(u, tool(4096), "--strict").Exit(0).Out("No findings.")
	checkTools(u, tool(4098), "--strict").Exit(1).Out("has 4098 characters")
}

func TestCheckHoldsAServerToTheChosenHostsNumberOfTools(t *testing.T) {
	var tools []string
	for i := range 120 {
		tools = append(tools, checkTool(fmt.Sprint("t", i), `{"type":"string","description":"Text"}`))
	}
	u := newUser(t)
	checkTools(u, tools, "--host", "windsurf").Out("warning too-many-tools")
	checkTools(u, tools, "--host", "vscode").Out("No findings.")
}

// checkRefusing has a tool that always fails. It answers with its first argument, and logs its second.
var checkRefusing = program("refusing-mcp", func() {
	type input struct {
		City string `json:"city"`
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "refusing", Version: "1"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "find", Description: "Find."},
		func(context.Context, *sdk.CallToolRequest, input) (*sdk.CallToolResult, any, error) {
			fmt.Fprintln(os.Stderr, os.Args[2])
			return nil, nil, errors.New(os.Args[1])
		})
	_ = server.Run(context.Background(), &sdk.StdioTransport{})
})

func TestCheckTellsABrokenToolFromOneThatRefuses(t *testing.T) {
	u := newUser(t)
	probe := func(said, logged string) testkit.Result {
		return u.Run("check", "--strict", "--probe", "find", "--protocol", "2025-11-25",
			"--", checkRefusing, said, logged)
	}
	probe("Error executing tool find", "    ZeroDivisionError: division by zero   ").
		Exit(1).Out("warning probe-always-fails", "ZeroDivisionError: division by zero", "mcpry call")
	probe("Cannot read properties of undefined (reading 'x')", "").Exit(1).Out("warning probe-always-fails")
	probe("no such city", "ValueError: no such city").Exit(0).Out("Not checked: the output of find")
}

func TestCheckReadsEachView(t *testing.T) {
	t.Parallel()
	type view struct{ meta, want string }
	checkAtOnce(t, []view{
		{`{"ui":{"resourceUri":"ui://absent"}}`, "has the view ui://absent, which gets error -32602"},
		{`{"ui/resourceUri":"note://one"}`, "which does not start with ui://"},
		{`{"openai/outputTemplate":"ui://absent"}`, "_meta.openai/outputTemplate has no _meta.ui.resourceUri"},
	}, func(v view) string { return v.meta }, func(t *testing.T, v view) {
		checkFaulty(t, testkit.NewUser(t), ruleExample{On: "a tool"}, `{"_meta":`+v.meta+`}`).
			Exit(1).Out("error broken-view", v.want)
	})
}

func TestCheckOnlyNotesAnOpenAIKeyThatSaysTheDefault(t *testing.T) {
	checkFaulty(t, newUser(t), ruleExample{On: "a tool"}, `{"_meta":{"openai/widgetAccessible":true}}`,
		"--strict", "--notes").
		Exit(0).Out("note openai-keys")
}
