package view

import (
	"encoding/xml"
	"strconv"
	"strings"
	"time"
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
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns the report as the XML that CI systems show.
func (r CIReport) JUnit() []byte {
	report := junitReport{junitTotals: junitTotals{Name: "mcpry", Time: junitTime(r.Took)}}
	for _, group := range r.Groups {
		suite := junitSuite{junitTotals: junitTotals{Name: reportLine(group.Name)}}
		var took time.Duration
		for _, c := range group.Cases {
			suite.Cases = append(suite.Cases, junitCaseOf(suite.Name, c))
			suite.count(c.Status)
			report.count(c.Status)
			took += c.Took
		}
		suite.Time = junitTime(took)
		report.Suites = append(report.Suites, suite)
	}
	text, _ := xml.MarshalIndent(report, "", "  ") // only a type can make it fail, and these are fixed
	return []byte(xml.Header + string(text) + "\n")
}

func (t *junitTotals) count(status CaseStatus) {
	t.Tests++
	switch status {
	case CaseFailed:
		t.Failures++
	case CaseNotRun:
		t.Errors++
	case CaseSkipped:
		t.Skipped++
	case CaseNoted, CasePassed:
	}
}

func junitCaseOf(class string, c Case) junitCase {
	j := junitCase{Name: reportLine(c.Name), Class: class, Time: junitTime(c.Took)}
	j.File, j.Line = reportLine(c.File), c.Line
	problem := &junitProblem{reportLine(c.Message), reportText(c.Details)}
	switch c.Status {
	case CaseFailed:
		j.Failure = problem
	case CaseNotRun:
		j.Error = problem
	case CaseSkipped:
		j.Skipped = problem
	case CaseNoted: // JUnit has no warnings
		j.Output = strings.TrimSpace(problem.Message + "\n" + problem.Text)
	case CasePassed:
	}
	return j
}

func junitTime(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', 3, 64) }
