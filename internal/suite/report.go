package suite

import (
	"slices"
	"strings"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/secret"
)

// Outcome is how a test ended.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped" // it needs a variable from a test that did not pass
	NotRun  Outcome = "not run" // its file has an error
)

// Failure is one way in which a test failed. A report holds it with its secrets masked.
type Failure struct {
	Line     int      `json:"line,omitzero"`
	Message  string   `json:"message"`
	Expected string   `json:"expected,omitempty"`
	Actual   string   `json:"actual,omitempty"`
	Details  []string `json:"details,omitempty"`
	Hint     string   `json:"hint,omitempty"`
}

func failureOf(line int, err error) Failure {
	details, hint := fault.Explain(err)
	return Failure{Line: line, Message: err.Error(), Details: details, Hint: hint}
}

// masked returns the failure as a report shows it: short, and without secrets.
func (f Failure) masked() Failure {
	const longest, mostLines = 2000, 25
	f.Details = slices.Clone(f.Details)
	texts := []*string{&f.Message, &f.Expected, &f.Actual, &f.Hint}
	for i := range f.Details {
		texts = append(texts, &f.Details[i])
	}
	for _, text := range texts {
		*text = secret.Mask(fault.Excerpt(*text, longest))
		if lines := strings.SplitN(*text, "\n", mostLines+1); len(lines) > mostLines {
			*text = strings.Join(lines[:mostLines], "\n") + "\n…"
		}
	}
	return f
}

// Result is what became of one test.
type Result struct {
	Name     string        `json:"name"`
	Line     int           `json:"line"`
	Outcome  Outcome       `json:"outcome"`
	Took     time.Duration `json:"-"`
	Failures []Failure     `json:"failures,omitempty"`
	Repeat   string        `json:"repeat,omitempty"` // the shell line that repeats a failed step
	Reason   string        `json:"reason,omitempty"` // why it was skipped
	Updated  bool          `json:"snapshotUpdated,omitzero"`
}

// FileReport is what became of one file.
type FileReport struct {
	Path     string
	Revision mcp.Revision // if the file names several
	Tests    []Result
	Error    *Failure   // why some tests were not run
	Kind     fault.Kind // of that error
}

// Coverage says which of a server's tools no test called.
type Coverage struct {
	Server   string   `json:"server"`
	Tools    int      `json:"tools"`
	Uncalled []string `json:"uncalled"`
}

// Report is what became of a run.
type Report struct {
	Files    []FileReport
	Coverage []Coverage
	Took     time.Duration
}

// Progress is one moment of a run. With neither Test nor Finished, a file's results are about to come.
type Progress struct {
	FileReport
	Test     *Result
	Finished bool
}

// Count returns how many tests of some files had each outcome.
func Count(files ...FileReport) map[Outcome]int {
	counts := map[Outcome]int{}
	for _, file := range files {
		for _, t := range file.Tests {
			counts[t.Outcome]++
		}
	}
	return counts
}

// Err returns nil if every test passed. Otherwise it has the kind of the first
// file that could not be run, or is a plain failure. The report has the words.
func (r *Report) Err() error {
	for _, file := range r.Files {
		if file.Error != nil {
			return &fault.Error{Kind: file.Kind, Err: fault.ErrReported}
		}
	}
	if Count(r.Files...)[Failed] > 0 {
		return fault.ErrReported
	}
	return nil
}
