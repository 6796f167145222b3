package term

import (
	"strings"

	"mcpry/internal/mcp"
)

// Content writes each block whole, on lines of its own.
func (s *Stream) Content(contents []mcp.Content) {
	for _, c := range contents {
		if c.IsText() && c.URI != "" {
			s.Printf("%s\n", Dim.Of(c.Heading()))
		}
		s.Lines(c.Describe())
	}
}

// Bar returns a bar of this many cells, filled to a fraction.
func Bar(fraction float64, cells int) string {
	filled := 0
	if fraction > 0 {
		filled = int(min(fraction, 1)*float64(cells) + 0.5)
	}
	return strings.Repeat("█", filled) + strings.Repeat("░", cells-filled)
}
