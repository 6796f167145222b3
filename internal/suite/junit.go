package suite

import (
	"bytes"
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/sys/savefile"
	"mcpry/internal/term"
)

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

// PrepareJUnit makes the report's folder, which a fresh checkout lacks. It fails
// where WriteJUnit would, so that a mistake shows before the run.
func PrepareJUnit(path string, force bool) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return fault.Usage.Errorf("cannot save %s: %w", path, err).WithHint("give --junit another path")
	}
	return savefile.Check(path, force || isJUnit(path))
}

// isJUnit recognises an earlier report, which may be replaced unasked, and the empty file that mktemp leaves.
func isJUnit(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 100))
	return err == nil && (len(start) == 0 || bytes.HasPrefix(start, []byte(xml.Header+`<testsuites name="mcpry"`)))
}

// WriteJUnit saves the report as the XML that CI systems show.
func (r *Report) WriteJUnit(path string, force bool) error {
	report := junitReport{junitTotals: totalsOf("mcpry", r.Took, r.Files...)}
	for _, file := range r.Files {
		var took time.Duration
		cases := make([]junitCase, len(file.Tests))
		for i, t := range file.Tests {
			cases[i], took = caseOf(file, t), took+t.Took
		}
		report.Suites = append(report.Suites, junitSuite{totalsOf(file.Path, took, file), cases})
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	return savefile.Write(path, []byte(xml.Header+string(text)+"\n"), 0o666, force || isJUnit(path))
}

func totalsOf(name string, took time.Duration, files ...FileReport) junitTotals {
	n := count(files...)
	return junitTotals{display.EscapeLine(name), n[Passed] + n[Failed] + n[NotRun] + n[Skipped], n[Failed], n[NotRun], n[Skipped], seconds(took)}
}

func caseOf(file FileReport, t Result) junitCase {
	path := display.EscapeLine(file.Path)
	c := junitCase{Name: display.EscapeLine(t.Name), Class: path, File: path, Line: t.Line, Time: seconds(t.Took)}
	problem := func(result Result) *junitProblem {
		var text strings.Builder
		printFailures(term.NewStream(&text), "", file.Path, result)
		return &junitProblem{display.EscapeLine(result.Failures[0].Message), text.String()}
	}
	switch {
	case t.Outcome == Failed:
		c.Failure = problem(t)
	case t.Outcome == Skipped:
		c.Skipped = &junitProblem{Message: t.Reason}
	case t.Outcome == NotRun && file.Err != nil:
		c.Error = problem(Result{Failures: []Failure{failureOf(0, file.Err)}})
	case t.Outcome == NotRun:
		c.Error = &junitProblem{Message: "the run was interrupted"}
	}
	return c
}

func seconds(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', 3, 64) }
