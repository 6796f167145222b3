//go:build !windows

package lineedit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
	xterm "golang.org/x/term"
	"pgregory.net/rapid"

	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/sys/userdir"
	"mcpry/internal/term"
	"mcpry/internal/testkit"
)

// desk is an editor on a pseudo-terminal that answers no query.
type desk struct {
	*Editor
	t              *testing.T
	master, device *os.File
	output         testkit.Buffer
	width, height  int
}

func newDesk(t *testing.T, width, height int, options Options) *desk {
	t.Setenv("TERM", "xterm")
	master, device, err := pty.Open()
	if err == nil {
		err = pty.Setsize(master, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = device.Close(), master.Close() })
	options.Prompt = "mcp> "
	editor := New(term.NewConsole(device, device, device), options)
	d := &desk{Editor: editor, t: t, master: master, device: device, width: width, height: height}
	go func() { _, _ = io.Copy(&d.output, master) }()
	return d
}

// start reads a line in the background, and returns once the prompt shows.
func (d *desk) start(ctx context.Context) <-chan chunk {
	before := len(d.output.String())
	read := make(chan chunk, 1)
	go func() {
		text, err := d.ReadLine(ctx)
		read <- chunk{text, err}
	}()
	testkit.Eventually(func() bool { return strings.Contains(d.output.String()[before:], "\x1b[?2004hmcp> ") })
	return read
}

func (d *desk) press(typed string) *desk {
	_, _ = d.master.WriteString(typed)
	return d
}

func (d *desk) enter(typed, want string) {
	d.t.Helper()
	read := d.start(d.t.Context())
	d.press(typed)
	if got := <-read; got != (chunk{text: want}) {
		d.t.Errorf("%q gave %q, %v; want %q", typed, got.text, got.err, want)
	}
}

func (d *desk) shows(rows ...string) {
	d.t.Helper()
	var got string
	if !testkit.Eventually(func() bool {
		got = emulator(d.output.String(), d.width, d.height)
		return got == strings.Join(rows, "\n")
	}) {
		d.t.Fatalf("the screen shows\n%s\nwant\n%s", got, strings.Join(rows, "\n"))
	}
}

func TestKeys(t *testing.T) {
	d := newDesk(t, 0, 0, Options{Incomplete: Unfinished()})
	for _, c := range [][2]string{
		{"café 東京\x7f都\r", "café 東都"},
		{"bc\x1bOHa\x1b[4~d\x1b[D\x1b[3~\r", "abc"},
		{"one two\x17\x01\x19\r", "twoone "},
		{"dropped\x03kept\x1b[15~\r", "kept"},
		{"{\r\"a\":1\r}\r", "{\n\"a\":1\n}"},
		{"ab\x1b\rcd\x1b[AX\x1b[BY\r", "abX\ncdY"},
		{"\x1b[200~a\tb\rc\x1b[201~\r", "a\tb\nc"},
		{"\x12CAF\r", "café 東都"},
		{"\x12a\x12\x05!\r", "a\tb\nc!"},
		{"x\x12abc\x07\r", "x"},
		{"\x1b[Ay\r", "xy"},
		{"draft\x1b[A\x1b[A\x1b[B\x1b[B\x1b[B!\r", "draft!"},
		{"one two three\x1bb\x1bb\x0b\x01\x19\r", "two threeone "},
		{"one two three\x01\x1bf\x1bd\x05\x19\r", "one three two"},
		{"one two\x02\x02\x15\x06\x19\r", "wone to"},
		{"one two\x17three\x1f\x1f!\r", "one two!"},
		{"ae\u0301👍🏽\x7f\x02\x04\r", "a"},
		{"東京\x1b\rab\x1b[AX\r", "東X京\nab"},
	} {
		d.enter(c[0], c[1])
	}
}

func TestTypedAheadIsKept(t *testing.T) {
	d := newDesk(t, 80, 24, Options{})
	d.press("one\rtwo\r\x04").shows("one", "two", "|")
	second := New(d.console, Options{})
	for i, want := range []chunk{{text: "one"}, {text: "two"}, {err: io.EOF}} {
		if text, err := []*Editor{d.Editor, second}[i%2].ReadLine(t.Context()); (chunk{text, err}) != want {
			t.Errorf("line %d is %q, %v", i, text, err)
		}
	}
}

