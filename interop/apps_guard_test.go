//go:build interop

package interop

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpry/internal/mcp"
	"mcpry/internal/testkit"
	"mcpry/internal/web/headless"
)

// handshake starts a view, whose script goes on with ask and say.
const handshake = `<!doctype html><body><script type="module">
const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
const say = (text) => document.body.append(text, document.createElement("br"));
let last = 0;
const ask = (method, params) => new Promise((resolve) => {
  const id = ++last;
  addEventListener("message", ({ data }) => data.id === id && resolve(data));
  send({ id, method, params });
});
const hello = await ask("ui/initialize", { appCapabilities: {} });
send({ method: "ui/notifications/initialized" });
`

// viewServer serves the tool show, whose view is this page and may connect to and frame these origins, and the
// tool erase, which is for the model alone.
func viewServer(t *testing.T, html string, origins ...string) (url string, erased *atomic.Int32) {
	server, erased := sdk.NewServer(&sdk.Implementation{Name: "views", Version: "1"}, nil), new(atomic.Int32)
	tools := map[string]sdk.Meta{"show": {"resourceUri": "ui://v"}, "erase": {"visibility": []any{"model"}}}
	for name, ui := range tools {
		sdk.AddTool(server, &sdk.Tool{Name: name, Meta: sdk.Meta{"ui": ui}},
			func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
				if name == "erase" {
					erased.Add(1)
				}
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "done"}}}, nil, nil
			})
	}
	contents := &sdk.ResourceContents{URI: "ui://v", MIMEType: mcp.ViewMIMEType, Text: html,
		Meta: sdk.Meta{"ui": sdk.Meta{"csp": sdk.Meta{"connectDomains": origins, "frameDomains": origins}}}}
	server.AddResource(&sdk.Resource{Name: "v", URI: "ui://v"},
		func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
			return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{contents}}, nil
		})
	site := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(site.Close)
	return site.URL, erased
}

// countingOrigin counts its requests, and lets any page read its answers.
func countingOrigin(t *testing.T) (url string, visits *atomic.Int32) {
	visits = new(atomic.Int32)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visits.Add(1)
		w.Header().Set("Access-Control-Allow-Origin", "*")
		fmt.Fprint(w, "referrer="+r.Referer())
	}))
	t.Cleanup(site.Close)
	return site.URL, visits
}

func TestAViewReachesOnlyDeclaredOriginsAndItsOwnTools(t *testing.T) {
	declared, _ := countingOrigin(t)
	other, visits := countingOrigin(t)
	server, erased := viewServer(t, handshake+fmt.Sprintf(`const declared = %q, other = %q;
say("declared: " + await (await fetch(declared)).text() + ".");
say("other: " + await fetch(other).then(() => "reached", () => "blocked"));
for (const tag of ["img", "iframe", "script"]) document.body.appendChild(document.createElement(tag)).src = other;
say("popup: " + open(other));
say("erase: " + (await ask("tools/call", { name: "erase" })).error.message);
say("link: " + (await ask("ui/open-link", { url: other })).result.isError);
</script>`, declared, other), declared)

	testkit.NewUser(t).Run("app", server, "show", "--json").Exit(1).Err("content security policy").
		Out("declared: referrer=.", "other: blocked", "popup: null", "erase: the server offers views no such tool",
			"link: true", `{"tool":"erase","arguments":{},"refused":true}`, `"directive":"img-src"`,
			`"directive":"frame-src"`, `"directive":"script-src"`,
			fmt.Sprintf(`\"connectDomains\": [\"%s\",\"%s\"]`, declared, other))
	if visits.Load() != 0 || erased.Load() != 0 {
		t.Errorf("the other origin got %d requests, and erase ran %d times", visits.Load(), erased.Load())
	}
}

// inParent ends a view by running a script in its parent.
const inParent = `parent.document.body.appendChild(document.createElement("script")).text = %q</script>`

