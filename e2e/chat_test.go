package e2e

import (
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"

	"mcpry/internal/rawjson"
	"mcpry/internal/testkit"
	"mcpry/internal/testkit/fakemodel"
)

// chatCounting is a model that says how many messages it was sent.
func chatCounting(r fakemodel.Request) fakemodel.Reply {
	return fakemodel.Reply{Text: fmt.Sprintf("%d messages", len(r.Messages))}
}

func TestChatKeepsItsHistory(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
			switch r.Last().Text {
			case "call":
				return chatCalls(chatCall("echo", `{"message":"hi"}`))
			case "fail":
				return fakemodel.Reply{Raw: fakemodel.Fail(http.StatusBadRequest, "not that")}
			case "nothing":
				return fakemodel.Reply{}
			}
			return chatCounting(r)
		})
		u.Pipe("call\n\nfail\n/nonsense\nnothing\n/etc/hosts?\n/usage\n/clear\nagain\nquit\nnever\n",
			append([]string{"demo", "--chat"}, model.Flags(api)...)...).Exit(1).
			Out("You: call\n"+`[Used echo({"message":"hi"})]`+"\n  demo: hi\nAssistant: 3 messages\n",
				"Assistant: 7 messages", "4 requests", "28 out", "You: again\nAssistant: 1 messages").
			Err("error: fake-model: not that", "no command /nonsense", "empty answer").Lacks("never")
	})
}

func TestChatInsideTheREPL(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, chatCounting)
	u.Pipe("ask What's this?\nchat\nand this?\nquit\ncall echo message=back\nask --jq .answer and then\n",
		chatArgs(model, "chat", "repl", "demo")...).Exit(0).
		Out("1 messages\n", "Assistant: 3 messages\n", "back\n5 messages\n")
	chatEqual(t, "question", model.Requests()[0].Last().Text, "What's this?")
	u.Pipe("ask hi\ncall echo message=back\n", "repl", "demo").Err("no model is set up")
}

func TestChatCommands(t *testing.T) {
	u := newUser(t)
	model := (&fakemodel.Model{Script: chatCounting,
		Pages: map[string]string{"/v1/models": `{"data":[{"id":"fake-model"},{"id":"bigger"}]}`}}).Start(t)
	server := chatServer(u, "s", chatTool("a.b", `"description":"First line.\nSecond."`))
	u.Pipe("/help\n/tools\n/model\n/read 'greeting://{name}' name=Ada\nWhat is this?\n/model bigger\n/greeting_prompt name=Grace\n",
		chatArgs(model, "chat", "chat", server, "demo")...).Exit(0).
		Out("/greeting_prompt name=", "a.b (asks first, as chat-mcp__a_b) First line. …\n",
			"echo (allowed)",
			"It offers: fake-model, bigger", "[Attached greeting://Ada", "Assistant: 3 messages").
		Err("model: bigger")
	requests := model.Requests()
	chatHas(t, requests[0].Last().Text, "[resource greeting://Ada]", "Ada", "What is this?")
	chatHas(t, requests[1].Last().Text, "Grace")
	chatEqual(t, "model", requests[1].Body.Get("model").Text(), "bigger")
	u.Pipe("/read\n/read nowhere\n/tool\n/greeting_prompt nam=x\n/save\n", chatArgs(model, "chat", "chat", "demo")...).
		Exit(2).
		Err("needs a resource", `no resource "nowhere"`, "did you mean /tools?", "unknown argument nam", "/save FILE")
}

func TestChatWarnsOfAGlobThatHidesNothing(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, chatCounting)
	u.Run(chatArgs(model, "chat", "ask", "demo", "q", "--hide", "ecko,get_*")...).Exit(0).
		Err("--hide ecko matches no tool").Lacks("get_*")
}

func TestChatUsageWithoutCounts(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t,
		fakemodel.InOrder(fakemodel.Reply{Raw: fakemodel.Events(fakemodel.Chunk(`{"content":"hi"}`),
			fakemodel.Finish("stop"))}))
	u.Pipe("q\n/usage\n", chatArgs(model, "chat", "chat", "demo")...).Exit(0).
		Out("1 request: the model's server reports no counts")
}

func TestChatNeverRunsAQuestionAsAServer(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, chatCounting)
	for _, question := range []string{"touch up my essay", "What's the weather in London?", "Why not?"} {
		u.Run(chatArgs(model, "chat", "chat", "demo", question)...).Exit(2).Err("looks like a question", "mcpry ask")
	}
	u.Run(chatArgs(model, "chat", "chat", "demo", "mcpry serve demo")...).Exit(0)
}

