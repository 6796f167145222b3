package servers

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// runner returns the command line that runs a script, given by its absolute path.
type runner func(m machine, script string) []string

func runnerFor(script string) runner {
	with := func(words ...string) runner {
		return func(_ machine, script string) []string { return append(words, script) }
	}
	switch strings.ToLower(filepath.Ext(script)) {
	case ".py":
		return runPython
	case ".js", ".mjs", ".cjs":
		return with("node")
	case ".ts", ".mts", ".cts":
		return runTypeScript
	case ".go":
		return runGo
	case ".jar":
		return with("java", "-jar")
	case ".rb":
		return with("ruby")
	case ".php":
		return with("php")
	}
	return nil
}

func runPython(m machine, script string) []string {
	for _, venv := range []string{m.getenv("VIRTUAL_ENV"), nearest(script, ".venv")} {
		if python := venvPython(venv); python != "" {
			return []string{python, script}
		}
	}
	if m.find("uv") != "" {
		project := nearest(script, "pyproject.toml")
		switch {
		case contains(script, "# /// script"):
			return []string{"uv", "run", "--quiet", script}
		case nearest(script, "uv.lock") != "" || contains(project, "[tool.uv"):
			return []string{"uv", "run", "--quiet", "--project", filepath.Dir(cmp.Or(project, script)), script}
		}
	}
	// On Windows, python3 is often only a link to the app store.
	if python := m.find("python"); python != "" && (filepath.Ext(python) == ".exe" || m.find("python3") == "") {
		return []string{python, script}
	}
	return []string{"python3", script}
}

func venvPython(venv string) string {
	if venv == "" {
		return ""
	}
	return cmp.Or(
		executable(filepath.Join(venv, "bin", "python")),
		executable(filepath.Join(venv, "Scripts", "python")))
}

func inVirtualEnv(python string) bool {
	_, err := os.Stat(filepath.Join(python, "..", "..", "pyvenv.cfg"))
	return err == nil
}

func runTypeScript(m machine, script string) []string {
	switch {
	case nearest(script, "deno.json", "deno.jsonc") != "":
		return []string{"deno", "run", "--allow-all", script}
	case nearest(script, "bun.lock", "bun.lockb") != "":
		return []string{"bun", "run", script}
	}
	// Recent versions of node run TypeScript themselves.
	ofProject := nearest(script, filepath.Join("node_modules", ".bin", "tsx"))
	return []string{cmp.Or(ofProject, m.find("tsx"), "node"), script}
}

func runGo(m machine, script string) []string {
	module := nearest(script, "go.mod")
	if module == "" {
		return []string{"go", "run", script}
	}
	program := script
	if filepath.Base(script) == "main.go" { // the rest of its package belongs to it
		program = filepath.Dir(script)
	}
	if dir, _ := filepath.Abs(m.dir); nearest(filepath.Join(dir, "go.mod"), "go.mod") == module {
		return []string{"go", "run", program}
	}
	return []string{"go", "-C", filepath.Dir(script), "run", program} // go finds a module from the working folder only
}

// nearest returns the first of names that exists beside a file or above it.
func nearest(file string, names ...string) string {
	for dir := filepath.Dir(file); ; dir = filepath.Dir(dir) {
		for _, name := range names {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
				return filepath.Join(dir, name)
			}
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

func contains(file, text string) bool {
	data, _ := os.ReadFile(file)
	return bytes.Contains(data, []byte(text))
}
