package e2e

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"mcpry/internal/testkit"
	"mcpry/internal/testkit/fakemodel"
)

func suiteFile(server string, tests ...string) string {
	return "server: " + server + "\ntests:\n  - " + strings.Join(tests, "\n  - ") + "\n"
}

// suiteFails runs tests that must each fail, given in pairs with words from the first failure.
func suiteFails(t *testing.T, u *testkit.User, server string, pairs [][2]string, flags ...string) {
	t.Helper()
	var tests []string
	for _, pair := range pairs {
		tests = append(tests, pair[0])
	}
	u.Write("t.yaml", suiteFile(server, tests...))
	report := u.Run(append([]string{"test", "t.yaml", "--json"}, flags...)...).Exit(1).JSON()
	results := slices.Collect(report.Get("tests").Items())
	if len(results) != len(pairs) {
		t.Fatalf("%d of %d tests were reported", len(results), len(pairs))
	}
	for i, result := range results {
		if result.Get("outcome").Text() != "failed" || !strings.Contains(result.Get("failures").Raw(), pairs[i][1]) {
			t.Errorf("%s\nmust fail with %q, but gave %s", pairs[i][0], pairs[i][1], result.Raw())
		}
	}
}

func TestSuiteExamplePassesInBothEras(t *testing.T) {
	u := newUser(t)
	examples, _ := filepath.Abs("../examples")
	u.Run("test", examples).Exit(0).
		Out("ok    weather in London", "demo: no test called 2 of 8 tools: count_slowly, get_image", "11 passed")
	u.Run("test", examples, "--protocol", "2025-11-25", "--jq", ".passed").Prints("11\n")
}

func TestSuiteNothingPassesVacuously(t *testing.T) {
	u := newUser(t)
	suiteFails(t, u, suiteServer, [][2]string{
		{`{call: strict, args: {count: 1}, expect: {error: true}}`, "the step succeeded"},
		{`{call: strct, expect: {error: true}}`, "did you mean strict?"},
		{`{call: strict, args: {cont: 1}, expect: {error: true}}`, "did you mean count?"},
		{`{call: strict, args: {count: many}}`, "nothing was sent"},
		{`{call: strict, expect: {error: -32602}}`, "has no code"},
		{`{raw: nope, expect: {error: -32602}}`, "code differs"},
		{`{call: fetch, expect: {contains: "{"}}`, "answered with an error"},
		{`{raw: tools/call, args: {name: fetch}}`, "answered with an error"},
		{`{call: crash, expect: {error: true}}`, "status 7"},
		{`{call: mirror, expect: {jq: .nope < 5}}`, "cannot order null and 5"},
		{`{call: mirror, expect: {jq: .content | length}}`, "neither true nor false"},
		{`{call: mirror, expect: {jq: empty}}`, "no output"},
		{`{call: mirror, expect: {jq: "true, false"}}`, "does not hold"},
		{`{call: mirror, expect: {contains: "${env:EMPTY}"}}`, "any text would pass"},
		{`{call: mirror, args: {n: 1}, expect: {structured: {}}}`, "differs"},
		{`{call: mirror, expect: {structured: {n: null}}}`, "has no field n"},
		{`{call: mirror, args: {n: 9007199254740993}, expect: {structured: {n: 9007199254740992}}}`, ".n differs"},
		{`{call: mirror, args: {l: [1]}, expect: {structured: {l: []}}}`, "has 1 item, not 0"},
		{`{call: mirror, args: {n: 1, on: true}, expect: {equals: {n: 1}}}`, "the JSON differs"},
		{`{call: mirror, expect: {matches: ^x}}`, "does not match"},
		{`{call: mirror, expect: {within: 1ns}}`, "too late"},
		{`{call: announce, expect: {structured: {a: 1}}}`, "no structured content"},
		{`{call: mirror, save: {x: .nope}}`, "cannot save x"},
		{`{call: mirror, answer: {a: 1}}`, "asked nothing"},
		{`{call: mirror, reply: hi}`, "no sampling"},
		{`{call: typed}`, "gave no structuredContent"},
		{`{call: typed, args: {give: {n: one}}}`, "breaks its outputSchema: n"},
	}, "-e", "EMPTY=")
	suiteFails(t, u, suiteServer, [][2]string{{`{call: hang, expect: {error: true}}`, "timed out"}},
		"--timeout", "300ms")
	for _, revision := range []string{"2026-07-28", "2025-11-25"} {
		suiteFails(t, u, "demo", [][2]string{
			{`{call: summarize, args: {text: x}, expect: {error: true}}`, "reply:"},
			{`{call: ask_name, answer: {name: Ada, greeting: Yo}, expect: {error: true}}`, "expected one of"},
			{`{call: ask_name, answer: {name: Ada, age: 3}}`, "no field age"},
			{`{call: ask_name, expect: {contains: Hello}}`, "was declined"},
		}, "--protocol", revision)
	}
}

