package e2e

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"mcpry/internal/testkit"
)

// page is `mcpry ui`, used as its script uses it. The interop suite has the tests that need a browser.
type page struct {
	t    *testing.T
	base string
	*testkit.Process
}

func startPage(t *testing.T, u *testkit.User, args ...string) page {
	t.Helper()
	process := u.Start(append([]string{"ui", "--no-browser"}, args...)...)
	return page{t, process.Await(`http://\S+`), process}
}

type pageReply struct {
	status int
	header http.Header
	text   string
}

func (p page) fetch(method, address, body string) pageReply {
	p.t.Helper()
	request, err := http.NewRequest(method, p.base+address, strings.NewReader(body))
	if err != nil {
		p.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return pageReply{response.StatusCode, response.Header, string(text)}
}

func (p page) post(address, body string) {
	p.t.Helper()
	if reply := p.fetch(http.MethodPost, address, body); reply.status != http.StatusOK {
		p.t.Fatalf("%s: %d: %s", address, reply.status, reply.text)
	}
}

// await returns the HTML at an address, once that has each text.
func (p page) await(address string, texts ...string) (source string) {
	p.t.Helper()
	for _, text := range texts {
		if !testkit.Eventually(func() bool {
			source = p.fetch(http.MethodGet, address, "").text
			return strings.Contains(source, text)
		}) {
			p.t.Fatalf("%s never had %q:\n%.20000s", address, text, source)
		}
	}
	return source
}

// call submits a tool's form, and returns the address at which its result appears.
func (p page) call(tool, fields string) string {
	p.t.Helper()
	p.await("", `id="row-`+tool+`"`)
	p.post("do/form", "send=&tab=tools&item="+tool+"&"+fields)
	return "?item=" + tool
}

// link returns the first address in some HTML that starts as a pattern does.
func (p page) link(source, pattern string) string {
	p.t.Helper()
	match := regexp.MustCompile(`="(` + pattern + `[^"]*)"`).FindStringSubmatch(source)
	if match == nil {
		p.t.Fatalf("no link matches %s:\n%.20000s", pattern, source)
	}
	return html.UnescapeString(match[1])
}

func TestPageCallsAToolAndSavesATestThatPasses(t *testing.T) {
	u := newUser(t)
	p := startPage(t, u, "demo")
	p.await(p.call("add_numbers", "./a=five&./b=3"),
		`aria-invalid="true"`, "Send anyway", `history <span class="dim">0`)
	source := p.await(p.call("add_numbers", "./a=5"), "= 8")
	if command := p.link(source, "mcpry "); command != "mcpry call demo add_numbers a=5 b=3" {
		t.Errorf("the command to copy is %s", command)
	}
	u.Write("saved.test.yaml", p.await(p.link(source, `tests\?`), "add_numbers"))
	u.Run("test", "saved.test.yaml").Exit(0).Out("1 passed")

	p.post("do/restart", "")
	p.await("?item=add_numbers", `value="5"`, "tools/call", "tokens")
	p.post("do/again", "run=1")
	p.await("?tab=history&run=2", "= 8")

	p.post("do/form", "tab=prompts&item=greeting_prompt&typing=./name&./name=A")
	p.await("?tab=prompts&item=greeting_prompt", "completion/complete", `data-fills="f./name"`)
}

func TestPageCopiesTheFlagsThatReachItsServer(t *testing.T) {
	p := startPage(t, newUser(t), awkwardWith(), "-e", "API_TOKEN=sk-page-0123456789abcdef", "--protocol", "2025-11-25")
	command := p.link(p.await(p.call("count", ""), "Run again"), "mcpry ")
	if want := "mcpry call awkward-mcp count '--env=API_TOKEN=***' --protocol=2025-11-25"; command != want {
		t.Errorf("the command to copy is %s, want %s", command, want)
	}
}

func TestPageWeighsLittleAndLoadsNothingFromElsewhere(t *testing.T) {
	p := startPage(t, newUser(t), "demo")
	source := p.await("", "add_numbers")
	weight := len(source)
	loaded := regexp.MustCompile(`<(?:link|script)[^>]*(?:href|src)="([^"]*)"`)
	for _, match := range loaded.FindAllStringSubmatch(source, -1) {
		reply := p.fetch(http.MethodGet, match[1], "")
		if reply.status != http.StatusOK {
			t.Errorf("%s: %d", match[1], reply.status)
		}
		weight += len(reply.text)
	}
	if weight > 150_000 || weight == len(source) {
		t.Errorf("the page weighs %d bytes, of which %d are HTML", weight, len(source))
	}
}

func TestPageKeepsAServersTextAsText(t *testing.T) {
	u := newUser(t)
	const markup, token = `<img src=x onerror=alert(1)>`, "sk-page-0123456789abcdef"
	u.Write("tools.json", `{"tools":[{"name":"a\"`+markup+`","description":"`+markup+`\u202e",
		"inputSchema":{"properties":{"`+markup+`":{"enum":["`+markup+`"],"description":"`+markup+`"}}}}]}`)
	source := startPage(t, u, "tools.json").await("?item="+url.QueryEscape(`a"`+markup), "<select", "Definition")
	if strings.Contains(source, "<img") || strings.Contains(source, "\u202e") {
		t.Errorf("the server's text became markup:\n%s", source)
	}

	p := startPage(t, u, awkwardWith(), "-e", "API_TOKEN="+token)
	source = p.await(p.call("env", ""), "Run again", "API_TOKEN=")
	if whole := p.await(p.link(source, `bytes\?`), "API_TOKEN="); strings.Contains(source+whole, token) {
		t.Error("the page shows a secret")
	}
	image := p.fetch(http.MethodGet, p.link(p.await(p.call("mixed", ""), "9007199254740993"), `bytes\?`), "")
	if policy := image.header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "sandbox") {
		t.Errorf("a server's bytes are sent under the policy %q", policy)
	}
	if image.header.Get("Accept-Ranges") != "bytes" {
		t.Error("a browser could not wind through a server's audio")
	}
}

