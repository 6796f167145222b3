//go:build !windows

package transport

import (
	"io"
	"os/exec"
	"syscall"
	"time"
)

// processTree is a server and its children, as a process group. That also
// keeps the terminal's Ctrl-C from them.
type processTree struct{ group int }

func startTree(cmd *exec.Cmd) (*processTree, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	endWithUs(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &processTree{cmd.Process.Pid}, nil
}

func (t *processTree) signal(sig syscall.Signal) (reached bool) {
	return syscall.Kill(-t.group, sig) == nil
}

func (t *processTree) terminate() { t.signal(syscall.SIGTERM) }
func (t *processTree) kill()      { t.signal(syscall.SIGKILL) }

// sweep ends whatever the server left behind.
func (t *processTree) sweep(limit time.Duration) {
	deadline := time.Now().Add(limit)
	for alive := t.signal(syscall.SIGTERM); alive; alive = t.signal(0) {
		if time.Now().After(deadline) || onlyZombiesIn(t.group) {
			t.kill()
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// writeNow writes as much as a pipe or socket takes in one system call.
func writeNow(w io.Writer, data []byte) (n int) {
	if conn, ok := w.(syscall.Conn); ok {
		if raw, err := conn.SyscallConn(); err == nil {
			_ = raw.Write(func(fd uintptr) (done bool) {
				n, _ = syscall.Write(int(fd), data) // the queue's writer meets any error again
				return true
			})
		}
	}
	return max(n, 0)
}
