package lineedit

import (
	"os"

	"golang.org/x/term"
)

func makeRaw(fd int) error {
	_, err := term.MakeRaw(fd)
	return err
}

func typedAhead(int) bool { return false }

// Windows has neither signal. A new size is noticed at the next key.
func notifyResize(chan<- os.Signal) {}
func suspend()                      {}
