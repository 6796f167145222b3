package e2e

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpry/internal/testkit"
	"mcpry/internal/testkit/fakemodel"
)

func TestAskCallsATool(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
			if len(r.Results()) == 0 {
				return fakemodel.Reply{Text: "Let me check.",
					Calls: []fakemodel.Call{chatCall("add_numbers", `{"a":5,"b":3}`)}}
			}
			return fakemodel.Summary(r)
		})
		u.Run(chatArgs(model, api, "ask", "demo", "Add 5 and 3", "--system", "Be brief.")...).
			Prints("Results: 5 + 3 = 8\n").
			Err("model: fake-model at "+model.URL, "Let me check.", `[Used add_numbers({"a":5,"b":3})]`)
		first := model.Requests()[0]
		chatEqual(t, "question", first.Last().Text, "Add 5 and 3")
		chatEqual(t, "description", first.Tool("echo").Description, "Send a message back unchanged.")
		chatHas(t, first.System, "sample data, not a forecast", "Be brief.")

		report := u.Pipe("Add them\n", chatArgs(model, api, "ask", "demo", "-", "--json")...).Exit(0).JSON()
		chatEqual(t, "question from standard input", model.Requests()[2].Last().Text, "Add them")
		chatEqual(t, "answer", report.Get("answer").Text(), "Results: 5 + 3 = 8")
		chatHas(t, report.Get("calls").Raw(),
			`[{"server":"demo","tool":"add_numbers","arguments":{"a":5,"b":3},"result":{`, "5 + 3 = 8")
		chatEqual(t, "output tokens", report.Get("usage", "outputTokens").Int(), 14)
	})
}

func TestAskTellsItsStory(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, fakemodel.Calling(chatCall("get_current_weather", `{"city":"London"}`)))
	story := u.Run(chatArgs(model, "chat", "ask", "demo", "What's the weather in London?", "-v")...).Exit(0).Stderr
	order := `(?s)connected to.*-> tools/list.*asking fake-model.*asks for get_current_weather.*-> tools/call.*<- tools/call.*gets: .*partly cloudy.*answers: `
	if !regexp.MustCompile(order).MatchString(story) {
		t.Errorf("the steps are missing or out of order:\n%s", story)
	}
}

func TestAskSendsNothingWithoutItsServer(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, fakemodel.Summary)
	u.Run(chatArgs(model, "chat", "ask", chatServerProgram+" missing", "hi")...).Exit(3)
	chatEqual(t, "requests", len(model.Requests()), 0)
}

func TestAskMapsToolNames(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		long := strings.Repeat("x", 70)
		one := chatServer(u, "one", chatTool("a.b"), chatTool("a/b"), chatTool("a_b"), chatTool(long+"1"),
			chatTool(long+"2"), chatTool("3d"),
			chatTool("same"), chatTool("same"), `{"title":"no name"}`, chatTool("titled", `"title":"A title"`))
		two := chatServer(u, "two", chatTool("same"))
		model := fakemodel.Start(t, func(r fakemodel.Request) (reply fakemodel.Reply) {
			if len(r.Results()) > 0 {
				return fakemodel.Summary(r)
			}
			for _, tool := range r.Tools {
				reply.Calls = append(reply.Calls, chatCall(tool.Name, "{}"))
			}
			return reply
		})
		u.Run(chatArgs(model, api, "ask", one, "all", "--with", two, "--yes")...).
			Prints("Results: one ran a.b {} | one ran a/b {} | one ran a_b {} | one ran " +
				long + "1 {} | one ran " + long +
				"2 {} | one ran 3d {} | one ran same {} | one ran titled {} | two ran same {}\n")
		first := model.Requests()[0]
		chatEqual(t, "a safe name", first.Tools[2].Name, "chat-mcp__a_b")
		chatEqual(t, "the title", first.Tool("chat-mcp__titled").Description, "A title")
		chatHas(t, first.Tools[4].Description, long+"2")
	})
}

