package term

import (
	"os"

	"golang.org/x/sys/windows"
)

const keyboardDevice = "CONIN$"

// enableEscapes turns on the console's handling of ANSI sequences.
func enableEscapes(f *os.File) bool {
	var mode uint32
	handle := windows.Handle(f.Fd())
	return windows.GetConsoleMode(handle, &mode) == nil &&
		windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

func discardTyped(fd int) error { return windows.FlushConsoleInputBuffer(windows.Handle(fd)) }
