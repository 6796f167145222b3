package apphost_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/server"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/servers"
	"mcpry/internal/session"
	"mcpry/internal/web/apphost"
	"mcpry/internal/web/site"
)

var parse = rawjson.MustParse

// shop is a server with a view.
type shop struct {
	*session.Session
	asked sync.Map // each method, with the name in its params
}

func newShop(t *testing.T) *shop {
	s := &shop{}
	results := map[string]string{
		mcp.MethodListTools: `{"tools":[{"name":"show","_meta":{"ui":{"resourceUri":"ui://v"}}},
			{"name":"poll","_meta":{"ui":{"visibility":["app"]}}},
			{"name":"erase","_meta":{"ui":{"visibility":["model"]}}},
			{"name":"older","_meta":{"openai/outputTemplate":"ui://v"}}]}`,
		mcp.MethodCallTool: `{"content":[],"structuredContent":{"n":1}}`,
		mcp.MethodReadResource: `{"contents":[{"uri":"ui://v","mimeType":"text/html;profile=mcp-app",
			"blob":"PCFkb2N0eXBlIGh0bWw+aGk="}]}`,
		mcp.MethodListResources: `{"resources":[{"uri":"ui://v","_meta":{"ui":{"permissions":{"clipboardWrite":{},"usb":{}},
			"csp":{"connectDomains":["https://a.example"]},"availableDisplayModes":["inline","fullscreen","wall"]}}}]}`,
	}
	self := mcp.Server{Revision: mcp.LatestStateful, Capabilities: parse(`{"tools":{},"resources":{}}`)}
	handler := server.Handler{Self: &self, Answer: func(r *server.Request) {
		s.asked.Store(r.Method+" "+r.Params.Get("name").Text(), true)
		if r.Params.Get("uri").Text() == "ui://slow" {
			return // without an answer
		}
		if result, isKnown := results[r.Method]; isKnown {
			r.Reply(parse(result))
		} else {
			r.Refuse(jsonrpc.CodeMethodNotFound, "no")
		}
	}}
	options := session.Options{Revision: mcp.LatestStateful, Presets: session.Presets{Reply: "sampled"}}
	s.Session = session.New(&servers.Server{Dialer: handler, Label: "shop"}, options)
	t.Cleanup(s.Close)
	return s
}

func (s *shop) open(t *testing.T, tool string, o apphost.Options) (*apphost.View, *site.Site, error) {
	request := session.Request{Verb: session.VerbCall, Name: tool, Arguments: session.JSON(parse(`{"a":1}`))}
	step, err := s.Prepare(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return apphost.OpenAlone(t.Context(), s.Session, step, o)
}

// panel does what panel.js does.
type panel struct {
	t      *testing.T
	view   *apphost.View
	url    string
	events *bufio.Reader
}

func show(t *testing.T, s *shop, o apphost.Options) *panel {
	t.Parallel()
	view, pages, err := s.open(t, "show", o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(view.Close)
	return (&panel{t: t, view: view, url: pages.URL(view.Route())}).reloaded()
}

func (p *panel) request(method, url, body string) *http.Response {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), time.Minute)
	p.t.Cleanup(cancel)
	request, _ := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		p.t.Fatal(err)
	}
	return response
}

func (p *panel) reloaded() *panel {
	events := p.request(http.MethodGet, p.url+"events", "").Body //nolint:bodyclose // it ends with the test
	return &panel{p.t, p.view, p.url, bufio.NewReader(events)}
}

func (p *panel) post(kind, value string) {
	p.request(http.MethodPost, p.url+"posts", fmt.Sprintf(`{"kind":%q,"value":%s}`, kind, value)).Body.Close()
}

