package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/kballard/go-shellquote"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpry/internal/testkit"
	"mcpry/internal/testkit/faulty"
)

func TestCheckDemoOverHTTP(t *testing.T) {
	u := newUser(t)
	address := u.Start("serve", "demo", "--http", "127.0.0.1:0").URL()
	u.Run("check", address, "--strict", "--probe", "get_*").
		Exit(0).Out("2026-07-28, 2025-11-25", "No findings.").Lacks("Not checked")
}

func TestCheckWarmServer(t *testing.T) {
	u := newUser(t)
	u.Run("up", "demo", "--name", "d").Exit(0)
	defer u.Run("down", "d")
	u.Run("check", "@d", "--strict", "--probe", "echo").
		Exit(0).Out("for 8 tools", "only its lists were judged", "Probed 1 tool")
}

// checkTools checks a snapshot of these tools.
func checkTools(u *testkit.User, tools []string, flags ...string) testkit.Result {
	u.Write("api.json", `{"server":{"name":"s","version":"1"},"protocolVersion":"2025-11-25",`+
		`"capabilities":{"tools":{}},"tools":[`+strings.Join(tools, ",")+"]}")
	return u.Run(append([]string{"check", "api.json"}, flags...)...)
}

func checkTool(name, parameter string) string {
	const form = `{"name":"%s","description":"A tool.","inputSchema":{"type":"object","properties":{"p":%s}}}`
	return fmt.Sprintf(form, name, parameter)
}

func TestCheckGroupsAFlood(t *testing.T) {
	u := newUser(t)
	var tools []string
	for i := range 5000 {
		tools = append(tools, checkTool(fmt.Sprint("t", i), `{"type":"str","description":"Text"}`))
	}
	tools = append(tools, checkTool("rare", `{"type":"string","minLength":-1,"description":"Text"}`))
	report := checkTools(u, tools).
		Exit(1).Out("5,000 places of 5,000 tools", "rare: inputSchema.properties.p.minLength", "2 errors, 1 warning.")
	if lines := strings.Count(report.Stdout, "\n"); lines > 40 {
		t.Errorf("the report has %d lines", lines)
	}
	checkTools(u, tools, "--jq", "[.findings[].tools | length]").Out("[5000,1,0]\n")
}

func TestCheckKeepsAServersTextAsText(t *testing.T) {
	checkTools(newUser(t), []string{checkTool(`a\u001b[2J\nNo findings.`, `{"type":"\u202e"}`)}).
		Exit(1).Out(`a\x1b[2J\nNo findings.`).Lacks("\x1b", "\nNo findings.", "\u202e")
}

