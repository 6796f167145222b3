//go:build !windows

package transport

import (
	"os/exec"
	"syscall"
)

// endWhenOrphaned ends the tree even if mcpry is killed outright. A server on HTTP does not notice that its input
// has closed, so a shell joins its group and notices for it. Where there is no shell, only that is lost.
func (t *processTree) endWhenOrphaned() {
	guard := exec.Command("/bin/sh", "-c", `read line; trap '' TERM; kill -s TERM 0; sleep 2; kill -s KILL 0`)
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: t.group}
	if _, err := guard.StdinPipe(); err != nil {
		return
	}
	if err := guard.Start(); err == nil {
		go func() { _ = guard.Wait() }()
	}
}