// next returns the next event of a kind, and fails unless it has each of the texts.
func (p *panel) next(kind string, texts ...string) rawjson.Value {
	p.t.Helper()
	for {
		line, err := p.events.ReadString('\n')
		if err != nil {
			p.t.Fatalf("waiting for %s %v: %v", kind, texts, err)
		}
		data, isData := strings.CutPrefix(line, "data: ")
		if !isData || !parse(data).Get(kind).Exists() {
			continue
		}
		for _, text := range texts {
			if !strings.Contains(data, text) {
				p.t.Fatalf("%s lacks %s", data, text)
			}
		}
		return parse(data).Get(kind)
	}
}

func (p *panel) tell(method, params string) {
	p.post("fromView", fmt.Sprintf(`{"jsonrpc":"2.0","method":%q,"params":%s}`, method, params))
}

func (p *panel) ask(method, params string) *panel {
	p.post("fromView", fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params))
	return p
}

func (p *panel) gets(texts ...string) rawjson.Value {
	p.t.Helper()
	return p.next("toView", texts...)
}

func (p *panel) initialize(texts ...string) *panel {
	p.t.Helper()
	p.ask("ui/initialize", `{"appCapabilities":{}}`).gets(texts...)
	p.tell("ui/notifications/initialized", `{}`)
	p.gets("tool-input", `{"arguments":{"a":1}}`)
	return p
}

func TestTheViewIsServedApartUnderItsPolicy(t *testing.T) {
	p := show(t, newShop(t), apphost.Options{})
	address := p.next("start", `"allow":"clipboard-write;"`).Get("url").Text()
	if view, page := strings.Split(address, "/"), strings.Split(p.url, "/"); view[2] == page[2] || view[3] == page[3] {
		t.Errorf("the view at %s shares a port or a token with %s", address, p.url)
	}
	response := p.request(http.MethodGet, address, "")
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	if !strings.Contains(string(page), html.EscapeString(`<!doctype html><script src="files/probe.js"></script>hi`)) ||
		!strings.Contains(response.Header.Get("Content-Security-Policy"), "connect-src https://a.example;") {
		t.Errorf("got %s with %v", page, response.Header)
	}
}

func TestEachLoadHearsOfTheCallAfterItsHandshake(t *testing.T) {
	p := show(t, newShop(t), apphost.Options{})
	p.view.Finish(session.Step{Result: parse(`{"isError":true}`)})
	p.tell("ui/notifications/initialized", `{}`) // too early to count
	p.tell(mcp.NotifyToolsChanged, `{}`)
	p.tell("ui/notifications/request-teardown", `{}`)
	p.initialize(`"protocolVersion":"2026-01-26"`, `"viewState":null`, `"tool":{"name":"show"`)
	p.gets("tool-result", `{"isError":true}`)
	p.ask("ui/set-view-state", `{"state":{"tab":2}}`).gets(`"result":{}`)
	p.ask("ui/set-view-state", `{"state":{"a":"`+strings.Repeat("x", 1<<20)+`"}}`).gets(`"code":-32602`)

	p.reloaded().initialize(`"viewState":{"tab":2}`).gets("tool-result")
	if _, err := io.ReadAll(p.events); err != nil {
		t.Errorf("the first panel's events did not end: %v", err)
	}
}

func TestAFailedCallIsCancelledAndChangesArePassedOn(t *testing.T) {
	p := show(t, newShop(t), apphost.Options{}).initialize()
	p.view.Finish(session.Step{Err: errors.New("it crashed")})
	p.gets("tool-cancelled", `"reason":"it crashed"`)
	p.view.Notify(jsonrpc.NewNotification(mcp.NotifyLog, rawjson.EmptyObject))
	p.view.Notify(jsonrpc.NewNotification(mcp.NotifyToolsChanged, rawjson.EmptyObject))
	p.gets(mcp.NotifyToolsChanged)
}

