package transport

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/frame"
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

// logLines yields the lines of a log, long ones in pieces.
func logLines(r io.Reader, yield func(string)) {
	reader := bufio.NewReaderSize(r, maxLogLine)
	for {
		line, err := reader.ReadSlice('\n')
		if len(line) > 0 {
			yield(strings.TrimRight(string(line), "\r\n"))
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

// logLine returns as much of a frame as a log keeps.
func logLine(data []byte) string {
	return fault.Excerpt(string(data[:min(len(data), maxLogLine+1)]), maxLogLine)
}
