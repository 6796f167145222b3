//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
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
		})
	}
}

// TestDocLinks checks that each link between pages leads to a file, and each anchor to a heading in it.
func TestDocLinks(t *testing.T) {
	t.Parallel()
	manual, _ := filepath.Glob("../docs/*.md")
	top, _ := filepath.Glob("../*.md")
	relativeLink := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	anchored := 0
	for _, page := range append(manual, top...) {
		for _, link := range relativeLink.FindAllStringSubmatch(proseOf(t, page), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s has a broken link: %v", page, err)
			} else if anchor != "" {
				anchored++
				if !slices.Contains(anchorsOf(proseOf(t, target)), anchor) {
					t.Errorf("%s links to #%s, but %s has no such heading", page, anchor, target)
				}
			}
		}
	}
	if anchored == 0 {
		t.Error("no link with an anchor was found")
	}
}

// proseOf reads a page without its code blocks, in which a comment would pass for a heading.
func proseOf(t *testing.T, page string) string {
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile("(?ms)^```.*?^```").ReplaceAllString(string(text), "")
}

// anchorsOf names a page's headings as GitHub does: in lower case, without punctuation, with hyphens for spaces.
func anchorsOf(prose string) []string {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	var anchors []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.+)$`).FindAllStringSubmatch(prose, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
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
