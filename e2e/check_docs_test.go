package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpry/internal/check"
)

var updateRules = flag.Bool("update-rules", false, "write the tables of docs/rules.md")

const generatedMark = "<!-- Generated from here on: go test ./e2e -run RulesPage -update-rules -->\n"

func TestRulesPageListsEveryRule(t *testing.T) {
	path := filepath.Join("..", "docs", "rules.md")
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	introduction, tables, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), generatedMark)
	if *updateRules {
		err = os.WriteFile(path, []byte(introduction+generatedMark+ruleTables()), 0o644)
	} else if tables != ruleTables() {
		t.Errorf("%s is out of date; run this test with -update-rules", path)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestRuleNamesAreDistinct(t *testing.T) {
	if names := slices.Sorted(slices.Values(check.RuleNames())); len(slices.Compact(names)) != len(check.Rules()) {
		t.Error("two rules share a name")
	}
}

func ruleTables() string {
	prose := strings.NewReplacer("|", `\|`, "$", `\$`, "_", `\_`, "[", `\[`).Replace
	code := func(answer string) string {
		return "`" + strings.NewReplacer("|", `\|`, "\n", "`, then `").Replace(answer) + "`"
	}
	var page strings.Builder
	for _, group := range check.Groups() {
		fmt.Fprintf(&page, "\n## %s\n\n| rule | level | fault | who breaks | fix |\n|---|---|---|---|---|\n",
			group.Title)
		for _, r := range group.Rules {
			fmt.Fprintf(&page, "| `%s` | %s | %s | %s | %s |\n",
				r.Name, r.Level, prose(r.Summary), prose(r.Breaks), prose(r.Fix))
		}
		page.WriteString("\n<details><summary>Examples</summary>\n\n| rule | on | passes | fails |\n|---|---|---|---|\n")
		for _, r := range group.Rules {
			example := ruleExamples[r.Name]
			on := example.On
			if example.Stateless {
				on += ", stateless"
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n",
				r.Name, prose(on), code(example.Pass), code(example.Fail))
		}
		page.WriteString("\n</details>\n")
	}
	return page.String()
}
