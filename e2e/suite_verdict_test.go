package e2e

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

// puppetServer does as a call's arguments say: it logs log, and then exits if exit is set, or answers with result.
var puppetServer = program("suite-puppet-mcp", func() {
	const hello = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"puppet"}}`
	const tools = `{"tools":[{"name":"do"},
		{"name":"dated","outputSchema":{"type":"object","properties":{"at":{"type":"string","format":"date-time"}}}}]}`
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		m, _ := jsonrpc.FromJSON(rawjson.MustParse(lines.Text()))
		arguments := m.Params.Get("arguments")
		reply := jsonrpc.NewError(m.ID, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "no such method"})
		switch {
		case !m.IsRequest():
			continue
		case m.Method == mcp.MethodInitialize:
			fmt.Fprintln(os.Stderr, "banner")
			reply = jsonrpc.NewResult(m.ID, rawjson.MustParse(hello))
		case m.Method == mcp.MethodListTools:
			reply = jsonrpc.NewResult(m.ID, rawjson.MustParse(tools))
		case m.Method == mcp.MethodCallTool:
			fmt.Fprintln(os.Stderr, arguments.Get("log").Text())
			if arguments.Get("exit").Exists() {
				os.Exit(1)
			}
			reply = jsonrpc.NewResult(m.ID, arguments.Get("result"))
		}
		fmt.Println(reply.JSON.OneLine())
	}
})

func TestSuiteFailsResultsThatRealClientsReject(t *testing.T) {
	u := newUser(t)
	const empty = "neither content nor structuredContent"
	suiteFails(t, u, puppetServer, [][2]string{
		{`{call: do, args: {result: {}}}`, empty},
		{`{call: do, args: {result: null}}`, empty},
		{`{call: do, args: {result: {error: down}}, validate: false}`, empty},
		{`{call: do, args: {result: {content: [], resultType: odd}}}`, "resultType"},
		{`{raw: tools/call, args: {name: do, arguments: {result: {}}}}`, empty},
		{`{call: dated, args: {result: {structuredContent: {at: 5}}}}`, "breaks its outputSchema: at"},
		{`{call: dated, args: {result: {structuredContent: {at: "2026-01-02T03:04:05"}}}}`, "date-time"},
	})
	u.Write("t.yaml", suiteFile(puppetServer,
		`{call: do, args: {result: {content: []}}}`,
		`{call: dated, args: {result: {structuredContent: {at: "2026-01-02T03:04:05Z"}}}}`,
		`{raw: tools/call, args: {name: do, arguments: {result: {task: {taskId: a}}}}}`))
	u.Run("test", "t.yaml").Exit(0).Out("3 passed")
}

func TestSuiteShowsEachTracebackUnderItsOwnStep(t *testing.T) {
	u := newUser(t)
	const raises = `{call: do, args: {log: "Traceback\n%s", result: {content: [], isError: true}}, expect: {error: %t}}`
	u.Write("t.yaml", suiteFile(puppetServer,
		fmt.Sprintf(raises, "KeyError", false),
		fmt.Sprintf(raises, "ValueError", false),
		`{call: do, args: {log: "Traceback\nMemoryError", exit: true}}`))
	want := []string{"KeyError", "ValueError", "MemoryError"}
	results := slices.Collect(u.Run("test", "t.yaml", "--json").Exit(1).JSON().Get("tests").Items())
	for i, exception := range want {
		failure := slices.Collect(results[i].Get("failures").Items())[0]
		details := strings.Join(failure.Get("details").Texts(), "\n")
		if !strings.HasSuffix(details, "Traceback\n  "+exception) || strings.Count(details, "Traceback") != 1 {
			t.Errorf("the step that raised %s shows:\n%s", exception, details)
		}
	}
}

func TestSuiteNamesTheRevisionThatAStepNeeds(t *testing.T) {
	u := newUser(t)
	u.Write("t.yaml", "protocol: 2025-11-25\n"+suiteFile(puppetServer, `{raw: server/discover}`))
	u.Run("test", "t.yaml").Exit(1).Out("try --protocol 2026-07-28")
}

func TestSuiteReadsAPipeOfVariablesOnce(t *testing.T) {
	u := newUser(t)
	if runtime.GOOS == "windows" {
		t.Skip("a pipe has no path")
	}
	file := suiteFile(suiteServer, `{call: getenv, args: {name: DB}, expect: {equals: staging, contains: "${env:DB}"}}`)
	u.Write("t/a.yaml", file)
	u.Write("t/b.yaml", file)
	u.Env = append(u.Env, "DB=prod")
	command := u.Command("mcpry", "test", "t", "--watch", "--env-file", "/dev/fd/3")
	pipe, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	fmt.Fprintln(writer, "DB=staging")
	writer.Close()
	command.ExtraFiles = []*os.File{pipe}
	watching := u.StartCommand(command)
	watching.Await(`(?s)\n2 passed in.*watching`)
	u.Write("t/c.yaml", file)
	watching.Await(`\n3 passed in`)
	watching.Signal(os.Interrupt)
	watching.Wait().Exit(130)
}
