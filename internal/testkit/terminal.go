package testkit

import (
	"bytes"
	"os"
	"runtime"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
)

// Terminal is mcpry running on a pseudo-terminal.
type Terminal struct {
	*Process
	Screen Buffer   // every byte written to the terminal
	Device *os.File // the program's end, for reading its modes
	master *os.File
	seen   int // how much of the text Expect has passed
}

// Terminal starts mcpry on a terminal of 100 columns. It skips the test on Windows.
func (u *User) Terminal(args ...string) *Terminal {
	u.t.Helper()
	if runtime.GOOS == "windows" {
		u.t.Skip("needs a pseudo-terminal")
	}
	master, device, err := pty.Open()
	if err == nil {
		err = pty.Setsize(master, &pty.Winsize{Rows: 40, Cols: 100})
	}
	if err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { _, _ = device.Close(), master.Close() })
	cmd := u.Command("mcpry", args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = device, device, device, ownTerminal()
	term := &Terminal{Process: u.StartCommand(cmd), Device: device, master: master}
	go term.read()
	return term
}

func (term *Terminal) read() {
	chunk := make([]byte, 32<<10)
	for {
		n, err := term.master.Read(chunk)
		if err != nil {
			return
		}
		_, _ = term.Screen.Write(chunk[:n])
		for range bytes.Count(chunk[:n], []byte(ansi.RequestCursorPositionReport)) {
			_, _ = term.master.WriteString(ansi.CursorPositionReport(1, 1))
		}
	}
}

// Type sends keys. "\r" is Enter, "\x03" Ctrl-C and "\x04" Ctrl-D.
func (term *Terminal) Type(keys string) *Terminal {
	_, _ = term.master.WriteString(keys)
	return term
}

// Text returns all that was written, without escape sequences.
func (term *Terminal) Text() string {
	return strings.ReplaceAll(ansi.Strip(term.Screen.String()), "\r", "")
}

// Expect waits for each text in turn, after what earlier calls have seen.
func (term *Terminal) Expect(texts ...string) *Terminal {
	term.t.Helper()
	for _, text := range texts {
		if !Eventually(func() bool { return strings.Contains(term.Text()[term.seen:], text) }) {
			term.t.Fatalf("the terminal never showed %q after %d bytes of:\n%s", text, term.seen, term.Text())
		}
		term.seen += strings.Index(term.Text()[term.seen:], text) + len(text)
	}
	return term
}
