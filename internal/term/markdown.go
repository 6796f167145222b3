package term

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// longestHold bounds the text that waits for a closing mark, such as the second "**".
const longestHold = 400

// Markdown styles text as it streams in. It only ever appends, so an answer
// longer than the screen scrolls as usual. Without colour, it changes nothing.
type Markdown struct {
	s     *Stream
	width int
	out   strings.Builder

	pending   []byte // of the current line
	waiting   bool   // the line is one that is shown only when whole
	open      bool   // the line's beginning has been shown
	style     Style
	indent    string // starts each wrapped row
	column    int
	spaces    int  // before the next word
	begun     bool // something has been shown
	paragraph bool // a blank line is due
	fence     string
	table     [][]string
}

// Markdown starts a text after a label, which may be empty.
func (s *Stream) Markdown(label Span) *Markdown {
	s.Printf("%s", label)
	return &Markdown{s: s, width: s.Width(), column: ansi.StringWidth(label.Text)}
}

// Add takes the next piece of the text.
func (m *Markdown) Add(text string) {
	if !m.s.colour {
		if !m.begun {
			text = strings.TrimLeft(text, "\r\n")
		}
		m.s.Text(text)
		if text != "" {
			m.begun = true
			m.open = !strings.HasSuffix(text, "\n")
		}
		return
	}
	for piece := range strings.Lines(text) {
		m.pending = append(m.pending, piece...)
		if strings.HasSuffix(piece, "\n") {
			m.endLine()
		} else if !m.waiting {
			m.showWords()
		}
	}
	m.flush()
}

// Close shows what is left, and ends the line.
func (m *Markdown) Close() {
	if m.s.colour {
		m.endLine()
		m.showTable()
	}
	if m.open || !m.begun {
		m.out.WriteByte('\n')
	}
	m.flush()
}

func (m *Markdown) flush() {
	if m.out.Len() > 0 {
		m.s.write(m.out.String())
		m.out.Reset()
	}
}

// showWords shows as much of an unfinished line as later text cannot change.
func (m *Markdown) showWords() {
	text := string(m.pending)
	end := strings.LastIndexByte(text, ' ') + 1
	overdue := len(text) > longestHold
	last, _ := utf8.DecodeLastRuneInString(text)
	if overdue || ansi.StringWidth(string(last)) == 2 { // Chinese has no spaces
		end = len(text)
	}
	if !m.open {
		start := strings.TrimLeft(text, " \t")
		m.waiting = m.fence != "" || strings.HasPrefix(start, "|") || fenceOf(start) != ""
		if m.waiting {
			return
		}
		if !overdue && strings.Trim(text[:end], " \t#>-+*_0123456789.)") == "" { // it may all be a mark
			return
		}
		rest := m.beginLine(text)
		end = max(0, end-(len(text)-len(rest)))
		text = rest
	}
	if spans, unclosed := inlineSpans(text[:end], m.style); !unclosed || overdue {
		m.wrap(spans)
		text = text[end:]
	}
	m.pending = append(m.pending[:0], text...)
}

func (m *Markdown) endLine() {
	line := strings.TrimRight(string(m.pending), "\r\n")
	start := strings.TrimSpace(line)
	isOver := len(m.pending) == 0 // Close, after a last newline
	m.pending = m.pending[:0]
	m.waiting = false
	switch {
	case m.open:
	case isOver:
		return
	case m.fence != "" && strings.HasPrefix(start, m.fence) && strings.Trim(start, m.fence[:1]) == "":
		m.fence = ""
		m.showRow(m.s.paint(Dim, safe(line)))
		return
	case m.fence != "":
		m.showRow(m.s.paint(Cyan, safe(line)))
		return
	case strings.HasPrefix(start, "|"):
		m.table = append(m.table, splitRow(start))
		return
	default:
		m.showTable()
		if m.showWholeLine(line, start) {
			return
		}
		line = m.beginLine(line)
	}
	spans, _ := inlineSpans(line, m.style)
	m.wrap(spans)
	m.out.WriteByte('\n')
	m.open = false
	m.column = 0
	m.spaces = 0
}

