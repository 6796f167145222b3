//go:build !linux && !windows

package term

import "golang.org/x/sys/unix"

func discardTyped(fd int) error { return unix.IoctlSetPointerInt(fd, unix.TIOCFLUSH, unix.TCIFLUSH) }
