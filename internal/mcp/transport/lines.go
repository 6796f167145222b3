package transport

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/sys/frame"
	"mcpry/internal/sys/lazy"
)

// ReadLines delivers the messages in r until it ends. It returns nil at the
// end of the input, and leaves calling End to its caller.
func (l Link) ReadLines(r io.Reader) error {
	for line, err := range frame.Lines(r, l.Limit()) {
		var messages []*jsonrpc.Message
		if err == nil {
			messages, err = l.decode(line)
		}
		if err != nil {
			return l.explain(err)
		}
		for _, m := range messages {
			l.Deliver(m, rawjson.Value{})
		}
	}
	return nil
}

// maxLogLine bounds a line of stderr or stray output.
const maxLogLine = 8 << 10

// logLines yields the lines of a log with their secrets masked, long ones in pieces.
func logLines(r io.Reader, yield func(string)) {
	reader := bufio.NewReaderSize(r, maxLogLine)
	var text string
	for {
		part, err := reader.ReadSlice('\n')
		goesOn := errors.Is(err, bufio.ErrBufferFull)
		text = secret.Mask(text + string(part))
		// The end of an unfinished line is held back, since it may be the start of a secret.
		for len(text) >= 2*maxLogLine || !goesOn && len(text) > maxLogLine+len("\r\n") {
			cut := maxLogLine
			for cut > maxLogLine-utf8.UTFMax && !utf8.RuneStart(text[cut]) {
				cut--
			}
			yield(text[:cut])
			text = text[cut:]
		}
		if goesOn {
			continue
		}
		if text != "" {
			yield(strings.TrimRight(text, "\r\n"))
		}
		if err != nil {
			return
		}
		text = ""
	}
}

// logLine returns as much of a frame as a log keeps.
func logLine(data []byte) string {
	return fault.Excerpt(string(data[:min(len(data), maxLogLine+1)]), maxLogLine)
}

// stderrTail drains a server's standard error and keeps the end of it.
type stderrTail struct {
	mu   sync.Mutex
	kept []string
}

// colourCode matches what a logger colours its lines with. Escaped, it is noise, and inside a secret it would defeat
// the masking.
var colourCode = lazy.Regexp(`\x1b\[[0-9;]*m`)

func (t *stderrTail) read(r io.Reader, tap wire.Tap) {
	const keptLines, keptWidth = 20, 500
	logLines(r, func(line string) {
		line = colourCode().ReplaceAllString(line, "")
		tap.Text(wire.Stderr, line)
		if strings.TrimSpace(line) == "" {
			return
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		t.kept = append(t.kept[max(0, len(t.kept)+1-keptLines):], fault.Excerpt(line, keptWidth))
	})
}

func (t *stderrTail) lines() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.kept)
}
