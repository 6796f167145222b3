//go:build benchmark && linux

package benchmark

import (
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"mcpry/internal/testkit"
)

// gauge is a load generator, and the pattern that finds a figure in its report.
type gauge struct {
	entrant
	figure string
}

// compare runs each gauge in turn, five times, and returns their median figures.
func compare(b *testing.B, u *testkit.User, gauges ...gauge) []float64 {
	b.Helper()
	readings := make([][]float64, len(gauges))
	for range 5 {
		for i, g := range gauges {
			report := u.StartCommand(u.Command(g.args[0], g.args[1:]...)).
				Wait().
				Exit(0).
				Lacks("Non-2xx", "Socket errors").
				Stdout
			match := regexp.MustCompile(g.figure + `"?:\s*([\d.]+)`).FindStringSubmatch(report)
			if match == nil {
				b.Fatalf("%s reported no %s:\n%s", g.name, g.figure, report)
			}
			figure, _ := strconv.ParseFloat(match[1], 64)
			readings[i] = append(readings[i], figure)
		}
	}
	medians := make([]float64, len(gauges))
	for i := range gauges {
		medians[i] = median(readings[i])
	}
	return medians
}

func throughput(b *testing.B, u *testkit.User, job string, gauges ...gauge) {
	b.Helper()
	figures := compare(b, u, gauges...)
	heading(job, "calls a second", "mcpry's ratio to it")
	for i, g := range gauges {
		row("%s | %.0f | %.2f", g.name, figures[i], figures[0]/figures[i])
	}
}

func bench(name, target, callers, figure string) gauge {
	return gauge{mcpry(name, "bench", target, "echo", "message=hi", "-c", callers, "-d", "2s", "--json"), figure}
}

func BenchmarkLoad(b *testing.B) {
	u := testkit.NewUser(b)
	inspector := run("Inspector", testkit.NodeProgram(b, inspectorPackage, "mcp-inspector"), "--cli", server, "3").
		with("--method", "tools/call", "--tool-name", "echo", "--tool-arg", "message=hi", "--format", "json").
		with("--load", "--load-concurrency", "10", "--load-duration", "2")
	gauges := []gauge{bench("mcpry", server+" 3", "10", "perSecond"), {inspector, "okThroughput"}}
	if _, err := exec.LookPath("mcpbench"); err == nil {
		scenario := u.Write("scenario.yml", "name: echo\ntransport: {type: stdio, cmd: "+server+"}\n"+
			"workload: {concurrency: 10, duration: 2s}\ntools: [{name: echo, args: {message: hi}}]\n")
		mcpbench := run("mcpbench", "mcpbench", "run", "--scenario", scenario, "--output", "json")
		gauges = append(gauges, gauge{mcpbench, "throughput_per_sec"})
	}
	throughput(b, u, "10 callers on stdio", gauges...)

	url := u.StartCommand(u.Command("instant-http")).URL()
	script := u.Write("call.lua", `wrk.method = "POST"
wrk.headers["Content-Type"] = "application/json"
wrk.headers["Accept"] = "application/json, text/event-stream"
wrk.headers["Mcp-Protocol-Version"] = "2025-11-25"
wrk.body = '{"jsonrpc":"2.0","id":1,"method":"tools/call",' ..
  '"params":{"name":"echo","arguments":{"message":"hi"},"_meta":{"progressToken":1}}}'`)
	throughput(b, u, "10 callers on HTTP", bench("mcpry", url, "10", "perSecond"),
		gauge{run("wrk", "wrk", "-t1", "-c10", "-d2s", "-s", script, url), "Requests/sec"})
}

func BenchmarkProxy(b *testing.B) {
	u := testkit.NewUser(b)
	p50 := compare(b, u,
		bench("direct", server+" 3", "1", "p50"),
		bench("proxied", "mcpry serve '"+server+" 3'", "1", "p50"))
	heading("one caller on stdio", "median µs a call")
	row("direct | %.0f", 1000*p50[0])
	row("through serve | %.0f", 1000*p50[1])
}