func TestOutputGoesAboveTheLine(t *testing.T) {
	d := newDesk(t, 12, 4, Options{})
	read := d.start(t.Context())
	d.press("abcdef東京xy\x02").shows("mcp> abcdef", "東京x|y")
	var writers sync.WaitGroup
	for _, stream := range []*term.Stream{d.console.Out, d.console.Err, d.console.Err} {
		writers.Go(func() { stream.Printf("note\n") })
	}
	writers.Wait()
	d.console.Out.Printf("in two ")
	d.console.Out.Printf("parts\n")
	d.shows("note", "note", "note", "in two parts", "mcp> abcdef", "東京x|y")
	d.press("\r").shows("note", "note", "note", "in two parts", "mcp> abcdef", "東京xy", "|")
	<-read
}

func TestAnEntryTallerThanTheScreen(t *testing.T) {
	d := newDesk(t, 10, 2, Options{})
	read := d.start(t.Context())
	d.press("aaaaabbbbbbbbbbccccccccccdddddddddd").shows("dddddddddd", "|")
	d.press("\x01").shows("mcp> |aaaaa", "bbbbbbbbbb")
	d.press("\r").shows("mcp> aaaaa", "bbbbbbbbbb", "cccccccccc", "dddddddddd", "|")
	<-read
}

func TestMenu(t *testing.T) {
	d := newDesk(t, 40, 24, Options{Complete: func(ctx context.Context, line string) (int, []Candidate) {
		switch line {
		case "é g":
			return 3, []Candidate{{"get_time", "The time"}, {"get_weather", "Rain \x1b[2J"}}
		case "slow":
			<-ctx.Done()
		}
		return 0, []Candidate{{Value: "name="}}
	}})
	read := d.start(t.Context())
	d.press("é g\t").shows("mcp> é get_|", "  get_time     The time", `  get_weather  Rain \x1b[2J`)
	d.press("\t\t").shows("mcp> é get_weather|", "  get_time     The time", `> get_weather  Rain \x1b[2J`)
	d.press("\x1b").shows("mcp> é get_|")
	d.press("\x15é g\t\t\r").shows("mcp> é get_time |")
	d.press("\r")
	<-read
	d.enter("slow\t\x03n\tx\r", "name=x")
}

func TestAQuestionWaitsForAnEmptyLine(t *testing.T) {
	d := newDesk(t, 80, 24, Options{})
	read := d.start(t.Context())
	d.press("half").shows("mcp> half|")
	go func() {
		release, _ := d.console.TakeKeyboard(t.Context())
		defer release()
		d.console.Err.Printf("name? ")
		_, _ = fmt.Fscanln(d.device, new(string))
	}()
	d.shows("mcp> half|", "a question is waiting: finish this line, or clear it")
	d.press("\x15").shows("name? |")
	d.press("Ada\r").shows("name? Ada", "mcp> |")
	d.press("next\r")
	if (<-read).text != "next" {
		t.Error("the prompt did not go on")
	}
}

func TestTheEndOfTheContextRestoresTheTerminal(t *testing.T) {
	d := newDesk(t, 80, 24, Options{})
	before, _ := xterm.GetState(int(d.device.Fd()))
	ctx, cancel := context.WithCancel(t.Context())
	read := d.start(ctx)
	cancel()
	if err := (<-read).err; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if after, _ := xterm.GetState(int(d.device.Fd())); !reflect.DeepEqual(before, after) {
		t.Errorf("the modes went from %v to %v", before, after)
	}
}

func TestAnyKeysLeaveTheEditorWorking(t *testing.T) {
	d := newDesk(t, 7, 3, Options{Complete: func(_ context.Context, line string) (int, []Candidate) {
		return strings.LastIndexByte(line, ' ') + 1, []Candidate{{Value: "東a"}, {Value: "東b"}}
	}})
	d.enter("first\r", "first")
	all := []string{"a", " ", "東", "e\u0301", "\xff", "\x1b[200~\t\r\x1b[201~", altEnter, keyBackspace, keyDelete,
		keyLeft, keyRight, keyUp, keyDown, keyHome, keyEnd, ctrlK, ctrlU, ctrlW, ctrlY, "\x14", ctrlUnderscore,
		ctrlR, ctrlG, keyTab, shiftTab, altB, altF, altD, "\x1by", "\x1b\x7f"}
	rapid.Check(t, func(t *rapid.T) {
		d.cut = ""
		d.history.entries = []string{"first", "a\n東"}
		keys := rapid.SliceOfN(rapid.SampledFrom(all), 0, 60).Draw(t, "keys")
		d.input.typed = []byte(strings.Join(keys, "") + "\x07ok\r")
		if text, err := d.ReadLine(t.Context()); !strings.Contains(text, "ok") {
			t.Fatalf("got %q, %v", text, err)
		}
	})
}

func TestHistoryFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	t.Setenv(userdir.Variable, dir)
	path := filepath.Join(dir, "history")
	d := newDesk(t, 80, 24, Options{History: "history"})
	for _, line := range []string{"one", "one", " secret"} {
		d.enter(line+"\r", line)
	}
	d.enter("a\x1b\rb\r", "a\nb")
	const version1 = "{\"version\":1}\n\"one\"\n\"a\\nb\"\n"
	if data, _ := os.ReadFile(path); string(data) != version1 {
		t.Errorf("the file holds %q", data)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
	for file, want := range map[string]int{
		version1: 2, "\ufeff" + strings.ReplaceAll(version1, "\n", "\r\n") + `"cut`: 2,
		version1 + strings.Repeat("\"x\"\n", 2*historyEntries): historyEntries, "{\"version\":2}\n\"x\"\n": 0,
	} {
		_ = os.WriteFile(path, []byte(file), 0o600)
		var warnings strings.Builder
		h := openHistory(term.NewConsole(nil, nil, &warnings), "history")
		if len(h.entries) != want || strings.Contains(warnings.String(), "newer mcpry") != (want == 0) {
			t.Errorf("%.40q gave %d entries and %q", file, len(h.entries), warnings.String())
		}
	}
}

func TestPipedLinesAreShared(t *testing.T) {
	var output strings.Builder
	console := term.NewConsole(strings.NewReader("\ufeffone {\r\n}\r\ntwo {\rlast ["), &output, &output)
	joining, plain := New(console, Options{Prompt: "> ", Incomplete: Unfinished()}), New(console, Options{})
	for i, want := range []chunk{{text: "one {\n}"}, {text: "two {"}, {text: "last ["}, {err: io.EOF}} {
		if text, err := []*Editor{joining, plain}[i%2].ReadLine(t.Context()); (chunk{text, err}) != want {
			t.Errorf("line %d is %q, %v", i, text, err)
		}
	}
	if output.Len() > 0 || joining.Interactive() {
		t.Errorf("a pipe was prompted: %q", output.String())
	}
}

func TestHistoryFileHoldsNoSecret(t *testing.T) {
	secret.Add("given-9f8e7d")
	for entry, want := range map[string]string{
		`echo {"text": "given-9f8e7d"}`:                 `echo {"text": "***"}`,
		`login user=ada password="hunter2 x9!" --json`:  `login user=ada password=*** --json`,
		`query db=postgres://ada:hunter2@db/shop`:       `query db=postgres://***@db/shop`,
		`login {"user": "ada", "password": "pass"}`:     `login {"user": "ada", "password": "***"}`,
		`query {"db": "mysql://ada:hunter2@db/shop"}`:   `query {"db": "mysql://***@db/shop"}`,
		`get o:={"url":"https://h/?token=word"}`:        `get o:={"url":"https://h/?token=***"}`,
		`query db='Server=h;Password=hunter2'`:          `query db=Server=h;Password=***`,
		`echo text=ghp_0123456789abcdefghijABCDEF`:      `echo text=ghp_***`,
		`echo text=given-9f'8e'7d`:                      `echo text=***`,
		`get key=first-name url=https://h/?q=two-words`: `get key=first-name url=https://h/?q=two-words`,
		`read ftp://ada:hunter2@host/a`:                 `read ftp://***@host/a`,
		`get key=colour url='https://example.com/?a=b'`: `get key=colour url='https://example.com/?a=b'`,
	} {
		if got := rawjson.MustParse(historyLine(entry)).Text(); got != want {
			t.Errorf("%s is stored as %s", entry, got)
		}
	}
}
