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
	Label string // names a server that does not name itself
}

// JSON returns the report with every finding.
func (c Check) JSON() rawjson.Value { return rawjson.From(c.Report) }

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
		start := 0
		for i, f := range c.Findings {
			if i+1 == len(c.Findings) || c.Findings[i+1].Rule != f.Rule {
				c.showRule(out, f.Rule, c.Findings[start:i+1])
				start = i + 1
			}
		}
		out.Printf("\n")
		for _, note := range c.Skipped {
			out.Paragraph("", term.Dim, display.EscapeLine("Not checked: "+note+"."))
		}
		c.showSummary(out)
	})
}

func joinRevisions(revisions []mcp.Revision) string {
	var names []string
	for _, revision := range revisions {
		names = append(names, string(revision))
	}
	return strings.Join(names, ", ")
}

func (c Check) showRule(out *term.Stream, rule *check.Rule, findings []check.Finding) {
	const shown = 5
	style := term.Yellow
	if rule.Level == check.Error {
		style = term.Red
	}
	out.Printf("\n%s %s\n", style.Of(string(rule.Level)), term.Bold.Of(rule.Name))
	out.Paragraph("  ", term.Plain, rule.Summary+".")
	for _, f := range pickVaried(findings, shown) {
		only := ""
		if f.Revisions != nil && (c.Revisions == nil || !slices.Contains(f.Revisions, c.Revisions[0])) {
			only = " (on " + joinRevisions(f.Revisions) + ")"
		}
		out.Printf("    %s %s%s\n", term.Cyan.Of(f.Subject), f.Message, term.Dim.Of(only))
		if f.Repeat != "" {
			out.Printf("      %s\n", f.Repeat)
		}
	}
	if more := len(findings) - shown; more > 0 {
		out.Printf("    %s\n", term.Dim.Of("and "+withCommas(more)+" more; --json lists all"))
	}
	out.Paragraph("  ", term.Dim, "Breaks: "+rule.Breaks+".")
	out.Paragraph("  ", term.Plain, "Fix: "+rule.Fix+".")
}

// pickVaried takes findings with a new message first, so that one fault in thousands of tools does not hide another.
func pickVaried(findings []check.Finding, count int) []check.Finding {
	if len(findings) <= count {
		return findings
	}
	var novel, repeated []check.Finding
	seen := map[string]bool{}
	for _, f := range findings {
		if seen[f.Message] {
			repeated = append(repeated, f)
		} else {
			novel = append(novel, f)
		}
		seen[f.Message] = true
	}
	return append(novel, repeated...)[:count]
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

func (c Check) showSummary(out *term.Stream) {
	if p := c.Probed; p.Tools > 0 {
		out.Printf("Probed %s with %s, seed %d.\n", largeCount(p.Tools, "tool"), largeCount(p.Calls, "call"), p.Seed)
	}
	summary := largeCount(c.Errors, "error") + ", " + largeCount(c.Warnings, "warning")
	style := term.Yellow
	if c.Failed {
		style = term.Red
	} else if len(c.Findings) == 0 {
		summary, style = "No findings", term.Green
	}
	if c.Ignored > 0 {
		summary += ", " + withCommas(c.Ignored) + " ignored"
	}
	out.Printf("%s\n", style.Of(summary+"."))
}

func withCommas(n int) string { return humanize.Comma(int64(n)) }

// largeCount is display.Count with commas between the thousands.
func largeCount(n int, noun string) string {
	_, nouns, _ := strings.Cut(display.Count(n, noun), " ")
	return withCommas(n) + " " + nouns
}
