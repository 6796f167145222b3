package view

import (
	"cmp"
	"fmt"

	"mcpry/internal/diff"
	"mcpry/internal/display"
	"mcpry/internal/rawjson"
	"mcpry/internal/term"
	"mcpry/internal/watch"
)

// Diff shows the changes between two servers.
type Diff struct {
	diff.Report
	Label  string // of the newer server
	Strict bool   // a compatible change fails too
}

// Fails reports whether a change fails the run.
func (d Diff) Fails(change diff.Change) bool {
	return (change.Breaking || d.Strict) && !change.Accepted
}

// JSON returns the report, with every value whole.
func (d Diff) JSON() rawjson.Value { return rawjson.From(d.Report) }

// Show writes the changes in sections, and their count.
func (d Diff) Show(out, _ *term.Stream) {
	out.Batch(func(out *term.Stream) {
		showChanges(out, term.Red.Of("BREAKING"), d.Changes[:d.Breaking])
		showChanges(out, term.Yellow.Of("ACCEPTED"), d.Changes[d.Breaking:d.Breaking+d.Accepted])
		showChanges(out, term.Green.Of("COMPATIBLE"), d.Changes[d.Breaking+d.Accepted:])
		style := term.Green
		if d.Breaking > 0 {
			style = term.Red
		}
		out.Printf("%s\n", style.Of(d.summary()+"."))
	})
}

func (d Diff) summary() string {
	total := display.Count(len(d.Changes), "change")
	switch {
	case len(d.Changes) == 0:
		return "No changes"
	case d.Accepted > 0:
		return fmt.Sprintf("%s, %d breaking, %d accepted", total, d.Breaking, d.Accepted)
	case d.Breaking == 0:
		return total + ", none breaking"
	}
	return fmt.Sprintf("%s, %d breaking", total, d.Breaking)
}

// ForCI returns a case for each change.
func (d Diff) ForCI() CIReport {
	var cases []Case
	for _, change := range d.Changes {
		c := Case{Name: change.Subject, Status: CaseNoted, Message: change.Brief}
		if d.Fails(change) {
			c.Status = CaseFailed
		} else if change.Breaking {
			c.Message += " (an accepted break)"
		}
		cases = append(cases, c)
	}
	if cases == nil {
		cases = []Case{{Name: "no changes", Status: CasePassed}}
	}
	return CIReport{Command: "diff", Summary: d.summary(), Groups: []CaseGroup{{Name: d.Label, Cases: cases}}}
}

// ShowRestart writes what a save has changed, and the findings that came with it.
func ShowRestart(out *term.Stream, outcome watch.Outcome) {
	if len(outcome.Diff.Changes) == 0 {
		out.Printf("%s\n", term.Dim.Of("The interface is the same."))
		return
	}
	Diff{Report: outcome.Diff}.Show(out, out)
	for findings := range runsOf(outcome.Findings, ruleOf) {
		f, more := findings[0], ""
		if len(findings) > 1 || len(f.Places) > 1 {
			more = " (check shows more places)"
		}
		out.Printf("%s %s: %s %s%s\n", levelOf(f.Rule), term.Bold.Of(f.Rule.Name), f.Subject, f.Message, more)
		out.Paragraph("  ", term.Dim, cmp.Or(f.SDK, "Fix: "+f.Rule.Fix)+".")
	}
}

func showChanges(out *term.Stream, title term.Span, changes []diff.Change) {
	if len(changes) == 0 {
		return
	}
	out.Printf("%s (%d)\n", title, len(changes))
	for _, change := range changes {
		out.Printf("  %s: %s\n", term.Bold.Of(change.Subject), change.Brief)
	}
	out.Printf("\n")
}
