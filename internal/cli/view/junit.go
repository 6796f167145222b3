package view

import (
	"encoding/xml"
	"strconv"
	"strings"
	"time"

	"mcpry/internal/display"
	"mcpry/internal/suite"
	"mcpry/internal/term"
)

// JUnitStart is how each of our JUnit reports starts.
const JUnitStart = xml.Header + `<testsuites name="mcpry"`

type junitTotals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
	Time     string `xml:"time,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitTotals
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns the report as the XML that CI systems show.
func (t Tests) JUnit() ([]byte, error) {
	report := junitReport{junitTotals: junitTotalsOf("mcpry", t.Took, t.Files...)}
	for _, file := range t.Files {
		var took time.Duration
		var cases []junitCase
		for _, test := range file.Tests {
			cases = append(cases, junitCaseOf(file, test))
			took += test.Took
		}
		report.Suites = append(report.Suites, junitSuite{junitTotalsOf(file.Path, took, file), cases})
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	return []byte(xml.Header + string(text) + "\n"), err
}

func junitTotalsOf(name string, took time.Duration, files ...suite.FileReport) junitTotals {
	n := suite.Count(files...)
	failed, notRun, skipped := n[suite.Failed], n[suite.NotRun], n[suite.Skipped]
	all := n[suite.Passed] + failed + notRun + skipped
	return junitTotals{display.EscapeLine(name), all, failed, notRun, skipped, junitTime(took)}
}

func junitCaseOf(file suite.FileReport, t suite.Result) junitCase {
	path := display.EscapeLine(file.Path)
	c := junitCase{Name: display.EscapeLine(t.Name), Class: path, File: path, Line: t.Line, Time: junitTime(t.Took)}
	problem := func(failures ...suite.Failure) *junitProblem {
		var text strings.Builder
		showFailures(term.NewStream(&text), "", file.Path, t.Repeat, failures...)
		return &junitProblem{display.EscapeLine(failures[0].Message), text.String()}
	}
	switch {
	case t.Outcome == suite.Failed:
		c.Failure = problem(t.Failures...)
	case t.Outcome == suite.Skipped:
		c.Skipped = &junitProblem{Message: t.Reason}
	case t.Outcome == suite.NotRun && file.Error != nil:
		c.Error = problem(*file.Error)
	case t.Outcome == suite.NotRun:
		c.Error = &junitProblem{Message: "the run was interrupted"}
	}
	return c
}

func junitTime(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', 3, 64) }
