package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"

	"mcpry/internal/display"
	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/term"
)

// Report is the outcome of a check.
type Report struct {
	server    mcp.Server
	revisions []mcp.Revision
	groups    [][]Finding // one for each broken rule, errors first
	counts    map[Level]int
	ignored   int
	skipped   []string
	costs     []Cost
	tokens    int
	probed    Probed
	strict    bool
}

func (c *checker) report(server mcp.Server, costs []Cost) *Report {
	r := &Report{server: server, revisions: c.revisions, costs: costs, probed: c.probed, strict: c.Strict, counts: map[Level]int{}}
	for _, cost := range costs {
		r.tokens += cost.Tokens
	}
	list, skipped := c.found.snapshot()
	r.skipped = skipped
	byRule := map[*Rule][]Finding{}
	for _, finding := range list {
		byRule[finding.Rule] = append(byRule[finding.Rule], finding)
	}
	for _, level := range []Level{Error, Warning} {
		for _, rule := range Rules() {
			switch group := byRule[rule]; {
			case rule.Level != level || group == nil:
			case slices.Contains(c.Ignore, rule.Name):
				r.ignored += len(group)
			default:
				r.groups, r.counts[level] = append(r.groups, group), r.counts[level]+len(group)
			}
		}
	}
	return r
}

// Failed reports whether the check should fail a build.
func (r *Report) Failed() bool { return r.counts[Error] > 0 || r.strict && r.counts[Warning] > 0 }

// JSON returns the report of --json, with every finding.
func (r *Report) JSON() rawjson.Value {
	type finding struct {
		Rule      string         `json:"rule"`
		Level     Level          `json:"level"`
		Subject   string         `json:"subject"`
		Message   string         `json:"message"`
		Breaks    string         `json:"breaks"`
		Fix       string         `json:"fix"`
		Revisions []mcp.Revision `json:"revisions,omitempty"`
		Repeat    string         `json:"repeat,omitempty"`
	}
	var all []finding
	for _, f := range slices.Concat(r.groups...) {
		all = append(all, finding{f.Rule.Name, f.Rule.Level, f.Subject, f.Message, f.Rule.Breaks, f.Rule.Fix, f.Revisions, f.Repeat})
	}
	return rawjson.From(struct {
		Server     rawjson.Value  `json:"server"`
		Revisions  []mcp.Revision `json:"revisions"`
		Findings   []finding      `json:"findings"`
		Errors     int            `json:"errors"`
		Warnings   int            `json:"warnings"`
		Ignored    int            `json:"ignored"`
		Skipped    []string       `json:"skipped"`
		Probed     Probed         `json:"probed,omitzero"`
		Tokens     int            `json:"tokens"`
		ToolTokens []Cost         `json:"toolTokens"`
	}{r.server.Info, r.revisions, all, r.counts[Error], r.counts[Warning], r.ignored, r.skipped, r.probed, r.tokens, r.costs})
}

// Print writes the report for a person.
func (r *Report) Print(to *term.Stream, label string) {
	to.Batch(func(out *term.Stream) {
		out.Printf("%s %s\n", term.Bold.Of(brief(cmp.Or(r.server.Name(), label))), term.Dim.Of(brief(r.server.Version())))
		if r.revisions != nil {
			out.Printf("%s\n", term.Dim.Of("checked on "+joinRevisions(r.revisions)))
		}
		r.printCosts(out)
		for _, group := range r.groups {
			r.printGroup(out, group)
		}
		out.Printf("\n")
		for _, note := range r.skipped {
			out.Paragraph("", term.Dim, display.EscapeLine("Not checked: "+note+"."))
		}
		r.printSummary(out)
	})
}

func joinRevisions(revisions []mcp.Revision) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(revisions), "[]"), " ", ", ")
}

func levelStyle(level Level) term.Style {
	if level == Error {
		return term.Red
	}
	return term.Yellow
}

func (r *Report) printGroup(out *term.Stream, group []Finding) {
	const shown = 5
	rule := group[0].Rule
	out.Printf("\n%s %s\n", levelStyle(rule.Level).Of(string(rule.Level)), term.Bold.Of(rule.Name))
	out.Paragraph("  ", term.Plain, rule.Summary+".")
	for _, f := range varied(group, shown) {
		only := ""
		if f.Revisions != nil && !slices.Contains(f.Revisions, r.server.Revision) {
			only = " (on " + joinRevisions(f.Revisions) + ")"
		}
		out.Printf("    %s %s%s\n", term.Cyan.Of(f.Subject), f.Message, term.Dim.Of(only))
		if f.Repeat != "" {
			out.Printf("      %s\n", f.Repeat)
		}
	}
	if more := len(group) - shown; more > 0 {
		out.Printf("    %s\n", term.Dim.Of("and "+humanize.Comma(int64(more))+" more; --json lists all"))
	}
	out.Paragraph("  ", term.Dim, "Breaks: "+rule.Breaks+".")
	out.Paragraph("  ", term.Plain, "Fix: "+rule.Fix+".")
}

// varied picks some findings, those with a new message first, so that one
// fault in thousands of tools does not hide another.
func varied(group []Finding, count int) []Finding {
	if len(group) <= count {
		return group
	}
	var novel, repeated []Finding
	seen := map[string]bool{}
	for i := 0; i < len(group) && len(novel) < count; i++ {
		if f := group[i]; !seen[f.Message] {
			seen[f.Message], novel = true, append(novel, f)
		} else if len(repeated) < count {
			repeated = append(repeated, f)
		}
	}
	return append(novel, repeated...)[:count]
}

func (r *Report) printCosts(out *term.Stream) {
	const shown, widestName, longestBar = 8, 32, 30
	if len(r.costs) == 0 {
		return
	}
	out.Printf("\n%s in every request to a model, for %s %s\n",
		term.Bold.Of(counted(r.tokens, "token")), counted(len(r.costs), "tool"), term.Dim.Of("("+encoding+")"))
	dearest, names, width := r.costs[:min(shown, len(r.costs))], make([]string, shown), 0
	for i, cost := range dearest {
		names[i] = ansi.Truncate(display.EscapeLine(cost.Name), widestName, "…")
		width = max(width, ansi.StringWidth(names[i]))
	}
	digits := len(humanize.Comma(int64(dearest[0].Tokens)))
	room := longestBar
	if out.Width() > 0 {
		room = min(room, max(1, out.Width()-width-digits-len("    ")-1))
	}
	for i, cost := range dearest {
		bar := strings.Repeat("█", max(1, cost.Tokens*room/dearest[0].Tokens))
		out.Printf("  %s%s %*s %s\n", names[i], strings.Repeat(" ", width-ansi.StringWidth(names[i])),
			digits, humanize.Comma(int64(cost.Tokens)), term.Cyan.Of(bar))
	}
}

func (r *Report) printSummary(out *term.Stream) {
	if r.probed.Tools > 0 {
		out.Printf("Probed %s with %s, seed %d.\n", counted(r.probed.Tools, "tool"), counted(r.probed.Calls, "call"), r.probed.Seed)
	}
	summary, style := counted(r.counts[Error], "error")+", "+counted(r.counts[Warning], "warning"), term.Yellow
	if r.Failed() {
		style = term.Red
	} else if len(r.groups) == 0 {
		summary, style = "No findings", term.Green
	}
	if r.ignored > 0 {
		summary += ", " + humanize.Comma(int64(r.ignored)) + " ignored"
	}
	out.Printf("%s\n", style.Of(summary+"."))
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}
