package view

import (
	"fmt"
	"strings"
	"time"

	"mcpry/internal/display"
	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/suite"
	"mcpry/internal/term"
)

// Tests shows the report of a run of test files. People have seen each result by then, through ShowTestProgress.
type Tests struct{ *suite.Report }

// ShowTestProgress writes a file's name, a line for a test with all that is known of its failure, or why a
// file's tests were not run.
func ShowTestProgress(out *term.Stream, p suite.Progress) {
	const indent = "        "
	switch t := p.Test; {
	case p.Finished:
		if p.Error != nil {
			notRun := suite.Count(p.FileReport)[suite.NotRun]
			out.Printf("  %s %s could not run\n", term.Red.Of("ERROR"), display.Count(notRun, "test"))
			showFailures(out, indent, p.Path, "", *p.Error)
		}
	case t == nil:
		out.Printf("%s\n", term.Bold.Of(titleOf(p.FileReport)))
	case t.Outcome == suite.Passed && t.Updated:
		out.Printf("  %s    %s %s\n", term.Green.Of("ok"), t.Name, term.Yellow.Of("(snapshot updated)"))
	case t.Outcome == suite.Passed:
		out.Printf("  %s    %s %s\n", term.Green.Of("ok"), t.Name, term.Dim.Of("("+display.Duration(t.Took)+")"))
	case t.Outcome == suite.Skipped:
		out.Printf("  %s  %s: %s\n", term.Yellow.Of("skip"), t.Name, t.Reason)
	case t.Outcome == suite.Failed:
		out.Batch(func(out *term.Stream) {
			out.Printf("  %s  %s %s\n", term.Red.Of("FAIL"), t.Name, term.Dim.Of("("+display.Duration(t.Took)+")"))
			showFailures(out, indent, p.Path, t.Repeat, t.Failures...)
		})
	}
}

func titleOf(file suite.FileReport) string {
	if file.Revision == "" {
		return file.Path
	}
	return file.Path + " on " + string(file.Revision)
}

func showFailures(out *term.Stream, indent, path, repeat string, failures ...suite.Failure) {
	labelled := func(label string, style term.Style, text string) {
		if text == "" {
			return
		}
		for line := range strings.SplitSeq(strings.ReplaceAll(text, "\t", "    "), "\n") {
			out.Printf("%s  %s %s\n", indent, term.Dim.Of(fmt.Sprintf("%-9s", label)), style.Of(line))
			label = "        |" // so that a server's line cannot pass for ours
		}
	}
	for _, f := range failures {
		place := path
		if f.Line > 0 {
			place = fmt.Sprintf("%s:%d", path, f.Line)
		}
		out.Printf("%s%s: %s\n", indent, term.Cyan.Of(place), f.Message)
		for _, line := range f.Details {
			if line != "" {
				out.Printf("%s  %s\n", indent, strings.ReplaceAll(line, "\t", "    "))
			}
		}
		labelled("expected:", term.Green, f.Expected)
		labelled("actual:", term.Red, f.Actual)
		labelled("hint:", term.Plain, f.Hint)
	}
	if repeat != "" {
		out.Printf("%s%s %s\n", indent, term.Dim.Of("repeat:"), repeat)
	}
}

// Show writes the tools that no test called, where the failures are, and the totals.
func (t Tests) Show(out, _ *term.Stream) {
	const fitsScreen = 20
	counts := suite.Count(t.Files...)
	out.Printf("\n")
	for _, c := range t.Coverage {
		showCoverage(out, c)
	}
	for _, file := range t.Files {
		for _, test := range file.Tests {
			if test.Outcome == suite.Failed && counts[suite.Passed] > fitsScreen {
				out.Printf("%s %s:%d: %s\n", term.Red.Of("FAIL"), file.Path, test.Line, test.Name)
			}
		}
	}
	out.Printf("%s in %s\n", t.totals(), display.Duration(t.Took))
}