func TestAViewReachesOnlyWhatIsForIt(t *testing.T) {
	s := newShop(t)
	p := show(t, s, apphost.Options{Unattended: true}).initialize()
	if tools := p.ask("tools/list", `{}`).gets(`"poll"`); strings.Contains(tools.Raw(), "erase") {
		t.Errorf("the view is shown %s", tools.Raw())
	}
	p.ask("tools/call", `{"name":"poll","arguments":{"b":2}}`).gets(`"n":1`)
	p.ask("tools/call", `{"name":"erase"}`).gets(`"error"`)
	p.ask("tools/call", `{"name":"unlisted"}`).gets(`"error"`)
	p.tell("tools/call", `{"name":"erase"}`)
	p.ask("prompts/get", `{"name":"p"}`).gets(`"code":-32601`)
	p.ask("resources/read", `{"uri":"ui://v"}`).gets(`"contents"`)
	p.ask("sampling/createMessage", `{"messages":[]}`).gets("sampled")
	p.ask("ui/open-link", `{"url":"https://a.example"}`).gets(`"isError":true`)
	for _, request := range []string{"tools/call erase", "tools/call unlisted", "prompts/get p"} {
		if _, wasAsked := s.asked.Load(request); wasAsked {
			t.Errorf("the server got %s", request)
		}
	}
	const want = `[{"tool":"poll","arguments":{"b":2},"refused":false},` +
		`{"tool":"erase","arguments":{},"refused":true},{"tool":"unlisted","arguments":{},"refused":true}]`
	if got := rawjson.From(p.view.Report().Calls).Raw(); got != want {
		t.Errorf("the calls are %s", got)
	}
}

func TestOnlyNewsAndDeclaredModesReachTheView(t *testing.T) {
	p := show(t, newShop(t), apphost.Options{})
	p.post("context", `{"theme":"dark","locale":"fr"}`)
	p.initialize(`"theme":"dark"`, `"availableDisplayModes":["inline","fullscreen"]`)
	p.post("context", `{"theme":"light","locale":"fr"}`)
	p.gets("host-context-changed", `"params":{"theme":"light"}`)
	p.post("mode", `"pip"`)
	p.ask("ui/request-display-mode", `{"mode":"pip"}`).gets(`"result":{"mode":"inline"}`)
	p.ask("ui/request-display-mode", `{"mode":"fullscreen"}`).gets(`"params":{"displayMode":"fullscreen"}`)
	p.gets(`"result":{"mode":"fullscreen"}`)
}

func TestTheHandshakeNarrowsTheResourcesModes(t *testing.T) {
	show(t, newShop(t), apphost.Options{}).
		ask("ui/initialize", `{"appCapabilities":{"availableDisplayModes":["inline","pip"]}}`).
		gets(`"availableDisplayModes":["inline"]`)
}

func TestOpenRequestsAreBoundedWhateverTheirIDs(t *testing.T) {
	p := show(t, newShop(t), apphost.Options{}).initialize()
	for range 101 {
		p.ask("resources/read", `{"uri":"ui://slow"}`)
	}
	p.gets("already has 100 requests open")
}

func TestAnUnattendedViewStaysToBeLookedAt(t *testing.T) {
	p := show(t, newShop(t), apphost.Options{Unattended: true}).initialize()
	p.tell("ui/notifications/size-changed", `{"height":70}`)
	p.tell("ui/notifications/size-changed", `{"width":300}`)
	p.tell("ui/notifications/request-teardown", `{}`)
	p.ask("tools/list", `{}`).gets(`"poll"`)
	if height := p.view.Report().Height; height != 70 {
		t.Errorf("the height is %v", height)
	}
}

