package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	"mcpry/internal/testkit"
)

// inBothEras runs a test on the demo with the flags that pin each era.
func inBothEras(
	t *testing.T, test func(t *testing.T, u *testkit.User, demo func(command string, args ...string) []string),
) {
	t.Parallel()
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			test(t, newUser(t), func(command string, args ...string) []string {
				return append([]string{command, "demo", "--protocol", revision}, args...)
			})
		})
	}
}

func TestElicitation(t *testing.T) {
	inBothEras(t, func(_ *testing.T, u *testkit.User, demo func(string, ...string) []string) {
		u.Run(demo("call", "ask_name", "--answer", "name=Ada")...).Prints("Hello, Ada!\n")
		u.Run(demo("call", "ask_name")...).Exit(0).Out("decline").Err("--answer name=")
		r := u.Run(demo("call", "ask_name", "--answer", "name=Ada", "--answer", "greeting=Yo")...).
			Err("expected one of")
		if r.Code == 0 {
			t.Error("a wrong answer gave exit 0")
		}
		u.Terminal(demo("call", "ask_name")...).Expect("demo asks:", "name*").Type("\r").Expect("required", "name*").
			Type("Zoë\r").
			Expect("2) Bonjour", "[Hello]").Type("Yo\r").Expect("expected one of").Type("2\r").
			Expect("Send this").Type("yy\r").Expect("Send this").Type("\r").Expect("Bonjour, Zoë!").Wait().Exit(0)
		u.Terminal(demo("call", "ask_name")...).Expect("name*").Type("\x04").Expect("(cancel)")
		u.Terminal(demo("call", "ask_name")...).Expect("name*").Type("\x03").Wait().Exit(130)
	})
}

func TestWaitingForTheUserIsNoTimeout(t *testing.T) {
	term := newUser(t).Terminal("call", awkwardProgram, "ask", "--timeout", "1s")
	term.Expect("  | Who?\n  | Send this answer?", "name*") // the server's words cannot pass for a prompt
	// The time itself is under test: it must pass the timeout.
	time.Sleep(1500 * time.Millisecond)
	term.Type("Ada\r").Expect("[30]").Type("-1\r").Expect("minimum").Type("\r").Expect("tea").Type("\r").
		Expect("Send this").Type("y\r")
	term.Expect(`{ "action": "accept", "content": { "name": "Ada", "age": 30 } }`).Wait().Exit(0)
}

func TestSamplingWithoutAModel(t *testing.T) {
	inBothEras(t, func(_ *testing.T, u *testkit.User, demo func(string, ...string) []string) {
		u.Run(demo("call", "summarize", "text=long", "--reply", "short")...).Prints("short\n")
		u.Run(demo("call", "summarize", "text=long")...).Exit(1).Err("--reply")
		u.Terminal(demo("call", "summarize", "text=long")...).Expect("system:", "user:", "| long", "Type its reply").
			Type("brief\r").Expect("brief", "brief").Wait().Exit(0)
	})
}

func TestWatch(t *testing.T) {
	inBothEras(t, func(_ *testing.T, u *testkit.User, demo func(string, ...string) []string) {
		u.Run(demo("call", "count_slowly", "to=1", "--log-level", "info")...).Exit(0).Err("[info] demo: counted 1")
		p := u.Start(demo("watch", "clock://now")...)
		p.Await("resource updated: clock://now")
		p.Signal(os.Interrupt)
		p.Wait()
	})
}

func TestRoundsAreBounded(t *testing.T) {
	u := newUser(t)
	u.Run("call", awkwardWith("stateless"), "nag", "--answer", "name=x", "--max-rounds", "3").Exit(1).
		Err("--max-rounds")
	requireReceived(t, u,
		`"requestState":"s","inputResponses":{"q":{"action":"accept","content":{"name":"x","age":30}}}`, 3)
}

func TestTasks(t *testing.T) {
	t.Parallel()
	for _, era := range []string{"stateless", "stateful"} {
		t.Run(era, func(t *testing.T) {
			u, server := newUser(t), awkwardWith(era)
			u.Run("call", server, "job", "kind=ok").Prints("job done\n")
			u.Run("call", server, "job", "kind=fails").Exit(1).Err("job failed")
			u.Run("call", server, "job", "kind=forever", "--max-time", "1s").Exit(4)
			requireReceived(t, u, `"tasks/cancel"`, 1)
			if strings.HasSuffix(era, "less") {
				u.Run("call", server, "job", "kind=asks", "--answer", "name=Ada").Prints("job done\n")
				requireReceived(t, u, `"taskId":"asks","inputResponses":{"q":{"action":"accept"`, 1)
			}
		})
	}
}

func TestCancelledQuestionIsNotShownAgain(t *testing.T) {
	inBothEras(t, func(t *testing.T, u *testkit.User, demo func(string, ...string) []string) {
		const times = 10 // the report of the cancelling races with the question's end
		term := u.Terminal(demo("repl")...)
		for range times {
			term.Expect("mcp> ").Type("ask_name\r").Expect("name*").Type("\x03").Expect("cancelled")
		}
		if screen := term.Expect("mcp> ").Screen.String(); strings.Count(screen, "name*") != times {
			t.Errorf("a question was repeated:\n%s", screen)
		}
	})
}
