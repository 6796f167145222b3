//go:build benchmark && linux

package benchmark

import (
	"context"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"mcpry/internal/testkit"
	"mcpry/internal/web/headless"
)

// webPage is one program's way from its command to a list of tools in a browser.
type webPage struct {
	name string
	// start runs the program, and returns it with its address.
	start func(u *testkit.User, server []string) (*testkit.Process, string)
	// clicks are the scripts that a user's clicks stand for. Each is run until it is true.
	clicks []string
}

func ourPage() webPage {
	return webPage{name: "mcpry ui", start: func(u *testkit.User, server []string) (*testkit.Process, string) {
		process := u.Start("ui", "--no-browser", strings.Join(server, " "))
		return process, process.Await(`http://\S+`)
	}}
}

func inspectorPage(b *testing.B) webPage {
	inspector := testkit.NodeProgram(b, inspectorPackage, "mcp-inspector")
	start := func(u *testkit.User, server []string) (*testkit.Process, string) {
		cmd := u.Command(inspector, append([]string{"--web"}, server...)...)
		cmd.Env = append(cmd.Env, "HOST=127.0.0.1", "MCP_AUTO_OPEN_ENABLED=false")
		for _, variable := range []string{"CLIENT_PORT", "MCP_SANDBOX_PORT", "MCP_APP_ORIGIN_PORT"} {
			cmd.Env = append(cmd.Env, variable+"="+freePort(b))
		}
		process := u.StartCommand(cmd)
		return process, process.Await(`http://\S+TOKEN=\w+`)
	}
	return webPage{"Inspector", start, []string{
		`(document.querySelector("[role=switch]").click(), true)`,
		`([...document.querySelectorAll("label")].find(e => e.innerText === "Tools").click(), true)`,
	}}
}

func freePort(b *testing.B) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func awaitScript(ctx context.Context, b *testing.B, script string) {
	b.Helper()
	for deadline := time.Now().Add(testkit.Patience); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if isTrue, _ := chromedp.Run(ctx, chromedp.Evaluate[bool](script)); isTrue {
			return
		}
	}
	text, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
	b.Fatalf("never true: %s\n%.2000s", script, text)
}

// pageCost is what one opening took.
type pageCost struct {
	elapsed, filtering      time.Duration
	residentMiB, privateMiB float64 // the second leaves out the mapped files of the program
	kilobytes               float64
}

func (p webPage) open(browser context.Context, b *testing.B, server []string, tool string) (cost pageCost) {
	tab, closeTab := chromedp.NewContext(browser)
	defer closeTab()
	if err := chromedp.Do(tab, chromedp.EmulateViewport(1400, 900)); err != nil {
		b.Fatal(err)
	}
	start := time.Now()
	process, address := p.start(testkit.NewUser(b), server)
	if err := chromedp.Do(tab, chromedp.Navigate(address)); err != nil {
		b.Fatal(err)
	}
	for _, script := range append(p.clicks, fmt.Sprintf("document.body.textContent.includes(%q)", tool)) {
		awaitScript(tab, b, script)
	}
	cost.elapsed = time.Since(start)

	cost.kilobytes, _ = chromedp.Run(tab, chromedp.Evaluate[float64](`performance.getEntries()
		.filter(e => e.decodedBodySize && e.initiatorType !== "fetch")
		.reduce((n, e) => n + e.decodedBodySize, 0) / 1000`))
	time.Sleep(time.Second) // for work that goes on behind the list
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", process.Cmd.Process.Pid))
	var size, resident, shared float64
	_, _ = fmt.Sscan(string(statm), &size, &resident, &shared)
	pageMiB := float64(os.Getpagesize()) / (1 << 20)
	cost.residentMiB, cost.privateMiB = resident*pageMiB, (resident-shared)*pageMiB

	awaitScript(tab, b, `(document.querySelector("#filter, input[placeholder^='Search tools']").focus(), true)`)
	start = time.Now()
	if err := chromedp.Do(tab, chromedp.KeyEvent("~")); err != nil {
		b.Fatal(err)
	}
	const list = "document.querySelector('#list, body:not(:has(#list))')"
	awaitScript(tab, b, fmt.Sprintf("!%s.textContent.includes(%q)", list, tool))
	cost.filtering = time.Since(start)

	process.Signal(syscall.SIGTERM)
	process.Wait()
	return cost
}

// BenchmarkPage times the way from a command to a list of tools, in a browser that is already running.
func BenchmarkPage(b *testing.B) {
	browser, stop, err := headless.Launch(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	defer stop()
	memory := testkit.NodeProgram(b, "@modelcontextprotocol/server-memory@2026.8.31", "mcp-server-memory")
	pages := []webPage{ourPage(), inspectorPage(b)}
	heading("from the command to the list", "ms", "ms to filter", "resident MiB", "private MiB", "page KB")
	for _, job := range []struct {
		name   string
		server []string
		tool   string
	}{{"server-memory", []string{memory}, "read_graph"}, {"5,000 tools", []string{server, "5000"}, "tool_42"}} {
		times, filterings := make([][]time.Duration, len(pages)), make([][]time.Duration, len(pages))
		last := make([]pageCost, len(pages))
		for range 5 {
			for i, p := range pages {
				last[i] = p.open(browser, b, job.server, job.tool)
				times[i], filterings[i] = append(times[i], last[i].elapsed), append(filterings[i], last[i].filtering)
			}
		}
		for i, p := range pages {
			row("%s, %s | %d | %d | %.0f | %.0f | %.0f", job.name, p.name,
				median(times[i]).Milliseconds(), median(filterings[i]).Milliseconds(),
				last[i].residentMiB, last[i].privateMiB, last[i].kilobytes)
		}
	}
}
