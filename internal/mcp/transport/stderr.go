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

func (t *stderrTail) read(r io.Reader, mask func(string) string, tap wire.Tap) {
	const keptLines, keptWidth = 20, 500
	logLines(r, func(line string) {
		line = mask(line)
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

// outputMask hides the credentials that a server repeats from its environment or its arguments.
func outputMask(env []string) func(string) string {
	masker := sync.OnceValue(func() *strings.Replacer {
		var secrets []string
		for _, variable := range env {
			name, value, _ := strings.Cut(variable, "=")
			secrets = append(secrets, wire.Credentials(name, value)...)
		}
		return wire.NewMasker(secrets...)
	})
	return func(text string) string { return wire.MaskHidden(masker().Replace(text)) }
}