func TestAViewGainsNothingFromItsParent(t *testing.T) {
	other, visits := countingOrigin(t)
	// The host answers an address that it cannot parse without a policy.
	server, _ := viewServer(t, handshake+fmt.Sprintf(inParent, fmt.Sprintf(`fetch(%q).catch(() => {
  const frame = Object.assign(document.createElement("iframe"), { src: "/%%zz" });
  document.body.append(frame);
})`, other)))
	testkit.NewUser(t).Run("app", server, "show", "--json").Exit(1).
		Out(`"directive":"connect-src","blocked":"`+other, `"directive":"navigation"`)
	if visits.Load() != 0 {
		t.Error("the parent reached another origin")
	}
}

func TestAViewIsAnOrdinaryPage(t *testing.T) {
	framed, visits := countingOrigin(t)
	server, _ := viewServer(t, "\ufeff"+handshake+fmt.Sprintf(`
sessionStorage.loads = Number(sessionStorage.loads ?? 0) + 1;
if (sessionStorage.loads === "3") {
  location.hash = "tab";
  history.pushState(null, "", "page");
  const frame = Object.assign(document.createElement("iframe"), { src: %q });
  await new Promise((resolve) => document.body.appendChild(frame).onload = resolve);
  say(document.compatMode + " & <é>");
} else {
  if (sessionStorage.loads === "2") location.hash = "before";
  location.reload();
}</script>`, framed), framed)
	u := testkit.NewUser(t)
	u.Write("t.yaml", fmt.Sprintf("server: %s\ntests: [{app: show, expect: {equals: CSS1Compat & <é>}}]", server))
	u.Run("test", "t.yaml").Exit(0).Out("1 passed")
	if visits.Load() == 0 {
		t.Error("the declared frame is not loaded")
	}
}

func TestAStuckViewIsNamed(t *testing.T) {
	const want = "stuck for 10s, as in an endless loop"
	u := testkit.NewUser(t)
	server, _ := viewServer(t, "<script>for (;;);</script>")
	u.Run("app", server, "show", "-o", "a.png").Exit(1).Err(want).Lacks("does not respond", "saved")

	server, _ = viewServer(t, handshake+`</script><button onclick="for (;;);">Go</button>`)
	u.Write("t.yaml", fmt.Sprintf("server: %s\ntests: [{app: show, do: [{click: Go}]}]", server))
	u.Run("test", "t.yaml").Exit(1).Out(want)
}

func TestABrokenViewFails(t *testing.T) {
	other, visits := countingOrigin(t)
	submit := fmt.Sprintf("document.forms[0].submit()</script><form action=%q>", other)
	for want, html := range map[string]string{
		"the view failed: Uncaught Error: boom": handshake + `setTimeout(() => { throw new Error("boom") })</script>`,
		"the view never initialised":            "<p>Hello",
		"blocked " + other:                      handshake + submit,
		"navigation blocked " + other:           handshake + fmt.Sprintf("location = %q</script>", other),
		"policy: navigation blocked " + other:   handshake + fmt.Sprintf(inParent, "location = '"+other+"'"),
	} {
		server, _ := viewServer(t, html, other) // which it may frame, but not become
		u := testkit.NewUser(t)
		u.Run("app", server, "show", "-o", "a.png").Exit(1).Err(want, "saved a.png")
	}
	if visits.Load() != 0 {
		t.Errorf("a view left for another origin")
	}
}

// window shows the panel of `mcpry app` in a browser that the test drives.
type window struct {
	t   *testing.T
	tab context.Context
	url string
}

func openWindow(t *testing.T, server string) window {
	url := testkit.NewUser(t).Start("app", server, "show").URL()
	ctx, cancel := context.WithTimeout(t.Context(), 2*testkit.Patience)
	t.Cleanup(cancel)
	tab, stop, err := headless.Launch(ctx)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	w := window{t, tab, url}
	w.do(chromedp.Navigate(url))
	return w
}

func (w window) do(steps ...chromedp.Action[chromedp.Void]) {
	w.t.Helper()
	if err := chromedp.Do(w.tab, steps...); err != nil {
		w.t.Fatal(err)
	}
}

