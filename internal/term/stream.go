package term

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"sync"

	"mcpry/internal/display"
	"mcpry/internal/secret"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// Style is a colour or weight, as the parameter of an SGR sequence.
type Style string

// The styles. They use the terminal's own palette, so they suit any theme.
const (
	Plain     Style = ""
	Bold      Style = "1"
	Dim       Style = "2"
	Italic    Style = "3"
	Underline Style = "4"
	Red       Style = "31"
	Green     Style = "32"
	Yellow    Style = "33"
	Cyan      Style = "36"
)

// Span is text with a style, as an argument to Printf.
type Span struct {
	Style Style
	Text  string
}

// Of applies the style to text.
func (s Style) Of(text string) Span { return Span{s, text} }

// Stream is standard output or standard error. Only a format string is
// trusted: all other text is escaped. Each method writes once, and may be
// called from any goroutine.
type Stream struct {
	terminal *os.File // nil for a pipe or a file
	redraws  bool     // it is a terminal that obeys escape sequences
	colour   bool
	screen   *screen

	w   io.Writer // guarded by screen.mu, as is err
	err error
}

// screen is what the streams of one console share.
type screen struct {
	mu     sync.Mutex
	status *Stream // the stream whose last line is a status line, if any
}

// NewStream returns a stream of its own over w.
func NewStream(w io.Writer) *Stream { return newStream(w, new(screen)) }

func newStream(w io.Writer, shared *screen) *Stream {
	s := &Stream{w: w, screen: shared}
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		s.terminal = f
		s.redraws = enableEscapes(f) && os.Getenv("TERM") != "dumb"
		s.colour = s.redraws && os.Getenv("NO_COLOR") == ""
	}
	return s
}

// IsTerminal reports whether a person is watching.
func (s *Stream) IsTerminal() bool { return s.terminal != nil }

// Canvas returns the terminal for a line editor to draw on, or nil if it cannot be drawn on.
func (s *Stream) Canvas() *os.File {
	if !s.redraws {
		return nil
	}
	return s.terminal
}

// Width returns the terminal's columns, and 0 where text must not be wrapped.
func (s *Stream) Width() int {
	if s.terminal == nil {
		return 0
	}
	width, _, _ := term.GetSize(int(s.terminal.Fd()))
	return width
}

// Err returns the first failure to write.
func (s *Stream) Err() error {
	s.screen.mu.Lock()
	defer s.screen.mu.Unlock()
	return s.err
}

// Batch gathers many small writes into one.
func (s *Stream) Batch(write func(*Stream)) {
	var b strings.Builder
	write(&Stream{terminal: s.terminal, colour: s.colour, screen: new(screen), w: &b})
	s.write(b.String())
}

// Sprintf formats as Printf does.
func (s *Stream) Sprintf(format string, args ...any) string {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case Span:
			safe[i] = s.paint(arg.Style, safeLine(arg.Text))
		case int, int64, uint64, float64, bool:
			safe[i] = arg
		default:
			safe[i] = safeLine(fmt.Sprint(arg))
		}
	}
	return fmt.Sprintf(format, safe...)
}

// Printf writes formatted text. Every argument is escaped, its newlines too,
// so that none can pass for a line of ours. Use %s for a Span.
func (s *Stream) Printf(format string, args ...any) { s.write(s.Sprintf(format, args...)) }

// Text writes a server's or a model's text: exactly into a pipe, and masked and escaped on a terminal.
func (s *Stream) Text(text string) {
	if s.IsTerminal() {
		text = safe(text)
	}
	s.write(text)
}

// Lines is Text, with a last newline added where it is missing.
func (s *Stream) Lines(text string) {
	s.Text(text)
	if !strings.HasSuffix(text, "\n") {
		s.write("\n")
	}
}

// Link writes an address on a line of its own. It is for opening, so nothing in it is masked.
func (s *Stream) Link(address *url.URL) {
	s.write(s.paint(Cyan, display.EscapeLine(address.String())) + "\n")
}

// Status shows one line that the next output replaces, on a terminal only.
func (s *Stream) Status(format string, args ...any) {
	if !s.redraws {
		return
	}
	line := s.Sprintf(format, args...)
	if width := s.Width(); width > 1 {
		line = ansi.Truncate(line, width-1, "…")
	}
	s.screen.mu.Lock()
	defer s.screen.mu.Unlock()
	if s.w == io.Writer(s.terminal) { // not while a line is being typed
		s.writeLocked(line)
		s.screen.status = s
	}
}

// ClearStatus removes the status line.
func (s *Stream) ClearStatus() { s.write("") }

func (s *Stream) paint(style Style, text string) string {
	if !s.colour || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

func (s *Stream) write(text string) {
	s.screen.mu.Lock()
	defer s.screen.mu.Unlock()
	s.writeLocked(text)
}

func (s *Stream) writeLocked(text string) {
	if status := s.screen.status; status != nil {
		s.screen.status = nil
		status.writeLocked("\r" + ansi.EraseLineRight)
	}
	if s.err == nil && text != "" {
		_, s.err = io.WriteString(s.w, text)
	}
}

// safe masks the run's secrets in text, and escapes it.
func safe(text string) string { return display.Escape(secret.Mask(text)) }

// safeLine is safe for text that must stay on one line.
func safeLine(text string) string { return display.EscapeLine(secret.Mask(text)) }
