//go:build unix

package e2e

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/server"
	"mcpry/internal/rawjson"
	"mcpry/internal/testkit"
)

const orderTool = `{"name":"order","_meta":{"ui":{"resourceUri":"ui://order","visibility":["app"]}},
	"execution":{"taskSupport":"forbidden"},
	"inputSchema":{"type":"object","required":["to","lines","pay"],"properties":{
		"to":{"type":"object","required":["name","zip"],
			"properties":{"name":{"type":"string"},"zip":{"type":"string"},"floor":{"type":"integer"}}},
		"lines":{"type":"array","items":{"type":"object","required":["n"],"properties":{
			"n":{"type":"integer","minimum":-9007199254740991},"unit":{"enum":["kg","box"]}}}},
		"due":{"type":"string","format":"date","pattern":"^[0-9-]+$"},
		"pay":{"oneOf":[
			{"type":"object","required":["last4"],"properties":{"kind":{"const":"card"},"last4":{"type":"string"}}},
			{"type":"object","required":["iban"],"properties":{"kind":{"const":"bank"},"iban":{"type":"string"}}}]}}}}`

func TestToolsShowsVariantsAndViewsWithoutNoise(t *testing.T) {
	u := newUser(t)
	u.Run("tools", chatServer(u, "s", orderTool), "order").Exit(0).
		Out("order (view: ui://order, visibility: app)", "format: date",
			"    either kind=card\n      last4* (string)\n    or kind=bank\n      iban* (string)\n",
			"lines.0.n=1 pay.last4=text pay.kind=card").
		Lacks("pattern", "900719", "taskSupport")
}

func TestMissingObjectsAreAskedForFieldByField(t *testing.T) {
	u := newUser(t)
	tty := replTerminal(t, u, "repl", chatServer(u, "s", orderTool)).Expect(replPrompt)
	tty.Type("order to.name=Ada\r").Expect("to.zip* (string): ").Type("01234\r").
		Expect("lines.0.n* (integer): ").Type("x\r").Expect("expected integer", "lines.0.n*").Type("1\r").
		Expect("Add lines.1?").Type("y\r").Expect("lines.1.n*").Type("2\r").Expect("Add lines.2?").Type("\r").
		Expect("1) kind=card", "2) kind=bank", "pay* (which form)").Type("2\r").Expect("pay.iban*").Type("7\r").
		Expect(`{"to":{"name":"Ada","zip":"01234"},"lines":[{"n":1},{"n":2}],"pay":{"kind":"bank","iban":"7"}}`)
	tty.Expect(replPrompt).Type("order to.name=A to.zip=1 lines.0.unit=kg pay.kind=card\r").
		Expect("lines.0.n*").Type("3\r").Expect("pay.last4*").Type("4\r").
		Expect(`"lines":[{"unit":"kg","n":3}],"pay":{"kind":"card","last4":"4"}}`)
}

func TestAMissingTagIsAskedForBeforeItsVariantsFields(t *testing.T) {
	u := newUser(t)
	s := chatServer(u, "s", `{"name":"pay","inputSchema":{"type":"object","oneOf":[
		{"required":["kind","last4"],"properties":{"kind":{"const":"card"},"last4":{"type":"string"}}},
		{"required":["kind","iban"],"properties":{"kind":{"const":"bank"},"iban":{"type":"string"}}}]}}`)
	u.Run("call", s, "pay").Exit(2).Err("missing required argument kind (one of card, bank)")
	replTerminal(t, u, "repl", s).Expect(replPrompt).Type("pay\r").Expect("2) bank", "kind*").Type("2\r").
		Expect("iban*").Type("7\r").Expect(`ran pay {"kind":"bank","iban":"7"}`)
}

func TestItemsAndVariantsAreCompleted(t *testing.T) {
	u := newUser(t)
	u.Run("servers", "add", "shop", chatServer(u, "s", orderTool)).Exit(0) // Tab starts only a saved server
	complete := func(words ...string) testkit.Result {
		return u.Run(append([]string{"__complete", "call", "shop", "order"}, words...)...)
	}
	complete("lines.0.n=1", "lines.").Out("lines.0.\t", "lines.1.\t").Lacks("lines.2")
	complete("lines.0.n=1", "lines.0.").Out("lines.0.unit=").Lacks("lines.0.n=")
	complete("lines.0.unit=").Out("lines.0.unit=kg", "lines.0.unit=box")
	complete("pay.kind=").Out("pay.kind=card", "pay.kind=bank")
	complete("pay.kind=bank", "pay.").Out("pay.iban=").Lacks("last4")
}

func TestOnlyATerminalGetsIndentedJSONAndHints(t *testing.T) {
	u := newUser(t)
	s := chatServer(u, "s", chatTool("get", `"result":{"content":[{"type":"text","text":"{\"a\":{\"b\":1.50}}"},
		{"type":"image","mimeType":"image/png","data":"AAAA"}]}`))
	u.Run("call", s, "get").Exit(0).Prints("{\"a\":{\"b\":1.50}}\n[image image/png, 3 B]\n").Lacks("-o")
	u.Terminal("call", s, "get").Expect(`{ "a": { "b": 1.50 } }`, "add -o FILE")
	saving := u.Terminal("call", s, "get", "-o", "a.png").Expect("saved a.png", "[image")
	if saving.Wait().Exit(0); strings.Contains(saving.Text(), "add -o") {
		t.Errorf("-o is named though it was given:\n%s", saving.Text())
	}
}

var markingPager = program("marking-pager", func() {
	text, _ := io.ReadAll(os.Stdin)
	fmt.Printf("paged %d lines %s with %s\n", strings.Count(string(text), "\n"), os.Args[1:], os.Getenv("LESS"))
})

