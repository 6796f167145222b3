package term

import (
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
)

// Content writes each block whole, on lines of its own.
func (s *Stream) Content(contents []mcp.Content) {
	for _, c := range contents {
		if c.IsText() && c.URI != "" {
			s.Printf("%s\n", Dim.Of(c.Heading()))
		}
		s.Document(c.Describe())
	}
}

// Document is Lines, but on a terminal a JSON object or array is indented and coloured.
func (s *Stream) Document(text string) {
	if s.IsTerminal() {
		if v, _ := rawjson.Parse(text); v.IsObject() || v.IsArray() {
			s.JSON(v)
			return
		}
	}
	s.Lines(text)
}

// Bar returns a bar of this many cells, filled to a fraction.
func Bar(fraction float64, cells int) string {
	filled := 0
	if fraction > 0 {
		filled = int(min(fraction, 1)*float64(cells) + 0.5)
	}
	return strings.Repeat("█", filled) + strings.Repeat("░", cells-filled)
}
