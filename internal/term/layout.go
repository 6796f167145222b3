package term

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// narrowest is the least room that text is wrapped into.
const narrowest = 20

// Paragraph writes escaped lines behind an indent, wrapped on a terminal.
func (s *Stream) Paragraph(indent string, style Style, text string) {
	var b strings.Builder
	for line := range strings.SplitSeq(wrap(text, s.Width()-ansi.StringWidth(indent)), "\n") {
		if line == "" {
			b.WriteString(strings.TrimRight(indent, " "))
		} else {
			b.WriteString(indent + s.paint(style, line))
		}
		b.WriteByte('\n')
	}
	s.write(b.String())
}

// Entry writes a row of a list: a label, and its text from a column on. Where
// the terminal leaves too little room beside the label, the text goes below it.
func (s *Stream) Entry(label Span, column int, text string) {
	start := s.Sprintf("  %s", label)
	used := ansi.StringWidth(start)
	column = max(column, used+1)
	room := s.Width() - column
	if s.Width() > 0 && room < 2*narrowest && len(text) > room {
		s.write(start + "\n")
		s.Paragraph("    ", Plain, text)
		return
	}
	text = strings.ReplaceAll(wrap(text, room), "\n", "\n"+strings.Repeat(" ", column))
	s.write(strings.TrimRight(start+strings.Repeat(" ", column-used)+text, " ") + "\n")
}

// wrap escapes text and breaks it into rows. None may overflow, or the terminal
// would go on in the first column, where the text could pass for ours.
func wrap(text string, room int) string {
	text = safe(strings.TrimRight(text, " \t\r\n"))
	if room < narrowest {
		return text
	}
	text = strings.ReplaceAll(text, "\t", "    ")
	if len(text) <= room {
		return text
	}
	return ansi.Hardwrap(ansi.Wrap(text, room, ""), room, true) // Wrap alone lets spaces and hyphens overflow
}
