package view

import (
	"fmt"

	"mcpry/internal/check"
	"mcpry/internal/diff"
	"mcpry/internal/display"
	"mcpry/internal/rawjson"
	"mcpry/internal/term"
	"mcpry/internal/watch"
)

// Diff shows the changes between two servers.
type Diff struct{ diff.Report }

// JSON returns the report, with every value whole.
func (d Diff) JSON() rawjson.Value { return rawjson.From(d.Report) }

// Show writes the changes in two sections, and their count.
func (d Diff) Show(out, _ *term.Stream) {
	out.Batch(func(out *term.Stream) {
		showChanges(out, term.Red.Of("BREAKING"), d.Changes[:d.Breaking])
		showChanges(out, term.Green.Of("COMPATIBLE"), d.Changes[d.Breaking:])
		total := display.Count(len(d.Changes), "change")
		switch {
		case len(d.Changes) == 0:
			out.Printf("%s\n", term.Green.Of("No changes."))
		case d.Breaking == 0:
			out.Printf("%s, none breaking.\n", total)
		default:
			out.Printf("%s, %s.\n", total, term.Red.Of(fmt.Sprint(d.Breaking, " breaking")))
		}
	})
}

// ShowRestart writes what a save has changed, in few lines, since it is read after each one.
func ShowRestart(out *term.Stream, outcome watch.Outcome) {
	const shown = 20
	out.Batch(func(out *term.Stream) {
		changes := outcome.Diff.Changes
		if len(changes) == 0 {
			out.Printf("%s\n", term.Dim.Of("The interface is the same."))
		}
		for _, change := range changes[:min(shown, len(changes))] {
			label := term.Green.Of("compatible")
			if change.Breaking {
				label = term.Red.Of("breaking  ")
			}
			out.Printf("  %s %s: %s\n", label, term.Bold.Of(change.Subject), change.Brief)
		}
		if len(changes) > shown {
			out.Printf("  and %s\n", display.Count(len(changes)-shown, "more change"))
		}
		Findings{Verdict: check.Verdict{Findings: outcome.Findings}}.showFindings(out)
	})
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
