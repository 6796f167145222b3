//go:build interop

package interop

import (
	"os"
	"slices"
	"strings"
	"testing"

	"mcpry/internal/testkit"
	"mcpry/internal/testkit/fakemodel"
)

const weatherQuestion = "What's the weather in London?"

// Each later fixture matches only if mcpry has sent the earlier results back.
const aimockFixtures = `{"fixtures": [
  {"match": {"userMessage": "weather", "toolResultContains": "partly cloudy"},
   "response": {"content": "It is 18 degrees and partly cloudy."}},
  {"match": {"userMessage": "weather", "toolName": "demo__get_current_weather"},
   "response": {"toolCalls": [
    {"name": "demo__add_numbers", "arguments": "{\"a\":5,\"b\":3}"},
    {"name": "demo__get_current_weather", "arguments": "{\"city\":\"London\"}"}]}},
  {"match": {"userMessage": "sum", "toolResultContains": "is 42"},
   "response": {"content": "The sum is 42."}},
  {"match": {"userMessage": "sum", "toolName": "mcp-server-everything__get-sum"},
   "response": {"toolCalls": [{"name": "mcp-server-everything__get-sum", "arguments": "{\"a\":40,\"b\":2}"}]}}
]}`

func TestConversationWithAimock(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	mock := u.Command(testkit.NodeProgram(t, "@copilotkit/aimock@1.44.0", "llmock"), "-h", "127.0.0.1", "-p", "0", "-f",
		u.Write("fixtures.json", aimockFixtures), "--strict")
	address := u.StartCommand(mock).URL()
	for _, api := range fakemodel.APIs {
		u.Pipe(weatherQuestion+"\nAnd the sum of 40 and 2?\n", "chat", "demo", referenceServer(t, "everything"),
			"--allow", "get-sum", "--base-url", address, "--api", api, "--model", "mock").
			Exit(0).Out(`[Used add_numbers({"a":5,"b":3})]`, `[Used get_current_weather({"city":"London"})]`,
			"Assistant: It is 18 degrees and partly cloudy.\n",
			`[Used get-sum({"a":40,"b":2})]`, "Assistant: The sum is 42.\n")
	}
}

// TestRealModel needs a model that is served already: see docs/models.md.
func TestRealModel(t *testing.T) {
	address := os.Getenv("MCPRY_TEST_MODEL_URL")
	if address == "" {
		t.Skip("set MCPRY_TEST_MODEL_URL to the base URL of an OpenAI-compatible server")
	}
	for _, search := range []string{"--search=false", "--search"} {
		t.Run(search, func(t *testing.T) {
			u := testkit.NewUser(t)
			u.Lifetime = 10 * testkit.Patience
			report := u.Run("ask", "demo", weatherQuestion, search, "--base-url", address, "--max-steps", "4",
				"--json").Exit(0).JSON()
			calls, answer := slices.Collect(report.Get("calls").Items()), report.Get("answer").Text()
			if len(calls) == 0 || calls[0].Get("result", "structuredContent", "city").Text() != "London" ||
				!strings.Contains(answer, "cloudy") {
				t.Errorf("the model did not answer from the tool: %s", report.Raw())
			}
			t.Log(answer)
		})
	}
}
