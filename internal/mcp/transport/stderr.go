package transport

import (
	"io"
	"slices"
	"strings"
	"sync"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/wire"
)

// stderrTail drains a server's standard error and keeps the end of it.
type stderrTail struct {
	mu   sync.Mutex
	kept []string
}

func (t *stderrTail) read(r io.Reader, tap wire.Tap) {
	const keptLines, keptWidth = 20, 500
	logLines(r, func(line string) {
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
