package servers

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/sys/paths"
)

// whyNotRunnable explains a path that cannot be run, with the next step for its kind of file.
func whyNotRunnable(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fault.Unreachable.Errorf("cannot start %s: there is no such file", path)
	case info.IsDir():
		return fault.Usage.Errorf("%s is a folder", path).WithHint("name the server's script or program in it")
	}
	if err := explainConfig(path); err != nil {
		return err
	}
	refusal := fault.Unreachable.Errorf("cannot start %s: it is not executable", path)
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case paths.IsYAML(path):
		return fault.Usage.Errorf("%s is not a server", path).
			WithHint("if it is a test file, run: %s", display.Quote([]string{"mcpry", "test", path}))
	case info.Mode().IsRegular() && startsAsProgram(path):
		return refusal.WithHint("make it so with: %s", display.Quote([]string{"chmod", "+x", path}))
	case extension == ".sh":
		return refusal.WithHint("to run it with a shell, end the line with: -- %s", display.Quote([]string{"sh", path}))
	}
	return refusal.WithHint("it is no program, nor a script that mcpry knows; %s", formsHint)
}

// startsAsProgram recognises the marks that a system starts a file by: #!, ELF and Mach-O.
func startsAsProgram(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 4))
	marks := []string{"#!", "\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}
	return slices.ContainsFunc(marks, func(mark string) bool { return bytes.HasPrefix(start, []byte(mark)) })
}

// explainConfig returns an error if a file is a host's list of servers, and else nil.
func explainConfig(path string) error {
	if !slices.Contains([]string{".json", ".jsonc", ".toml", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(path))) {
		return nil
	}
	if info, _ := os.Stat(path); info == nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return nil
	}
	var names []string
	if catalog, err := hosts.Load(path); err == nil {
		for _, entry := range catalog.Entries {
			if entry.Err == nil && entry.HiddenBy == nil {
				names = append(names, Options{}.WordFor(catalog, entry))
			}
		}
	}
	if names == nil {
		return nil
	}
	return fault.Usage.Errorf("%s is a host's config file, not a server", path).
		WithDetails("it has "+fault.Excerpt(strings.Join(names, ", "), 200)).
		WithHint("in its place, write: %s", display.Quote([]string{names[0], "--config", path}))
}
