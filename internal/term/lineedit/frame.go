package lineedit

import (
	"strings"

	"mcpry/internal/display"

	"github.com/charmbracelet/x/ansi"
)

// frame is what a prompt shows at one moment.
type frame struct {
	prompt        string
	before, after string   // the text on each side of the cursor
	below         []string // escaped already, and cut to fit when drawn
}

// row is one row of the terminal.
type row struct {
	text  string
	wraps bool // the terminal itself moves on to the next
}

type position struct{ row, column int }

// layout breaks the prompt and the text into rows, as the terminal will.
func (f frame) layout(width int) (rows []row, cursor position) {
	var current strings.Builder
	column := 0
	endRow := func(wraps bool) {
		rows = append(rows, row{current.String(), wraps})
		current.Reset()
		column = 0
	}
	add := func(text string) {
		for text != "" {
			cluster, cells := ansi.FirstGraphemeCluster(text, ansi.WcWidth)
			text = text[len(cluster):]
			if cluster == "\n" {
				endRow(false)
				continue
			}
			if column+cells > width {
				endRow(true)
			}
			current.WriteString(cluster)
			column += cells
			if column >= width {
				endRow(true)
			}
		}
	}
	prompt := display.EscapeLine(f.prompt)
	continued := "\n" + strings.Repeat(" ", max(ansi.StringWidthWc(prompt)-4, 0)) + "... "
	visible := strings.NewReplacer("\n", continued, "\t", "    ")
	add(prompt + visible.Replace(display.Escape(f.before)))
	cursor = position{len(rows), column}
	add(visible.Replace(display.Escape(f.after)))
	endRow(false)
	return rows, cursor
}

// window returns the rows around the cursor that fit the screen. Rows that
// scrolled off it could not be drawn again.
func (f frame) window(width, height int) ([]row, position) {
	rows, cursor := f.layout(width)
	below := f.below[:min(len(f.below), height-1)]
	room := height - len(below)
	first := max(cursor.row+1-room, 0)
	rows = rows[first:min(first+room, len(rows))]
	rows[len(rows)-1].wraps = false
	for _, line := range below {
		rows = append(rows, row{text: ansi.TruncateWc(line, width-1, "…")})
	}
	return rows, position{cursor.row - first, cursor.column}
}

// join leaves wrapping to the terminal, so that a long line is copied as one.
func join(rows []row) string {
	var b strings.Builder
	for i, r := range rows {
		switch {
		case i == 0:
		case !rows[i-1].wraps:
			b.WriteString("\n")
		case r.text == "":
			b.WriteString(" \r") // a terminal wraps only when a character needs the room
		}
		b.WriteString(r.text)
	}
	return b.String()
}
