package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"

	"mcpry/internal/check"
	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/term"
)

// Check shows the report of a check.
type Check struct {
	*check.Report
	Label     string // names a server that does not name itself
	ShowNotes bool
}

// JSON returns the report with every finding.
func (c Check) JSON() rawjson.Value { return rawjson.From(c.Report) }

// ForCI returns the findings as cases.
func (c Check) ForCI() CIReport {
	return Findings{c.Verdict, c.Revisions, c.ShowNotes}.forCI("check", c.Label)
}

// Show writes the costs, a few findings of each broken rule, and a summary.
func (c Check) Show(out, _ *term.Stream) {
	const longestName = 100
	server := mcp.Server{Info: c.Server}
	out.Batch(func(out *term.Stream) {
		out.Printf("%s %s\n", term.Bold.Of(fault.Excerpt(cmp.Or(server.Name(), c.Label), longestName)),
			term.Dim.Of(fault.Excerpt(server.Version(), longestName)))
		if c.Revisions != nil {
			out.Printf("%s\n", term.Dim.Of("checked on "+joinRevisions(c.Revisions)))
		}
		c.showCosts(out)
		v := Findings{c.Verdict, c.Revisions, c.ShowNotes}
		v.showFindings(out)
		for _, note := range c.Skipped {
			out.Paragraph("", term.Dim, display.EscapeLine("Not checked: "+note+"."))
		}
		if p := c.Probed; p.Tools > 0 {
			out.Printf("Probed %s with %s, seed %d.\n",
				largeCount(p.Tools, "tool"), largeCount(p.Calls, "call"), p.Seed)
		}
		v.showSummary(out)
	})
}

func (c Check) showCosts(out *term.Stream) {
	if c.Tokens == 0 {
		return
	}
	costs := slices.Clone(c.ToolTokens)
	what := largeCount(len(costs), "tool")
	if c.InstructionTokens > 0 {
		what += " and the instructions"
		costs = append(costs, check.Cost{Name: "(instructions)", Tokens: c.InstructionTokens})
		slices.SortStableFunc(costs, func(a, b check.Cost) int { return cmp.Compare(b.Tokens, a.Tokens) })
	}
	out.Printf("\n%s in every request to a model, for %s %s\n",
		term.Bold.Of(largeCount(c.Tokens, "token")), what, term.Dim.Of("("+check.Encoding+")"))
	showCostChart(out, costs)
}

// showCostChart draws a bar for each of the first costs, which come dearest first.
func showCostChart(out *term.Stream, costs []check.Cost) {
	const shown, widestName, longestBar = 8, 32, 30
	costs = costs[:min(shown, len(costs))]
	names := make([]string, len(costs))
	width := 0
	for i, cost := range costs {
		names[i] = ansi.Truncate(display.EscapeLine(cost.Name), widestName, "…")
		width = max(width, ansi.StringWidth(names[i]))
	}
	digits := len(withCommas(costs[0].Tokens))
	room := longestBar
	if out.Width() > 0 {
		room = min(room, max(1, out.Width()-width-digits-len("    ")-1))
	}
	for i, cost := range costs {
		padding := strings.Repeat(" ", width-ansi.StringWidth(names[i]))
		bar := strings.Repeat("█", max(1, cost.Tokens*room/costs[0].Tokens))
		out.Printf("  %s%s %*s %s\n", names[i], padding, digits, withCommas(cost.Tokens), term.Cyan.Of(bar))
	}
}

func withCommas(n int) string { return humanize.Comma(int64(n)) }

// largeCount is display.Count with commas between the thousands.
func largeCount(n int, noun string) string {
	_, nouns, _ := strings.Cut(display.Count(n, noun), " ")
	return withCommas(n) + " " + nouns
}
