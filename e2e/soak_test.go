//go:build linux

package e2e

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcpry/internal/testkit"
)

var soakCalls = flag.Int("soak", 10_000, "how many calls TestSoak sends through each relay")

// footprint is what a process holds.
type footprint struct{ residentMB, descriptors int }

func footprintOf(t *testing.T, pid int) footprint {
	t.Helper()
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	resident := regexp.MustCompile(`VmRSS:\s*(\d+)`).FindSubmatch(status)
	if err != nil || resident == nil {
		t.Fatalf("process %d is gone", pid)
	}
	kilobytes, _ := strconv.Atoi(string(resident[1]))
	return footprint{kilobytes >> 10, len(descriptors)}
}

// TestSoak sends calls through serve, a group and up from ten clients in turn, and
// compares what the relay holds after the first and after the last.
func TestSoak(t *testing.T) {
	t.Parallel()
	server := awkwardWith("unlogged")
	for name, args := range map[string][]string{
		"serve": {"serve", server, "--http", "0"},
		"group": {"serve", server, "demo", "--http", "0"},
		"up":    {"up", server, "--name", "w", "--foreground"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.Env = append(u.Env, "GOGC=100") // or a short run ends while the heap still grows to its floor
			u.Lifetime = 15 * time.Minute
			relay := u.Start(args...)
			address := strings.TrimSpace(relay.Await(`(@w|http://\S+)\s`))
			tool := "echo"
			if name == "group" {
				tool = awkwardProgram + "__echo"
			}
			var first, last footprint
			for round := range 10 {
				u.Run("bench", address, tool, "-c", "10", "-n", strconv.Itoa(*soakCalls/10)).Exit(0)
				if round == 0 {
					first = footprintOf(t, relay.Cmd.Process.Pid)
				}
			}
			const slackMB = 32 // a leak of 40 bytes a call passes it at a million
			if !testkit.Within(testkit.Grace, func() bool {
				last = footprintOf(t, relay.Cmd.Process.Pid)
				return last.residentMB <= first.residentMB+slackMB && last.descriptors <= first.descriptors
			}) {
				t.Errorf("it grew from %+v to %+v", first, last)
			}
			relay.Signal(syscall.SIGQUIT) // Go then lists its goroutines
			dump := relay.Wait().Stderr
			goroutines := strings.Count(dump, "\ncreated by mcpry/") + strings.Count(dump, "\ncreated by net/")
			t.Logf("%+v, then %+v and %d goroutines", first, last, goroutines)
			if goroutines == 0 || goroutines > 15 {
				t.Errorf("%d goroutines are left", goroutines)
			}
		})
	}
}
