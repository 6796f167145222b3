package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"mcpry/internal/testkit"
	"mcpry/internal/testkit/fakemodel"
)

func TestQuirksOfStreamedCalls(t *testing.T) {
	const (
		one = `"function":{"name":"echo","arguments":"{\"message\":\"one\"}"}`
		two = `"function":{"name":"echo","arguments":"{\"message\":\"two\"}"}`

		opening          = `"function":{"name":"echo","arguments":"{\"message\":"}`
		restOne, restTwo = `"function":{"arguments":"\"one\"}"}`, `"function":{"arguments":"\"two\"}"}`
	)
	for name, deltas := range map[string][]string{
		"no index": {`{"id":"a",` + one + `},{"id":"b",` + two + `}`},
		"one call a chunk": {
			`{"id":"a",` + opening + `}`, `{` + restOne + `}`, `{"id":"b",` + opening + `}`, `{` + restTwo + `}`,
		},
		"always index 0": {
			`{"index":0,"id":"a",` + opening + `}`, `{"index":0,` + restOne + `}`, `{"index":0,"id":"b",` + two + `}`,
		},
		"interleaved": {
			`{"index":0,"id":"a",` + opening + `}`, `{"index":1,"id":"b",` + opening + `}`,
			`{"index":0,` + restOne + `}`, `{"index":1,` + restTwo + `}`,
		},
		"the id in every chunk": {
			`{"index":0,"id":"a",` + opening + `}`, `{"index":0,"id":"a",` + restOne + `}`,
			`{"index":1,"id":"b",` + two + `}`,
		},
		"one id for all":     {`{"index":0,"id":"a",` + one + `}`, `{"index":1,"id":"a",` + two + `}`},
		"no id and no index": {`{` + one + `}`, `{` + two + `}`},
		"a nameless call":    {`{"index":0,"id":"",` + one + `}`, `{"index":1,"id":""}`, `{"index":2,` + two + `}`},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			var events []string
			for _, delta := range deltas {
				events = append(events, fakemodel.Chunk(`{"tool_calls":[`+delta+`]}`))
			}
			// The reason is "stop" despite the calls, as Ollama, vLLM and OpenAI may all send it.
			model := fakemodel.Start(t,
				fakemodel.InOrder(fakemodel.Reply{Raw: fakemodel.Events(append(events, fakemodel.Finish("stop"),
					"[DONE]")...)}))
			u.Run(chatArgs(model, "chat", "ask", "demo", "q")...).Prints("Results: one | two\n")
		})
	}
}

func TestQuirkFinishReasonWithoutCalls(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t,
		fakemodel.InOrder(fakemodel.Reply{Raw: fakemodel.Events(fakemodel.Chunk(`{"content":"done","tool_calls":[]}`),
			fakemodel.Finish("tool_calls"))}))
	u.Run(chatArgs(model, "chat", "ask", "demo", "q")...).Prints("done\n")
	chatEqual(t, "requests", len(model.Requests()), 1)
}

func TestQuirkServerDoesNotStream(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		model := fakemodel.Start(t,
			fakemodel.InOrder(fakemodel.Reply{Raw: func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				_, _ = io.WriteString(w, map[string]string{
					"chat":      `{"choices":[{"finish_reason":"tool_calls","message":{"tool_calls":[{"id":"a","function":{"name":"echo","arguments":{"message":"hi"}}}]}}]}`,
					"responses": `{"status":"completed","error":null,"output":[{"type":"function_call","call_id":"a","name":"echo","arguments":"{\"message\":\"hi\"}"}]}`,
					"anthropic": `{"type":"message","stop_reason":"tool_use","content":[{"type":"tool_use","id":"a","name":"echo","input":{"message":"hi"}}]}`,
				}[api])
			}}))
		u.Run(chatArgs(model, api, "ask", "demo", "q")...).Prints("Results: hi\n")
	})
}

