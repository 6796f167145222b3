package check

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write the tables of docs/rules.md")

const generatedMark = "<!-- Generated from here on: go test ./internal/check -run Docs -update -->\n"

func TestDocsListEveryRule(t *testing.T) {
	path := filepath.Join("..", "..", "docs", "rules.md")
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	introduction, tables, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), generatedMark)
	if *update {
		err = os.WriteFile(path, []byte(introduction+generatedMark+ruleTables()), 0o644)
	} else if tables != ruleTables() {
		t.Errorf("%s is out of date; run this test with -update", path)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestRuleNamesAreDistinct(t *testing.T) {
	if names := slices.Sorted(slices.Values(RuleNames())); len(slices.Compact(names)) != len(Rules()) {
		t.Error("two rules share a name")
	}
}

func ruleTables() string {
	prose := strings.NewReplacer("|", `\|`, "$", `\$`, "_", `\_`, "[", `\[`).Replace
	code := func(answer string) string {
		return "`" + strings.NewReplacer("|", `\|`, "\n", "`, then `").Replace(answer) + "`"
	}
	var page strings.Builder
	for _, group := range Groups() {
		fmt.Fprintf(&page, "\n## %s\n\n| rule | level | fault | who breaks | fix |\n|---|---|---|---|---|\n",
			group.Title)
		for _, r := range group.Rules {
			fmt.Fprintf(&page, "| `%s` | %s | %s | %s | %s |\n",
				r.Name, r.Level, prose(r.Summary), prose(r.Breaks), prose(r.Fix))
		}
		page.WriteString("\n<details><summary>Examples</summary>\n\n| rule | on | passes | fails |\n|---|---|---|---|\n")
		for _, r := range group.Rules {
			on := r.Example.On
			if r.Example.Stateless {
				on += ", stateless"
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n",
				r.Name, prose(on), code(r.Example.Pass), code(r.Example.Fail))
		}
		page.WriteString("\n</details>\n")
	}
	return page.String()
}
