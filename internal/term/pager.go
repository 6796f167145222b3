package term

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/charmbracelet/x/ansi"
	"github.com/kballard/go-shellquote"
	"golang.org/x/term"

	"mcpry/internal/sys/interrupt"
)

// Page calls show, and puts what it writes through the user's pager if that is taller than the terminal. It holds
// the keyboard meanwhile, so a question waits. If someone else is reading the keyboard, nothing is paged.
func (c *Console) Page(ctx context.Context, show func()) {
	if !c.Out.redraws {
		show()
		return
	}
	select {
	case c.keyboard <- struct{}{}:
		defer func() { <-c.keyboard }()
	default:
		show()
		return
	}
	var shown, later bytes.Buffer
	restore := c.Divert(&shown)
	show()
	c.Divert(&later) // a server's log must not draw over the pager
	text := shown.String()
	wasPaged := overflows(c.Out.terminal, text) && runPager(ctx, c.Out.terminal, text)
	restore()
	if !wasPaged {
		c.Out.write(text)
	}
	c.Out.write(later.String())
}

func overflows(terminal *os.File, text string) bool {
	width, height, _ := term.GetSize(int(terminal.Fd()))
	if width == 0 || height == 0 {
		return false
	}
	for line := range strings.Lines(text) {
		height -= 1 + max(ansi.StringWidth(line)-1, 0)/width
		if height < 1 { // the next prompt needs a row
			return true
		}
	}
	return false
}

// runPager reports whether the text has been seen. A pager that is missing or fails has not shown it.
func runPager(ctx context.Context, terminal *os.File, text string) bool {
	line, isSet := os.LookupEnv("PAGER")
	if !isSet {
		line = "less"
	}
	words, _ := shellquote.Split(line)
	if len(words) == 0 {
		return false
	}
	_, end := interrupt.Scope(ctx) // Ctrl-C is the pager's to handle
	defer end()
	pager := exec.CommandContext(ctx, words[0], words[1:]...)
	pager.Cancel = func() error { return pager.Process.Signal(syscall.SIGTERM) } // it has a terminal to put back
	// As under git, less shows colours and leaves the text on the screen, unless the user has set LESS.
	pager.Env = append([]string{"LESS=FRX"}, os.Environ()...)
	pager.Stdin, pager.Stdout, pager.Stderr = strings.NewReader(text), terminal, terminal
	return pager.Run() == nil || ctx.Err() != nil
}
