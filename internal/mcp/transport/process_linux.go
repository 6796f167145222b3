package transport

import (
	"bytes"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// widen lets a server write a large reply without waiting for us every 64 KiB.
func widen(pipe *os.File) { _, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, 1<<20) }

// endWithUs reaches a server that ignores its input's end, even when mcpry is killed.
func endWithUs(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGTERM }

// onlyZombiesIn reports whether a process group has ended, but is not yet reaped. TERM ends a launcher such as npx
// before its child, which then falls to the init process, and that of a container may reap late or never.
func onlyZombiesIn(group int) bool {
	found := false
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, notProcess := strconv.Atoi(entry.Name())
		if itsGroup, _ := unix.Getpgid(pid); notProcess != nil || itsGroup != group {
			continue
		}
		status, _ := os.ReadFile("/proc/" + entry.Name() + "/status")
		if !bytes.Contains(status, []byte("\nState:\tZ")) {
			return false
		}
		found = true
	}
	return found
}