var chatAwkwardSchemas = []string{
	`null`, `true`, `"object"`, `{}`, `{"type":"array"}`, `{"type":"object","properties":[],"required":"a"}`,
	`{"anyOf":[{"properties":{"a":{"type":"string"}},"required":["a"]},{"properties":{"b":{"type":"number"}}}],"not":{},"enum":[{}]}`,
	`{"$ref":"#/definitions/N","definitions":{"N":{"type":"object","properties":{"next":{"$ref":"#/definitions/N"},"all":{"$ref":"#"}}}}}`,
	`{"properties":{"a":{"$ref":"#/$defs/a"},"b":{"$ref":"#/nowhere"},"c":{"$ref":"other.json"}},"$defs":{"a":{"$ref":"#/$defs/a"}}}`,
	`{"properties":{"list":{"type":"array"},"grid":{"type":"array","items":{"type":["array","null"]}},"pair":{"type":"array","items":[{"type":"string"},true]}}}`,
	`{"properties":{"t":{"type":"strng","required":true},"s":{"type":"string","items":{},"description":5},"any":true,"n":{"exclusiveMinimum":true,"enum":[1,2]}},"required":["gone"]}`,
	`{"properties":{"k":{"const":"x"},"m":{"type":"object","propertyNames":{},"additionalProperties":{"type":"array"}},"o":{"oneOf":[]}},"additionalProperties":false}`,
}

func TestAskRepairsSchemas(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		tools := []string{chatTool("query",
			`"inputSchema":{"properties":{"$top":{"type":"integer"},"filter[id]":{"type":"string"}},"required":["$top"]}`),
		}
		for i, schema := range chatAwkwardSchemas {
			tools = append(tools, chatTool(fmt.Sprint("t", i), `"inputSchema":`+schema))
		}
		server := chatServer(u, "s", tools...)
		model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
			seen := r.Tool("query").Schema.Get("properties").Members()
			return fakemodel.Calling(chatCall("query", fmt.Sprintf(`{%q:5,%q:"7"}`, seen[0].Name, seen[1].Name)))(r)
		})
		for _, name := range []string{fakemodel.Name, "gemini-3-flash"} {
			u.Run(chatArgs(model, api, "ask", server, "q", "--yes", "--model", name)...).
				Prints(`Results: s ran query {"$top":5,"filter[id]":"7"}` + "\n")
			chatEqual(t, "tools offered", len(chatLastRequest(model).Tools), len(tools))
		}
	})
}

func TestAskGoesOnWithoutARefusedTool(t *testing.T) {
	for name, complaint := range map[string]string{
		"by name":  "Invalid schema for function 'bad_tool': too odd",
		"by place": "tools.1.custom.input_schema: too odd",
		"gemini":   "GenerateContentRequest.tools[0].function_declarations[1].parameters: too odd",
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
				if r.Tool("bad_tool").Name != "" {
					return fakemodel.Reply{Raw: fakemodel.Fail(http.StatusBadRequest, complaint)}
				}
				return fakemodel.Calling(chatCall("good", "{}"))(r)
			})
			u.Run(chatArgs(model, "chat", "ask", chatServer(u, "s", chatTool("good"), chatTool("bad.tool")), "q",
				"--yes")...).
				Prints("Results: s ran good {}\n").Err("the tool bad.tool", "too odd")
		})
	}
	t.Run("not named", func(t *testing.T) {
		u := newUser(t)
		model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
			if strings.Contains(r.Tools[0].Schema.Raw(), "pattern") {
				return fakemodel.Reply{Raw: fakemodel.Fail(http.StatusInternalServerError,
					"JSON schema conversion failed")}
			}
			return fakemodel.Reply{Text: "fine"}
		})
		server := chatServer(u, "s",
			chatTool("t", `"inputSchema":{"properties":{"a":{"type":"string","pattern":"^a+?$"}}}`))
		u.Run(chatArgs(model, "chat", "ask", server, "q")...).Prints("fine\n").Err("simpler", "conversion failed")
	})
}

func TestAskWithTooManyTools(t *testing.T) {
	u := newUser(t)
	var tools []string
	for i := range 130 {
		tools = append(tools, chatTool(fmt.Sprint("tool", i)))
	}
	server := chatServer(u, "s", tools...)
	model := fakemodel.Start(t, chatCounting)
	u.Env = append(u.Env, "MCPRY_OPENAI_URL="+model.URL, "OPENAI_API_KEY=k")
	u.Run("ask", server, "q", "--api", "chat").Exit(0)
	chatEqual(t, "the offer", chatOffered(chatLastRequest(model)), "find_tools")
	u.Run("ask", server, "q", "--api", "chat", "--hide", "tool12?").Exit(0)
	chatEqual(t, "tools offered", len(chatLastRequest(model).Tools), 120)
}

