//go:build benchmark && linux

package benchmark

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

func heading(columns ...string) {
	fmt.Printf("\n| %s |\n%s|\n", strings.Join(columns, " | "), strings.Repeat("|---", len(columns)))
}

func row(format string, args ...any) { fmt.Printf("| "+format+" |\n", args...) }

// figure rounds a number as a table shows it.
func figure(number float64) string {
	if number < 100 {
		return fmt.Sprintf("%.1f", number)
	}
	return humanize.Comma(int64(math.Round(number)))
}

// column holds one figure for each entrant of a race.
type column struct {
	title    string
	outcomes []outcome
	measure  func(outcome) float64
}

func timeOf(title string, outcomes []outcome) column {
	return column{title, outcomes, outcome.milliseconds}
}

func memoryOf(title string, outcomes []outcome) column {
	finished := slices.DeleteFunc(slices.Clone(outcomes), func(o outcome) bool { return o.failure != "" })
	return column{title, finished, func(o outcome) float64 { return o.memoryMB }}
}

func (c column) cell(name string) string {
	i := slices.IndexFunc(c.outcomes, func(o outcome) bool { return o.name == name })
	switch {
	case i < 0:
		return ""
	case c.outcomes[i].wasStopped:
		return c.outcomes[i].failure
	case c.outcomes[i].failure != "":
		return "fails"
	}
	return figure(c.measure(c.outcomes[i]))
}

// grid prints a row for each entrant of the first column.
func grid(title string, columns ...column) {
	titles := []string{title}
	for _, c := range columns {
		titles = append(titles, c.title)
	}
	heading(titles...)
	for _, o := range columns[0].outcomes {
		cells := []string{o.name}
		for _, c := range columns {
			cells = append(cells, c.cell(o.name))
		}
		row("%s", strings.Join(cells, " | "))
	}
}

// standings prints the time and memory of each entrant of one race.
func standings(job string, outcomes []outcome) {
	grid(job, timeOf("ms", outcomes), memoryOf("peak MB", outcomes))
}
