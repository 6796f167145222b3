//go:build !windows

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"reflect"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"golang.org/x/term"

	"mcpry/internal/testkit"
	"mcpry/internal/testkit/fakemodel"
)

const replPrompt = "mcp> "

// replTerminal fails on a race, whose report would otherwise pass as text on the screen.
func replTerminal(t *testing.T, u *testkit.User, args ...string) *testkit.Terminal {
	tty := u.Terminal(args...)
	t.Cleanup(func() {
		if strings.Contains(tty.Text(), "DATA RACE") {
			t.Error(tty.Text())
		}
	})
	return tty
}

func replReceived(t *testing.T, u *testkit.User, text string) {
	t.Helper()
	if !testkit.Eventually(func() bool { return strings.Contains(u.Read("received.jsonl"), text) }) {
		t.Fatalf("the server never received %s", text)
	}
}

func TestREPLAtATerminal(t *testing.T) {
	u := newUser(t)
	tty := replTerminal(t, u, "demo").Expect("Connected to mcp-demo-server", replPrompt)
	tty.Type("echo message=café東京x\x7f --jq '.content[0].text + \"!\"'\r").Expect("café東京!\n", replPrompt)
	tty.Type("dropped\x03").Expect("^C", replPrompt)
	tty.Type("call add_numbers {\"a\": 5,\r").Expect("... ").Type("\"b\": 3}\r").Expect("5 + 3 = 8", replPrompt)
	tty.Type("add_numbers a=1\r").Expect("b* (number): ").Type("2\r").Expect("1 + 2 = 3", replPrompt)
	tty.Type("echo\r").Expect("message* (string): ").Type("\x03").Expect("cancelled", replPrompt)
	tty.Type("\x1b[200~add_numbers a=2 b=2\rnope\radd_numbers {\r\"a\":3,\"b\":3}\x1b[201~\r").
		Expect("2 + 2 = 4", "unknown command", "3 + 3 = 6")
	tty.Type("count_slowly to=1\radd_numbers a=4 b=4\r\x04").Expect("Counted to 1.", "4 + 4 = 8").Wait().Exit(0)

	if info, err := os.Stat(replHistory(u)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the history is %v, %v", info, err)
	}
	tty = replTerminal(t, u, "demo").Expect(replPrompt)
	tty.Type("\x1b[A\r").Expect("4 + 4 = 8", replPrompt).Type("\x12\"a\": 5\r").Expect("5 + 3 = 8", replPrompt)
	tty.Type("QUIT\r").Wait().Exit(0)
}

func TestREPLCompletes(t *testing.T) {
	tty := replTerminal(t, newUser(t), "demo").Expect(replPrompt)
	tty.Type("re\t").Expect("resources", "Read a resource", "reload").Type("\x03").Expect("^C", replPrompt)
	tty.Type("call get_c\t\t").Expect("city=", "required", "units=")
	tty.Type("c\tLondon u\ti\t--jq .structuredContent.temperature\r").Expect("64.4\n", replPrompt)
	tty.Type("add_n\ta=1 b=1 --no\t\r").Expect("--no-validate", "1 + 1 = 2", replPrompt)
	tty.Type("read fi\t\r").Expect("Hello from the demo server!", replPrompt)
	tty.Type("read gr\t\tG\t\r").Expect("Hello, Grace!", replPrompt)
	tty.Type("prompt g\t\tAl\t\r").Expect("greeting for Alan.", replPrompt)
}

func TestREPLShowsTheShapeOfAMissingObject(t *testing.T) {
	u := newUser(t)
	server := chatServer(u, "s", `{"name":"add","inputSchema":{"required":["people"],"properties":{"people":
		{"type":"array","items":{"type":"object","required":["age"],"properties":{"age":{"const":7}}}}}}}`)
	replTerminal(t, u, "repl", server).Expect(replPrompt).Type("add\r").
		Expect("1) 7", "people.0.age*").Type("7\r").Expect("Add people.1?").
		Type("\r").Expect(`ran add {"people":[{"age":7}]}`)
}

func TestHelpFitsTheTerminal(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(t, chatCounting)
	for _, width := range []uint16{80, 45} {
		tty := replTerminal(t, testkit.NewUser(t), chatArgs(model, "chat", "repl", "demo")...).Expect(replPrompt)
		if err := pty.Setsize(tty.Device, &pty.Winsize{Rows: 40, Cols: width}); err != nil {
			t.Fatal(err)
		}
		tty.Type("help\r").Expect("Explore and call", replPrompt).Type("chat\r").Expect("You: ").
			Type("/help\r/tools\r").Expect("summarize", "You: ")
		for line := range strings.Lines(tty.Text()) {
			if strings.HasPrefix(line, "  ") && ansi.StringWidth(line) > int(width) {
				t.Errorf("%q is wider than %d columns", line, width)
			}
		}
	}
}