// Schemas that are odd but valid have no error, and hostile ones end in a finding.
func TestCheckSchemas(t *testing.T) {
	u := newUser(t)
	bomb := `"d0":{"type":"string"}`
	for i := range 40 {
		bomb += fmt.Sprintf(`,"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i+1, i)
	}
	const draft7 = `"$schema":"http://json-schema.org/draft-07/schema#",`
	const draft4 = `"$schema":"http://json-schema.org/draft-04/schema#",`
	cases := []struct{ keywords, want string }{
		{`"properties":{"type":{"type":"string"},"required":{"type":"boolean"},"$ref":{"type":"string"}}`,
			"parameter-name"},
		{`"properties":{"a":{"type":"object","default":{"$ref":"x","type":7}}}`, ""},
		{`"properties":{"a":{"$ref":"#/$defs/a~1b%20c"}},"$defs":{"a/b c":{"type":"string"}}`, ""},
		{`"properties":{"a":{"$ref":"#word"}},"$defs":{"w":{"$anchor":"word","type":"string"}}`, ""},
		{`"$id":"https://example.com/s.json","properties":{"a":{"$ref":"s.json#/$defs/w"}},"$defs":{"w":{"type":"string"}}`,
			""},
		{`"properties":{"a":{"$ref":"urn:w"}},"$defs":{"w":{"$id":"urn:w","type":"string"}}`, ""},
		{`"properties":{"a":{"$ref":"#"}}`, ""},
		{`"properties":{"a":{"type":"string","pattern":"^(?!x)\\u0041[^]$","default":"Az"}}`, ""},
		{`"properties":{"a":{"type":"string","pattern":"^(?!x)\\u0041[^]$","default":"zz"}}`, "bad-default"},
		{`"properties":{"a":{"type":"integer","minimum":1.0,"default":1.0},"b":{"type":"string","nullable":true,"default":null}}`,
			""},
		{`"properties":{"a":{"type":"object","properties":{},"required":["x"],"allOf":[{"properties":{"x":{"type":"string"}}}]}}`,
			""},
		{`"properties":{"a":{"type":"string","title":"👩\u200d👩\u200d👧 ❤️\u200d🔥 1️⃣ می\u200cخواهم 🏴\udb40\udc67\udb40\udc62\udb40\udc73\udb40\udc63\udb40\udc74\udb40\udc7f"}}`,
			""},
		{draft4 + `"properties":{"a":{"type":"number","minimum":0,"exclusiveMinimum":true}}`, ""},
		{draft7 + `"properties":{"a":{"type":"array","items":[{"type":"string"}]}}`, "array-items"},
		{`"properties":{"a":{"type":"array","items":[{"type":"string"}]}}`, "invalid-schema"},
		{`"properties":{"a":{"type":"number","exclusiveMinimum":true}}`, "invalid-schema"},
		{`"properties":{"a":{"type":"string","required":true}}`, "invalid-schema"},
		{`"properties":{"a":"string"}`, "invalid-schema"},
		{`"properties":{"a":{"$ref":"https://example.com/other.json"}}`, "unresolved-ref"},
		{`"properties":{"a":{"type":"string","default":null}}`, "bad-default"},
		{`"properties":{"a":{"$ref":"#/$defs/e","default":"c"}},"$defs":{"e":{"enum":["a","b"]}}`, "bad-default"},
		{`"properties":{"a":{"type":"string","title":"é\udb40\udc41\udb40\udc42"}}`, "hidden-characters"},
		{`"properties":{"a":{"$ref":"#/$defs/a","default":1}},"$defs":{"a":{"anyOf":[{"$ref":"#/$defs/b"}]},"b":{"$ref":"#/$defs/a"}}`,
			"ref-loop"},
		{`"properties":{"a":{"$ref":"#/$defs/d40","default":"x"}},"$defs":{` + bomb + `}`, "costly-schema"},
		{`"properties":{"a":{"anyOf":[` + strings.Repeat(`{"$ref":"#/$defs/e","default":1},`, 5000) +
			`{"type":"null"}]}},"$defs":{"e":{"type":"integer"}}`, "costly-schema"},
		{`"properties":{"a":` + strings.Repeat(`{"not":`, 9000) + `{}` + strings.Repeat("}", 9000) + `}`,
			"costly-schema"},
	}
	var tools []string
	for i, c := range cases {
		const form = `{"name":"t%d","description":"A tool.","inputSchema":{"type":"object",%s}}`
		tools = append(tools, fmt.Sprintf(form, i, c.keywords))
	}
	broken := map[string][]string{}
	report := checkTools(u, tools, "--json", "--ignore", "undescribed-parameter").JSON()
	for finding := range report.Get("findings").Items() {
		for _, tool := range finding.Get("tools").Texts() {
			broken[tool] = slices.Compact(append(broken[tool], finding.Get("rule").Text()))
		}
	}
	for i, c := range cases {
		if got := strings.Join(broken[fmt.Sprint("t", i)], " "); got != c.want {
			t.Errorf("%.200s\nbreaks %q, want %q", c.keywords, got, c.want)
		}
	}
}

func TestCheckOtherFaults(t *testing.T) {
	t.Parallel()
	type fault struct {
		ruleExample
		want string
	}
	checkAtOnce(t, []fault{
		{ruleExample{On: "initialize", Fail: `{"id":77,"result":{}}`}, "has the id 77"},
		{ruleExample{On: "tools/list", Fail: `{"result":{"tools":[{"name":"a"},7],"nextCursor":"more"}}`},
			"sends a page again"},
		{ruleExample{On: "tools/list", Fail: "(exit)"}, "exited with status 1: panic: as asked"},
		{ruleExample{On: "an unknown prompt", Fail: "(freeze)"}, "gets no reply, nor does anything else"},
		{ruleExample{On: "notifications/initialized", Fail: `{"result":{}}`}, "error notification-reply"},
		{ruleExample{On: "an unknown method", Fail: `{"id":null,"error":{"code":-32601,"message":"no"}}`},
			"a response has no id"},
		{ruleExample{On: "an unknown method", Fail: `{"error":{"code":"-32601","message":"no"}}`},
			`error.code is "-32601"`},
		{ruleExample{On: "ping", Fail: `{"jsonrpc":"(missing)","result":{}}`}, "jsonrpc is missing"},
		{ruleExample{On: "resources/read", Fail: `{"result":{"contents":[{"uri":"note://one","blob":"!"}]}}`},
			"contents[0].blob"},
		{ruleExample{On: "tools/call", Probe: true, Fail: `{"result":{"content":[{"type":"txt"}]}}`},
			"tools/call lookup: result.content[0].type"},
		{ruleExample{On: "a call with an empty text", Probe: true, HTTP: true, Fail: "(exit)"}, "error probe-crash"},
	}, func(f fault) string { return f.On }, func(t *testing.T, f fault) {
		checkFaulty(t, testkit.NewUser(t), f.ruleExample, f.Fail).Exit(1).Out(f.want)
	})
}

func TestCheckPrintsTheSmallestCallThatRepeats(t *testing.T) {
	u := newUser(t)
	e := ruleExample{On: "a call with a long text", Probe: true}
	line := strings.TrimSpace(checkFaulty(t, u, e, "(exit)", "--jq", ".findings[].repeat").Exit(1).Stdout)
	words, err := shellquote.Split(line)
	// The server dies of more than 100 letters, and the generated text had 1,000.
	if want := "word=" + strings.Repeat("a", 125); err != nil || words[len(words)-1] != want {
		t.Fatalf("got the line %q (%v)", line, err)
	}
	u.Run(words[1:]...).Exit(3).Err("panic: as asked")
}

func TestCheckSparesDestructiveTools(t *testing.T) {
	u := newUser(t)
	e := ruleExample{On: "a tool"}
	destructive := `{"annotations":{"destructiveHint":true}}`
	checkFaulty(t, u, e, destructive, "--probe", "*", "--trace").Exit(0).Out("destructive tools").Lacks(`"word":"`)
	checkFaulty(t, u, e, destructive, "--probe", "lookup", "--trace").Exit(0).Out("Probed 1 tool").Err(`"word":"`)
}

func TestCheckTakesAToolThatWritesOnlyByItsName(t *testing.T) {
	u := newUser(t)
	for hints, isSkipped := range map[string]bool{
		`{"readOnlyHint":false}`:                         true,
		`{"readOnlyHint":false,"destructiveHint":false}`: true,
		`{"destructiveHint":"yes"}`:                      true,
		`{"destructiveHint":false}`:                      false,
		`{"readOnlyHint":true,"destructiveHint":true}`:   false,
	} {
		for _, glob := range []string{"l*", "LOOKUP"} {
			r := checkFaulty(t, u, ruleExample{On: "a tool"}, `{"annotations":`+hints+`}`,
				"--probe", glob, "--protocol", "2025-11-25", "--trace")
			wasCalled := strings.Contains(r.Stderr, `"word":"`)
			if wasCalled == isSkipped || strings.Contains(r.Stdout, "exact names: lookup") != isSkipped {
				t.Errorf("--probe %s on %s: called is %t, and the report says:\n%s", glob, hints, wasCalled, r.Stdout)
			}
		}
	}
}

// The server's second tool has a fault, and the filter must keep it from every part of the check.
func TestCheckLeavesFilteredToolsAlone(t *testing.T) {
	t.Parallel()
	const second = `{"name":"bad.name","description":""}`
	type filtered struct {
		flags     string
		stateless bool
	}
	var cases []filtered
	for _, flags := range []string{"--hide bad.*", "--only lookup", "--read-only"} {
		cases = append(cases, filtered{flags, false}, filtered{flags, true})
	}
	checkAtOnce(t, cases, func(c filtered) string { return fmt.Sprint(c) }, func(t *testing.T, c filtered) {
		server := &faulty.Server{Stateless: c.stateless, On: "a second tool", Answer: second}
		args := append([]string{"check", server.URL(t), "--strict", "--probe", "*"}, strings.Fields(c.flags)...)
		r := testkit.NewUser(t).Run(args...).Lacks("bad.name", "failed on the way")
		called := slices.Compact(slices.Sorted(slices.Values(server.Called())))
		var want []string
		switch c.flags {
		case "--hide bad.*":
			r.Exit(0).Out("for 1 tool ", "No findings.").Lacks("Not checked")
			want = []string{"lookup", "mcpry_no_such_name"}
		case "--only lookup":
			r.Exit(0).Out("for 1 tool ", "No findings.", "Not checked: a call to an unknown tool")
			want = []string{"lookup"}
		default: // neither tool is read-only
			r.Exit(2).Err("filtered out")
		}
		if !slices.Equal(called, want) {
			t.Errorf("the server got calls to %q, want %q", called, want)
		}
	})
}

func TestCheckProbesTheReadOnlyToolsAlone(t *testing.T) {
	server := &faulty.Server{Stateless: true, On: "a tool", Answer: `{"annotations":{"readOnlyHint":true}}`}
	newUser(t).Run("check", server.URL(t), "--strict", "--probe", "*", "--read-only").
		Exit(0).Out("Probed 1 tool", "No findings.", "Not checked: a call to an unknown tool")
	if called := slices.Compact(server.Called()); !slices.Equal(called, []string{"lookup"}) {
		t.Errorf("the server got calls to %q", called)
	}
}

func TestCheckFailsOutputThatBreaksAFormat(t *testing.T) {
	u := newUser(t)
	u.Run("check", "--probe", "now", "--protocol", "2025-11-25", "--", checkClock, "2026-12-01T10:00:00Z").
		Lacks("probe-output").Out("Probed 1 tool")
	u.Run("check", "--probe", "now", "--protocol", "2025-11-25", "--", checkClock, "2026-12-01T10:00:00.123456").
		Exit(1).Out("error probe-output", "date-time")
}

// checkClock has one tool, whose output is its argument under the format date-time.
var checkClock = program("clock-mcp", func() {
	server := sdk.NewServer(&sdk.Implementation{Name: "clock", Version: "1"}, nil)
	server.AddTool(&sdk.Tool{
		Name:         "now",
		InputSchema:  json.RawMessage(`{"type":"object"}`),
		OutputSchema: json.RawMessage(`{"type":"object","properties":{"at":{"type":"string","format":"date-time"}}}`),
	}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{StructuredContent: map[string]string{"at": os.Args[1]}}, nil
	})
	_ = server.Run(context.Background(), &sdk.StdioTransport{})
})

func TestCheckMasksSecrets(t *testing.T) {
	u := newUser(t)
	const token = "s3cr3t-t0k3n"
	for on, answer := range map[string]string{
		"ping":                      token + "\n" + `{"result":{}}`,
		"a tool":                    `{"name":"a.` + token + `"}`,
		"a call with an empty text": `{"error":{"code":-32603,"message":"` + token + `"}}`,
	} {
		e := ruleExample{On: on, Probe: true}
		checkFaulty(t, u, e, answer, "-e", "API_TOKEN="+token, "--json").Out("***").Lacks(token)
		checkFaulty(t, u, e, answer, "-e", "API_TOKEN="+token).Out("***").Lacks(token)
	}
}

func TestCheckSendsTheUsersMetaInRequestsMadeByHand(t *testing.T) {
	u := newUser(t)
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		trace := u.Run("check", "demo", "--protocol", revision, "--meta", "tenant=acme", "--trace").Exit(0).Stderr
		if !regexp.MustCompile(`"id":"mcpry-check".*"tenant":"acme"`).MatchString(trace) {
			t.Errorf("on %s, the request with a string id lacks the _meta:\n%s", revision, trace)
		}
	}
}

// checkSoleServer leaves a mark if it meets another copy of itself.
var checkSoleServer = program("sole-mcp", func() {
	lock := flock.New("lock")
	if locked, _ := lock.TryLock(); !locked {
		_ = os.WriteFile("overlap", nil, 0o600)
		os.Exit(1)
	}
	defer runtime.KeepAlive(lock)
	time.Sleep(100 * time.Millisecond) // long enough for a second copy to run into the lock
	(&faulty.Server{}).ServeStdio()
})

func TestCheckAndDiffRunOneCopyOfAServerAtATime(t *testing.T) {
	u := newUser(t)
	u.Run("check", "--strict", "--", checkSoleServer).Exit(0).Out("No findings.")
	u.Run("diff", checkSoleServer, checkSoleServer).Exit(0).Out("No changes.")
	if _, err := os.Stat(filepath.Join(u.Dir, "overlap")); err == nil {
		t.Error("two copies ran at once")
	}
}

func TestDiffRefusesAListWithoutAnEnd(t *testing.T) {
	looping := &faulty.Server{On: "tools/list", Answer: `{"result":{"tools":[{"name":"a"}],"nextCursor":"more"}}`}
	u := newUser(t)
	address := looping.URL(t)
	u.Run("diff", address, address).Exit(1).Err("cannot compare", "in a circle", "nextCursor").Lacks("No changes")
	u.Run("diff", "demo", "--", checkServer, "false", looping.On, looping.Answer).
		Exit(1).Err("in a circle").Lacks("BREAKING")
}

func TestCheckWaitsOutATimeoutOnce(t *testing.T) {
	u := newUser(t)
	checkFaulty(t, u, ruleExample{On: "prompts/list"}, "(nothing)").
		Exit(1).Out("error broken-capability", "Not checked: other revisions")
	checkFaulty(t, u, ruleExample{On: "a request without _meta", Stateless: true}, "(nothing)",
		"--start-timeout", "3s").Exit(0).Out("Not checked: other revisions")
}

func TestCheckBlamesNoServerForARateLimit(t *testing.T) {
	u := newUser(t)
	limitAfter := func(allowed int64) string {
		var requests atomic.Int64
		healthy := &faulty.Server{}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodPost || requests.Add(1) <= allowed {
				healthy.ServeHTTP(w, r)
				return
			}
			w.WriteHeader(http.StatusTooManyRequests)
			fmt.Fprint(w, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"slow down"}}`)
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	const handshake, lists = 2, 4
	u.Run("check", limitAfter(handshake+lists), "--strict", "--protocol", "2025-11-25").
		Exit(0).Out("Not checked: requests that got HTTP 429")
	u.Run("check", limitAfter(handshake), "--protocol", "2025-11-25").Exit(3).Err("tools/list failed", "429")
}
