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
		"--jq", `[.requests, .errors, ([.histogram[].count] | add), .perSecond > 0, .startupMs > 0, `+
			`.latencyMs.p50 <= .latencyMs.max]`).
		Prints("[200,0,200,true,true,true]\n")
	requireReceived(t, u, `"tools/call"`, 210)
	requireReceived(t, u, `"initialize"`, 2)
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

func TestBenchGivesARowForEachCount(t *testing.T) {
	u := newUser(t)
	u.Pipe("hi", "bench", awkwardProgram, "echo", "text@=-", "--no-validate", "-c", "1,10,100", "-n", "200",
		"--warmup", "5", "--jq", "map([.callers, .requests, .errors])").
		Prints("[[1,200,0],[10,200,0],[100,200,0]]\n")
	requireReceived(t, u, `"text":"hi"`, 605)
	requireReceived(t, u, `"initialize"`, 1)
	u.Run("bench", awkwardProgram, "echo", "-c", "10", "--jq", `has("callers")`).Prints("false\n")
}

func TestBenchHoldsEachRowToTheGates(t *testing.T) {
	server := &faulty.Server{On: "tools/call", Answer: `{"result":{}}`}
	newUser(t).Run("bench", server.URL(t), "lookup", "word=a", "-n", "5", "-c", "2,3").Exit(1).
		Out("Calls/s", "\n      2         5 ", "\n      3         5 ", "5  malformed").
		Err("with -c 2, 5 of 5 calls failed", "--max-errors")
}

func TestBenchRefusesABadCountBeforeAnyCall(t *testing.T) {
	u := newUser(t)
	for _, counts := range []string{"1,", "1,000", "1,x", "", "1,10001", "-1,2"} {
		u.Run("bench", awkwardProgram, "echo", "-c", counts, "-v").Exit(2).Lacks("tools/call")
	}
	u.Run("bench", awkwardProgram, "echo", "-c", "4,1", "--connections", "2", "-v").Exit(2).Lacks("tools/call")
}
