package command

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"mcpry/internal/cli/view"
	"mcpry/internal/fault"
	"mcpry/internal/sys/savefile"
)

// Reports are the files for CI that test, check, audit and diff write. With none named, its methods do nothing.
type Reports struct {
	junit, markdown string
	force           bool
}

// Bind defines --junit, --markdown and --force.
func (r *Reports) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&r.junit, "junit", "", "write a JUnit XML report to this `FILE`")
	flags.StringVar(&r.markdown, "markdown", "", "write a Markdown report to this `FILE`")
	flags.BoolVar(&r.force, "force", false, "let a report replace a file that is no earlier report")
}

// Prepare makes the reports' folders, which a fresh checkout lacks. It fails where Write would, so that a mistake
// shows before the work is done.
func (r Reports) Prepare() error {
	if r.junit != "" && filepath.Clean(r.junit) == filepath.Clean(r.markdown) {
		return fault.Usage.Errorf("--junit and --markdown both name %s", r.junit).WithHint("give each its own file")
	}
	for _, path := range []string{r.junit, r.markdown} {
		if path == "" {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return fault.Usage.Errorf("cannot save %s: %w", path, err).WithHint("give the report another path")
		}
		if err := savefile.Check(path, r.force || isReport(path) || isStepSummary(path)); err != nil {
			return err
		}
	}
	return nil
}

// Abandon reports that a command ended without a result, or CI would show the report of an earlier run.
// It returns the cause, which matters more to the user than a report that could not be written.
func (r Reports) Abandon(command string, cause error) error {
	if r.Prepare() == nil {
		_ = r.Write(view.Unfinished(command, cause))
	}
	return cause
}

// Write writes the files.
func (r Reports) Write(report view.CIReport) error {
	return cmp.Or(r.write(r.junit, report.JUnit), r.write(r.markdown, report.Markdown))
}

func (r Reports) write(path string, render func() []byte) error {
	switch {
	case path == "":
		return nil
	case isStepSummary(path):
		return appendTo(path, append([]byte("\n"), render()...))
	}
	return savefile.Write(path, render(), 0o666, r.force || isReport(path))
}

// isStepSummary recognises the file to which all commands of a step in GitHub Actions add their Markdown.
func isStepSummary(path string) bool {
	summary := os.Getenv("GITHUB_STEP_SUMMARY")
	return summary != "" && filepath.Clean(path) == filepath.Clean(summary)
}

func appendTo(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return cmp.Or(err, file.Close())
}

// isReport recognises an earlier report, which may be replaced unasked, and the empty file that mktemp leaves.
func isReport(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, 100))
	start := strings.ReplaceAll(string(data), "\r\n", "\n")
	isOurs := strings.HasPrefix(start, view.JUnitStart) || strings.HasPrefix(start, view.MarkdownStart)
	return err == nil && (start == "" || isOurs)
}
