//go:build !linux

package transport

import (
	"os"
	"syscall"
)

func widen(*os.File) {}

func endWithUs(*syscall.SysProcAttr) {}

func onlyZombiesIn(int) bool { return false }