func TestPageOpensOnlySavedServersWithTheirApprovals(t *testing.T) {
	u := namesUser(t)
	u.Write(".mcp.json", namesList("a", "first"))
	p := startPage(t, u)
	p.await("", "asks for approval", "?server=demo")
	p.await("?server="+url.QueryEscape("mirror-mcp typed"), "no server is saved as")
	p.await("?server=a", "mirror-mcp first", "Use it")
	p.post("do/answer?server=a", "question=2&answer=yes") // not the one that is shown
	p.post("do/answer?server=a", "question=1&answer=no")
	p.await("?server=a", "nothing was run")
	namesWant(t, namesStarts(t, u), nil)

	p.post("do/restart?server=a", "")
	p.await("?server=a", `name="question" value="2"`)
	p.post("do/answer?server=a", "question=2&answer=yes")
	p.await("?server=a", `id="row-show"`)
	u.Run("tools", "a").Exit(0)
}

func TestPageAnswersAFormAndCancelsACall(t *testing.T) {
	u := newUser(t)
	p := startPage(t, u, awkwardWith())
	at := p.call("ask", "")
	p.await(at, "Who?", `value="30"`)
	p.post("do/answer", "question=1&answer=yes&./age=-1&./name=A")
	p.await(at, "minimum", `aria-invalid="true"`)
	p.post("do/answer", "question=1&answer=yes&./age=7")
	p.await(at, "accept", `class="number">7<`)

	p.await(p.call("hang", ""), "Running", `class="waiting"`)
	p.post("do/cancel", "run=2")
	if source := p.await("?item=hang", "notifications/cancelled", "Cancelled"); strings.Contains(source, "context") {
		t.Errorf("a cancelled call is shown as Go's error:\n%s", source)
	}

	p.await(p.call("crash", ""), "out of cheese", "press Restart")
	p.await(p.call("count", ""), "Result") // a call starts a failed server again
}

func TestPageLogsIn(t *testing.T) {
	u, s := newLogin(t)
	p := startPage(t, u, s.URL)
	loginVisit(t, p.link(p.await("", "Open the login page"), `http://[^"]+/authorize`), http.StatusOK)
	if source := p.await(p.call("hello", ""), "Run again"); strings.Contains(source, "SECRET") {
		t.Error("the page shows a token")
	}
}

