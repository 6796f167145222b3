//go:build !windows

package term

import "os"

const keyboardDevice = "/dev/tty"

func enableEscapes(*os.File) bool { return true }
