//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"mcpry/internal/cli"
	"mcpry/internal/testkit"
	"mcpry/internal/testkit/fakemodel"
)

// newReader is a user with a copy of the repository's examples.
func newReader(t *testing.T) *testkit.User {
	u := newUser(t)
	if err := os.CopyFS(filepath.Join(u.Dir, "examples"), os.DirFS("../examples")); err != nil {
		t.Fatal(err)
	}
	u.Write("commands.txt", "tools\n")
	return u
}

func inShell(u *testkit.User, line string) *testkit.Process {
	return u.StartCommand(u.Command("sh", "-c", line))
}

// TestDocs runs the lines that start with "$ " in each page's console blocks, in order and as one user.
func TestDocs(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob("../docs/*.md")
	for _, page := range append(pages, "../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			u := newReader(t)
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			if filepath.Base(page) == "start-many.md" {
				adding := fakemodel.Calling(fakemodel.Call{Name: "sample__add_numbers", Arguments: `{"a":5,"b":3}`})
				u.Env = append(u.Env, "OPENAI_MODEL=fake", "OPENAI_BASE_URL="+fakemodel.Start(t, adding).URL)
			}
			ran := 0
			consoleBlock := regexp.MustCompile("(?s)```console(\n.*?)```")
			for _, block := range consoleBlock.FindAllStringSubmatch(string(text), -1) {
				for _, example := range strings.Split(block[1], "\n$ ")[1:] {
					runShown(t, u, example)
					ran++
				}
			}
			isWalkThrough := strings.HasPrefix(filepath.Base(page), "start-")
			if all := strings.Count(string(text), "\n$ "); isWalkThrough && (ran == 0 || ran != all) {
				t.Errorf("%d of the walk-through's %d commands ran", ran, all)
			}
			for _, link := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllStringSubmatch(string(text), -1) {
				if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
					t.Errorf("broken link: %v", err)
				}
			}
		})
	}
}

// runShown runs a command. The lines under it must appear in its output, where ... matches anything. It must end
// as a comment such as "# exit 2" says. Without one it must succeed, unless those lines show an error.
func runShown(t *testing.T, u *testkit.User, example string) {
	line, shown, _ := strings.Cut(example, "\n")
	r := inShell(u, "exec 2>&1; "+line).Wait()
	if stated := regexp.MustCompile(`# exits? (\d+)`).FindStringSubmatch(line); stated != nil {
		code, _ := strconv.Atoi(stated[1])
		r.Exit(code)
	} else if !strings.Contains(shown, "mcpry: ") {
		r.Exit(0)
	}
	for want := range strings.Lines(shown) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(want)), `\.\.\.`, ".*")
		if !regexp.MustCompile(pattern).MatchString(r.Stdout) {
			t.Errorf("%s\ndoes not print %q, but:\n%s", line, want, r.Stdout)
		}
	}
}

// TestHelpExamples runs the examples of every command.
func TestHelpExamples(t *testing.T) {
	t.Parallel()
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		for _, child := range cmd.Commands() {
			visit(child)
		}
		if !cmd.Runnable() && cmd.HasParent() || cmd.Name() == "help" {
			return
		}
		t.Run(cmd.CommandPath(), func(t *testing.T) {
			if cmd.Example == "" {
				t.Fatal("it has no example")
			}
			u := newReader(t)
			u.Env = append(u.Env, "OPENAI_MODEL=fake", "OPENAI_BASE_URL="+fakemodel.Start(t, fakemodel.Calling()).URL)
			for line := range strings.Lines(cmd.Example) {
				runExample(u, strings.TrimSpace(line))
			}
		})
	}
	visit(cli.Commands())
}

func runExample(u *testkit.User, line string) {
	switch {
	case regexp.MustCompile(`https://|server\.py|--local|^mcpry app `).MatchString(line):
		// It needs the reader's own server, model or browser, so only its flags can be checked.
		inShell(u, line+" --help").Wait().Exit(0)
	case strings.HasPrefix(line, "mcpry ui "):
		inShell(u, "exec "+line+" --no-browser --port 0").URL()
	case strings.Contains(line, "watch"):
		inShell(u, "exec "+line).Await("(?i)watching")
	case strings.Contains(line, "--http"):
		inShell(u, "exec "+line).URL()
	default:
		inShell(u, line).Wait().Exit(0)
	}
}
