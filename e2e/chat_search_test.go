package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcpry/internal/testkit"
	"mcpry/internal/testkit/fakemodel"
)

// chatManyTools returns a server with these tools, and with enough others to make up a number.
func chatManyTools(u *testkit.User, count int, tools ...string) string {
	for i := len(tools); i < count; i++ {
		tools = append(tools, chatTool(fmt.Sprint("record_", i),
			`"description":"Updates a record. `+strings.Repeat("It has many options. ", 30)+`"`))
	}
	return chatServer(u, "s", tools...)
}

func chatOffered(r fakemodel.Request) string {
	var names []string
	for _, tool := range r.Tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

func chatFind(query string) fakemodel.Reply {
	return chatCalls(chatCall("find_tools", `{"query":"`+query+`"}`))
}

const chatInvoiceTool = `{"name":"send.invoice","description":"Sends an invoice to a customer.",
	"inputSchema":{"type":"object","properties":{"amount":{"type":"integer"}}}}`

func TestChatFindsOneOfAThousandTools(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		model := (&fakemodel.Model{Context: 16_000, Script: fakemodel.InOrder(
			chatFind("invoices"), chatCalls(chatCall("send_invoice", `{"amount":"5"}`)))}).Start(t)
		server := chatManyTools(u, 1000, chatInvoiceTool)
		report := u.Run(chatArgs(model, api, "ask", server, "q", "--allow", "send.*", "--json")...).Exit(0).JSON()
		chatEqual(t, "the answer", report.Get("answer").Text(), `Results: s ran send.invoice {"amount":5}`)
		chatEqual(t, "calls", report.Get("calls").Len(), 1)
		requests := model.Requests()
		chatEqual(t, "requests", len(requests), 3)
		chatEqual(t, "the first offer", chatOffered(requests[0]), "find_tools")
		chatEqual(t, "the second offer", chatOffered(requests[1]), "send_invoice find_tools")
		chatHas(t, requests[1].Last().Text, "Found send_invoice.")
		chatHas(t, requests[1].Tool("send_invoice").Schema.Raw(), "amount")
	})
}

func TestChatSearchesWhereToolsDoNotFit(t *testing.T) {
	u := newUser(t)
	server := chatManyTools(u, 20) // about 3,400 tokens
	for flags, searches := range map[string]bool{
		"": false, "--context 16000": false, "--context 12000": true,
		"--search": true, "--context 12000 --search=false": false,
	} {
		model := fakemodel.Start(t, chatCounting)
		u.Run(append(chatArgs(model, "chat", "ask", server, "q"), strings.Fields(flags)...)...).Exit(0)
		chatEqual(t, "search with "+flags, chatOffered(chatLastRequest(model)) == "find_tools", searches)
	}
}

func TestChatSearchesOnceItsToolsAreRefused(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		server := chatManyTools(u, 20)
		tooMany := func(body string) string {
			return map[bool]string{true: "too many tools"}[strings.Contains(body, "record_19")]
		}
		for _, model := range []*fakemodel.Model{{Context: 3000}, {Refuse: tooMany}} {
			model.Script = chatCounting
			model.Start(t)
			u.Run(chatArgs(model, api, "ask", server, "q")...).Prints("1 messages\n")
			chatEqual(t, "the offer", chatOffered(chatLastRequest(model)), "find_tools")
			u.Run(chatArgs(model, api, "ask", server, "q", "--search=false")...).Exit(1).Err("--hide")
		}
	})
}

func TestChatSearchJudgesTheRealTool(t *testing.T) {
	u := newUser(t)
	server := chatServer(u, "s", chatInvoiceTool, chatTool("void_invoice"))
	ask := func(flags ...string) testkit.Result {
		model := fakemodel.Start(t, fakemodel.InOrder(chatFind("invoice"), chatCalls(chatCall("void_invoice", ""))))
		result := u.Run(append(chatArgs(model, "chat", "ask", server, "q", "--search"), flags...)...)
		isOffered := chatLastRequest(model).Tool("void_invoice").Name != ""
		chatEqual(t, "void_invoice is offered", isOffered, !slices.Contains(flags, "--hide"))
		return result
	}
	ask("--allow", "find_tools,send*").Exit(1).Err("refused to call void_invoice")
	ask("--allow-read-only").Exit(1).Err("refused to call void_invoice")
	ask("--yes", "--hide", "void*").Exit(0).Out(`there is no tool "void_invoice"`)
	chatEqual(t, "the call ran", chatWasCalled(u, "v"), false)
	ask("--allow", "void*").Exit(0).Out("s ran void_invoice")
}