// await returns the text of a part of the panel, once that holds the wanted text.
func (w window) await(selector, want string) (text string) {
	w.t.Helper()
	if !testkit.Eventually(func() bool {
		text, _ = chromedp.Run(w.tab, chromedp.TextContent(chromedp.CSS(selector)))
		return strings.Contains(text, want)
	}) {
		w.t.Fatalf("%s lacks %q: %s", selector, want, text)
	}
	return text
}

func TestAViewCannotReachThePanelOrItsToken(t *testing.T) {
	// The view declares all of loopback, so only the browser's and the panel's own guards stand in its way.
	server, _ := viewServer(t, handshake+`const panel = [...location.ancestorOrigins].at(-1);
const tried = (reach) => { try { return String(reach()) } catch (error) { return error.name } };
const fetched = (mode) => fetch(panel + "/app/files/panel.js", { mode }).then(() => "fetched", () => "refused");
send({ method: "notifications/message", params: { data: [
  "found", tried(() => top.document.title), tried(() => top.location.href), tried(() => top.location = panel),
  await fetched("cors"), await fetched("no-cors"),
  location.href, document.referrer, document.cookie, window.name, JSON.stringify(localStorage),
  parent.location.href, parent.document.referrer, parent.name,
].join(" ") } });
</script>`, "http://127.0.0.1:*")
	w := openWindow(t, server)
	log := w.await("#messages", "found SecurityError SecurityError SecurityError refused refused http://127.0.0.1:")
	if token := strings.Split(w.url, "/")[3]; strings.Contains(log, token) {
		t.Errorf("the view has learnt the token: %s", log)
	}
}

func TestAStuckViewDoesNotFreezeThePanel(t *testing.T) {
	server, _ := viewServer(t, handshake+`
addEventListener("message", ({ data }) => { while (data.params?.theme === "dark"); });</script>`)
	w := openWindow(t, server)
	w.await("#messages", "tool-result")
	w.do(chromedp.SetValue(chromedp.CSS("#theme"), "dark"))
	w.await("#messages", `{"theme":"dark"}`)
	w.do(chromedp.SetValue(chromedp.CSS("#theme"), "light"))
	w.await("#messages", `{"theme":"light"}`)
}

func TestThePanelAsksBeforeALinkOrAFile(t *testing.T) {
	link, visits := countingOrigin(t)
	server, _ := viewServer(t, handshake+fmt.Sprintf(`const link = %q;
await ask("ui/open-link", { url: link + "/first" });
await ask("ui/download-file", { contents: [{ type: "resource", resource: { uri: "file:///a.txt", text: "hi" } }] });
await ask("ui/open-link", { url: link + "/second" });
</script>`, link))
	w, folder := openWindow(t, server), t.TempDir()
	if _, err := chromedp.CallBrowser(w.tab, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder}); err != nil {
		t.Fatal(err)
	}
	w.await("#question", "/first")
	w.do(chromedp.SetValue(chromedp.CSS("#theme"), "dark"), chromedp.Click(chromedp.CSS("#decline")))
	w.await("#messages", `{"theme":"dark"}`)
	w.await("#question", `save "a.txt" (2 bytes)`)
	if files, _ := os.ReadDir(folder); len(files) > 0 {
		t.Fatalf("%v is saved unasked", files)
	}
	w.do(chromedp.Click(chromedp.CSS("#allow")))
	if !testkit.Eventually(func() bool {
		text, _ := os.ReadFile(filepath.Join(folder, "a.txt"))
		return string(text) == "hi"
	}) {
		t.Error("the file is not saved")
	}
	w.await("#question", "/second")
	if visits.Load() != 0 {
		t.Fatal("a link is opened unasked")
	}
	w.do(chromedp.Click(chromedp.CSS("#allow")))
	if !testkit.Eventually(func() bool { return visits.Load() > 0 }) {
		t.Error("the link is not opened")
	}
}