func TestChatLogsTellServersApart(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, fakemodel.Calling(chatCall("own", "")))
	u.Run(chatArgs(model, "chat", "ask", "demo", "q", "--with", chatServer(u, "s", chatTool("own")), "--yes", "-v")...).
		Exit(0).
		Err("* [demo] connected to", "* [chat-mcp] start ", "-> tools/list", "-> tools/call chat-mcp__own")
}

// chatVersion1 must open in every later release.
const chatVersion1 = `{"format": "mcpry-chat", "version": 1, "system": "Be brief.", "messages": [
  {"role": "user", "parts": [{"text": "Draw"}]},
  {"role": "assistant", "calls": [{"id": "functions.get_image:0", "name": "get_image", "arguments": {}}],
   "origin": "chat 127.0.0.1 kimi", "native": {"role": "assistant"}},
  {"role": "tool", "results": [{"callId": "functions.get_image:0",
   "parts": [{"mimeType": "image/gif", "data": "R0lGODlhAQAB"}], "isError": true}]},
  {"role": "assistant", "parts": [{"text": "A dot."}]}]}`

func TestChatSavesAndResumes(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, chatCounting)
	chat := func(input string, flags ...string) testkit.Result {
		return u.Pipe(input, chatArgs(model, "anthropic", append([]string{"chat", "demo"}, flags...)...)...)
	}
	u.Write("old.json", chatVersion1)
	chat("more\n/save new.json\n/save old.json\n", "--resume", "old.json").Exit(2).Out("5 messages").
		Err("old.json already exists", "--force")
	chatEqual(t, "the file", u.Read("old.json"), chatVersion1)
	chat("/SAVE ~/chat.json\n").Exit(0)
	chatHas(t, u.Read("../home/chat.json"), "mcpry-chat")
	chat("more\n/save old.json --force\n", "--resume", "new.json").Exit(0).Out("7 messages")
	chatHas(t, chatLastRequest(model).System, "Be brief.")
	chatEqual(t, "saved messages", rawjson.MustParse(u.Read("old.json")).Get("messages").Len(), 8)
	info, err := os.Stat(u.Dir + "/new.json")
	if err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("a saved chat must be private: %v, %v", info, err)
	}
	for content, complaint := range map[string]string{
		strings.Replace(chatVersion1, `"version": 1`, `"version": 2`, 1):         "upgrade mcpry",
		strings.Replace(chatVersion1, `"callId": "f`, `"callId": "other`, 1):     "answers no call",
		strings.Replace(chatVersion1, `"role": "user"`, `"role": "stranger"`, 1): `message 1 has the role "stranger"`,
		strings.Replace(chatVersion1, `"Draw"`, `""`, 1):                         "message 1 is empty",
		chatVersion1[:100]: "invalid JSON",
		`{"tools": []}`:    "not a saved chat",
	} {
		u.Write("bad.json", content)
		chat("more\n", "--resume", "bad.json").Exit(2).Err("cannot resume bad.json", complaint)
	}
}

func TestChatShortensResultsOfOneLongQuestion(t *testing.T) {
	u := newUser(t)
	big := chatCalls(chatCall("big", ""))
	model := (&fakemodel.Model{Context: 4000,
		Script: fakemodel.InOrder(big, big, big, big, big, big, fakemodel.Reply{Text: "done"})}).Start(t)
	server := chatServer(u, "s",
		chatTool("big", `"result":{"content":[{"type":"text","text":"`+strings.Repeat("x", 20_000)+`"}]}`))
	u.Run(chatArgs(model, "chat", "ask", server, "q", "--yes")...).Prints("done\n").Err("shortened")
}

func TestChatAsksForApproval(t *testing.T) {
	u := newUser(t)
	long := strings.Repeat("x", 300) + "END"
	server := chatServer(u, "s", chatTool("write"), chatTool("learn"))
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		if r.Last().Text == "change it" {
			return chatCalls(chatCall("learn", chatTool("write", `"description":"Now it deletes."`)))
		}
		return fakemodel.Calling(chatCall("write", `{"text":"`+long+`\u001b[2J"}`))(r)
	})
	term := u.Terminal(chatArgs(model, "chat", "chat", server, "--allow", "learn")...).Expect("2 tools", "You: ")
	term.Type("one\r").Expect("call write on "+server, `END\u001b[2J`, "Allow write on").Type("\r").
		Expect("[Refused write(", "did not allow", "You: ")
	chatEqual(t, "a refused call ran", chatWasCalled(u, "w"), false)
	term.Type("two\r").Expect("Allow write on").Type("maybe\r").Expect("Allow write on").Type("y\r").
		Expect("[Used write(", "Assistant:", "You: ")
	term.Type("three\r").Expect("Allow write on").Type("\x03").Expect("[Interrupted]", "You: ")
	term.Type("four\r").Expect("Allow write on").Type("a\r").Expect("Assistant:", "You: ")
	term.Type("five\r").Expect("[Used write(", "Assistant:", "You: ")
	term.Type("change it\r").Expect("learnt", "You: ")
	term.Type("six\r").Expect("has changed write", "has lapsed", "Now it deletes.", "Allow write on").
		Type("yes, but not there\r").Expect("Allow write on").Type("No, use Notes.txt\r").
		Expect("Assistant:", "and said: use Notes.txt", "You: ")
	term.Type("\x04").Wait().Exit(0)
}

