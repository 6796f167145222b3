//go:build interop

package interop

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"mcpry/internal/testkit"
	"mcpry/internal/web/headless"
)

// tab is the page of `mcpry ui`, in a real browser.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openPage(t *testing.T, u *testkit.User, args ...string) tab {
	t.Helper()
	u.Lifetime = 5 * testkit.Patience
	address := u.Start(append([]string{"ui", "--no-browser"}, args...)...).Await(`http://\S+`)
	ctx, stop, err := headless.Launch(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return tab{t, ctx}.do(chromedp.EmulateViewport(1400, 1000), chromedp.Navigate(address))
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) tab {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, testkit.Patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
	return p
}

// await waits for a script's expression to be true.
func (p tab) await(format string, args ...any) tab {
	p.t.Helper()
	expression := fmt.Sprintf(format, args...)
	if !testkit.Eventually(func() bool {
		isTrue, _ := chromedp.Run(p.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		return isTrue
	}) {
		text, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string]("document.body.innerText"))
		p.t.Fatalf("never true: %s\nThe page shows:\n%s", expression, text)
	}
	return p
}

// shows waits for texts in the element that has an id.
func (p tab) shows(id string, texts ...string) tab {
	p.t.Helper()
	for _, text := range texts {
		p.await("document.getElementById(%q).innerText.includes(%q)", id, text)
	}
	return p
}

// focus finds an element and focuses it in one step, since the page may draw it again at any time.
func (p tab) focus(selector string) tab {
	p.t.Helper()
	const focus = "e => (e.focus(), e.select?.(), e === document.activeElement)"
	return p.await("(%s)(document.querySelector(%q))", focus, selector)
}

func (p tab) click(selector string) tab {
	p.t.Helper()
	return p.await("(document.querySelector(%q).click(), true)", selector)
}

// open shows an item's form.
func (p tab) open(item string) tab {
	p.t.Helper()
	p.click(fmt.Sprintf("[id=%q]", "row-"+item))
	return p.await("document.querySelector('#arguments [name=item]').value === %q", item)
}

// fill types over the text of a field, which is named by its path.
func (p tab) fill(path, keys string) tab {
	p.t.Helper()
	return p.focus(fmt.Sprintf("[name=%q]", "./"+path)).do(chromedp.KeyEvent(keys))
}

func TestPageOnServerEverything(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	p := openPage(t, u, referenceServer(t, "everything")+" stdio")

	// By keyboard alone: filter, open, fill in and call.
	p.shows("list", "echo").do(chromedp.KeyEvent("/")).await("document.activeElement.id === 'filter'")
	p.focus("#filter").do(chromedp.KeyEvent("get-sum" + kb.Enter)) // over the slash, which chromedp types regardless
	p.await("document.activeElement.name === './a'").do(chromedp.KeyEvent("2" + kb.Tab + "40" + kb.Enter))
	p.shows("result", "The sum of 2 and 40 is 42").shows("traffic", "tools/call get-sum")
	p.do(chromedp.Reload()).shows("result", "is 42").await("document.querySelector('[name=\"./b\"]').value === '40'")

	p.click("#tab-tools").open("get-tiny-image").click("#send")
	p.await("document.querySelector('#result img').naturalWidth > 0")
	p.open("echo").fill("message", "<img src=x onerror=alert(1)>"+kb.Enter)
	p.shows("result", "Echo: <img src=x").await("!document.querySelector('#result img')")
	p.await("(history.back(), true)").shows("about", "get-tiny-image")

	p.open("get-resource-links").click("#send").click("#result [name=uri]").shows("result", "Resource ")

	p.click("#tab-tools").open("trigger-sampling-request").fill("prompt", "a riddle"+kb.Enter)
	p.shows("question", "a riddle").fill("reply", "an egg"+kb.Enter).shows("result", "an egg")
	p.open("trigger-elicitation-request").click("#send").fill("name", "tester"+kb.Enter).shows("result", "Name: tester")

	p.click("#tab-prompts").open("args-prompt").fill("city", "Oslo"+kb.Enter).shows("result", "user", "Oslo")
	p.open("completable-prompt").fill("department", "Eng").click("#suggestions [value=Engineering]")
	p.fill("name", "A").shows("suggestions", "Alice") // which the server offers only for that department
	p.click("#tab-history").shows("list", "args-prompt", "get-sum")
}

func TestPageOnNestedModels(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	u.Env = append(u.Env, "FASTMCP_CHECK_FOR_UPDATES=off")
	source, err := os.ReadFile(filepath.Join("testdata", "orders.py"))
	if err == nil {
		err = os.Symlink(filepath.Join(testkit.Python(t, "fastmcp==4.2.12"), ".venv"), filepath.Join(u.Dir, ".venv"))
	}
	if err != nil {
		t.Fatal(err)
	}
	u.Write("orders.py", string(source))
	p := openPage(t, u, "orders.py", "--watch")

	p.open("place_order").fill("order/lines/0/sku", "tea").fill("order/payment//number", "12345678901234567890123")
	p.click("#send").await("document.activeElement.matches('[aria-invalid][name$=sku]')")
	p.fill("order/lines/0/sku", "TEA-1").click(`[value="add ./order/lines"]`).fill("order/lines/1/sku", "JAM-2")

	// What is typed outlasts a save that breaks the server, and one that mends it.
	u.Write("orders.py", "import missing_module\n")
	p.shows("notices", "missing_module")
	u.Write("orders.py", strings.Replace(string(source), "def refund(", "def pay_back(", 1))
	p.shows("list", "pay_back").shows("notices", "breaking", "refund")
	p.click("#send").shows("result", "TEA-1", "JAM-2", "12345678901234567890123")
	p.await("!/quantity|ship_to|note/.test(document.getElementById('result').innerText)")

	p.open("pay_back").fill("cents", "0"+kb.Enter).shows("result", "reported an error", "ZeroDivisionError")
	p.open("count_stock").click("#send").shows("result", "of 600", "shelf ")
	p.click("#cancel").shows("traffic", "cancelled")
}

func TestPageLosesNoKeyAndCallsOnce(t *testing.T) {
	t.Parallel()
	p := openPage(t, testkit.NewUser(t), "demo")
	p.open("add_numbers").fill("a", "1").fill("b", "x")

	// The form is drawn again with its mistake, just after more was typed.
	p.focus("[name='./a']").await(`(a => {
		document.getElementById("send").click();
		a.value = "123";
		a.setSelectionRange(2, 2);
		a.dispatchEvent(new Event("input", {bubbles: true}));
		return true;
	})(document.activeElement)`)
	p.await("document.querySelector('[aria-invalid]')")
	p.await("(a => a.value === '123' && a.selectionStart === 2)(document.getElementById('f./a'))")

	p.fill("b", "4").await(`(send => {
		document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", repeat: true, bubbles: true}));
		for (const detail of [1, 2]) {
			send.dispatchEvent(new MouseEvent("click", {detail, bubbles: true, cancelable: true}));
		}
		return true;
	})(document.getElementById("send"))`)
	p.shows("result", "= 127").do(chromedp.KeyEvent(kb.Escape)).await("document.activeElement.id === 'row-add_numbers'")
	p.click("#tab-history").shows("list", "123").await("document.querySelectorAll('#list .row').length === 1")
}

func TestPageShowsAView(t *testing.T) {
	t.Parallel()
	p := openPage(t, testkit.NewUser(t), "demo")
	p.open("get_current_weather").fill("city", "London"+kb.Enter)
	p.await("document.querySelector('#view iframe').contentDocument.body.innerText.includes('tool-result')")
}
