package view

import (
	"strings"
	"time"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/secret"
	"mcpry/internal/term"
)

// CIReport is what --junit and --markdown write. The views of test, check, audit and diff each convert to it.
// All text in its cases may be a server's: the writers mask and escape it.
type CIReport struct {
	Command string // such as "check"
	Summary string // in our own words only, such as "2 errors, 1 warning"
	Took    time.Duration
	Groups  []CaseGroup
}

// CaseGroup holds the cases of one test file or server.
type CaseGroup struct {
	Name  string
	Cases []Case
}

// Case is one test, finding or change.
type Case struct {
	Name    string
	Status  CaseStatus
	Message string // one line
	Details string // any number of lines
	File    string // with Line, where the case is written, if anywhere
	Line    int
	Took    time.Duration
}

// CaseStatus is how a case ended.
type CaseStatus int

// The statuses, worst first.
const (
	CaseNotRun  CaseStatus = iota // it could not be judged
	CaseFailed                    // it fails the run
	CaseNoted                     // it is worth reading, and does not fail the run
	CaseSkipped                   // it was left out on purpose
	CasePassed
)

// Unfinished is the report of a command that an error stopped before it had a result.
func Unfinished(command string, err error) CIReport {
	details := plainText(func(out *term.Stream) { out.Error("error:", err) })
	stopped := Case{Name: "mcpry " + command, Status: CaseNotRun, Message: err.Error(), Details: details}
	return CIReport{Command: command, Summary: "It could not run", Groups: []CaseGroup{{command, []Case{stopped}}}}
}

// plainText returns what show would write into a pipe.
func plainText(show func(*term.Stream)) string {
	var text strings.Builder
	show(term.NewStream(&text))
	return text.String()
}

func reportLine(text string) string {
	const longest = 2000
	return display.EscapeLine(fault.Excerpt(secret.Mask(text), longest))
}

func reportText(text string) string { return display.Escape(secret.Mask(text)) }
