//go:build !windows

package lineedit

import (
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// emulator returns what a terminal of this size shows after the output, with
// the rows that scrolled off it, and a | at the cursor.
func emulator(output string, width, height int) string {
	var rows [][]string
	var x, y int
	for output != "" {
		sequence, cells, n, _ := ansi.DecodeSequenceWc(output, 0, nil)
		output = output[n:]
		if x+cells > width {
			x, y = 0, y+1
		}
		for len(rows) <= y+strings.Count(sequence, "\n") {
			rows = append(rows, strings.Split(strings.Repeat(" ", width+1), ""))
		}
		count, _ := strconv.Atoi(strings.Trim(sequence, "\x1b[AG"))
		switch final := sequence[len(sequence)-1]; {
		case cells > 0:
			clear(rows[y][x : x+cells])
			rows[y][x], x = sequence, x+cells
		case final == '\r':
			x = 0
		case final == '\n':
			y++
		case final == 'A':
			y = max(y-max(count, 1), len(rows)-height, 0)
		case final == 'G':
			x = max(count, 1) - 1
		case final == 'K' || final == 'J':
			copy(rows[y][x:], strings.Split(strings.Repeat(" ", width+1), ""))
			for below := y + 1; final == 'J' && below < len(rows); below++ {
				rows[below] = strings.Split(strings.Repeat(" ", width+1), "")
			}
		}
	}
	var lines []string
	for i, row := range rows {
		if i == y {
			row[x] = "|" + row[x]
		}
		lines = append(lines, strings.TrimRight(strings.Join(row, ""), " "))
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}
