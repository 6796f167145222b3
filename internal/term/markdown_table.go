package term

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

func splitRow(line string) []string {
	var cells []string
	for cell := range strings.SplitSeq(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), "|") {
		if last := len(cells) - 1; last >= 0 && strings.HasSuffix(cells[last], `\`) && len(cells[last]) < longestHold {
			cells[last] += "|" + cell
		} else {
			cells = append(cells, cell)
		}
	}
	return cells
}

func isTableRule(cells []string) bool {
	joined := strings.Join(cells, "")
	return strings.Contains(joined, "-") && strings.Trim(joined, " :-") == ""
}

// showTable shows the rows that have been gathered, in columns where those fit the screen.
func (m *Markdown) showTable() {
	rows := m.table
	m.table = nil
	hasHeader := len(rows) > 1 && isTableRule(rows[1])
	if hasHeader {
		rows = append(rows[:1], rows[2:]...)
	}
	var widths []int
	for i, cells := range rows {
		style := Plain
		if hasHeader && i == 0 {
			style = Bold
		}
		for j, cell := range cells {
			cells[j] = m.styleCell(cell, style)
			if j == len(widths) {
				widths = append(widths, 0)
			}
			widths[j] = max(widths[j], ansi.StringWidth(cells[j]))
		}
	}
	const divider = " │ "
	total := 0
	for _, width := range widths {
		total += width + ansi.StringWidth(divider)
	}
	for _, cells := range rows {
		for j := 0; j < len(cells)-1 && total <= m.width; j++ {
			cells[j] += strings.Repeat(" ", widths[j]-ansi.StringWidth(cells[j]))
		}
		m.showRow(strings.Join(cells, m.s.paint(Dim, divider)))
	}
}

func (m *Markdown) styleCell(cell string, style Style) string {
	var styled strings.Builder
	spans, _ := inlineSpans(strings.Join(strings.Fields(cell), " "), style)
	for _, span := range spans {
		styled.WriteString(m.s.Sprintf("%s", span))
	}
	return styled.String()
}