var failingPager = program("failing-pager", func() { os.Exit(1) })

func TestLongOutputIsPagedAndNeverLost(t *testing.T) {
	u := newUser(t)
	long := "message=" + strings.Repeat("row\n", 60) + "end"
	u.Env = append(u.Env, "PAGER="+markingPager+" 'a b'")
	u.Terminal("call", "demo", "echo", long).Expect("paged 61 lines [a b] with FRX").Wait().Exit(0)
	u.Terminal("call", "demo", "echo", "message="+strings.Repeat("wide", 1000)).Expect("paged 1 lines")
	u.Terminal("call", "demo", "echo", "message=short").Expect("short\n")
	u.Run("call", "demo", "echo", long).Exit(0).Out("row\nend\n").Lacks("paged")

	repl := replTerminal(t, u, "repl", "demo").Expect(replPrompt)
	repl.Type("tools echo --jq 'range(50)'\r").Expect("paged 50 lines", replPrompt)
	repl.Type("tools echo --jq 'range(50)' &\r").Expect("48\n49\n")

	for _, pager := range []string{"", "no-such-pager", failingPager, "'unclosed"} {
		u.Env = append(u.Env, "PAGER="+pager)
		u.Terminal("call", "demo", "echo", long).Expect("row\nend\n").Wait().Exit(0)
	}
}

func TestASlowCallShowsItsElapsedTime(t *testing.T) {
	u := newUser(t)
	tty := replTerminal(t, u, "repl", chatServer(u, "s", chatTool("meet"))).Expect(replPrompt)
	tty.Type("meet\r").Expect("waiting (").Type("\x03").Expect("took ", replPrompt)
}

// raisingServer writes each text of a call's log to standard error, and then ends the call as it is told to.
var raisingServer = program("raising-mcp", func() {
	var held *server.Request
	serveTools(mcp.Server{Info: rawjson.MustParse(`{"name":"raising"}`)}, func(r *server.Request) {
		if r.Method == mcp.MethodListTools {
			r.Reply(rawjson.MustParse(`{"tools":[` + chatTool("run") + `]}`))
			return
		}
		arguments := r.Params.Get("arguments")
		for _, line := range arguments.Get("log").Texts() {
			fmt.Fprintln(os.Stderr, os.ExpandEnv(line))
		}
		switch arguments.Get("end").Text() {
		case "hold":
			held = r
			_ = os.WriteFile("held", nil, 0o600)
		case "refuse":
			r.Refuse(jsonrpc.CodeInternalError, "it broke")
		default:
			r.Reply(textResult("it broke").With("isError", rawjson.True))
			if held != nil {
				held.Reply(textResult("let go"))
			}
		}
	})
})

func TestAFailureShowsTheTracebackThatItCaused(t *testing.T) {
	u := newUser(t)
	u.Run("call", raisingServer, "run", `log:=["Traceback:","  key $API_KEY"]`, "-e", "API_KEY=hunter2hunter2").
		Exit(1).Out("it broke\n").Err("the server wrote meanwhile:\n  Traceback:\n    key ***").Lacks("hunter2")
	u.Run("call", raisingServer, "run", `log:=["Oops"]`, "end=refuse").Exit(1).Err("it broke", "  Oops\n")

	flood := rawjson.From(append(slices.Repeat([]string{strings.Repeat("x", 600)}, 45), "the cause"))
	got := u.Run("call", raisingServer, "run", "log:="+flood.Raw()).Exit(1).Err("earlier lines", "the cause")
	if lines := strings.Count(got.Stderr, "x…\n"); lines != 38 {
		t.Errorf("%d long lines are shown before the last", lines)
	}

	got = u.Pipe(replScript(`run 'log:=["first"]'`, `run 'log:=["second"]'`), "repl", raisingServer).Err("second")
	if strings.Count(got.Stderr, "first") != 1 {
		t.Errorf("the first traceback is not shown just once:\n%s", got.Stderr)
	}
}

func TestATracebackIsNotGuessedAmongCallsThatOverlap(t *testing.T) {
	u := newUser(t)
	tty := replTerminal(t, u, "repl", raisingServer).Expect(replPrompt).Type("run end=hold &\r").Expect("started")
	if !testkit.Eventually(func() bool { _, err := os.Stat(u.Dir + "/held"); return err == nil }) {
		t.Fatal("the first call never arrived")
	}
	tty.Type(`run 'log:=["whose"]'`+"\r").Expect("reported an error", replPrompt)
	if strings.Contains(tty.Text(), "meanwhile") {
		t.Error(tty.Text())
	}
}

func TestAFeatureOfAnotherRevisionNamesTheFlag(t *testing.T) {
	u := newUser(t)
	u.Run("raw", "demo", "ping").Exit(1).Err("try --protocol 2025-11-25")
	u.Run("raw", "demo", "ping", "--protocol", "2025-11-25").Exit(0)
	u.Run("raw", "demo", "no/such").Exit(1).Lacks("--protocol")
	s := chatServer(u, "s", chatTool("ask", `"result":{"isError":true,"content":[{"type":"text",
		"text":"server-initiated requests are unavailable"}]}`))
	u.Run("raw", s, "subscriptions/listen").Exit(1).Err("try --protocol 2026-07-28")
	u.Run("call", s, "ask").Exit(1).Lacks("--protocol") // the earlier era has them
	u.Run("call", "mcpry serve '"+s+"'", "ask", "--protocol", "2026-07-28").Exit(1).Err("try --protocol 2025-11-25")
}
