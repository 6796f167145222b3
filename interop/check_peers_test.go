//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/testkit"
	"mcpry/internal/testkit/faulty"
)

// peerFault is a change to a healthy server that a peer objects to, and the rule by which check does.
type peerFault struct{ on, answer, rule string }

const (
	usualAnswer = "(as usual)"
	emptyAnswer = `{"result":{}}`
	noMethod    = `{"error":{"code":-32601,"message":"no"}}`
	badParams   = `{"error":{"code":-32602,"message":"no"}}`
	brokenDown  = `{"error":{"code":-32603,"message":"no"}}`
)

// The scenarios that can judge any server. The rest call tools, prompts and
// resources that only a server written for the suite has.
var (
	statefulScenarios = map[string][]peerFault{
		"server-initialize": {
			{"initialize",
				`{"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"prompts":{},"resources":{}}}}`,
				"malformed-result"},
			{"the revision", `"1.0"`, "unknown-revision"},
			{"the session id", "a b", "http-session"},
		},
		"server-session-lifecycle": {
			{"notifications/initialized", "HTTP 400", "http-notification"},
			{"an ended session", usualAnswer, "http-session"},
			{"DELETE", "HTTP 500", "http-delete"},
			{"DELETE", "HTTP 404", "http-delete"},
		},
		"ping": {{"ping", `{"result":{"pong":1}}`, "bad-ping"}, {"ping", noMethod, "bad-ping"}},
		"logging-set-level": {
			{"logging/setLevel", noMethod, "broken-capability"},
			{"logging/setLevel", `{"result":{"ok":1}}`, "surplus-fields"},
		},
		"completion-complete": {
			{"completion/complete", emptyAnswer, "malformed-result"},
			{"completion/complete", noMethod, "broken-capability"},
		},
		"resources-subscribe":         {{"resources/subscribe", noMethod, "broken-capability"}},
		"resources-unsubscribe":       {{"resources/unsubscribe", noMethod, "broken-capability"}},
		"server-sse-multiple-streams": {{"tools/list", "HTTP 409", "broken-capability"}},
		"tools-list": {
			{"a tool", `{"description":"(missing)"}`, "missing-description"},
			{"a tool", `{"inputSchema":"(missing)"}`, "malformed-item"},
			{"a tool", `{"name":"two words"}`, "tool-name"},
			{"tools/list", emptyAnswer, "malformed-result"},
		},
		"resources-list": {{"resources/list", `{"result":{"resources":[{"uri":"note://one"}]}}`, "malformed-item"}},
		"prompts-list":   {{"prompts/list", `{"result":{"prompts":[{"name":"greet"}]}}`, "missing-description"}},
		"dns-rebinding-protection": {
			{"a foreign Host", usualAnswer, "http-origin"},
			{"its own Origin", "HTTP 403", "http-own-origin"},
		},
	}
	statelessScenarios = map[string][]peerFault{
		"server-stateless": {
			{"a request without _meta", brokenDown, "request-meta"},
			{"a request without protocolVersion", "HTTP 200\n" + badParams, "request-meta"},
			{"a request without clientCapabilities",
				`{"id":null,"error":{"code":-32602,"message":"no"}}`, "request-meta"},
			{"a request without clientInfo", badParams, "request-meta"},
			{"server/discover",
				`{"result":{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{},"prompts":{},"resources":{}}}}`,
				"anonymous-server"},
			{"server/discover", `{"result":{"supportedVersions":["2026-07-28"]}}`, "malformed-result"},
			{"the capabilities", `{"tools":{},"resources":{}}`, "hidden-list"},
			{"tools/list", brokenDown, "broken-capability"},
			{"a future revision", badParams, "unsupported-revision"},
			{"a future revision", `{"error":{"code":-32022,"message":"no","data":{"supported":["2026-07-28"]}}}`,
				"unsupported-revision"},
			{"a wrong MCP-Protocol-Version", usualAnswer, "http-mirrored-headers"},
			{"initialize", emptyAnswer, "surplus-method"},
			{"logging/setLevel", "HTTP 200\n" + noMethod, "http-unknown-method"},
			{"an unknown method", "HTTP 200\n" + noMethod, "http-unknown-method"},
			{"subscriptions/listen", noMethod, "bad-subscription"},
			{"subscriptions/listen",
				`{"method":"notifications/subscriptions/acknowledged","params":{"notifications":{}}}`,
				"bad-subscription"},
			{"subscriptions/listen", `{"method":"notifications/tools/list_changed"}` + "\n" + usualAnswer,
				"bad-subscription"},
		},
		"tools-list": {{"the order of tools", "(changing)", "unstable-order"}},
		"sep-2164-resource-not-found": {
			{"an unknown resource", `{"result":{"contents":[]}}`, "missing-resource"},
			{"an unknown resource", `{"error":{"code":-32002,"message":"no"}}`, "missing-resource"},
			{"an unknown resource", badParams, "nameless-resource"},
		},
		"caching": {
			{"prompts/list", `{"result":{"prompts":[],"ttlMs":"(missing)"}}`, "malformed-result"},
			{"resources/templates/list", `{"result":{"resourceTemplates":[],"cacheScope":"all"}}`, "malformed-result"},
			{"resources/read", `{"result":{"contents":[],"ttlMs":-1}}`, "malformed-result"},
		},
		"http-header-validation": {
			{"a missing Mcp-Method", usualAnswer, "http-mirrored-headers"},
			{"a wrong Mcp-Method", "HTTP 400\n" + badParams, "http-mirrored-headers"},
			{"an Mcp-Method in capitals", usualAnswer, "http-mirrored-headers"},
			{"a missing Mcp-Name", usualAnswer, "http-mirrored-headers"},
			{"a wrong Mcp-Name", usualAnswer, "http-mirrored-headers"},
			{"a header name in other case", "HTTP 400\n" + badParams, "http-header-case"},
		},
		"http-custom-header-server-validation": {
			{"a missing Mcp-Param-Word", usualAnswer, "http-mirrored-headers"},
			{"a wrong Mcp-Param-Word", usualAnswer, "http-mirrored-headers"},
			{"an Mcp-Param-Word in base64", "HTTP 400\n" + `{"error":{"code":-32020,"message":"no"}}`,
				"http-mirrored-headers"},
		},
		"input-required-result-unsupported-methods": {
			{"tools/list", `{"result":{"resultType":"input_required","requestState":"x"}}`, "malformed-result"},
		},
	}
)

