package cli

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"mcpry/internal/cli/view"
	"mcpry/internal/fault"
	"mcpry/internal/suite"
	"mcpry/internal/sys/savefile"
)

// junitFile is where --junit sends a report. Without a path, its methods do nothing.
type junitFile struct {
	path  string
	force bool
}

// prepare makes the report's folder, which a fresh checkout lacks. It fails
// where write would, so that a mistake shows before the run.
func (j junitFile) prepare() error {
	if j.path == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(j.path), 0o777); err != nil {
		return fault.Usage.Errorf("cannot save %s: %w", j.path, err).WithHint("give --junit another path")
	}
	return savefile.Check(j.path, j.force || isJUnit(j.path))
}

func (j junitFile) write(report *suite.Report) error {
	if j.path == "" {
		return nil
	}
	text, err := view.Tests{Report: report}.JUnit()
	if err != nil {
		return err
	}
	return savefile.Write(j.path, text, 0o666, j.force || isJUnit(j.path))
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
	return err == nil && (len(start) == 0 || strings.HasPrefix(string(start), view.JUnitStart))
}
