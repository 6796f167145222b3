package suite

import (
	"fmt"
	"strings"

	"mcpry/internal/display"
	"mcpry/internal/term"
)

// Printer writes a run for people.
type Printer struct{ To *term.Stream }

func (p Printer) startFile(path string) { p.To.Printf("%s\n", term.Bold.Of(path)) }

// result writes a line for a test, and all that is known of a failure.
func (p Printer) result(path string, result Result) {
	switch result.Outcome {
	case Passed:
		p.To.Printf("  %s    %s %s\n", term.Green.Of("ok"), result.Name, term.Dim.Of("("+display.Duration(result.Took)+")"))
	case Skipped:
		p.To.Printf("  %s  %s: %s\n", term.Yellow.Of("skip"), result.Name, result.Reason)
	case Failed:
		p.To.Batch(func(out *term.Stream) {
			out.Printf("  %s  %s %s\n", term.Red.Of("FAIL"), result.Name, term.Dim.Of("("+display.Duration(result.Took)+")"))
			printFailures(out, "        ", path, result)
		})
	case NotRun:
	}
}

// endFile says why tests were not run.
func (p Printer) endFile(file FileReport) {
	if file.Err != nil {
		p.To.Printf("  %s %s could not run\n", term.Red.Of("ERROR"), display.Count(count(file)[NotRun], "test"))
		printFailures(p.To, "        ", file.Path, Result{Failures: []Failure{failureOf(0, file.Err)}})
	}
}

func printFailures(out *term.Stream, indent, path string, result Result) {
	labelled := func(label string, style term.Style, text string) {
		if text == "" {
			return
		}
		for line := range strings.SplitSeq(strings.ReplaceAll(text, "\t", "    "), "\n") {
			out.Printf("%s  %s %s\n", indent, term.Dim.Of(fmt.Sprintf("%-9s", label)), style.Of(line))
			label = "        |" // so that a server's line cannot pass for ours
		}
	}
	for _, f := range result.Failures {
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
	if result.Repeat != "" {
		out.Printf("%s%s %s\n", indent, term.Dim.Of("repeat:"), result.Repeat)
	}
}

// Summary writes the tools that no test called, where the failures are, and the totals.
func (p Printer) Summary(report *Report) {
	const mostTools, fitsScreen = 20, 20
	counts := count(report.Files...)
	p.To.Batch(func(out *term.Stream) {
		out.Printf("\n")
		for _, c := range report.Coverage {
			names := strings.Join(c.Uncalled[:min(len(c.Uncalled), mostTools)], ", ")
			if len(c.Uncalled) > mostTools {
				names += fmt.Sprintf(" and %d more", len(c.Uncalled)-mostTools)
			}
			if names == "" {
				out.Printf("%s: every tool was called\n", c.Server)
			} else {
				out.Printf("%s: no test called %d of %s: %s\n", c.Server, len(c.Uncalled), display.Count(c.Tools, "tool"), names)
			}
		}
		for _, file := range report.Files {
			for _, t := range file.Tests {
				if t.Outcome == Failed && counts[Passed] > fitsScreen {
					out.Printf("%s %s:%d: %s\n", term.Red.Of("FAIL"), file.Path, t.Line, t.Name)
				}
			}
		}
		totals, style := []string{fmt.Sprint(counts[Passed], " ", Passed)}, term.Green
		for _, outcome := range []Outcome{Failed, Skipped, NotRun} {
			if counts[outcome] > 0 {
				totals, style = append(totals, fmt.Sprint(counts[outcome], " ", outcome)), term.Red
			}
		}
		out.Printf("%s in %s\n", style.Of(strings.Join(totals, ", ")), display.Duration(report.Took))
	})
}