func TestQuirksOfArguments(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		server := chatServer(u, "s", chatTool("t", `"inputSchema":{"properties":{"n":{"type":"integer"},"zip":{"type":"string"},"on":{"type":"boolean"},
			"list":{"type":"array","items":{"type":"number"}},"maybe":{"type":["string","null"]}}}`))
		model := fakemodel.Start(t,
			fakemodel.Calling(chatCall("t", ""),
				chatCall("t", `{"n":"9007199254740993","zip":"20","on":"true","list":"[\"1.50\"]"}`),
				chatCall("t", `{"n":null,"maybe":null}`), chatCall("t", `"{\"n\":1}"`),
				chatCall("t", `{"zip":"shown","zip":"sent"}`)))
		u.Run(chatArgs(model, api, "ask", server, "q", "--yes")...).Prints(
			`Results: s ran t {} | s ran t {"n":9007199254740993,"zip":"20","on":true,"list":[1.50]} | ` +
				`s ran t {"maybe":null} | s ran t {"n":1} | s ran t {"zip":"sent"}` + "\n")
	})
}

func TestQuirkMalformedArgumentsAreRetriedAFewTimes(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		model := fakemodel.Start(t,
			func(fakemodel.Request) fakemodel.Reply { return chatCalls(chatCall("echo", `{"message":"cut of`)) })
		u.Run(chatArgs(model, api, "ask", "demo", "q")...).Exit(1).Err("no usable call in 3 tries").Lacks("[Used")
		chatHas(t, chatLastRequest(model).Last().Text, "invalid JSON")
	})
}

func TestQuirkCutOffCallsNeverRun(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		model := fakemodel.Start(t,
			fakemodel.InOrder(fakemodel.Reply{CutOff: true,
				Calls: []fakemodel.Call{chatCall("delete", `{"path":"/"}`)}}))
		u.Run(chatArgs(model, api, "ask", chatServer(u, "s", chatTool("delete")), "q", "--yes")...).Exit(0).
			Out("not run", "cut off")
		chatEqual(t, "the call ran", chatWasCalled(u, "d"), false)
	})
}

func TestQuirkCallInABrokenStreamNeverRuns(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, fakemodel.InOrder(fakemodel.Reply{
		Raw: fakemodel.Events(
			fakemodel.Chunk(`{"tool_calls":[{"index":0,"id":"a","function":{"name":"delete","arguments":""}}]}`)),
	}, fakemodel.Reply{Text: "again"}))
	u.Run(chatArgs(model, "chat", "ask", chatServer(u, "s", chatTool("delete")), "q", "--yes")...).Prints("again\n")
	chatEqual(t, "the call ran", chatWasCalled(u, "d"), false)
}

func TestQuirksOfTokenLimits(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, fakemodel.Summary)
	limits := func() string {
		body := chatLastRequest(model).Body
		return body.Get("max_tokens").Raw() + "," + body.Get("max_completion_tokens").Raw()
	}
	u.Run(chatArgs(model, "chat", "ask", "demo", "q")...).Exit(0)
	chatEqual(t, "unasked", limits(), ",")
	u.Run(chatArgs(model, "chat", "ask", "demo", "q", "--max-tokens", "50")...).Exit(0)
	chatEqual(t, "elsewhere", limits(), "50,")
	u.Env = append(u.Env, "MCPRY_OPENAI_URL="+model.URL, "OPENAI_API_KEY=k")
	u.Run("ask", "demo", "q", "--api", "chat", "--max-tokens", "50").Exit(0)
	chatEqual(t, "at OpenAI", limits(), ",50")
}

// The fake model refuses a history that lacks its reasoning, signatures or their order.
func TestQuirkReasoningGoesBack(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		thinking := fakemodel.Reply{Think: true,
			Calls: []fakemodel.Call{chatCall("echo", `{"message":"hi"}`), chatCall("get_time", "")}}
		model := fakemodel.Start(t, fakemodel.InOrder(thinking, thinking))
		u.Pipe("one\n/save chat.json\n", chatArgs(model, api, "chat", "demo")...).Exit(0).Lacks("Let me see")
		u.Run(chatArgs(model, api, "ask", "demo", "two", "--resume", "chat.json")...).Exit(0)
		chatHas(t, chatLastRequest(model).Body.Raw(), "c2lnbmVk")
		if api == "responses" {
			chatHas(t, chatLastRequest(model).Body.Raw(), `"store":false`, `"include":["reasoning.encrypted_content"]`)
		}
		// Another model gets none of it, and Gemini gets Google's stand-in.
		for _, other := range fakemodel.APIs {
			u.Run(chatArgs(model, other, "ask", "demo", "two", "--resume", "chat.json", "--model", "gemini-3-pro")...).
				Exit(0)
			chatEqual(t, "a foreign signature was sent",
				strings.Contains(chatLastRequest(model).Body.Raw(), "c2lnbmVk"), false)
		}
	})
}

