//go:build linux

package e2e

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"mcpry/internal/rawjson"
	"mcpry/internal/testkit"
)

var chaosRuns = flag.Int("chaos", 35, "how many seeded faults each TestChaos test injects")

// chaos is one run: a job, and a fault at a random point in it.
type chaos struct {
	*testing.T
	*testkit.User
	random *rand.Rand
}

func TestChaos(t *testing.T) {
	t.Parallel()
	inject(t, chaos.killServer, chaos.interruptCall, chaos.cutConnection, chaos.interruptProxy,
		chaos.interruptREPL, chaos.killWhileSavingConfig, chaos.killWhileRefreshing)
}

// TestChaosInGroups kills each of the processes between a host and a server.
func TestChaosInGroups(t *testing.T) {
	t.Parallel()
	inject(t, chaos.killMember, chaos.killKeeper, chaos.killGateway)
}

func inject(t *testing.T, faults ...func(chaos)) {
	t.Helper()
	for seed := range *chaosRuns {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			c := chaos{t, newUser(t), rand.New(rand.NewPCG(uint64(seed), 0))}
			faults[seed%len(faults)](c)
			requireGone(t, c.User)
		})
	}
}

// pause is as likely to last from 0.1 to 1 ms as from 10 to 100, so that it
// reaches every phase of a command on a fast machine and a slow one.
func (c chaos) pause() {
	time.Sleep(100 * time.Microsecond << c.random.IntN(11) * time.Duration(100+c.random.IntN(100)) / 200)
}

func (c chaos) anySignal() syscall.Signal {
	return []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}[c.random.IntN(3)]
}

// beforeHandlers is the exit code of a process that a signal ended before it ran any of our code.
const beforeHandlers = -1

func (c chaos) exits(p *testkit.Process, codes ...int) {
	c.Helper()
	start := time.Now()
	r := p.Wait().Lacks("panic:", "goroutine ", "DATA RACE")
	if !slices.Contains(codes, r.Code) || time.Since(start) > testkit.Patience {
		c.Errorf("exit %d after %s, want one of %v: %s", r.Code, time.Since(start), codes, r.Stderr)
	}
}

// ends is exits for a run that makes one call.
func (c chaos) ends(p *testkit.Process, codes ...int) {
	c.Helper()
	c.exits(p, codes...)
	if log, _ := os.ReadFile(filepath.Join(c.Dir, "received.jsonl")); strings.Count(string(log), `"tools/call"`) > 1 {
		c.Errorf("the call was sent twice:\n%s", log)
	}
}

func (c chaos) era() string { return []string{"stateless", "stateful"}[c.random.IntN(2)] }

func (c chaos) killServer() {
	p := c.Start("call", awkwardWith(c.era()), "progress", "steps=1")
	var pid int
	testkit.Eventually(func() bool {
		noted, _ := os.ReadFile(filepath.Join(c.Dir, "pids"))
		_, err := fmt.Sscanln(string(noted), &pid)
		return err == nil
	})
	c.pause()
	_ = syscall.Kill(pid, syscall.SIGKILL)
	c.ends(p, 0, 3)
}

func (c chaos) interruptCall() {
	p := c.Start("call", "progress", "steps=1", "--", "sh", "-c", awkwardWith(c.era())+"; true")
	c.pause()
	p.Signal(c.anySignal())
	c.ends(p, 0, 130, beforeHandlers)
}

func (c chaos) interruptProxy() {
	proxy := c.Start("serve", awkwardWith(c.era()), "--http", "0")
	p := c.Start("call", proxy.URL(), "progress", "steps=1")
	c.pause()
	proxy.Signal(c.anySignal())
	c.ends(proxy, 0)
	c.ends(p, 0, 1, 3)
}

// cutConnection passes on a random number of the server's bytes, then hangs up once.
func (c chaos) cutConnection() {
	w := newWeb(c.T, webCall.usual, c.era())
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		c.Fatal(err)
	}
	defer listener.Close()
	budget := c.random.Int64N(2200)
	var cut sync.Once
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			allowed := int64(1 << 30)
			cut.Do(func() { allowed = budget })
			go func() {
				defer near.Close()
				if far, err := net.Dial("tcp", strings.TrimPrefix(w.URL, "http://")); err == nil {
					defer far.Close()
					go func() { _, _ = io.Copy(far, near) }()
					_, _ = io.CopyN(near, far, allowed)
				}
			}()
		}
	}()
	c.ends(c.Start("call", "http://"+listener.Addr().String(), "echo"), 0, 3)
	if calls := len(w.headers("tools/call")); calls > 1 {
		c.Errorf("the call was sent %d times", calls)
	}
}

func (c chaos) interruptREPL() {
	term := c.Terminal(awkwardWith(c.era()))
	if c.random.IntN(4) > 0 {
		term.Expect("mcp> ").Type([]string{"progress steps=1\r", "ask\r", "call e\t", "\x12ec"}[c.random.IntN(4)])
	}
	c.pause()
	term.Signal([]syscall.Signal{syscall.SIGTERM, syscall.SIGHUP}[c.random.IntN(2)])
	c.ends(term.Process, 130, beforeHandlers)
	const cooked = unix.ICANON | unix.ECHO | unix.ISIG
	modes, err := unix.IoctlGetTermios(int(term.Device.Fd()), unix.TCGETS)
	if err != nil || modes.Lflag&cooked != cooked {
		c.Errorf("the terminal was left raw: %v", err)
	}
}