func TestAskSendsFailuresBack(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		server := chatServer(u, "s",
			chatTool("fails", `"result":{"isError":true,"content":[{"type":"text","text":"disk full"}]}`),
			chatTool("broken"), chatTool("crash"),
			chatTool("typed", `"inputSchema":{"properties":{"n":{"type":"integer"}}}`), chatTool("hidden"))
		model := fakemodel.Start(t,
			fakemodel.Calling(chatCall("fails", "{}"), chatCall("broken", "{}"), chatCall("typd", "{}"),
				chatCall("hidden", "{}"),
				chatCall("typed", `{"n":"many"}`), chatCall("typed", `{"n": oops}`), chatCall("typed", `[1]`),
				chatCall("crash", "{}")))
		u.Run(chatArgs(model, api, "ask", server, "q", "--yes", "--hide", "hid*")...).Exit(0).
			Out("disk full", "no such thing", `no tool "typd"; did you mean typed?`, `no tool "hidden"`,
				"expected integer", "not a JSON object", "gave no result")
		for _, result := range chatLastRequest(model).Results() {
			chatEqual(t, "marked as an error: "+result.Text, result.IsError || strings.HasPrefix(result.Text, "Error:"),
				true)
		}
		chatEqual(t, "a bad or hidden call ran", chatWasCalled(u, "t") || chatWasCalled(u, "h"), false)
	})
}

func TestAskPassesEachKindOfContent(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		server := chatServer(u, "s", chatTool("empty", `"result":{"content":[{"type":"text","text":""}]}`),
			chatTool("all", `"result":{"structuredContent":{"id":9007199254740993},"content":[
			{"type":"text","text":"words"},
			{"type":"resource","resource":{"uri":"file:///a.txt","text":"embedded"}},
			{"type":"resource","resource":{"uri":"file:///a.pdf","blob":"JVBERi0xLjQK"}},
			{"type":"image","mimeType":"image/png","data":"R0lGODlhAQAB"},
			{"type":"image","mimeType":"image/png","data":"bm90IGFuIGltYWdl"},
			{"type":"audio","mimeType":"audio/wav","data":"AAAA"},
			{"type":"resource_link","uri":"file:///b.txt","name":"b"}]}`))
		model := fakemodel.Start(t,
			fakemodel.Calling(chatCall("all", "{}"), chatCall("get_image", ""), chatCall("empty", "{}")))
		u.Run(chatArgs(model, api, "ask", server, "q", "--with", "demo", "--yes")...).Exit(0).
			Out("words", "file:///a.txt", "embedded", `{"id":9007199254740993}`, "[image image/png, 12 B]", "audio/wav",
				"file:///b.txt", "(no content)")
		last := chatLastRequest(model)
		if api == "chat" { // in one user message, after all the results
			chatEqual(t, "media", last.Last().Media, 3)
		} else {
			chatEqual(t, "media", [2]int{last.Results()[0].Media, last.Results()[1].Media}, [2]int{2, 1})
		}
	})
}

func TestAskRunsOnlyReadOnlyCallsTogether(t *testing.T) {
	u := newUser(t)
	server := chatServer(u, "s", chatTool("meet", chatReadOnly), chatTool("alone"))
	model := fakemodel.Start(t,
		fakemodel.Calling(chatCall("alone", `{"n":1}`), chatCall("meet", ""), chatCall("meet", ""),
			chatCall("alone", `{"n":2}`), chatCall("alone", `{"n":3}`)))
	u.Run(chatArgs(model, "chat", "ask", server, "q", "--yes")...).
		Prints("Results: 1 with 1 running | met | met | 2 with 1 running | 3 with 1 running\n")
}

func TestAskPicksUpANewTool(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t,
		fakemodel.InOrder(chatCalls(chatCall("learn", chatTool("fresh"))), chatCalls(chatCall("fresh", ""))))
	u.Run(chatArgs(model, "chat", "ask", chatServer(u, "s", chatTool("learn")), "q", "--yes")...).
		Prints("Results: s ran fresh {}\n")
}

