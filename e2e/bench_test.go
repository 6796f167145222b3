package e2e

import (
	"os"
	"strings"
	"testing"

	"mcpry/internal/testkit"
	"mcpry/internal/testkit/faulty"
)

func TestBenchCountsCalls(t *testing.T) {
	u := newUser(t)
	u.Run("bench", awkwardProgram, "echo", "-c", "7", "-n", "200", "--connections", "2", "--warmup", "5",
		"--jq", `[.requests, .errors, ([.histogram[].count] | add), .perSecond > 0, .startupMs > 0, .latencyMs.p50 <= .latencyMs.max]`).
		Prints("[200,0,200,true,true,true]\n")
	requireReceived(t, u, `"tools/call"`, 210)
	requireReceived(t, u, `"initialize"`, 2)
	u.Run("bench", "demo", "get_time").Exit(0).Out("Start-up", "100 in", "calls/s", "p99", "█")
	u.Run("bench", "demo", "echo").Exit(2).Err("message")
}

func TestBenchGates(t *testing.T) {
	u := newUser(t)
	u.Run("bench", awkwardProgram, "fail", "-n", "10").Exit(1).Out("10  isError: it went wrong").Err("10 of 10")
	u.Run("bench", awkwardProgram, "fail", "-n", "10", "--max-errors", "100%").Exit(0)
	u.Run("bench", awkwardProgram, "fail", "-n", "10", "--max-errors", "9").Exit(1)
	u.Run("bench", awkwardProgram, "progress", "steps=1", "-n", "2", "--max-p99", "10ms").Exit(1).Err("--max-p99")
	u.Run("bench", awkwardProgram, "crash", "--warmup", "0").Exit(3).Out("connection").Err("out of cheese")
}

func TestBenchAwaitsCallsInFlight(t *testing.T) {
	newUser(t).Run("bench", awkwardProgram, "late", "-c", "3", "-d", "500ms", "--warmup", "0", "--jq", "[.requests, .errors]").Prints("[3,0]\n")
}

// One caller and a call of at least 50 ms cannot hold 100 calls a second. The
// twentieth is due at 190 ms and cannot end before 1,000 ms.
func TestBenchShowsAStall(t *testing.T) {
	newUser(t).Run("bench", awkwardProgram, "progress", "steps=1", "--rate", "100", "-c", "1", "-n", "20", "--jq", ".latencyMs.max > 800").Prints("true\n")
}

func TestBenchReportsOnInterrupt(t *testing.T) {
	p := newUser(t).Start("bench", awkwardProgram, "progress", "steps=1", "-d", "1h", "--warmup", "0", "--json", "-v")
	p.Await(`(?s)<- tools/call.*-> tools/call`)
	p.Signal(os.Interrupt)
	if r := p.Wait(); r.JSON().Get("requests").Int() < 1 || !strings.Contains(r.Stdout, `"errors":0`) {
		t.Errorf("the report is %s", r.Stdout)
	}
}

func TestBenchEndsWithAnHTTPServer(t *testing.T) {
	u := newUser(t)
	server := u.Start("serve", "demo", "--http", "127.0.0.1:0")
	p := u.Start("bench", server.URL(), "get_time", "-d", "1h", "--rate", "100", "--warmup", "0", "-v")
	p.Await(`(?s)<- tools/call.*-> tools/call`)
	server.Signal(os.Kill)
	p.Wait().Exit(3).Out("connection").Err("cannot reach")
}

func TestBenchWarmsUpOnlyAReadOnlyToolUnlessAsked(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]int{
		"delete_all":            1,
		"delete_all --warmup 2": 3,
		"get_note":              4,
		"get_note --warmup 0":   1,
	} {
		u := testkit.NewUser(t)
		u.Run(append([]string{"bench", guardedProgram, "-n", "1"}, strings.Fields(line)...)...).Exit(0)
		if calls := strings.Count(u.Read("ran"), "\n"); calls != want {
			t.Errorf("bench -n 1 %s made %d calls, want %d", line, calls, want)
		}
	}
}

func TestBenchCountsAMalformedResultAsFailed(t *testing.T) {
	u := newUser(t)
	for _, result := range []string{`{}`, `null`, `{"error":"down"}`, `{"resultType":"later","content":[]}`} {
		server := &faulty.Server{On: "tools/call", Answer: `{"result":` + result + `}`}
		u.Run("bench", server.URL(t), "lookup", "word=a", "-n", "5", "--jq", "[.errors, .errorKinds[].kind]").
			Exit(1).Out(`[5,"malformed"]`).Err("5 of 5")
	}
}

func TestBenchMasksSecrets(t *testing.T) {
	const token = "s3cr3t-t0k3n"
	server := &faulty.Server{On: "tools/call", Answer: `{"error":{"code":-1,"message":"bad ` + token + `"}}`}
	newUser(t).Run("bench", server.URL(t), "lookup", "word=a", "-n", "1", "-H", "X-Api-Key: "+token, "--json").
		Exit(1).Out("bad ***").Lacks(token)
}