// showWholeLine handles a blank line, a rule and the opening of a code block.
func (m *Markdown) showWholeLine(line, start string) bool {
	const ruleWidth = 40
	switch {
	case start == "":
		m.paragraph = m.begun
	case fenceOf(start) != "" && !strings.Contains(strings.TrimLeft(start, "`"), "`"):
		m.fence = fenceOf(start)
		m.showRow(m.s.paint(Dim, safe(line)))
	case isRule(start):
		m.showRow(m.s.paint(Dim, strings.Repeat("─", ruleWidth)))
	default:
		return false
	}
	return true
}

func isRule(text string) bool {
	mark := text[:1]
	return strings.ContainsAny(mark, "-*_") && strings.Count(text, mark) >= 3 && strings.Trim(text, mark+" ") == ""
}

func fenceOf(text string) string {
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return ""
	}
	return text[:len(text)-len(strings.TrimLeft(text, text[:1]))]
}

// beginRow moves past a blank line that is due. Only plain prose shares a row with the label.
func (m *Markdown) beginRow(isProse bool) {
	if m.paragraph || m.column > 0 && !isProse {
		m.out.WriteByte('\n')
		m.column = 0
	}
	m.begun = true
	m.paragraph = false
}

func (m *Markdown) showRow(styled string) {
	m.beginRow(false)
	m.out.WriteString(styled + "\n")
}

// beginLine shows the mark of a heading, a quotation or a list item, and returns the rest of the line.
func (m *Markdown) beginLine(line string) string {
	m.showTable()
	start := strings.TrimLeft(line, " \t")
	margin := strings.Repeat(" ", min(len(line)-len(start), 16))
	mark, rest, _ := strings.Cut(start, " ")
	number := strings.TrimRight(mark, ".)")
	prefix := margin
	m.style = Plain
	m.indent = margin
	switch {
	case mark != "" && strings.Trim(mark, "#") == "":
		m.style = Bold
	case mark == ">":
		prefix += m.s.paint(Dim, "│ ")
		m.indent = prefix
	case mark == "-" || mark == "*" || mark == "+":
		prefix = margin + "• "
		m.indent = margin + "  "
	case number != "" && len(mark) == len(number)+1 && strings.Trim(number, "0123456789") == "":
		prefix = margin + mark + " "
		m.indent = margin + strings.Repeat(" ", len(mark)+1)
	default:
		mark, rest = "", start
	}
	m.beginRow(mark == "")
	m.out.WriteString(prefix)
	m.open = true
	m.column += ansi.StringWidth(prefix)
	return rest
}

// wrap writes spans, and breaks rows at spaces.
func (m *Markdown) wrap(spans []Span) {
	var word strings.Builder
	size := 0
	endWord := func() {
		if word.Len() == 0 {
			return
		}
		if m.spaces > 0 && m.width > 0 && m.column+m.spaces+size >= m.width {
			m.out.WriteString("\n" + m.indent)
			m.column = ansi.StringWidth(m.indent)
			m.spaces = 0
		}
		m.out.WriteString(strings.Repeat(" ", m.spaces) + word.String())
		m.column += m.spaces + size
		if m.width > 0 && m.column > m.width { // the terminal has broken it
			m.column %= m.width
		}
		word.Reset()
		m.spaces = 0
		size = 0
	}
	for _, span := range spans {
		for i, piece := range strings.Split(safeLine(strings.ReplaceAll(span.Text, "\t", "    ")), " ") {
			if i > 0 {
				endWord()
				m.spaces++
			}
			word.WriteString(m.s.paint(span.Style, piece))
			size += ansi.StringWidth(piece)
		}
	}
	endWord()
}