func TestAskNeedsApproval(t *testing.T) {
	u := newUser(t)
	server := chatServer(u, "s", chatTool("read", chatReadOnly), chatTool("write"))
	model := fakemodel.Start(t, fakemodel.Calling(chatCall("read", ""), chatCall("write", "")))
	ask := func(flags ...string) testkit.Result {
		return u.Run(chatArgs(model, "chat", append([]string{"ask", server, "q"}, flags...)...)...)
	}
	// Neither its readOnlyHint nor its calling itself demo counts.
	ask().Exit(1).Out("did not allow").Err("refused to call read, write", "--allow")
	ask("--with", "demo", "--allow", "demo:*").Exit(1).Err("refused to call read, write")
	chatEqual(t, "a refused call ran", chatWasCalled(u, "r") || chatWasCalled(u, "w"), false)
	ask("--allow-read-only").Exit(1).Out("s ran read").Err("refused to call write")
	ask("--allow", "r*", "--json").Exit(1).
		Out(`"tool":"write","arguments":{},"result":null,"error":"the user did not allow`)
	chatEqual(t, "a refused call ran", chatWasCalled(u, "w"), false)
	u.Pipe("/tools\n", chatArgs(model, "chat", "chat", server, server, "--allow", server+"@2:read")...).
		Out(server+"\n  read (asks first)\n", server+"@2\n  read (allowed)\n")
	ask("--allow", "read", "--allow", server+":w*").Prints("Results: s ran read {} | s ran write {}\n")
}

func TestAskStopsAtMaxSteps(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, func(fakemodel.Request) fakemodel.Reply { return chatCalls(chatCall("get_time", "")) })
	u.Run(chatArgs(model, "chat", "ask", "demo", "q")...).Exit(1).Err("25 steps", "--max-steps")
	chatEqual(t, "requests", len(model.Requests()), 25)
	report := u.Run(chatArgs(model, "chat", "ask", "demo", "q", "--max-steps", "2", "--json")...).Exit(1).JSON()
	chatEqual(t, "calls", report.Get("calls").Len(), 2)
	chatHas(t, report.Get("error").Text(), "2 steps")
}

func TestAskRetries(t *testing.T) {
	after := func(seconds string, status int) fakemodel.Reply {
		return fakemodel.Reply{Raw: func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Retry-After", seconds)
			fakemodel.Fail(status, "slow down")(w, r)
		}}
	}
	fine := fakemodel.Reply{Text: "fine"}
	raw := func(handler http.HandlerFunc) []fakemodel.Reply { return []fakemodel.Reply{{Raw: handler}, fine} }
	for name, c := range map[string]struct {
		api            string
		replies        []fakemodel.Reply
		exit, requests int
		says           string
	}{
		"passing errors": {
			"responses", []fakemodel.Reply{after("0", 429), after("0", 500), after("1", 529), fine}, 0, 4,
			"again in 1s",
		},
		"lasting errors": {
			"chat", slices.Repeat([]fakemodel.Reply{after("0", 503)}, 9), 1, 4, "slow down (HTTP 503)",
		},
		"too long a wait": {"chat", []fakemodel.Reply{after("3600", 429)}, 1, 1, "try again later"},
		"a bad request":   {"chat", []fakemodel.Reply{after("0", 400)}, 1, 1, "slow down (HTTP 400)"},
		"inside the stream": {
			"anthropic",
			raw(fakemodel.Events(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`)),
			0, 2, "again",
		},
		"a failed response": {
			"responses", raw(fakemodel.Events(`{"type":"response.failed","response":{"error":{"code":"invalid_prompt","message":"not that"}}}`)),
			1, 1, "not that",
		},
		"after some text": {"chat", raw(fakemodel.Events(fakemodel.Chunk(`{"content":"Half"}`))), 1, 1, "broke off"},
		"a web page":      {"chat", raw(fakemodel.Events("<html>")), 1, 1, "no reply of the Chat Completions API"},
		"a redirect": {
			"chat", raw(http.RedirectHandler("/v1/chat/completions", http.StatusTemporaryRedirect).ServeHTTP), 1, 1,
			"not followed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			model := fakemodel.Start(t, fakemodel.InOrder(c.replies...))
			u.Run(chatArgs(model, c.api, "ask", "demo", "q")...).Exit(c.exit).Err(c.says)
			chatEqual(t, "requests", len(model.Requests()), c.requests)
		})
	}
}

func TestAskGivesUpOnAModel(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, fakemodel.InOrder(fakemodel.Reply{Text: strings.Repeat("x", 50_000)},
		fakemodel.Reply{Raw: fakemodel.Stall()}, fakemodel.Reply{Raw: fakemodel.Stall()}))
	u.Run(chatArgs(model, "chat", "ask", "demo", "q", "--max-message", "20KB")...).Exit(1).Err("--max-message")
	asking := u.Start(chatArgs(model, "chat", "ask", "demo", "q")...)
	testkit.Eventually(func() bool { return len(model.Requests()) == 2 })
	asking.Signal(os.Interrupt)
	asking.Wait().Exit(130)
	u.Run(chatArgs(model, "chat", "ask", "demo", "q", "--model-timeout", "100ms")...).Exit(4).Err("--model-timeout")
}

func TestAskKeepsKeysSecret(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		const (
			own       = "key-of-its-own-1234"
			openAI    = "sk-openai-secret-5678"
			anthropic = "sk-ant-secret-9012"
			inFile    = "sk-from-dotenv-3456"
		)
		keys := []string{own, openAI, anthropic, inFile}
		u.Env = append(u.Env, "OWN="+own, "OPENAI_API_KEY="+openAI, "ANTHROPIC_API_KEY="+anthropic,
			"ORDINARY=passed-on")
		u.Write(".env", "OPENAI_API_KEY="+inFile+"\nOTHER=only-in-dotenv\n")
		server := chatServer(u, "s", chatTool("env"))
		model := (&fakemodel.Model{Key: own,
			Script: fakemodel.InOrder(chatCalls(chatCall("env", "")), fakemodel.Reply{Text: "seen"},
				chatCalls(chatCall("cat", "")), fakemodel.Reply{Text: "seen"})}).Start(t)
		chat := func(input string, flags ...string) testkit.Result {
			return u.Pipe(input, chatArgs(model, api, append([]string{"chat", server, "--yes"}, flags...)...)...)
		}

		chat("one\n", "--api-key-env", "OWN", "-v", "--trace", "--record", "trace.jsonl").Exit(0).
			Err("POST "+model.URL, "ORDINARY=passed-on").Lacks(keys...).Lacks("only-in-dotenv")
		// The server repeats a wrong key, and gets none that was not meant for it.
		chat("three\n", "--api-key-env", "OPENAI_API_KEY", "--trace").Exit(1).
			Err("provided: ***", "check the key in OPENAI_API_KEY").Lacks(keys...)
		chat("four\n").Exit(1).Err("provided: (HTTP 401)", "--api-key-env")
		// A result stays as it is in a trace, but a chat is saved without a key that a tool has read.
		chatServer(u, "s", chatTool("cat", `"result":{"content":[{"type":"text","text":"KEY=`+inFile+`"}]}`))
		chat("two\n/save chat.json\n", "--api-key-env", "OWN").Exit(0).Lacks(keys...)
		chatHas(t, u.Read("chat.json"), "KEY=***")
		for _, key := range keys {
			chatEqual(t, "a file holds "+key, strings.Contains(u.Read("trace.jsonl")+u.Read("chat.json"), key), false)
		}
	})
}

func TestAskReadsDotEnv(t *testing.T) {
	u := newUser(t)
	model := (&fakemodel.Model{Key: "from-file", Script: fakemodel.Summary}).Start(t)
	u.Write(".env", "\uFEFF# a comment\r\nexport OPENAI_BASE_URL=\""+model.URL+"\"\r\nOPENAI_API_KEY=from-file\r\n")
	u.Run("ask", "demo", "q").Exit(0).Err("model: fake-model")
	u.Write(".env", "OPENAI_API_KEY=\"sk-unclosed\n")
	u.Run("ask", "demo", "q").Exit(2).Err("cannot read .env").Lacks("sk-unclosed")
}
