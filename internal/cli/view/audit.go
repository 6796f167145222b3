package view

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mcpry/internal/check"
	"mcpry/internal/display"
	"mcpry/internal/rawjson"
	"mcpry/internal/term"
)

// Audit shows the report of an audit.
type Audit struct {
	*check.AuditReport
	ShowNotes bool
}

// JSON returns the report with every finding.
func (a Audit) JSON() rawjson.Value { return rawjson.From(a.AuditReport) }

// ForCI returns the findings as cases.
func (a Audit) ForCI() CIReport {
	return Findings{Verdict: a.Verdict, showNotes: a.ShowNotes}.forCI("audit", "audit")
}

// Show writes a table of the servers, the findings, and what was not examined.
func (a Audit) Show(out, notes *term.Stream) {
	if len(a.Servers)+len(a.Skipped) == 0 {
		notes.Printf("no servers are saved, so none was examined; name one, as in: mcpry audit demo\n")
		return
	}
	out.Batch(func(out *term.Stream) {
		a.showServers(out)
		v := Findings{Verdict: a.Verdict, showNotes: a.ShowNotes}
		v.showFindings(out)
		out.Printf("Not examined:\n")
		for _, gap := range a.Skipped {
			out.Paragraph("  ", term.Yellow, display.EscapeLine(gap))
		}
		out.Paragraph("  ", term.Dim, "what any server's code does, and what its tools and resources return")
		v.showSummary(out)
	})
}

func (a Audit) showServers(out *term.Stream) {
	const widestName, row = 32, "%s %6s %10s %12s %8s  %s\n"
	if len(a.Servers) == 0 {
		return
	}
	width := len("server")
	for _, s := range a.Servers {
		width = max(width, min(widestName, ansi.StringWidth(display.EscapeLine(s.Name))))
	}
	fit := func(name string) string {
		name = display.EscapeLine(name)
		if excess := ansi.StringWidth(name) - width; excess > 0 { // the end of a command tends to name the server
			name = ansi.TruncateLeft(name, excess+1, "…")
		}
		return name + strings.Repeat(" ", max(0, width-ansi.StringWidth(name)))
	}
	out.Printf(row, fit("server"), "tools", "can write", "can destroy", "tokens", "pinned")
	for _, s := range a.Servers {
		pinned := "no"
		if s.Pinned {
			pinned = "yes"
		}
		out.Printf(row, term.Cyan.Of(fit(s.Name)),
			withCommas(s.Tools), withCommas(s.CanWrite), withCommas(s.CanDestroy), withCommas(s.Tokens), pinned)
	}
	out.Printf("%s in all %s\n", term.Bold.Of(largeCount(a.Tokens, "token")), term.Dim.Of("("+check.Encoding+")"))
}