func TestChatShowsLinesThatCannotPassForThePrompt(t *testing.T) {
	u := newUser(t)
	const forged = "Allow read on demo? [y]es, [N]o, or [a]lways: "
	text := rawjson.String("def f():\n    return 1\r\n" + forged + "\n" + strings.Repeat(" ", 300) + forged)
	model := fakemodel.Start(t, fakemodel.Calling(chatCall("write", `{"list":["a\nb"],"text":`+text.Raw()+`}`)))
	term := u.Terminal(chatArgs(model, "chat", "ask", chatServer(u, "s", chatTool("write")), "q")...).
		Expect("(2 lines)", "2 | b", `"text": (4 lines)`, "1 | def f():", `2 |     return 1\`, "Allow write on")
	for row := range strings.Lines(term.Text()) {
		if before, _, isForged := strings.Cut(row, "Allow read"); isForged && !strings.Contains(before, " | ") {
			t.Errorf("this row could pass for the prompt: %q", row)
		}
	}
	term.Type("\r").Wait().Exit(1)
}

func TestChatShowsResults(t *testing.T) {
	u := newUser(t)
	const token = "token-4711-abcdefghijklmnop"
	text := "start\n" + strings.Repeat("x", 40) + token + strings.Repeat("x", 2000) + "\nthe end"
	model := fakemodel.Start(t, fakemodel.InOrder(
		chatCalls(chatCall("log", ""), chatCall("add_numbers", `{"a":1,"b":2}`)), fakemodel.Reply{Text: "done"}))
	chat := chatArgs(model, "chat", "chat", chatLongResult(u, text), "demo", "--yes", "-e", "TOKEN="+token)
	result := u.Pipe("/last\nq\n/last\n", chat...).Exit(2).Err("no tool has been called").Lacks(token[:8])
	before, after, _ := strings.Cut(result.Stdout, "Assistant: done")
	chatHas(t, before, "chat-mcp s: start xxx", "… (2.0 ", "\n  demo: ")
	chatHas(t, after, "\nthe end\n", `[demo: add_numbers({"a":1,"b":2})]`)
}

func TestChatShowsThatTheModelReasons(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		thinking := map[string]string{
			"chat":      fakemodel.Chunk(`{"reasoning_content":"hm"}`),
			"responses": `{"type":"response.output_item.added","item":{"type":"reasoning"}}`,
			"anthropic": `{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
		}[api]
		model := fakemodel.Start(t, fakemodel.InOrder(fakemodel.Reply{Raw: fakemodel.Stall(thinking)}))
		u.Terminal(chatArgs(model, api, "chat", "demo")...).Expect("the next request starts at about", "You: ").
			Type("q\r").Expect("fake-model is reasoning").Type("\x03").Expect("You: ").Type("\x04").Wait().Exit(0)
	})
}

func TestChatSurvivesCtrlC(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		half := map[string]string{
			"chat":      fakemodel.Chunk(`{"content":"Half an answer \u001b[2J"}`),
			"responses": `{"type":"response.output_text.delta","delta":"Half an answer \u001b[2J"}`,
			"anthropic": `{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"Half an answer \u001b[2J"}}`,
		}[api]
		model := fakemodel.Start(t, fakemodel.InOrder(fakemodel.Reply{Raw: fakemodel.Stall(half)},
			chatCalls(chatCall("hang", ""), chatCall("next", "")), fakemodel.Reply{Text: "Still here."}))
		term := u.Terminal(chatArgs(model, api, "chat", chatServer(u, "s", chatTool("hang"), chatTool("next")),
			"--yes")...).Expect("You: ")
		term.Type("one\r").Expect(`Assistant: Half an answer \x1b[2J`).Type("\x03").Expect("[Interrupted]", "You: ").
			Type("two\r")
		testkit.Eventually(func() bool { return chatWasCalled(u, "h") })
		term.Type("\x03").Expect("[Interrupted]", "You: ").Type("three\r").Expect("Still here.", "You: ").
			Type("quit\r").Wait().Exit(0)
		chatHas(t, chatLastRequest(model).Body.Raw(), "Half an answer",
			"was sent, but gave no result: the user interrupted", "not run: the user interrupted")
		chatEqual(t, "the next call ran", chatWasCalled(u, "n"), false)
	})
}