func (t Tests) totals() term.Span {
	counts := suite.Count(t.Files...)
	totals := term.Green.Of(fmt.Sprint(counts[suite.Passed], " ", suite.Passed))
	for _, outcome := range []suite.Outcome{suite.Failed, suite.Skipped, suite.NotRun} {
		if counts[outcome] > 0 {
			totals = term.Red.Of(fmt.Sprint(totals.Text, ", ", counts[outcome], " ", outcome))
		}
	}
	return totals
}

// ForCI returns a case for each test.
func (t Tests) ForCI() CIReport {
	report := CIReport{Command: "test", Summary: t.totals().Text, Took: t.Took}
	for _, file := range t.Files {
		group := CaseGroup{Name: titleOf(file)}
		for _, test := range file.Tests {
			group.Cases = append(group.Cases, caseOfTest(file, test))
		}
		report.Groups = append(report.Groups, group)
	}
	return report
}

func caseOfTest(file suite.FileReport, t suite.Result) Case {
	c := Case{Name: t.Name, Status: CasePassed, File: file.Path, Line: t.Line, Took: t.Took}
	failures := t.Failures
	switch {
	case t.Outcome == suite.Failed:
		c.Status = CaseFailed
	case t.Outcome == suite.Skipped:
		c.Status, c.Message = CaseSkipped, t.Reason
	case t.Outcome == suite.NotRun && file.Error != nil:
		c.Status, failures = CaseNotRun, []suite.Failure{*file.Error}
	case t.Outcome == suite.NotRun:
		c.Status, c.Message = CaseNotRun, "the run was interrupted"
	}
	if len(failures) > 0 {
		c.Message = failures[0].Message
		c.Details = plainText(func(out *term.Stream) { showFailures(out, "", file.Path, t.Repeat, failures...) })
	}
	return c
}

func showCoverage(out *term.Stream, c suite.Coverage) {
	const mostTools = 20
	if len(c.Uncalled) == 0 {
		out.Printf("%s: every tool was called\n", c.Server)
		return
	}
	names := strings.Join(c.Uncalled[:min(len(c.Uncalled), mostTools)], ", ")
	if len(c.Uncalled) > mostTools {
		names += fmt.Sprintf(" and %d more", len(c.Uncalled)-mostTools)
	}
	out.Printf("%s: no test called %d of %s: %s\n", c.Server, len(c.Uncalled), display.Count(c.Tools, "tool"), names)
}

type testsJSON struct {
	Passed       int              `json:"passed"`
	Failed       int              `json:"failed"`
	Skipped      int              `json:"skipped"`
	NotRun       int              `json:"notRun"`
	Milliseconds float64          `json:"durationMs"`
	Tests        []testJSON       `json:"tests"`
	Errors       []fileErrorJSON  `json:"errors"`
	Coverage     []suite.Coverage `json:"coverage"`
}

type testJSON struct {
	File     string       `json:"file"`
	Revision mcp.Revision `json:"protocol,omitempty"`
	suite.Result
	Milliseconds float64 `json:"durationMs"`
}

type fileErrorJSON struct {
	File     string       `json:"file"`
	Revision mcp.Revision `json:"protocol,omitempty"`
	suite.Failure
}

// JSON returns the totals, and the tests of all files in one list.
func (t Tests) JSON() rawjson.Value {
	milliseconds := func(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
	n := suite.Count(t.Files...)
	report := testsJSON{
		Passed: n[suite.Passed], Failed: n[suite.Failed], Skipped: n[suite.Skipped], NotRun: n[suite.NotRun],
		Milliseconds: milliseconds(t.Took), Coverage: t.Coverage,
	}
	for _, file := range t.Files {
		for _, test := range file.Tests {
			report.Tests = append(report.Tests, testJSON{file.Path, file.Revision, test, milliseconds(test.Took)})
		}
		if file.Error != nil {
			report.Errors = append(report.Errors, fileErrorJSON{file.Path, file.Revision, *file.Error})
		}
	}
	return rawjson.From(report)
}
