package term

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
)

// Describe returns content as text: its own, or a note on what it is.
func Describe(c mcp.Content) string {
	switch {
	case c.IsText():
		return c.Text.Text()
	case c.IsBinary():
		return note(c.Type, c.URI, cmp.Or(c.MIMEType, "unknown type")+",", Size(c.Size()))
	case c.Type == mcp.ContentLink:
		return note("link", c.URI, c.JSON.Get("name").Text(), c.MIMEType, c.JSON.Get("description").Text())
	}
	return note(cmp.Or(c.Type, "unknown"), "content") + " " + c.JSON.OneLine()
}

func note(words ...string) string {
	return "[" + strings.Join(strings.Fields(strings.Join(words, " ")), " ") + "]"
}

// Content writes each block whole, on lines of its own.
func (s *Stream) Content(contents []mcp.Content) {
	for _, c := range contents {
		if c.IsText() && c.URI != "" {
			s.Printf("%s\n", Dim.Of(note(c.Type, c.URI, c.MIMEType)))
		}
		s.Lines(Describe(c))
	}
}

// Size returns a number of bytes in a unit that suits it.
func Size(bytes int) string {
	const unit = 1024
	switch {
	case bytes < unit:
		return fmt.Sprintf("%d B", bytes)
	case bytes < unit*unit:
		return fmt.Sprintf("%.1f KiB", float64(bytes)/unit)
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/unit/unit)
}

// Duration returns a time to about three digits.
func Duration(d time.Duration) string {
	precision := time.Microsecond
	for d >= 1000*precision && precision < time.Second {
		precision *= 10
	}
	return d.Round(precision).String()
}

// Bar returns a bar of this many cells, filled to a fraction.
func Bar(fraction float64, cells int) string {
	filled := 0
	if fraction > 0 {
		filled = int(min(fraction, 1)*float64(cells) + 0.5)
	}
	return strings.Repeat("█", filled) + strings.Repeat("░", cells-filled)
}

// Count returns "1 tool" or "2 tools".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Headline returns the start of a description, for one row of a list.
func Headline(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return fault.Excerpt(strings.TrimSpace(line), 80)
}