func TestREPLSurvivesInterruptsAndCrashes(t *testing.T) {
	u := newUser(t)
	tty := replTerminal(t, u, awkwardProgram).Expect(replPrompt)
	tty.Type("hang\r")
	replReceived(t, u, `"name":"hang"`)
	tty.Type("\x03").Expect("cancelled", replPrompt)
	replReceived(t, u, "notifications/cancelled")
	tty.Signal(os.Interrupt)
	tty.Type("count\r").Expect("\n1\n", replPrompt)

	tty.Type("job kind=forever &\rawait\r").Expect("[1] running").Type("\x03").Expect("the jobs go on", replPrompt)
	tty.Type("cancel\r").Expect("[1] cancelled", replPrompt)
	replReceived(t, u, "tasks/cancel")

	pid, _ := strconv.Atoi(strings.TrimSpace(u.Read("pids")))
	tty.Type("count").Expect("count")
	_ = syscall.Kill(pid, syscall.SIGKILL)
	tty.Expect("error:", "the next command connects again", replPrompt+"count").Type("\r").Expect("\n1\n", replPrompt)
	tty.Type("hang &\r").Expect("[2] started", replPrompt).Type("\x04").Wait().Exit(0)
}

func TestREPLWatchesInTheBackground(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			tty := replTerminal(t, newUser(t), "demo", "--protocol", revision).Expect(replPrompt)
			tty.Type("watch cl\t\r").Expect("watching", replPrompt).Type("reload\r").Expect("Connected", replPrompt)
			tty.Type("add_numbers a=5").Expect("a=5", "resource updated: clock://now\n"+replPrompt+"add_numbers a=5")
			tty.Type(" b=3\r").Expect("5 + 3 = 8", replPrompt)
			tty.Type("watch off\rcount_slowly to=6\r").Expect("watch is off", "Counted to 6.")
			if _, after, _ := strings.Cut(tty.Text(), "watch is off"); strings.Contains(after, "updated") {
				t.Errorf("the watch went on:\n%s", after)
			}
		})
	}
}

func TestREPLQuestionsFromJobs(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			tty := replTerminal(t, newUser(t), "demo", "--protocol", revision).Expect(replPrompt)
			tty.Type("ask_name &\rhalf").Expect("a question is waiting").Type("\x15").Expect("name* (string): ")
			tty.Type("Ada\r").Expect("greeting").Type("2\r").Expect("Send this").Type("\r").
				Expect("Bonjour, Ada!", "[1] done")
			tty.Type("summarize text=long &\r").Expect("Type its reply").Type("short\r").
				Expect("short\n", "short\n", "[2] done")
			tty.Type("ask_name &\r").Expect("name* (string): ").Type("\x03").Expect("[3] ", replPrompt)
			tty.Type("ask_name\r").Expect("name* (string): ").Type("\x04").Expect("(cancel)", replPrompt)
		})
	}
}

func TestREPLAndAModel(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		if question := r.Messages[len(r.Messages)-1].Text; question != "stall" {
			return fakemodel.Reply{Text: "You said " + question}
		}
		return fakemodel.Reply{Raw: func(w http.ResponseWriter, request *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"Half an answer "}}]}`+"\n\n")
			_ = http.NewResponseController(w).Flush()
			<-request.Context().Done()
		}}
	})
	tty := replTerminal(t, u, append([]string{"demo"}, model.Flags("chat")...)...).Expect(replPrompt)
	tty.Type("chat\rone\r").Expect("You said one", "You: ").Type("\x04").Expect(replPrompt)
	tty.Type("ask it's two &\r").Expect("You said it's two", "[1] done", replPrompt)
	tty.Type("ask stall\r").Expect("Half an").Type("\x03").Expect("answer", "\n", "cancelled", replPrompt)
}

func TestREPLWatchesTheSource(t *testing.T) {
	u := newUser(t)
	replFakeNode(t, u)
	u.Write("server.js", ". ./lib/start.js")
	u.Write("lib/start.js", "echo SyntaxError >&2; exit 1")
	tty := replTerminal(t, u, "server.js", "--watch").Expect("SyntaxError", replPrompt)
	for _, word := range []string{"first", "second"} {
		if err := os.Rename(u.Write("start.tmp", "exec "+awkwardProgram+" "+word), u.Dir+"/lib/start.js"); err != nil {
			t.Fatal(err)
		}
		tty.Expect("start.js changed", "Connected to awkward").Type("argv\r").Expect(word + "|")
	}
}

func TestREPLRestoresTheTerminalOnASignal(t *testing.T) {
	u := newUser(t)
	// This command leaves a terminal as it found it.
	untouched := u.Terminal("serve", "demo")
	want, err := term.GetState(int(untouched.Device.Fd()))
	if err != nil {
		t.Fatal(err)
	}
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGHUP} {
		tty := replTerminal(t, u, "demo").Expect(replPrompt).Type("half").Expect("half")
		if raw, _ := term.GetState(int(tty.Device.Fd())); reflect.DeepEqual(raw, want) {
			t.Fatal("the prompt did not change the modes")
		}
		tty.Signal(signal)
		tty.Wait().Exit(130)
		if got, err := term.GetState(int(tty.Device.Fd())); err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("%v left the modes %v, want %v", signal, got, want)
		}
	}
}

func TestREPLOnADumbTerminal(t *testing.T) {
	u := newUser(t)
	u.Env = append(u.Env, "TERM=dumb")
	tty := replTerminal(t, u, "demo").Expect(replPrompt)
	tty.Type("count_slowly to=1\r").Expect("Counted to 1.", replPrompt).Type("\x04").Wait().Exit(0)
	if screen := tty.Screen.String(); strings.Contains(screen, "\x1b") {
		t.Errorf("it was sent escape sequences: %q", screen)
	}
}
