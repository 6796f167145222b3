package testkit

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
)

// WithBinaries builds these packages, puts them first on PATH, runs the tests and exits.
func WithBinaries(m *testing.M, packages ...string) {
	dir, err := os.MkdirTemp("", "mcpry-bin")
	if err == nil {
		err = runIn(Root(), append([]string{"go", "build", "-o", dir + string(filepath.Separator)}, packages...)...)
	}
	if err == nil {
		err = os.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// NPM installs pinned packages, once, and returns the folder that holds their node_modules.
func NPM(t testing.TB, packages ...string) string {
	t.Helper()
	install := strings.Fields("npm install --prefix . --cache ../npm --no-audit --no-fund --ignore-scripts")
	return Install(t, packages, append(install, packages...))
}

// NodeProgram installs a pinned package and returns the path of one of its programs.
func NodeProgram(t testing.TB, pinned, program string) string {
	t.Helper()
	return filepath.Join(NPM(t, pinned), "node_modules", ".bin", program)
}

// Python installs pinned packages, once, and returns the folder that holds their .venv.
func Python(t testing.TB, packages ...string) string {
	t.Helper()
	return Install(t, packages, []string{"python3", "-m", "venv", ".venv"},
		append([]string{".venv/bin/python", "-m", "pip", "install", "--quiet", "--no-cache-dir"}, packages...))
}

// Install runs commands, once, in a folder named after what they install, and
// returns it. The folders are under .cache, or $MCPRY_TEST_CACHE.
func Install(t testing.TB, what []string, commands ...[]string) string {
	t.Helper()
	digest := sha256.Sum256([]byte(strings.Join(what, " ")))
	cache := cmp.Or(os.Getenv("MCPRY_TEST_CACHE"), filepath.Join(Root(), ".cache"))
	name := strings.NewReplacer("=", "-", "[", "-", "]", "").Replace(filepath.Base(what[0]))
	dir := filepath.Join(cache, fmt.Sprintf("%s-%x", name, digest[:4]))
	lock, marker := flock.New(dir+".lock"), filepath.Join(dir, "installed")
	err := os.MkdirAll(dir, 0o755)
	if err == nil {
		err = lock.Lock()
	}
	defer lock.Close()
	if _, missing := os.Stat(marker); missing != nil {
		for _, command := range commands {
			if err == nil {
				err = runIn(dir, command...)
			}
		}
		if err == nil {
			err = os.WriteFile(marker, nil, 0o644)
		}
	}
	if err != nil {
		t.Fatalf("installing %v: %v", what, err)
	}
	return dir
}

func runIn(dir string, command ...string) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%v: %w\n%s", command, err, output)
	}
	return nil
}

// Root returns the folder of the repository, which is at or above that of the running test.
func Root() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}