func (c chaos) killWhileSavingConfig() {
	c.User.Run("servers", "add", "first", "demo").Exit(0)
	p := c.Start("servers", "add", "second", "demo")
	c.pause()
	p.Signal(syscall.SIGKILL)
	c.ends(p, 0, beforeHandlers)
	c.User.Run("servers", "add", "third", "demo").Exit(0)
	c.User.Run("servers").Exit(0).Out("first", "third").Lacks("warning")
}

func (c chaos) killWhileRefreshing() {
	site := newLoginSite(c.T)
	c.Env = append(c.Env, "APP="+loginClientSecret)
	site.change(func() { site.life = 5 }) // short enough to be renewed by every command
	c.User.Run("login", site.URL, "--client-id", "app", "--client-credentials", "--client-secret-env", "APP").Exit(0)
	p := c.Start("call", site.URL, "hello")
	c.pause()
	p.Signal(syscall.SIGKILL)
	c.ends(p, 0, beforeHandlers)
	stored, _ := os.ReadFile(loginFiles(c.User)[0])
	if _, err := rawjson.ParseBytes(stored); err != nil {
		c.Errorf("the login is half written: %v", err)
	}
	c.User.Run("call", site.URL, "hello").Prints("hello\n")
}

// startGateway serves a group of the kept server db and a plain one, and sends a call to each.
func (c chaos) startGateway() *hostSession {
	c.User.Run("servers", "add", "db", awkwardWith(c.era()), "--keep").Exit(0)
	c.User.Run("servers", "add", "plain", awkwardWith(c.era(), "deaf")).Exit(0)
	c.User.Run("servers", "group", "work", "db", "plain").Exit(0)
	gateway := startHostSession(c.T, c.User, "2025-11-25", "work")
	for _, member := range []string{"db", "plain"} {
		gateway.send("tools/call", `{"name":"`+member+`__progress","arguments":{"steps":1,"tag":"to-`+member+`"}}`)
	}
	return gateway
}

// awaitKeeper returns the process id of the keeper, as soon as it listens.
func (c chaos) awaitKeeper() (pid int) {
	found := testkit.Eventually(func() bool {
		paths, _ := filepath.Glob(filepath.Join(c.Dir, "../home/mcpry/running/*.json"))
		for _, path := range paths {
			data, _ := os.ReadFile(path)
			description, _ := rawjson.ParseBytes(data)
			pid = int(description.Get("pid").Int())
		}
		return pid != 0
	})
	if !found {
		c.Fatal("no keeper was started")
	}
	return pid
}

func (c chaos) killMember() {
	gateway := c.startGateway()
	if !testkit.Eventually(func() bool { return len(startedPIDs(c.User)) >= 2 }) {
		c.Fatal("the members were not started")
	}
	pid, _ := strconv.Atoi(startedPIDs(c.User)[c.random.IntN(2)])
	c.pause()
	_ = syscall.Kill(pid, syscall.SIGKILL)
	c.recovers(gateway)
}

func (c chaos) killKeeper() {
	gateway := c.startGateway()
	keeper := c.awaitKeeper()
	c.pause()
	_ = syscall.Kill(keeper, []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM}[c.random.IntN(2)])
	c.recovers(gateway)
}

func (c chaos) killGateway() {
	gateway := c.startGateway()
	c.pause()
	gateway.Signal([]syscall.Signal{syscall.SIGKILL, c.anySignal()}[c.random.IntN(2)])
	c.endsGateway(gateway, 0, 130, beforeHandlers)
}

// recovers requires a reply to both calls, and that both members work again. One more call to each may fail,
// since it can be on its way before the death is seen.
func (c chaos) recovers(gateway *hostSession) {
	gateway.Await(`"id":2,`)
	gateway.Await(`"id":3,`)
	for _, tool := range []string{"db__count", "plain__count"} {
		if strings.Contains(gateway.call(tool), `"result"`) {
			continue
		}
		if reply := gateway.call(tool); !strings.Contains(reply, `"result"`) {
			c.Errorf("%s did not recover: %s", tool, reply)
		}
	}
	_ = gateway.input.Close()
	c.endsGateway(gateway, 0)
}

// endsGateway also requires that the kept server can still be used and stopped, and that no keeper is left.
func (c chaos) endsGateway(gateway *hostSession, codes ...int) {
	c.exits(gateway.Process, codes...)
	c.User.Run("call", "db", "count").Exit(0)
	appendLine(filepath.Join(c.Dir, "pids"), strconv.Itoa(c.awaitKeeper()))
	c.User.Run("down", "db").Exit(0)
	for _, tag := range []string{"to-db", "to-plain"} {
		if log := c.Read("received.jsonl"); strings.Count(log, tag) > 1 {
			c.Errorf("a call was sent twice:\n%s", log)
		}
	}
	if !testkit.Within(testkit.Grace, func() bool { return c.processesHere() == nil }) {
		c.Errorf("these were left running: %v", c.processesHere())
	}
}

// processesHere finds the processes in this run's folder, such as a keeper that never announced itself.
func (c chaos) processesHere() (pids []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if folder, _ := os.Readlink(link); folder == c.Dir {
			pids = append(pids, filepath.Base(filepath.Dir(link)))
		}
	}
	return pids
}

func TestServerThatIgnoresEOFEndsWithAKilledMcpry(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells a process of its parent's death")
	}
	u := newUser(t)
	p := u.Start("call", awkwardWith("deaf"), "hang", "-v")
	p.Await("-> tools/call")
	p.Signal(syscall.SIGKILL)
	p.Wait()
	requireGone(t, u)
}
