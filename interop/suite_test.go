//go:build interop

package interop

import (
	"strings"
	"testing"

	"mcpry/internal/testkit"
)

func TestTestFilesAndDiffOnPython(t *testing.T) {
	for _, sdk := range []string{pythonSDK1, pythonSDK2} {
		t.Run(sdk, func(t *testing.T) {
			u := testkit.NewUser(t)
			pythonProject(t, u, sdk)
			u.Write("tests/notes.yaml", `server: ../server.py
tests:
  - call: add
    args: {a: 9007199254740992, b: 1}
    expect: {structured: {result: 9007199254740993}}
    save: {sum: .structuredContent.result}
  - {call: add, args: {a: "${sum}", b: 2}, expect: {equals: 9007199254740995}}
  - call: search
    args: {zip: 01234, filter: {tags: [no, 1.10]}}
    expect: {equals: "'01234' Filter(top=3, tags=['no', '1.10'])"}
  - {call: add, args: {a: five}, expect: {error: true}}
`)
			u.Run("test", "tests").Exit(0).Out("4 passed", "no test called 2 of 4 tools: work, fail")

			u.Write("api.json", u.Run("members", "server.py", "--json").Exit(0).Stdout)
			u.Run("diff", "api.json", "server.py", "--strict").Prints("No changes.\n")
			edit := strings.NewReplacer("top: int", "top: float", "list[str] | None = None", "list[str]")
			u.Write("server.py", edit.Replace(u.Read("server.py")))
			u.Run("diff", "api.json", "server.py").Exit(1).Out("BREAKING (2)", "argument filter.tags: now required",
				"argument filter.tags: type changed from array|null to array",
				"argument filter.top: type changed from integer to number")
		})
	}
}

func TestTestFilesOnEverything(t *testing.T) {
	u := testkit.NewUser(t)
	u.Write("t.yaml", `tests:
  - {call: get-structured-content, args: {location: Chicago}, expect: {jq: .structuredContent.humidity >= 0}}
  - {call: trigger-elicitation-request, answer: {name: 007}, expect: {contains: "Name: 007"}}
  - {call: trigger-sampling-request, args: {prompt: hi}, reply: sampled words, expect: {contains: sampled words}}
  - {call: get-sum, args: {a: five, b: 1}, expect: {error: true}}
`)
	stdio, overHTTP := referenceServer(t, "everything"), everythingURL(t, u, "streamableHttp")
	u.Run("test", "t.yaml", "--server", stdio).Exit(0).Out("4 passed")
	u.Run("test", "t.yaml", "--server", overHTTP).Exit(0).Out("4 passed")
	u.Run("diff", stdio, overHTTP, "--strict").Prints("No changes.\n")
}