func TestPageStaysSmallUnderAFlood(t *testing.T) {
	p := startPage(t, newUser(t), awkwardWith())
	big := p.await(p.call("big", ".%23is-json=yes&.%23json="+`{"mib":32}`), "MiB more")
	flood := p.await(p.call("flood", ""), "dry land", "99999")
	if len(big) > 200_000 || len(flood) > 200_000 {
		t.Errorf("the page has grown to %d and %d bytes", len(big), len(flood))
	}
	p.await(p.link(big, `part\?[^"]*from=6`), "0123456789abcde")
}

func TestPageStaysSmallWhateverAServerLists(t *testing.T) {
	u := newUser(t)
	long := strings.Repeat("word ", 200_000)
	var annotations, properties, tools strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&annotations, `"an annotation with a long name %d":true,`, i)
		fmt.Fprintf(&properties, `"p%d":{"type":"wrong%[1]d"},`, i)
		fmt.Fprintf(&tools, `,{"name":"t%d","inputSchema":{"type":"object","required":["r%[1]d"],"properties":{}}}`, i)
	}
	u.Write("tools.json", fmt.Sprintf(`{"tools":[{"name":"huge","title":%q,"description":%[1]q,"annotations":{%s"z":1},
		"inputSchema":{"type":"object","properties":{%s"z":{}}}}%s]}`, long, &annotations, &properties, &tools))
	p := startPage(t, u, "tools.json")
	for _, address := range []string{"", "?item=huge"} {
		if source := p.await(address, `class="finding"`); len(source) > 200_000 {
			t.Errorf("the page at %q has %d bytes", address, len(source))
		}
	}
}

func TestPageSendsLaterBlocksOnRequest(t *testing.T) {
	u := newUser(t)
	u.Env = append(u.Env, `AWKWARD_TOOLS={"name":"blocks"}`)
	p := startPage(t, u, awkwardWith())
	source := p.await(p.call("blocks", ""), "bbbb")
	if len(source) > 200_000 {
		t.Errorf("the page has grown to %d bytes", len(source))
	}
	p.await(p.link(source, `part\?[^"]*of=40`), "the last")
}

func TestPageKeepsASecretOutOfItsAddresses(t *testing.T) {
	const token = "sk-page-0123456789abcdef"
	u := newUser(t)
	u.Env = append(u.Env, `AWKWARD_TOOLS={"name":"get_`+token+`"}`)
	p := startPage(t, u, awkwardWith(), "-e", "API_TOKEN="+token)
	if source := p.await(p.call("get_***", ""), "Run again"); strings.Contains(source, token) {
		t.Errorf("the page holds a secret:\n%s", source)
	}
	requireReceived(t, u, `"name":"get_`+token, 1)
}

func TestPageIsQuietAboutAnOrdinaryServer(t *testing.T) {
	u := newUser(t)
	source := startPage(t, u, awkwardWith()).await("", "in all", `class="refused"`)
	if strings.Contains(source, "log level") {
		t.Errorf("a server without a log earns a warning:\n%s", source)
	}
	source = startPage(t, u, awkwardWith("initialize-or-die")).await("", "in all", `class="unanswered"`)
	if strings.Contains(source, `class="waiting"`) {
		t.Errorf("a request of an ended connection still waits:\n%s", source)
	}
}

func TestPageFollowsAListThatChanges(t *testing.T) {
	u := newUser(t)
	u.Env = append(u.Env, `AWKWARD_TOOLS={"name":"announce"}`)
	p := startPage(t, u, awkwardWith())
	p.await(p.call("announce", ""), "announced")
	if !testkit.Eventually(func() bool { return strings.Count(u.Read("received.jsonl"), "tools/list") > 1 }) {
		t.Error("the list was not fetched again")
	}
}

func TestPageSetsTheLogLevelOnce(t *testing.T) {
	t.Parallel()
	for level, flags := range map[string][]string{"debug": nil, "error": {"--log-level", "error"}} {
		u := testkit.NewUser(t)
		p := startPage(t, u, append(flags, "demo", "--protocol", "2025-11-25", "--record", "r.jsonl")...)
		p.await(p.call("add_numbers", "./a=5&./b=3"), "= 8")
		if sent := u.Read("r.jsonl"); strings.Count(sent, "logging/setLevel") != 1 || !strings.Contains(sent, level) {
			t.Errorf("the level was not set once to %s:\n%s", level, sent)
		}
	}
}
