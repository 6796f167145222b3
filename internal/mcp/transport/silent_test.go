package transport

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mcpry/internal/mcp/wire"
)

func TestASilentProgramIsToldOfURL(t *testing.T) {
	for name, c := range map[string]struct {
		guess          StdioGuess
		answers, warns bool
	}{
		"silent":   {warns: true},
		"answered": {answers: true},
		"patient":  {guess: StdioGuess{Patient: true}},
		"declared": {guess: StdioGuess{IsDeclared: true}},
	} {
		synctest.Test(t, func(t *testing.T) {
			warnings := make(chan string, 2)
			c.guess.Command = &Command{Label: "server.ts"}
			w := &addressWatch{StdioGuess: &c.guess, tap: func(e wire.Event) { warnings <- e.Text }}
			w.observe(wire.Event{Kind: wire.Sent})
			if c.answers {
				w.observe(wire.Event{Kind: wire.Received})
			}
			time.Sleep(time.Minute)
			synctest.Wait()
			close(warnings)
			if got := <-warnings; strings.Contains(got, "add --url") != c.warns {
				t.Errorf("%s: the warning is %q", name, got)
			}
		})
	}
}
