//go:build benchmark && linux

package benchmark

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"mcpry/internal/testkit"
)

// hosted is a server on stdio, used as a host uses it.
type hosted struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// host starts a server, shakes hands and lists its tools. It returns their number, which is 0 after any failure.
func host(u *testkit.User, args []string) (h hosted, tools int) {
	h.cmd = u.Command(args[0], args[1:]...)
	h.in, _ = h.cmd.StdinPipe()
	out, _ := h.cmd.StdoutPipe()
	h.out = bufio.NewReader(out)
	if h.cmd.Start() != nil {
		return h, 0
	}
	h.ask("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"h","version":"1"}}`)
	fmt.Fprintln(h.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return h, int(h.ask("tools/list", "{}").Get("tools.#").Int())
}

func (h hosted) ask(method, params string) gjson.Result {
	fmt.Fprintf(h.in, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, params)
	for {
		line, err := h.out.ReadString('\n')
		if err != nil || !gjson.Get(line, "method").Exists() {
			return gjson.Get(line, "result")
		}
	}
}

func (h hosted) close() {
	_ = h.in.Close()
	defer time.AfterFunc(2*time.Second, func() { _ = h.cmd.Process.Kill() }).Stop()
	_ = h.cmd.Wait()
}

// residentMiB adds up the memory of all processes that have this user's home folder, daemons included.
func residentMiB(u *testkit.User) float64 {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	var pages int
	for _, process := range processes {
		environment, _ := os.ReadFile(process + "/environ")
		statm, _ := os.ReadFile(process + "/statm")
		if fields := strings.Fields(string(statm)); len(fields) > 1 && strings.Contains(string(environment), u.Home) {
			resident, _ := strconv.Atoi(fields[1])
			pages += resident
		}
	}
	return float64(pages*os.Getpagesize()) / (1 << 20)
}

// setup is one way for a host to get the tools of some servers.
type setup struct {
	name    string
	u       *testkit.User
	entries [][]string
	before  func()
}

// open starts every entry at once, and returns when all have listed their tools.
func (s setup) open() (elapsed time.Duration, tools int, memoryMiB float64) {
	if s.before != nil {
		s.before()
	}
	servers, counts := make([]hosted, len(s.entries)), make([]int, len(s.entries))
	var all sync.WaitGroup
	start := time.Now()
	for i, entry := range s.entries {
		all.Go(func() { servers[i], counts[i] = host(s.u, entry) })
	}
	all.Wait()
	elapsed, memoryMiB = time.Since(start), residentMiB(s.u)
	for i, h := range servers {
		tools += counts[i]
		h.close()
	}
	return elapsed, tools, memoryMiB
}

// openings times the setups in turns, after one round that fills caches and starts daemons.
func openings(b *testing.B, job string, setups ...setup) {
	b.Helper()
	times, memory := make([][]time.Duration, len(setups)), make([][]float64, len(setups))
	tools := make([]int, len(setups))
	for round := range 6 {
		for i, s := range setups {
			elapsed, count, memoryMiB := s.open()
			if count == 0 {
				b.Fatalf("%s listed no tools", s.name)
			}
			if round > 0 {
				times[i], memory[i], tools[i] = append(times[i], elapsed), append(memory[i], memoryMiB), count
			}
		}
	}
	heading(job, "tools", "ms to the full list", "MiB after it")
	for i, s := range setups {
		row("%s | %d | %s | %.0f", s.name, tools[i], figure(1000*median(times[i]).Seconds()), median(memory[i]))
	}
}

// viaGroup saves these servers as a group, for a user of its own.
func viaGroup(b *testing.B, name string, servers [][]string) setup {
	u := testkit.NewUser(b)
	group := []string{"servers", "group", "work"}
	for i, server := range servers {
		member := fmt.Sprint("s", i)
		u.Run("servers", "add", member, strings.Join(server, " ")).Exit(0)
		group = append(group, member)
	}
	u.Run(group...).Exit(0)
	return setup{name: name, u: u, entries: [][]string{{"mcpry", "serve", "work"}}}
}

func (s setup) uncached() setup {
	s.before = func() { _ = os.RemoveAll(filepath.Join(s.u.Home, "mcpry", "lists")) }
	return s
}

// hostFile writes a config in which these servers are s0, s1 and so on. Its lifecycle and imports are for mcporter.
func hostFile(u *testkit.User, servers [][]string) string {
	type entry struct {
		Command   string   `json:"command"`
		Args      []string `json:"args"`
		Lifecycle string   `json:"lifecycle"`
	}
	entries := map[string]entry{}
	for i, server := range servers {
		entries[fmt.Sprint("s", i)] = entry{server[0], server[1:], "keep-alive"}
	}
	listed, _ := json.Marshal(entries)
	return u.Write("servers.json", `{"imports":[],"mcpServers":`+string(listed)+"}")
}

// viaMcporter has mcporter's daemon keep these servers running.
func viaMcporter(b *testing.B, servers [][]string) setup {
	u := testkit.NewUser(b)
	node := testkit.Install(b, []string{"nodejs=24"},
		strings.Fields("micromamba create --yes --quiet --prefix ./env --override-channels -c conda-forge nodejs=24"))
	mcporter := []string{
		filepath.Join(node, "env", "bin", "node"), testkit.NodeProgram(b, "mcporter@0.12.3", "mcporter"),
		"--config", hostFile(u, servers),
	}
	b.Cleanup(func() { _ = u.Command(mcporter[0], append(mcporter[1:], "daemon", "stop")...).Run() })
	return setup{name: "`mcporter serve`, daemon up", u: u, entries: [][]string{append(mcporter, "serve")}}
}

func instantServers(count int) (servers [][]string) {
	for range count {
		servers = append(servers, []string{server, "100"})
	}
	return servers
}

func BenchmarkGateway(b *testing.B) {
	five := realServers(b)
	openings(b, "a host with five real servers",
		setup{name: "the host starts them itself", u: testkit.NewUser(b), entries: five},
		viaGroup(b, "`mcpry serve`, cache filled", five),
		viaGroup(b, "`mcpry serve`, cache empty", five).uncached(),
		viaMcporter(b, five))
	openings(b, "`mcpry serve` on instant servers",
		viaGroup(b, "5 members, cache filled", instantServers(5)),
		viaGroup(b, "50 members, cache filled", instantServers(50)),
		viaGroup(b, "5 members, cache empty", instantServers(5)).uncached(),
		viaGroup(b, "50 members, cache empty", instantServers(50)).uncached())
}

func BenchmarkRelay(b *testing.B) {
	u, two := testkit.NewUser(b), instantServers(2)
	heading("a host's call to the instant server", "µs")
	for _, s := range []setup{
		{name: "direct", u: u, entries: two[:1]},
		{name: "`mcpry serve` on one server", u: u, entries: [][]string{{"mcpry", "serve", server + " 100"}}},
		viaGroup(b, "`mcpry serve` on a group", two),
		viaMcporter(b, two),
	} {
		row("%s | %s", s.name, figure(1e6*s.callTime(b).Seconds()))
	}
}

// callTime returns the median time that the first tool, which echoes, takes to answer.
func (s setup) callTime(b *testing.B) time.Duration {
	h, _ := host(s.u, s.entries[0])
	defer h.close()
	echo := h.ask("tools/list", "{}").Get(`tools.#(name%"*echo").name`).Raw
	times := make([]time.Duration, 2000)
	for i := range times {
		start := time.Now()
		result := h.ask("tools/call", `{"name":`+echo+`,"arguments":{"message":"hi"}}`)
		times[i] = time.Since(start)
		if result.Get("content.0.text").Str != "hi" {
			b.Fatalf("%s answered %s", s.name, result.Raw)
		}
	}
	return median(times)
}
