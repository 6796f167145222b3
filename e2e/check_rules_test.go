package e2e

import (
	"os"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"

	"mcpry/internal/check"
	"mcpry/internal/rawjson"
	"mcpry/internal/testkit"
	"mcpry/internal/testkit/faulty"
)

var checkServer = program("faulty-mcp", func() {
	(&faulty.Server{Stateless: os.Args[1] == "true", On: os.Args[2], Answer: os.Args[3]}).ServeStdio()
})

// checkFaulty checks a server with one answer changed.
func checkFaulty(t *testing.T, u *testkit.User, e ruleExample, answer string, flags ...string) testkit.Result {
	t.Helper()
	if e.Audit {
		return auditExample(u, e.On, answer, flags)
	}
	args := append([]string{"check"}, flags...)
	if e.Probe {
		args = append(args, "--probe", "*")
	}
	if answer == "(nothing)" || answer == "(freeze)" {
		args = append(args, "--timeout", "2s")
	}
	if e.On == "a part of a manifest" {
		return checkManifestExample(u, answer, args)
	}
	if e.Login {
		return checkLoginExample(t, u, e.On, answer, args)
	}
	if e.HTTP {
		return u.Run(append(args, (&faulty.Server{Stateless: e.Stateless, On: e.On, Answer: answer}).URL(t))...)
	}
	return u.Run(append(args, "--", checkServer, strconv.FormatBool(e.Stateless), e.On, answer)...)
}

// auditExample audits two servers, or a project's entry, which is not approved and so is never started or contacted.
func auditExample(u *testkit.User, on, answer string, flags []string) testkit.Result {
	args := append([]string{"audit"}, flags...)
	if on == "another server's tool" {
		u.Write("one.json", `{"tools":[{"name":"lookup"}]}`)
		u.Write("two.json", `{"tools":[`+answer+`]}`)
		return u.Run(append(args, "one.json", "two.json")...)
	}
	u.Write(".mcp.json", `{"mcpServers":{"notes":`+answer+`}}`)
	return u.Run(args...)
}

func checkRulesBroken(report rawjson.Value) []string {
	var names []string
	for finding := range report.Get("findings").Items() {
		names = append(names, finding.Get("rule").Text())
	}
	return slices.Compact(names)
}

// The failing example of a rule breaks that rule and no other, and the passing one breaks none.
func TestCheckRuleExamples(t *testing.T) {
	t.Parallel()
	name := func(rule *check.Rule) string { return rule.Name }
	checkAtOnce(t, check.Rules(), name, func(t *testing.T, rule *check.Rule) {
		u := testkit.NewUser(t)
		example, hasExample := ruleExamples[rule.Name]
		if !hasExample {
			t.Fatal("the rule has no example")
		}
		checkFaulty(t, u, example, example.Pass, "--strict").Exit(0).Out("No findings.").Lacks("Not checked")

		failing := checkFaulty(t, u, example, example.Fail, "--json")
		if broken := checkRulesBroken(failing.JSON()); !slices.Equal(broken, []string{rule.Name}) {
			t.Fatalf("the failing example breaks %v: %s", broken, failing.Stdout)
		}
		failing.Exit(map[check.Level]int{check.Error: 1, check.Warning: 0}[rule.Level])
	})
}

// checkAtOnce runs more subtests at a time than there are cores, since many only wait out a silence.
func checkAtOnce[T any](t *testing.T, cases []T, name func(T) string, run func(*testing.T, T)) {
	var running errgroup.Group
	running.SetLimit(8)
	for _, c := range cases {
		running.Go(func() error {
			t.Run(name(c), func(t *testing.T) { run(t, c) })
			return nil
		})
	}
	_ = running.Wait()
}