func TestQuirkReasoningDetailsGoBackWhole(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, fakemodel.InOrder(fakemodel.Reply{Raw: fakemodel.Events(
		fakemodel.Chunk(`{"reasoning":"a","reasoning_details":[{"type":"reasoning.text","index":0,"text":"a"}]}`),
		fakemodel.Chunk(`{"reasoning":"b","reasoning_details":[{"type":"reasoning.text","index":0,"text":"b","signature":"s"},{"type":"reasoning.encrypted","data":"d"}]}`),
		fakemodel.Chunk(`{"tool_calls":[{"id":"a","function":{"name":"get_time"},"extra_content":{"vertex":{"thought_signature":"v"}}}]}`),
		"[DONE]")}))
	u.Run(chatArgs(model, "chat", "ask", "demo", "q")...).Exit(0)
	chatHas(t, chatLastRequest(model).Body.Raw(), `"extra_content":{"vertex":{"thought_signature":"v"}}`,
		`"reasoning":"ab"`,
		`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"ab","signature":"s"},{"type":"reasoning.encrypted","data":"d"}]`)
}

func TestQuirkIncompleteReasoningStaysOut(t *testing.T) {
	const call = `"name":"get_time"`
	item := func(fields string) string { return `{"type":"response.output_item.done","item":{` + fields + `}}` }
	called, completed := item(`"type":"function_call","id":"fc","call_id":"a",`+
		call), `{"type":"response.completed","response":{"status":"completed"}}`
	for name, c := range map[string]struct {
		api    string
		events []string
	}{
		"by its id alone": {
			"responses", []string{item(`"type":"reasoning","id":"rs","summary":[]`), called, completed},
		},
		"no follower": {
			"responses", []string{called, item(`"type":"reasoning","id":"rs","encrypted_content":"c2lnbmVk"`),
				completed},
		},
		"unsigned": {"anthropic", []string{`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"half"}}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"\n"}}`,
			`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","input":{},` + call +
				`}}`, `{"type":"message_stop"}`}},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			model := fakemodel.Start(t, fakemodel.InOrder(fakemodel.Reply{Raw: fakemodel.Events(c.events...)}))
			u.Run(chatArgs(model, c.api, "ask", "demo", "q")...).Exit(0).Out("Results: 2")
		})
	}
}

func TestQuirksLearntFromARefusal(t *testing.T) {
	for _, c := range []struct{ api, refuses, requires, complaint string }{
		{
			api: "responses", refuses: "encrypted_content",
			complaint: "Encrypted content is not supported with this model.",
		},
		{api: "chat", refuses: "stream_options", complaint: "Extra inputs are not permitted: stream_options"},
		{api: "chat", refuses: "image_url", complaint: "image input is not supported"},
		{
			api: "chat", refuses: `"max_tokens"`,
			complaint: "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
		},
		{
			api: "chat", requires: "reasoning_content", complaint: "thinking is enabled but reasoning_content is missing in assistant tool call message",
		},
	} {
		t.Run(c.refuses+c.requires, func(t *testing.T) {
			u := newUser(t)
			refusals := 0
			model := &fakemodel.Model{Script: fakemodel.Calling(chatCall("get_image", ""))}
			model.Refuse = func(body string) string {
				if c.refuses != "" && strings.Contains(body, c.refuses) || strings.Contains(body, `"tool_calls"`) &&
					!strings.Contains(body, c.requires) {
					refusals++
					return c.complaint
				}
				return ""
			}
			name := map[bool]string{true: "gpt-behind-a-proxy", false: fakemodel.Name}[c.refuses == `"max_tokens"`]
			u.Pipe("one\ntwo\n",
				chatArgs(model.Start(t), c.api, "chat", "demo", "--max-tokens", "99", "--model", name)...).Exit(0).
				Out("Results:")
			chatEqual(t, "good requests", len(model.Requests()), 4)
			chatEqual(t, "refusals", refusals, 1)
		})
	}
}