func TestSuiteReportsAFailureAndALineThatRepeatsIt(t *testing.T) {
	u := newUser(t)
	u.Write("sub/data.txt", "from the folder")
	u.Write("sub/t.yaml", `server: suite-mcp
env: {MODE: fast}
tests:
  - name: reads
    call: cat
    args: {path: data.txt}
    expect:
      equals: another text
    save: {text: ".content[0].text"}
  - {name: uses it, call: mirror, args: {text: "${text}"}}
  - {name: quotes, call: mirror, args: {text: "it's ${env:WORD}"}, expect: {equals: x}}
`)
	u.Env = append(u.Env, "WORD=a $b 'c'")
	u.Run("test", "sub").Exit(1).Out("FAIL  reads", "t.yaml:8: the text differs",
		"expected: another text", "actual:   from the folder",
		"repeat: (cd sub && mcpry call suite-mcp cat path=data.txt -e MODE=fast)",
		"skip  uses it", "0 passed, 2 failed, 1 skipped")
	if runtime.GOOS != "windows" {
		lines := u.Run("test", "sub", "--jq", ".tests[].repeat // empty").Exit(1).Stdout
		u.StartCommand(u.Command("sh", "-c", lines)).Wait().
			Prints("from the folder\n" + `{"text":"it's a $b 'c'"}` + "\n")
	}
}

func TestSuiteReportsHoldNoCredentials(t *testing.T) {
	u := newUser(t)
	secret := `sk-"quoted"&` + strings.Repeat("long", 30)
	u.Env = append(u.Env, "TOKEN="+secret)
	u.Write("t.yaml", "env: {API_TOKEN: '${env:TOKEN}', DB_PASSWORD: written-out}\n"+suiteFile(suiteServer,
		`{call: getenv, args: {name: API_TOKEN}, expect: {equals: x}}`,
		`{call: getenv, args: {name: DB_PASSWORD}, expect: {equals: x}}`,
		`{call: mirror, args: {text: "${env:TOKEN}"}, expect: {jq: "false"}}`,
		`{call: strict, args: {count: "${env:TOKEN}"}}`,
		`{call: crash}`, `{call: mirror}`))
	u.Run("test", "t.yaml", "--junit", "r.xml").Exit(1).
		Out("dying with", "actual:   ${env:TOKEN}", "1 passed, 5 failed").Lacks("sk-", "longlong", "written-out")
	u.Run("test", "t.yaml", "--json").Exit(1).Lacks("sk-", "longlong", "written-out")
	if report := u.Read("r.xml"); strings.Contains(report, "sk-") || strings.Contains(report, "written-out") {
		t.Errorf("the JUnit file holds a credential:\n%s", report)
	}

	u.Env = append(u.Env, "WORD=Sömmer-"+strings.Repeat("long", 30))
	u.Write("ascii.txt", `"S\u00f6mmer-`+strings.Repeat("long", 30)+`"`)
	u.Write("e.yaml", suiteFile(suiteServer, `{call: getenv, args: {name: DATABASE_URL}, expect: {equals: x}}`,
		`{call: cat, args: {path: ascii.txt}, expect: {equals: x}}`,
		`{call: mirror, args: {text: "${env:WORD}"}, expect: {jq: ".structuredContent.text | tonumber > 1"}}`))
	u.Run("test", "e.yaml", "-e", "DATABASE_URL=postgres://me:hunter2@db/x",
		"-e", "ODD=open-sesame", "-e", "LEVEL=debug").Exit(1).
		Out("actual:   postgres://***@db/x", "-e 'ODD=***' -e LEVEL=debug", "tonumber", "3 failed").
		Lacks("hunter2", "open-sesame", "mmer-")

	var sent atomic.Value
	backend, _ := url.Parse(u.Start("serve", "demo", "--http", "0").URL())
	handler := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: backend.Scheme, Host: backend.Host})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent.Store(r.Header.Get("Authorization") + " " + r.Header.Get("X-Team") + " " + r.URL.Query().Get("k"))
		handler.ServeHTTP(w, r)
	}))
	defer server.Close()
	u.Env = append(u.Env, "TOKEN=tok-12345")
	u.Write("h.yaml", "headers: {Authorization: 'Bearer ${env:TOKEN}', X-Team: blue-team}\n"+
		"env: {DB_PASSWORD: written-out}\n"+
		suiteFile(server.URL+"?k=in-query", `{call: get_time, expect: {equals: x}}`))
	u.Run("test", "h.yaml").Exit(1).Out(`-H 'Authorization: Bearer '"$TOKEN" -H 'X-Team: ***'`).
		Lacks("tok-12345", "blue-team", "in-query", "written-out")
	if got := sent.Load(); got != "Bearer tok-12345 blue-team in-query" {
		t.Errorf("the server got %q", got)
	}
}

