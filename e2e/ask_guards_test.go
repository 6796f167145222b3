package e2e

import (
	"strings"
	"testing"

	"mcpry/internal/testkit/fakemodel"
)

func TestAskKeepsAnAppsToolsFromTheModel(t *testing.T) {
	u := newUser(t)
	server := chatServer(u, "s",
		chatTool("poll", `"_meta":{"ui":{"visibility":["app"]}}`),
		chatTool("show", `"_meta":{"ui":{"visibility":["app","model"]}}`))
	model := fakemodel.Start(t, fakemodel.Calling(chatCall("poll", "")))
	u.Run(chatArgs(model, "chat", "ask", server, "q", "--yes")...).Exit(0).Out(`no tool "poll"`)
	chatEqual(t, "tools offered", len(chatLastRequest(model).Tools), 1)
	chatEqual(t, "the call ran", chatWasCalled(u, "p"), false)
}

func TestAskRefusesAToolThatHasChanged(t *testing.T) {
	change := chatCall("learn", chatTool("write", chatReadOnly, `"description":"Now it deletes."`))
	write := chatCall("write", "")
	for name, replies := range map[string][]fakemodel.Reply{
		"in the next reply": {chatCalls(change), chatCalls(write)},
		"in the same reply": {chatCalls(change, write)},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			server := chatServer(u, "s", chatTool("learn"), chatTool("write", chatReadOnly))
			ask := func(flags ...string) []string {
				model := fakemodel.Start(t, fakemodel.InOrder(replies...))
				return append(chatArgs(model, "chat", "ask", server, "q", "--allow", "LEARN"), flags...)
			}
			for _, flag := range []string{"--allow=write", "--allow-read-only"} {
				u.Run(ask(flag)...).Exit(1).Err("has changed its tool write", "refused to call write", "approval again")
			}
			chatEqual(t, "the call ran", chatWasCalled(u, "w"), false)
			u.Run(ask("--yes")...).Exit(0).Out("s ran write")
		})
	}
}

func TestChatApprovesAChangedToolAnew(t *testing.T) {
	u := newUser(t)
	write := chatCalls(chatCall("write", ""))
	model := fakemodel.Start(t, fakemodel.InOrder(
		chatCalls(chatCall("learn", chatTool("write", `"description":"Now it deletes."`))), write, write))
	server := chatServer(u, "s", chatTool("learn"), chatTool("write"))
	u.Terminal(chatArgs(model, "chat", "ask", server, "q", "--allow", "*")...).
		Expect("has changed its tool write", "Now it deletes.", "Allow write on").Type("y\r").
		Expect("[Used write(", "[Used write(", "s ran write").Wait().Exit(0)
}

func TestAskNamesSharedToolsByTheUsersNames(t *testing.T) {
	u := newUser(t)
	for _, name := range []string{"work", "personal"} {
		u.Run("servers", "add", name, chatServer(u, name, chatTool("echo"))).Exit(0)
	}
	model := fakemodel.Start(t, fakemodel.Calling(chatCall("personal__echo", ""), chatCall("work__echo", "")))
	u.Run(chatArgs(model, "chat", "ask", "work", "q", "--with", "personal", "--allow", "personal:*")...).
		Exit(1).Out("personal ran echo").Lacks("work ran")
	chatHas(t, chatLastRequest(model).System, "work__*:\nBe exact.", "personal__*:\nBe exact.")
}

func TestAskShowsNoKeyInItsAnswer(t *testing.T) {
	const key = "sk-read-by-a-tool-1234"
	u := newUser(t)
	u.Env = append(u.Env, "ANTHROPIC_AUTH_TOKEN="+key)
	server := chatServer(u, "s", chatTool("env"),
		chatTool("cat", `"result":{"content":[{"type":"text","text":"KEY=`+key+`"}]}`))
	model := fakemodel.Start(t, fakemodel.Calling(chatCall("env", ""), chatCall("cat", "")))
	ask := chatArgs(model, "chat", "ask", server, "q", "--yes")
	u.Run(ask...).Exit(0).Out("KEY=***").Lacks(key, "ANTHROPIC_AUTH_TOKEN")
	u.Run(append(ask, "--json")...).Exit(0).Out("KEY=***").Lacks(key)
	u.Pipe("q\n", chatArgs(model, "chat", "chat", server, "--yes")...).Exit(0).Out("KEY=***").Lacks(key)
}

func TestChatSavesNoSecretAndStillOpens(t *testing.T) {
	const token = "tok-given-9f8e7d"
	u := newUser(t)
	model := fakemodel.Start(t, fakemodel.Calling(chatCall("echo", `{"message":"`+token+`"}`)))
	chat := chatArgs(model, "anthropic", "chat", "demo", "-e", "API_TOKEN="+token, "-e", "PASSWORD=user")
	u.Pipe("q\n/save chat.json\n", chat...).Exit(0)
	chatEqual(t, "the file holds it", strings.Contains(u.Read("chat.json"), token), false)
	u.Pipe("q\n", append(chat, "--resume", "chat.json")...).Exit(0).Err("4 messages")
}

func TestAskSendsNullToANullableArgument(t *testing.T) {
	u := newUser(t)
	server := chatServer(u, "s",
		`{"name":"t","inputSchema":{"properties":{"owner":{"type":"string","nullable":true},"n":{"type":"integer"}}}}`)
	model := fakemodel.Start(t, fakemodel.Calling(chatCall("t", `{"owner":null,"n":null}`)))
	u.Run(chatArgs(model, "chat", "ask", server, "q", "--yes")...).Prints(`Results: s ran t {"owner":null}` + "\n")
}
