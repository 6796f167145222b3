package view

import (
	"iter"
	"slices"
	"strings"

	"mcpry/internal/check"
	"mcpry/internal/display"
	"mcpry/internal/mcp"
	"mcpry/internal/term"
)

// Findings shows what a check or an audit has found.
type Findings struct {
	check.Verdict
	revisions []mcp.Revision // those that were checked, newest first
	showNotes bool
}

// showFindings writes a few findings of each broken rule, and an empty line.
func (v Findings) showFindings(out *term.Stream) {
	for findings := range runsOf(v.Findings, ruleOf) {
		if rule := findings[0].Rule; rule.Level != check.Note || v.showNotes {
			v.showRule(out, rule, findings)
		}
	}
	out.Printf("\n")
}

func ruleOf(f check.Finding) string { return f.Rule.Name + string(f.Rule.Level) }

func levelOf(rule *check.Rule) term.Span {
	styles := map[check.Level]term.Style{check.Error: term.Red, check.Warning: term.Yellow, check.Note: term.Dim}
	return styles[rule.Level].Of(string(rule.Level))
}

// runsOf yields each run of findings that have one key.
func runsOf(findings []check.Finding, key func(check.Finding) string) iter.Seq[[]check.Finding] {
	return func(yield func([]check.Finding) bool) {
		start := 0
		for i, f := range findings {
			if i+1 < len(findings) && key(findings[i+1]) == key(f) {
				continue
			}
			if !yield(findings[start : i+1]) {
				return
			}
			start = i + 1
		}
	}
}

func joinRevisions(revisions []mcp.Revision) string {
	var names []string
	for _, revision := range revisions {
		names = append(names, string(revision))
	}
	return strings.Join(names, ", ")
}

func (v Findings) showRule(out *term.Stream, rule *check.Rule, findings []check.Finding) {
	// Of an audit, each server gets its share, so that a noisy one cannot hide another.
	const perServer = 5
	var shown []check.Finding
	for ofServer := range runsOf(findings, func(f check.Finding) string { return f.Server }) {
		shown = append(shown, ofServer[:min(perServer, len(ofServer))]...)
	}
	out.Printf("\n%s %s\n", levelOf(rule), term.Bold.Of(rule.Name))
	out.Paragraph("  ", term.Plain, rule.Summary+".")
	for _, f := range shown {
		only := ""
		if f.Revisions != nil && (v.revisions == nil || !slices.Contains(f.Revisions, v.revisions[0])) {
			only = " (on " + joinRevisions(f.Revisions) + ")"
		}
		if f.Server != "" {
			f.Subject = f.Server + ": " + f.Subject
		}
		out.Printf("    %s %s%s\n", term.Cyan.Of(f.Subject), f.Message, term.Dim.Of(only))
		if len(f.Places) > 1 {
			out.Paragraph("      ", term.Dim, display.EscapeLine(otherPlaces(f)))
		}
		if f.SDK != "" {
			out.Paragraph("      ", term.Plain, f.SDK+".")
		}
		if f.Repeat != "" {
			out.Printf("      %s\n", f.Repeat)
		}
	}
	if more := len(findings) - len(shown); more > 0 {
		out.Printf("    %s\n", term.Dim.Of("and "+withCommas(more)+" more; --json lists all"))
	}
	out.Paragraph("  ", term.Dim, "Breaks: "+rule.Breaks+".")
	out.Paragraph("  ", term.Plain, "Fix: "+rule.Fix+".")
}

// otherPlaces says where else the cause of a finding shows.
func otherPlaces(f check.Finding) string {
	const mostNamed = 4
	names := f.Tools()
	if len(names) > mostNamed {
		return "in " + largeCount(len(f.Places), "place") + " of " + largeCount(len(names), "tool") +
			"; --json lists them"
	}
	names = nil
	for _, place := range f.Places[1:min(mostNamed, len(f.Places))] {
		names = append(names, place.Subject)
	}
	if more := len(f.Places) - mostNamed; more > 0 {
		names = append(names, withCommas(more)+" more")
	}
	return "also " + strings.Join(names, "; ")
}

// forCI makes a case of each finding that is shown, and of each gap.
func (v Findings) forCI(command, server string) CIReport {
	var cases []Case
	for _, f := range v.Findings {
		if f.Rule.Level == check.Note && !v.showNotes {
			continue
		}
		subject := strings.TrimPrefix(f.Server+": "+f.Subject, ": ")
		c := Case{Name: f.Rule.Name + ": " + subject, Status: CaseNoted, Message: subject + " " + f.Message}
		c.Details = strings.TrimSpace(plainText(func(out *term.Stream) { v.showRule(out, f.Rule, []check.Finding{f}) }))
		if v.Fails(f) {
			c.Status = CaseFailed
		}
		cases = append(cases, c)
	}
	if v.Stopped != nil {
		cases = append(cases, Case{Name: "mcpry " + command, Status: CaseNotRun, Message: v.Stopped.Error()})
	}
	if cases == nil {
		cases = []Case{{Name: "no errors or warnings", Status: CasePassed}}
	}
	for _, gap := range v.Skipped {
		cases = append(cases, Case{Name: "not checked: " + gap, Status: CaseSkipped})
	}
	summary := strings.TrimSuffix(plainText(v.showSummary), ".\n")
	return CIReport{Command: command, Summary: summary, Groups: []CaseGroup{{server, cases}}}
}

func (v Findings) showSummary(out *term.Stream) {
	summary := largeCount(v.Errors, "error") + ", " + largeCount(v.Warnings, "warning")
	style := term.Yellow
	switch {
	case v.Failed:
		style = term.Red
	case len(v.Findings) == 0:
		summary, style = "No findings", term.Green
	case v.Errors+v.Warnings == 0:
		style = term.Green
	}
	if v.Notes > 0 {
		summary += ", " + largeCount(v.Notes, "note")
		if !v.showNotes {
			summary += " (see --notes)"
		}
	}
	if v.Ignored > 0 {
		summary += ", " + withCommas(v.Ignored) + " ignored"
	}
	if v.Known > 0 {
		summary += ", " + withCommas(v.Known) + " in the baseline"
	}
	out.Printf("%s\n", style.Of(summary+"."))
}
