//go:build benchmark && linux

package benchmark

import (
	"bufio"
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"testing"
	"time"

	"mcpry/internal/testkit"
)

const (
	loadTime = time.Second
	// echoCall is what mcpry sends, but for the ids.
	echoCall = `{"jsonrpc":"2.0","id":1,"method":"tools/call",` +
		`"params":{"name":"echo","arguments":{"message":"hi"},"_meta":{"progressToken":1}}}`
)

// gauge loads a server for loadTime, and returns the calls a second.
type gauge func() float64

// reportOf runs a load generator, and reads the figure after a label in its report.
func reportOf(b *testing.B, u *testkit.User, label string, args ...string) gauge {
	return func() float64 {
		report := u.StartCommand(u.Command(args[0], args[1:]...)).Wait().
			Exit(0).Lacks("Non-2xx", "Socket errors").Stdout
		match := regexp.MustCompile(label + `"?:\s*([\d.]+)`).FindStringSubmatch(report)
		if match == nil {
			b.Fatalf("%s reported no %s:\n%s", args[0], label, report)
		}
		perSecond, _ := strconv.ParseFloat(match[1], 64)
		return perSecond
	}
}

// bareLoop is the least that a client on stdio can do. It sends a fixed line for each line that it reads, from
// the same goroutine, and parses nothing.
func bareLoop(b *testing.B, u *testkit.User, inFlight int) gauge {
	return func() float64 {
		h, _ := host(u, []string{server, "3"})
		defer h.close()
		in, out := bufio.NewWriterSize(h.in, 64<<10), bufio.NewReaderSize(h.out, 64<<10)
		for range inFlight {
			_, _ = in.WriteString(echoCall + "\n")
		}
		for calls, start := 0, time.Now(); ; calls++ {
			if out.Buffered() == 0 {
				if elapsed := time.Since(start); elapsed > loadTime {
					return float64(calls) / elapsed.Seconds()
				}
				_ = in.Flush()
			}
			if reply, err := out.ReadSlice('\n'); !bytes.Contains(reply, []byte(`"hi"`)) {
				b.Fatalf("the bare loop read %q: %v", reply, err)
			}
			_, _ = in.WriteString(echoCall + "\n")
		}
	}
}

// inTurns reads each gauge five times, and returns their medians.
func inTurns(gauges ...gauge) (medians []float64) {
	readings := make([][]float64, len(gauges))
	for range 5 {
		for i, read := range gauges {
			readings[i] = append(readings[i], read())
		}
	}
	for _, all := range readings {
		medians = append(medians, median(all))
	}
	return medians
}

func BenchmarkLoad(b *testing.B) {
	u := testkit.NewUser(b)
	inspector := run("", testkit.NodeProgram(b, inspectorPackage, "mcp-inspector"), "--cli", server, "3").
		with("--method", "tools/call", "--tool-name", "echo", "--tool-arg", "message=hi", "--format", "json").
		with("--load", "--load-concurrency", "10", "--load-duration", fmt.Sprint(loadTime.Seconds()))
	url := u.StartCommand(u.Command("instant-http")).URL()
	script := u.Write("call.lua", `wrk.method = "POST"
wrk.headers["Content-Type"] = "application/json"
wrk.headers["Accept"] = "application/json, text/event-stream"
wrk.headers["Mcp-Protocol-Version"] = "2025-11-25"
wrk.body = '`+echoCall+`'`)
	wrk := reportOf(b, u, "Requests/sec", "wrk", "-t1", "-c10", "-d"+loadTime.String(), "-s", script, url)
	bench := func(target, callers string) gauge {
		return reportOf(b, u, "perSecond",
			"mcpry", "bench", target, "echo", "message=hi", "-c", callers, "-d", loadTime.String(), "--json")
	}
	compare := func(job, yardstick string, ours, theirs float64) {
		row("%s | %s | %s | %s | %.0f%%", job, figure(ours), yardstick, figure(theirs), 100*ours/theirs)
	}

	heading("calls a second", "`mcpry bench`", "compared with", "its figure", "mcpry's share")
	few := inTurns(bench(server+" 3", "10"), bareLoop(b, u, 10), reportOf(b, u, "okThroughput", inspector.args...))
	compare("stdio, 10 in flight", "the Inspector's `--load`", few[0], few[2])
	compare("stdio, 10 in flight", "a bare loop", few[0], few[1])
	many := inTurns(bench(server+" 3", "100"), bareLoop(b, u, 100))
	compare("stdio, 100 in flight", "a bare loop", many[0], many[1])
	overHTTP := inTurns(bench(url, "10"), wrk)
	compare("HTTP, 10 in flight", "`wrk`", overHTTP[0], overHTTP[1])
}
