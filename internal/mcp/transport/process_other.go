//go:build !linux

package transport

import (
	"os"
	"syscall"
)

func widen(*os.File) {}

func endWithUs(*syscall.SysProcAttr) {}

func onlyZombiesIn(int) bool { return false }

// terminateUnlessWriting does nothing, since only Linux tells what a process has open.
func (*processTree) terminateUnlessWriting() bool { return false }
