package transport

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// widen lets a server write a large reply without waiting for us every 64 KiB.
func widen(pipe *os.File) { _, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, 1<<20) }

// endWithUs reaches a server that ignores its input's end, even when mcpry is killed.
func endWithUs(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGTERM }

// onlyZombiesIn reports whether a process group has ended, but is not yet reaped. TERM ends a launcher such as npx
// before its child, which then falls to the init process, and that of a container may reap late or never.
func onlyZombiesIn(group int) bool {
	members := membersOf(group)
	return members != nil && !slices.ContainsFunc(members, func(process string) bool { return !isIn(process, "Z") })
}

// terminateUnlessWriting sends TERM only if no process has a file open for writing. A server that saves its state as
// it exits has emptied that file by then. The group is stopped meanwhile, so that it cannot open one behind our back.
func (t *processTree) terminateUnlessWriting() (sent bool) {
	t.signal(syscall.SIGSTOP)
	defer t.signal(syscall.SIGCONT)
	members, deadline := membersOf(t.group), time.Now().Add(grace)
	for slices.ContainsFunc(members, isRunning) && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
	mayWrite := func(process string) bool { return isRunning(process) || hasFileToWrite(process) }
	return members != nil && !slices.ContainsFunc(members, mayWrite) && t.signal(syscall.SIGTERM)
}

// membersOf returns the folders in /proc of a group's processes.
func membersOf(group int) (processes []string) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, notProcess := strconv.Atoi(entry.Name())
		if itsGroup, _ := unix.Getpgid(pid); notProcess == nil && itsGroup == group {
			processes = append(processes, "/proc/"+entry.Name())
		}
	}
	return processes
}

// isIn reports whether a process or thread is in one of these states, such as T for stopped and Z for zombie.
func isIn(folder, states string) bool {
	status, _ := os.ReadFile(folder + "/status")
	_, state, _ := strings.Cut(string(status), "\nState:\t")
	return strings.IndexAny(state, states) == 0
}

func isRunning(process string) bool {
	threads, _ := filepath.Glob(process + "/task/*")
	return slices.ContainsFunc(threads, func(thread string) bool { return !isIn(thread, "TZ") })
}

func hasFileToWrite(process string) bool {
	links, err := os.ReadDir(process + "/fd")
	return err != nil && !isIn(process, "Z") || slices.ContainsFunc(links, func(entry os.DirEntry) bool {
		path := process + "/fd/" + entry.Name()
		var link, file unix.Stat_t // a link's mode is that in which its file was opened
		return unix.Lstat(path, &link) != nil || unix.Stat(path, &file) != nil ||
			link.Mode&unix.S_IWUSR != 0 && file.Mode&unix.S_IFMT == unix.S_IFREG
	})
}
