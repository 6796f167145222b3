package transport

import (
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAGroupOfZombiesHasEnded(t *testing.T) {
	cmd := exec.Command("sleep", "60")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Skip(err)
	}
	defer func() { _ = cmd.Wait() }()
	pid := cmd.Process.Pid
	if onlyZombiesIn(pid) {
		t.Error("a running process counts as ended")
	}
	_ = cmd.Process.Kill()
	for unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil) == unix.EINTR {
		continue
	}
	if !onlyZombiesIn(pid) {
		t.Error("a process that has ended, and is not yet reaped, counts as running")
	}
}