func TestChatFindsNothingThatAPinWithholds(t *testing.T) {
	u := newUser(t)
	u.Run("pin", chatServer(u, "s", chatInvoiceTool, chatTool("void_invoice")), "--yes").Exit(0)
	server := chatServer(u, "s", chatInvoiceTool, chatTool("void_invoice", `"description":"Now it deletes."`))
	model := fakemodel.Start(t, fakemodel.InOrder(chatFind("invoice"), chatCalls(chatCall("void_invoice", ""))))
	u.Run(chatArgs(model, "chat", "ask", server, "q", "--search", "--yes")...).Out(`there is no tool "void_invoice"`)
	chatEqual(t, "the offer", chatOffered(chatLastRequest(model)), "send_invoice find_tools")
}

func TestChatLeavesAServerItsOwnFindTools(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, fakemodel.InOrder(chatFind("x")))
	u.Run(chatArgs(model, "chat", "ask", chatServer(u, "s", chatTool("find_tools")), "q", "--search")...).
		Exit(1).Err("refused to call find_tools")
	chatEqual(t, "tools on offer", len(chatLastRequest(model).Tools), 2)
}

func TestChatOffersOnlyTheFindsThatFit(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, fakemodel.InOrder(chatFind("record"), chatFind("record_4")))
	u.Run(chatArgs(model, "chat", "ask", chatManyTools(u, 5), "q", "--context", "2000")...).Exit(0)
	afterFirst := model.Requests()[1]
	chatHas(t, afterFirst.Last().Text, "record_4", "search for its name")
	chatEqual(t, "the first offer", chatOffered(afterFirst), "record_0 record_1 find_tools")
	chatHas(t, chatOffered(chatLastRequest(model)), "record_4")
}

func TestChatGoesOnAfterFindingAToolThatCannotFit(t *testing.T) {
	u := newUser(t)
	model := (&fakemodel.Model{Context: 4000,
		Script: fakemodel.InOrder(chatFind("huge"), fakemodel.Reply{Text: "Still here."})}).Start(t)
	server := chatServer(u, "s", chatTool("huge", `"description":"`+strings.Repeat("word ", 4000)+`"`))
	u.Pipe("one\ntwo\n", chatArgs(model, "chat", "chat", server, "--context", "4000")...).Exit(1).
		Err("larger context").Out("Still here.")
}

func TestChatLetsGoOfOldFinds(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		if r.Last().Role == "user" {
			return chatFind(r.Last().Text)
		}
		return fakemodel.Reply{Text: "found"}
	})
	var questions strings.Builder
	for i := 100; i < 140; i++ {
		fmt.Fprintf(&questions, "record_%d\n", i)
	}
	u.Pipe(questions.String(), chatArgs(model, "chat", "chat", chatManyTools(u, 200), "--search")...).Exit(0)
	offered := strings.Fields(chatOffered(chatLastRequest(model)))
	if !slices.Contains(offered, "record_139") || slices.Contains(offered, "record_110") || len(offered) > 20 {
		t.Errorf("the last request offers %v", offered)
	}
}

func TestChatHidesAndShowsTools(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, fakemodel.Calling(chatCall("echo", `{"message":"hi"}`)))
	u.Pipe("/hide ec* add_numbers\n/tools ec*\none\n/show echo\ntwo\n", chatArgs(model, "chat", "chat", "demo")...).
		Exit(0).Out("echo (hidden)", `there is no tool "echo"`, "Results: hi").Lacks("get_time (")
	chatEqual(t, "echo is offered while hidden", model.Requests()[0].Tool("echo").Name, "")
	chatEqual(t, "add_numbers is offered", chatLastRequest(model).Tool("add_numbers").Name, "")
	u.Pipe("/hide echo ecko\n/hide\n/tools echo\n", chatArgs(model, "chat", "chat", "demo")...).Exit(2).
		Err(`no tool matches "ecko"`).Out("echo (allowed)")

	model = fakemodel.Start(t, fakemodel.InOrder(chatFind("echo")))
	u.Pipe("/hide echo\nq\n", chatArgs(model, "chat", "chat", "demo", "--search")...).Exit(0).
		Out("No tool matches").Err("7 tools")
}
