//go:build !windows

package transport

import (
	"io"
	"syscall"
)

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