func TestQuirkSilentTruncation(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, fakemodel.InOrder(fakemodel.Reply{Text: "ok", Tokens: 4096}))
	question := strings.Repeat("word ", 10_000)
	u.Pipe(question, chatArgs(model, "chat", "ask", "demo", "-")...).Prints("ok\n").Err("read 4096 tokens", "--context")
	u.Pipe(question, chatArgs(model, "chat", "ask", "demo", "-")...).Exit(0).Lacks("warning")
}

func TestQuirkHugeResult(t *testing.T) {
	huge := strings.Repeat("é", 318_000)
	owned := func(owner string) string { return `{"data":[{"id":"fake-model","owned_by":"` + owner + `"}]}` }
	for name, c := range map[string]struct {
		pages  map[string]string
		flags  []string
		tokens int
	}{
		"by default":   {tokens: 25_000},
		"--max-result": {flags: []string{"--max-result", "100"}, tokens: 100},
		"--context":    {flags: []string{"--context", "8000"}, tokens: 2000},
		"vLLM": {
			pages: map[string]string{
				"/v1/models": `{"data":[{"id":"other"},{"id":"fake-model","max_model_len":8000}]}`,
			},
			tokens: 2000,
		},
		"llama.cpp": {
			pages: map[string]string{"/v1/models": owned("llamacpp"),
				"/props": `{"default_generation_settings":{"n_ctx":8000}}`}, tokens: 2000,
		},
		"Ollama": {pages: map[string]string{"/v1/models": `{"data":[{"id":"hf.co/ada/own:Q4","owned_by":"ada"},{"id":"fake-model:latest","owned_by":"library"}]}`,
			"/api/ps": `{"models":[{"name":"fake-model:latest","context_length":8000}]}`,
		}, tokens: 2000},
		"LM Studio 0.4": {pages: map[string]string{"/v1/models": owned("organization_owner"),
			"/api/v1/models": `{"models":[{"key":"fake-model","max_context_length":99999,"loaded_instances":[{"id":"fake-model","config":{"context_length":8000}}]}]}`,
		}, tokens: 2000},
		"LM Studio 0.3": {pages: map[string]string{"/v1/models": owned("organization_owner"),
			"/api/v0/models": `{"data":[{"id":"fake-model","state":"loaded","max_context_length":99999,"loaded_context_length":8000}]}`,
		}, tokens: 2000},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			model := (&fakemodel.Model{Pages: c.pages,
				Script: fakemodel.InOrder(chatCalls(chatCall("big", "")), fakemodel.Reply{Text: "ok"})}).Start(t)
			server := chatServer(u, "s", chatTool("big", `"result":{"content":[{"type":"text","text":"`+huge+`"}]}`))
			u.Run(chatArgs(model, "chat", append([]string{"ask", server, "q", "--yes", "--json"}, c.flags...)...)...).
				Exit(0).Out(huge).Err("--max-result")
			shown, _, isCut := strings.Cut(chatLastRequest(model).Last().Text, "\n\n[This was cut from 636000 bytes")
			if room := 3 * c.tokens; !isCut || len(shown) < room*3/4 || len(shown) > room+50 {
				t.Errorf("the model sees %d bytes, with room for %d", len(shown), room)
			}
		})
	}
}

func TestQuirkLocalServerLacksToolSupport(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t,
		fakemodel.InOrder(fakemodel.Reply{Raw: fakemodel.Fail(http.StatusInternalServerError,
			"tools param requires --jinja flag")}))
	u.Run(chatArgs(model, "chat", "ask", "demo", "q")...).Exit(1).
		Err("tools param requires --jinja flag", "hint:", "--enable-auto-tool-choice")
}

func TestQuirkCallWrittenAsText(t *testing.T) {
	u := newUser(t)
	const written = `<tool_call>{"name":"delete","arguments":{}}</tool_call>`
	model := fakemodel.Start(t, fakemodel.InOrder(fakemodel.Reply{Text: written},
		fakemodel.Reply{Raw: fakemodel.Events(fakemodel.Chunk(fmt.Sprintf(`{"reasoning_content":%q}`, written)),
			fakemodel.Finish("stop"))}))
	for range 2 {
		u.Run(chatArgs(model, "chat", "ask", chatServer(u, "s", chatTool("delete")), "q", "--yes")...).Exit(0).
			Err("wrote a tool call as text")
	}
	chatEqual(t, "the call ran", chatWasCalled(u, "d"), false)
}
