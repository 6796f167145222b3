//go:build interop

package interop

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpry/internal/testkit"
)

// conformance runs the official client suite, and sorts its scenarios by outcome.
type conformance struct {
	passed    []string // at least one check ran, and none failed or warned
	failed    []string
	unchecked []string
	unscored  []string // run beside those that a revision requires
	result    testkit.Result
}

func runConformance(t *testing.T, args ...string) conformance {
	t.Helper()
	suite := testkit.NodeProgram(t, "@modelcontextprotocol/conformance@0.2.0-alpha.12", "conformance")
	u := testkit.NewUser(t)
	args = append([]string{"client", "--command", "conformancedriver", "-o", "results"}, args...)
	c := conformance{result: u.StartCommand(u.Command(suite, args...)).Wait()}
	_, summary, _ := strings.Cut(c.result.Stdout, "=== SUITE SUMMARY ===")
	for _, line := range regexp.MustCompile(`(?m)^(\S) (\S+): (\d+) passed, (.*)$`).FindAllStringSubmatch(summary, -1) {
		switch mark, name, checks, rest := line[1], line[2], line[3], line[4]; {
		case mark != "✓" || rest != "0 failed":
			c.failed = append(c.failed, name)
		case checks == "0":
			c.unchecked = append(c.unchecked, name)
		default:
			c.passed = append(c.passed, name)
		}
	}
	for _, line := range regexp.MustCompile(`(?m)^  \S (\S+) \(\S+\)$`).FindAllStringSubmatch(summary, -1) {
		c.unscored = append(c.unscored, line[1])
	}
	checkDriverErrors(t, filepath.Join(u.Dir, "results"))
	return c
}

// mustRefuse lists the scenarios in which giving up is right, and why mcpry should say that it did.
var mustRefuse = map[string]string{
	"resource-mismatch":        "for another resource",
	"metadata-issuer-mismatch": "for another issuer",
	"iss-supported-missing":    "without the iss parameter",
	"iss-wrong-issuer":         "came back from",
	"iss-unexpected":           "came back from",
	"iss-normalized":           "came back from",
	"scope-retry-limit":        "wants more scope",

	"sep-2640-client-verify-digest":      "failed verification: its digest",
	"sep-2640-client-verify-size":        "failed verification: its size",
	"sep-2640-client-verify-frontmatter": "failed verification: its front matter differs",
}

// checkDriverErrors is stricter than the suite, which overlooks a client's exit code when it runs many scenarios.
func checkDriverErrors(t *testing.T, results string) {
	t.Helper()
	core, _ := filepath.Glob(filepath.Join(results, "*", "stderr.txt"))
	auth, _ := filepath.Glob(filepath.Join(results, "auth", "*", "stderr.txt"))
	if len(core) == 0 || len(auth) == 0 {
		t.Fatal("the suite saved no logs")
	}
	for _, path := range append(core, auth...) {
		timestamp := regexp.MustCompile(`-\d{4}-\d\d-\d\dT.*`)
		scenario := timestamp.ReplaceAllString(filepath.Base(filepath.Dir(path)), "")
		log, err := os.ReadFile(path)
		_, reason, gaveUp := strings.Cut("\n"+string(log), "\nmcpry: ")
		if want := mustRefuse[scenario]; err != nil || gaveUp != (want != "") || !strings.Contains(reason, want) {
			t.Errorf("%s: want the error %q; the log (%v):\n%s", scenario, want, err, log)
		}
	}
}

func (c conformance) required(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(c.unscored, name) })
}

func TestConformanceRequired(t *testing.T) {
	counts := map[string]int{"2026-07-28": 32, "2025-11-25": 18}
	for _, revision := range slices.Sorted(maps.Keys(counts)) {
		t.Run(revision, func(t *testing.T) {
			c := runConformance(t, "--requirements", revision)
			passed, others := c.required(c.passed), c.required(append(c.failed, c.unchecked...))
			if len(passed) != counts[revision] || len(others) > 0 {
				t.Errorf("passed %d of %d required scenarios, and not %v", len(passed), counts[revision], others)
			}
			c.result.Exit(0)
		})
	}
}

func TestConformanceWholeSuite(t *testing.T) {
	c := runConformance(t, "--suite", "all")
	if len(c.passed) != 48 || len(c.failed) > 0 || len(c.unchecked) > 0 {
		t.Errorf("passed %d of 48; failed %v; ran no check in %v", len(c.passed), c.failed, c.unchecked)
	}
}