func TestSuiteJUnitSurvivesAServersText(t *testing.T) {
	u := newUser(t)
	u.Write("odd.txt", "]]></failure><x>&\x00\x1b[2J\uffff\nFAIL forged")
	u.Write("a.yaml", suiteFile(suiteServer,
		`{name: "<one>", call: cat, args: {path: odd.txt}, expect: {equals: x}}`, `{call: mirror}`))
	u.Write("b.yaml", suiteFile("./missing", `{call: mirror}`))
	for range 2 { // the second run replaces the first one's report
		u.Run("test", ".", "--junit", "r.xml").Exit(3).
			Out("1 passed, 1 failed, 1 not run", "no such file").Lacks("\x1b", "\nFAIL forged")
	}
	var report struct {
		Tests    int      `xml:"tests,attr"`
		Failures []string `xml:"testsuite>testcase>failure"`
		Errors   []string `xml:"testsuite>testcase>error"`
	}
	err := xml.Unmarshal([]byte(u.Read("r.xml")), &report)
	if err != nil || report.Tests != 3 || len(report.Errors) != 1 || len(report.Failures) != 1 ||
		!strings.Contains(report.Failures[0], `]]></failure><x>&\x00\x1b[2J`) {
		t.Errorf("%v: %+v", err, report)
	}
	u.Run("test", "a.yaml", "--junit", "b.yaml").Exit(2).Err("b.yaml already exists")
}

func TestSuiteNeverWaitsOnTheTerminal(t *testing.T) {
	u := newUser(t)
	u.Write("t.yaml", suiteFile("demo", `{call: ask_name, expect: {contains: decline}}`,
		`{call: ask_name, answer: cancel, expect: {contains: cancel}}`, `{call: summarize, args: {text: x}}`))
	u.Terminal("test", "t.yaml").Expect("2 passed, 1 failed")
}

func TestSuiteAsksAModel(t *testing.T) {
	u := newUser(t)
	var questions atomic.Int32
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		if len(r.Results()) > 0 {
			return fakemodel.Summary(r)
		}
		if r.Last().Text == "flaky" && questions.Add(1)%2 == 1 {
			return fakemodel.Reply{Text: "I will not"}
		}
		return fakemodel.Reply{Calls: []fakemodel.Call{
			{Name: "mirror", Arguments: `{"text":"01","n":2}`}, {Name: "crash", Arguments: "{}"},
		}}
	})
	const step = `{ask: %s, allow: [mir*], runs: %d, pass: %d,
      expect: {calls: [{tool: mirror, args: {text: 01}}, {tool: crash}], contains: '"n":2'}}`
	u.Write("t.yaml", suiteFile(suiteServer, fmt.Sprintf(step, "flaky", 9, 2)))
	u.Run(append([]string{"test", "t.yaml", "--yes"}, model.Flags("chat")...)...).Exit(0).
		Out("1 passed", "no test called 10 of 11")
	if n := questions.Load(); n != 4 {
		t.Errorf("the model was asked %d times, though the verdict was sure after 4", n)
	}
	suiteFails(t, u, suiteServer, [][2]string{
		{fmt.Sprintf(step, "flaky", 4, 3), "3 of 4 runs must pass"},
		{`{ask: hi, allow: [crash]}`, "the call to crash: "},
		{`{ask: hi, expect: {calls: []}}`, "the model called a tool"},
		{`{ask: hi, expect: {calls: [{tool: crash}, {tool: mirror}]}}`, "did not make an expected call"},
		{`{ask: hi, expect: {calls: [{tool: mirror, args: {n: 3}}]}}`, "did not make an expected call"},
	}, model.Flags("chat")...)
	u.Run("test", "t.yaml", "--api", "anthropic").Exit(2).Err("t.yaml:3: ask needs a model")
}

func TestSuiteWatchRunsAgainOnEachChange(t *testing.T) {
	u := newUser(t)
	if runtime.GOOS == "windows" {
		t.Skip("the server is a shell script")
	}
	serve := func(word string) string {
		return u.Write("server", "#!/bin/sh\nWORD="+word+" exec "+suiteServer+"\n")
	}
	if err := os.Chmod(serve("old"), 0o700); err != nil {
		t.Fatal(err)
	}
	u.Write("t/a.yaml", "server: ../server\ntests: []")
	watching := u.Start("test", "t", "--watch")
	watching.Await(`(?s)there are no tests.*watching`)
	u.Write("t/a.yaml", suiteFile("../server", `{call: getenv, args: {name: WORD}, expect: {equals: new}}`))
	watching.Await("0 passed, 1 failed")
	serve("new")
	watching.Await(`(?s)\n1 passed.*server changed`)
	u.Write("t/b.yaml", suiteFile("../server", `{name: before the hang, call: mirror}`, `{call: hang}`))
	watching.Await("before the hang")
	u.Write("t/b.yaml", suiteFile("../server", `{call: mirror}`))
	watching.Await(`\n2 passed in`)
	watching.Signal(os.Interrupt)
	watching.Wait().Exit(130)
}
