//go:build !windows

package lineedit

import (
	"os"
	"os/signal"
	"time"

	"github.com/charmbracelet/x/termios"
	"golang.org/x/sys/unix"
)

// makeRaw changes only how keys are read. Output stays as it is, for the sake
// of whoever else writes to the terminal, such as tee.
func makeRaw(fd int) error {
	modes, err := termios.GetTermios(fd)
	if err != nil {
		return err
	}
	inSpeed, outSpeed := uint32(modes.Ispeed), uint32(modes.Ospeed) //nolint:unconvert // they are wider on macOS
	return termios.SetTermios(fd, inSpeed, outSpeed, nil,
		map[termios.I]bool{termios.ICRNL: false, termios.IXON: false}, nil, nil,
		map[termios.L]bool{termios.ICANON: false, termios.ECHO: false, termios.ISIG: false, termios.IEXTEN: false})
}

func typedAhead(fd int) bool {
	var readable unix.FdSet
	readable.Set(fd)
	n, _ := unix.Select(fd+1, &readable, nil, nil, &unix.Timeval{})
	return n > 0
}

func notifyResize(c chan<- os.Signal) { signal.Notify(c, unix.SIGWINCH) }

// suspend does what Ctrl-Z does outside raw mode, and returns after fg.
func suspend() {
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, unix.SIGCONT)
	defer signal.Stop(resumed)
	_ = unix.Kill(0, unix.SIGTSTP)
	select {
	case <-resumed:
	case <-time.After(200 * time.Millisecond): // with no shell to return to, the signal is dropped
	}
}
