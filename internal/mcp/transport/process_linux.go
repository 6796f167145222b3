package transport

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// widen lets a server write a large reply without waiting for us every 64 KiB.
func widen(pipe *os.File) { _, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, 1<<20) }

// endWithUs reaches a server that ignores its input's end, even when mcpry is killed.
func endWithUs(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGTERM }
