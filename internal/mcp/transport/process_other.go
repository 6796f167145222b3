//go:build !linux

package transport

import (
	"os"
	"syscall"
)

func widen(*os.File) {}

func endWithUs(*syscall.SysProcAttr) {}
