// Package lineedit reads what a person types at a prompt, or a script pipes in.
//
// At a terminal, an Editor decodes keys (keys.go), applies them to a buffer (edit.go), and draws a frame of the
// prompt below all other output (screen.go). No library does this, since the prompt must share its terminal with
// a server's notifications and questions. Split breaks the line into words.
package lineedit

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	xterm "golang.org/x/term"

	"mcpry/internal/sys/textfile"
	"mcpry/internal/term"
)

// Candidate is text that could replace the word being typed. One that ends in
// "=", ".", "/" or ":" is not followed by a space.
type Candidate struct{ Value, Description string }

// Options describe a prompt. All are optional.
type Options struct {
	Prompt  string
	History string // a file's name in userdir
	// Complete returns the candidates for the bytes from wordStart to the cursor.
	Complete func(ctx context.Context, lineBeforeCursor string) (wordStart int, candidates []Candidate)
	// Incomplete reports whether the text goes on in the next line.
	Incomplete func(text string) bool
}

// Editor reads lines. The editors of a console share its input, one at a time.
type Editor struct {
	console *term.Console
	options Options
	input   *input
	history *history // read at the first prompt
	cut     string   // the text that was last cut, for Ctrl-Y
}

// input is a console's standard input, with what has been read ahead of its use.
type input struct {
	terminal *os.File      // nil for a pipe or a file
	typed    []byte        // keys not yet used
	outdated chan struct{} // holds a signal while the candidates that are shown may be wrong

	lines   *bufio.Reader
	reading chan chunk // a read of lines that its caller stopped waiting for
	ahead   []string   // lines not yet used, where a carriage return alone ends them
	count   int        // of the lines read
}

// chunk is the outcome of a read.
type chunk struct {
	text string
	err  error
}

var inputs sync.Map // *term.Console to *input

// New returns an editor. It reads nothing yet.
func New(console *term.Console, options Options) *Editor {
	in := &input{lines: bufio.NewReader(textfile.NewReader(console.In))}
	if file, ok := console.In.(*os.File); ok && xterm.IsTerminal(int(file.Fd())) {
		in = &input{terminal: file, outdated: make(chan struct{}, 1), lines: bufio.NewReader(file)}
	}
	shared, _ := inputs.LoadOrStore(console, in)
	if options.Incomplete == nil {
		options.Incomplete = func(string) bool { return false }
	}
	return &Editor{console: console, options: options, input: shared.(*input)}
}

// Interactive reports whether a person types the lines.
func (e *Editor) Interactive() bool { return e.input.terminal != nil }

// DropCandidates closes the list that Tab has opened, so that the next Tab asks again. Any goroutine may call it.
func (e *Editor) DropCandidates() {
	select {
	case e.input.outdated <- struct{}{}:
	default:
	}
}

// LinesRead returns how many piped lines the console's editors have read.
func (e *Editor) LinesRead() int { return e.input.count }

// ReadPiped returns the next line of a script alone, however incomplete.
func (e *Editor) ReadPiped(ctx context.Context) (string, error) { return e.input.line(ctx) }

// Unread gives a piped line back, to be read next.
func (e *Editor) Unread(line string) {
	e.input.ahead = slices.Insert(e.input.ahead, 0, line)
	e.input.count--
}

// ReadLine returns the next entry, which has several lines if it was continued
// or pasted. Ctrl-C only clears it. Ctrl-D and the end of the input give
// io.EOF, and the end of ctx gives its error.
func (e *Editor) ReadLine(ctx context.Context) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if !e.Interactive() {
		return e.readPlain(ctx)
	}
	display := e.console.Err
	if !display.IsTerminal() {
		display = e.console.Out
	}
	if display.Canvas() == nil {
		return e.readUnedited(ctx, display)
	}
	if e.history == nil {
		e.history = openHistory(e.console, e.options.History)
	}
	text, err := e.edit(ctx, display)
	if err == nil {
		e.history.add(text)
	}
	return text, err
}

// readUnedited serves a terminal that cannot be drawn on.
func (e *Editor) readUnedited(ctx context.Context, display *term.Stream) (string, error) {
	release, err := e.console.TakeKeyboard(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	display.Printf("%s", e.options.Prompt)
	return e.readPlain(ctx)
}

// readPlain returns the next line, and those after it for as long as the text is incomplete.
func (e *Editor) readPlain(ctx context.Context) (string, error) {
	var text strings.Builder
	for {
		line, err := e.input.line(ctx)
		if errors.Is(err, io.EOF) && text.Len() > 0 {
			return strings.TrimSuffix(text.String(), "\n"), nil
		} else if err != nil {
			return "", err
		}
		text.WriteString(line)
		if !e.options.Incomplete(text.String()) {
			return text.String(), nil
		}
		text.WriteByte('\n')
	}
}

func (in *input) line(ctx context.Context) (line string, err error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if len(in.ahead) == 0 {
		line, err = in.read(ctx)
		if err != nil {
			return "", err
		}
		in.ahead = strings.Split(line, "\r")
	}
	line, in.ahead = in.ahead[0], in.ahead[1:]
	in.count++
	return line, nil
}

func (in *input) read(ctx context.Context) (string, error) {
	if in.reading == nil {
		reading := make(chan chunk, 1)
		go func() {
			text, err := in.lines.ReadString('\n')
			reading <- chunk{text, err}
		}()
		in.reading = reading
	}
	select {
	case read := <-in.reading:
		in.reading = nil
		if read.text == "" {
			return "", read.err
		}
		return strings.TrimRight(read.text, "\r\n"), nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
