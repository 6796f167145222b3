//go:build benchmark && linux

package benchmark

import (
	"os"
	"testing"

	"mcpry/internal/testkit"
	"mcpry/internal/web/headless"
)

// BenchmarkApp sets a view's screenshot against the least that it could cost: the browser's own screenshot of the
// same HTML as a file, where no host answers it, plus the start of the server and one call.
func BenchmarkApp(b *testing.B) {
	browser, err := headless.Find()
	if err != nil {
		b.Fatal(err)
	}
	photograph := func(server, view string, call ...string) []outcome {
		u := testkit.NewUser(b)
		html := u.Run("read", server, view).Exit(0).Stdout
		// As under mcpry, no name resolves, so the browser's own requests go nowhere.
		alone := run("the browser's `--screenshot`", browser, "--headless", "--screenshot=b.png",
			"--window-size=800,600", "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server",
			u.Write("view.html", html))
		if os.Getuid() == 0 {
			alone = alone.with("--no-sandbox")
		}
		outcomes := race(b, u, 11, has(),
			mcpry("`mcpry app -o`", "app", server, "-o", "a.png", "--force").with(call...),
			alone,
			mcpry("`mcpry call`", "call", server).with(call...))
		for _, name := range []string{"a.png", "b.png"} {
			if !has("PNG")(u.Read(name)) {
				b.Fatalf("%s is no picture", name)
			}
		}
		return outcomes
	}
	overTheOthers := func(outcomes []outcome) float64 {
		return outcomes[0].milliseconds() / (outcomes[1].milliseconds() + outcomes[2].milliseconds())
	}

	demo := photograph("demo", "ui://demo/weather.html", "get_current_weather", "city=London")
	program := testkit.NodeProgram(b, "@modelcontextprotocol/server-basic-react@2.0.3", "mcp-server-basic-react")
	react := photograph(program+" --stdio", "ui://get-time/mcp-app.html", "get-time")
	grid("a picture of a view, in ms", timeOf("the demo's view", demo), timeOf("the official React example", react))
	row("the first row over the sum of the others | %.2f | %.2f", overTheOthers(demo), overTheOthers(react))
}