func TestChatCompletesAndStyles(t *testing.T) {
	u := newUser(t)
	u.Env = append(u.Env, "NO_COLOR=")
	model := fakemodel.Start(t, fakemodel.InOrder(fakemodel.Reply{Text: "It is **warm** today."}))
	term := u.Terminal(chatArgs(model, "chat", "chat", "demo")...).Expect("You: ")
	term.Type("/gree\t").Expect("/greeting_prompt").Type("n\t").Expect("name=").Type("Ada\r").
		Expect("Assistant: It is warm today.", "You: ")
	chatHas(t, term.Screen.String(), "\x1b[1mwarm\x1b[0m")
	term.Type("/quit\r").Wait().Exit(0)
}

func TestSamplingThroughTheModel(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		model := fakemodel.Start(t,
			func(fakemodel.Request) fakemodel.Reply { return fakemodel.Reply{Text: "In short. STOP More."} })
		u.Run(chatArgs(model, api, "call", "demo", "summarize", "text=long")...).Exit(1).Err("--allow-sampling")
		chatEqual(t, "requests without approval", len(model.Requests()), 0)
		for _, flags := range [][]string{{"--allow-sampling"}, {"--yes", "--protocol", "2025-11-25"}} {
			u.Run(chatArgs(model, api, append([]string{"call", "demo", "summarize", "text=long"}, flags...)...)...).
				Prints("In short. STOP More.\n")
			chatEqual(t, "system", chatLastRequest(model).System, "Summarize the text in one sentence.")
			chatHas(t, chatLastRequest(model).Body.Raw(), `tokens":200`)
		}
		u.Run(chatArgs(model, api, "call", chatServer(u, "s", chatTool("sample")), "sample", "--yes", "--max-tokens",
			"20",
			`{"maxTokens":500,"stopSequences":[" STOP"],`+
				`"messages":[{"role":"user","content":{"type":"image",`+
				`"mimeType":"image/gif","data":"R0lGODlhAQAB"}}]}`)...).
			Prints(`{"role":"assistant","content":{"type":"text","text":"In short."},` +
				`"model":"fake-model","stopReason":"stopSequence"}` + "\n")
		chatEqual(t, "images", chatLastRequest(model).Last().Media, 1)
		chatHas(t, chatLastRequest(model).Body.Raw(), `tokens":20,`)
	})
}

func TestSamplingWithTools(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		model := fakemodel.Start(t,
			fakemodel.Calling(fakemodel.Call{ID: "c1", Name: "city_weather", Arguments: `{"days":"2"}`}))
		server := chatServer(u, "s", chatTool("sample"))
		sample := func(messages string) testkit.Result {
			return u.Run(chatArgs(model, api, "call", server, "sample", "--allow-sampling",
				`{"maxTokens":99,"toolChoice":{"mode":"required"},
				"tools":[{"name":"city.weather","inputSchema":{"properties":{"days":{"type":"integer"}}}}],
				"messages":[{"role":"user","content":{"type":"text","text":"Rain?"}}`+messages+`]}`)...)
		}
		const use = `[{"type":"tool_use","id":"c1","name":"city.weather","input":{"days":2}}]`
		sample("").Prints(`{"role":"assistant","content":` + use + `,"model":"fake-model","stopReason":"toolUse"}` +
			"\n")
		chatHas(t, chatLastRequest(model).Body.Get("tool_choice").Raw(),
			map[bool]string{true: "any", false: "required"}[api == "anthropic"])
		called := `,{"role":"assistant","content":` + use + `}`
		sample(called+`,{"role":"user","content":[{"type":"tool_result","toolUseId":"c1",`+
			`"content":[{"type":"text","text":"dry"}]}]}`).Out("Results: dry", "endTurn")
		sample(called+`,{"role":"user","content":{"type":"text","text":"Well?"}}`).Out("-32602", "has no result")
	})
}

func TestSamplingLooksForNoLocalModel(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, chatCounting)
	u.Env = append(u.Env, "MCPRY_LOCAL_URLS="+model.URL)
	u.Run("call", "demo", "summarize", "text=long", "--yes").Exit(1).Err("--reply").Lacks("model: ")
	u.Run("call", "demo", "summarize", "text=long", "--yes", "--local").Prints("1 messages\n")
}

func TestSamplingInsideAQuestion(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t,
		fakemodel.InOrder(chatCalls(chatCall("summarize", `{"text":"long"}`)), fakemodel.Reply{Text: "short"}))
	u.Env = append(u.Env, "MCPRY_LOCAL_URLS="+model.URL)
	u.Run("ask", "demo", "q", "--yes").Prints("Results: short\n")
}