// suiteObjections runs one scenario, and returns what it failed or warned of.
func suiteObjections(t *testing.T, scenario string, server *faulty.Server) (objections []string) {
	t.Helper()
	u := testkit.NewUser(t)
	revision := mcp.LatestStateful
	if server.Stateless {
		revision = mcp.Latest
	}
	suite := testkit.NodeProgram(t, "@modelcontextprotocol/conformance@0.2.0-alpha.12", "conformance")
	run := u.StartCommand(u.Command(suite, "server", "--url", server.URL(t), "--scenario", scenario,
		"--spec-version", string(revision), "-o", "results")).Wait()
	files, _ := filepath.Glob(filepath.Join(u.Dir, "results", "*", "checks.json"))
	if len(files) != 1 {
		t.Fatalf("the suite left no results:\n%s%s", run.Stdout, run.Stderr)
	}
	text, err := os.ReadFile(files[0])
	if err != nil {
		t.Fatal(err)
	}
	for check := range rawjson.MustParse(string(text)).Items() {
		if status := check.Get("status").Text(); status == "FAILURE" || status == "WARNING" {
			objections = append(objections, check.Get("id").Text())
		}
	}
	return objections
}

func checkCatches(t *testing.T, server *faulty.Server, rule string, flags ...string) {
	t.Helper()
	args := append([]string{"check", server.URL(t), "--strict", "--json"}, flags...)
	result := testkit.NewUser(t).Run(args...).Out(`"rule":"` + rule + `"`)
	// A note fails nothing.
	result.Exit(int(min(1, result.JSON().Get("errors").Int()+result.JSON().Get("warnings").Int())))
}

func TestCheckCatchesWhatTheSuiteDoes(t *testing.T) {
	eras := map[bool]map[string][]peerFault{false: statefulScenarios, true: statelessScenarios}
	for stateless, scenarios := range eras {
		for scenario, faults := range scenarios {
			t.Run(scenario, func(t *testing.T) {
				t.Parallel()
				// Part of a scenario may need a fixture, and so fail on the healthy server too.
				baseline := suiteObjections(t, scenario, &faulty.Server{Stateless: stateless})
				t.Log("on the healthy server:", baseline)
				for _, f := range faults {
					t.Run(f.on, func(t *testing.T) {
						server := func() *faulty.Server {
							return &faulty.Server{Stateless: stateless, On: f.on, Answer: f.answer}
						}
						objections := suiteObjections(t, scenario, server())
						isNew := func(id string) bool { return !slices.Contains(baseline, id) }
						if !slices.ContainsFunc(objections, isNew) {
							t.Errorf("the suite sees nothing wrong with %s", f.answer)
						}
						if strings.Contains(f.on, "Mcp-Param") { // these take a call, as they do in the suite
							checkCatches(t, server(), f.rule, "--probe", "*")
						} else {
							checkCatches(t, server(), f.rule)
						}
					})
				}
			})
		}
	}
}

func TestCheckCatchesWhatInspectorDoes(t *testing.T) {
	inspector := testkit.NodeProgram(t, "@modelcontextprotocol/inspector@2.19.0", "mcp-inspector")
	for theirs, faults := range map[string][]peerFault{
		"boolean-schema": {
			{"a parameter", `{"type":"array","items":true}`, "boolean-schema"},
			{"a tool", `{"outputSchema":{"type":"object","$defs":{"never":false}}}`, "boolean-schema"},
		},
		"type-union": {
			{"a parameter", `{"type":["string","null"]}`, "type-list"},
			{"a tool", `{"outputSchema":{"type":"object","properties":{"a":{"type":["string","null"]}}}}`, "type-list"},
		},
		"remote-ref": {
			{"a parameter", `{"$ref":"other.json#/a"}`, "unresolved-ref"},
		},
		"untyped-schema": {
			{"a parameter", `{"title":"Anything"}`, "untyped-schema"},
			{"a parameter", `{"type":"object","additionalProperties":{}}`, "untyped-schema"},
			{"a parameter", `{"if":{"type":"string"}}`, "untyped-schema"},
		},
	} {
		for _, f := range faults {
			t.Run(theirs, func(t *testing.T) {
				t.Parallel()
				u := testkit.NewUser(t)
				server := &faulty.Server{On: f.on, Answer: f.answer}
				args := []string{"--cli", server.URL(t), "--method", "tools/list", "--strict", "--format", "json"}
				u.StartCommand(u.Command(inspector, args...)).Wait().Out(`"rule":"` + theirs + `"`)
				checkCatches(t, server, f.rule)
			})
		}
	}
}