func TestLinksAndFilesWaitForTheUser(t *testing.T) {
	p := show(t, newShop(t), apphost.Options{}).initialize()
	p.ask("ui/open-link", `{"url":"javascript:alert(1)"}`).gets("not an http or https URL")
	p.ask("ui/open-link", `{"url":"https://a.example/x"}`).next("question", `"link":"https://a.example/x"`)
	p.ask("ui/open-link", `{"url":"https://b.example/"}`).gets(`"isError":true`) // one question at a time
	p.post("answer", "true")
	p.gets(`"result":{}`)

	p.ask("ui/download-file", `{"contents":[{"type":"resource","resource":{"uri":"file:///../a.txt","text":"hi"}}]}`)
	p.next("question", `"fileName":"a.txt"`, "base64,aGk=")
	p.post("answer", "false")
	p.gets(`"isError":true`)
	p.ask("ui/download-file", `{"contents":[{"type":"resource_link","uri":"file:///a.txt"}]}`).gets(`"error"`)
}

func TestTheViewsOwnToolsAndTeardown(t *testing.T) {
	p := show(t, newShop(t), apphost.Options{}).initialize()
	reply := func(method, result string) {
		p.post("fromView", `{"jsonrpc":"2.0","id":`+p.gets(method).Get("id").Raw()+`,"result":`+result+`}`)
	}
	p.tell(mcp.NotifyToolsChanged, `{}`)
	reply("tools/list", `{"tools":[{"name":"zoom"}]}`)
	p.next("tools", `["zoom"]`)
	p.post("call", `{"name":"zoom"}`)
	reply("tools/call", `{"content":[]}`)
	p.tell("ui/notifications/request-teardown", `{}`)
	p.gets("ui/resource-teardown")
	if _, err := io.ReadAll(p.events); err != nil {
		t.Errorf("the events did not end: %v", err)
	}
}

func TestProblemsAreMaskedAndFailTheView(t *testing.T) {
	const password = "correct-horse-battery"
	secret.Add(password)
	p := show(t, newShop(t), apphost.Options{}).initialize()
	if err := p.view.Report().Err(); err != nil {
		t.Fatal(err)
	}
	p.tell("mcpry/error", `{"text":"boom `+password+`"}`)
	shown := p.next("problem", "boom").Raw()
	p.tell(mcp.NotifyLog, `{"data":"`+password+`"}`)
	shown += p.next("message", mcp.NotifyLog).Raw() + p.view.Report().Err().Error()
	if strings.Contains(shown, password) {
		t.Errorf("a secret is shown: %s", shown)
	}
}

func TestAToolWithoutAViewSaysWhy(t *testing.T) {
	for tool, want := range map[string]string{"poll": "has no view", "older": "only for OpenAI's Apps SDK"} {
		_, _, err := newShop(t).open(t, tool, apphost.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", tool, err)
		}
	}
}

// Whatever a view posts, the host goes on answering, and the tool that is hidden from views does not run.
func FuzzViewMessages(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"poll","name":"erase"}}`,
		`{"jsonrpc":"2.0","id":2,"method":"ui/download-file","params":{"contents":[{"type":"resource"},7]}}`,
		`{"jsonrpc":"2.0","id":2,"method":"ui/initialize","params":{"appCapabilities":{"availableDisplayModes":7}}}`,
		`{"jsonrpc":"2.0","id":2,"method":"sampling/createMessage"}`,
		`{"jsonrpc":"2.0","method":"ui/notifications/size-changed","params":{"height":1e999}}`,
		`{"jsonrpc":"2.0","method":"mcpry/violation","params":{"directive":"img-src","blocked":"http://%"}}`,
		`[]`, `null`, `{`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, message string) {
		if strings.Contains(message, "teardown") {
			t.Skip("it may ask to end")
		}
		s := newShop(t)
		p := show(t, s, apphost.Options{Unattended: true}).initialize()
		p.post("fromView", message)
		p.post("fromView", `{"jsonrpc":"2.0","id":"last","method":"tools/list"}`)
		for p.gets().Get("id").Text() != "last" {
			continue
		}
		if _, wasCalled := s.asked.Load("tools/call erase"); wasCalled {
			t.Errorf("%s runs the hidden tool", message)
		}
		p.reloaded() // which ends the load, so that Close waits for no answer
	})
}
