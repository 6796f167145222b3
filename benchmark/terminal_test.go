//go:build benchmark && linux

package benchmark

import (
	"bytes"
	"os"
	"testing"
	"time"

	"github.com/creack/pty"

	"mcpry/internal/testkit"
)

// screen is mcpry on a pseudo-terminal, read without the polling that tests can afford.
type screen struct {
	b      *testing.B
	master *os.File
	unread []byte
}

func onTerminal(b *testing.B, u *testkit.User, args ...string) (_ *screen, stop func()) {
	cmd := u.Command("mcpry", args...)
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	if err != nil {
		b.Fatal(err)
	}
	return &screen{b: b, master: master}, func() { _, _ = master.Close(), cmd.Wait() }
}

// until types keys, and returns the time until a text shows.
func (s *screen) until(keys, text string) time.Duration {
	start := time.Now()
	_, _ = s.master.WriteString(keys)
	for chunk := make([]byte, 64<<10); ; {
		if _, after, found := bytes.Cut(s.unread, []byte(text)); found {
			s.unread = after
			return time.Since(start)
		}
		n, err := s.master.Read(chunk)
		if err != nil {
			s.b.Fatalf("the terminal never showed %q: %v", text, err)
		}
		s.unread = append(s.unread[max(0, len(s.unread)-len(text)):], chunk[:n]...)
	}
}

// sayDone prints a word that does not show while it is typed.
const sayDone = `echo {"message":"\u0044one"}` + "\r"

func BenchmarkTerminal(b *testing.B) {
	u := testkit.NewUser(b)
	const rounds = 9
	var names []string
	times := map[string][]time.Duration{}
	note := func(name string, d time.Duration) {
		if times[name] == nil {
			names = append(names, name)
		}
		times[name] = append(times[name], d)
	}
	for range rounds {
		s, stop := onTerminal(b, u, "repl", server+" 5000", "-v")
		s.until("", "* connected")
		note("first prompt, after the server is ready", s.until("", "mcp> "))
		stop()

		s, stop = onTerminal(b, u, "repl", server+" 5000")
		s.until("", "mcp> ")
		s.until(sayDone, "Done") // by now the list has been read
		s.until("call ", "call ")
		note("Tab after `call`, 5,000 tools", s.until("\t", "tool_10"))
		s.until("\x03", "mcp> ")
		note("`tools`, 5,000 tools", s.until("tools\r", "table 4999"))
		s.until("", "mcp> ")
		note("4 MiB of escapes and non-ASCII", s.until("big kind=escapes mib=4\r"+sayDone, "Done"))
		stop()
	}
	heading("on a terminal", "ms")
	for _, name := range names {
		row("%s | %s", name, figure(outcome{times: times[name]}.milliseconds()))
	}
}
