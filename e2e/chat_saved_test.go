package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"mcpry/internal/testkit"
	"mcpry/internal/testkit/fakemodel"
)

// chatJournals returns the chats that have saved themselves, by paths that Read and Write take.
func chatJournals(u *testkit.User) (paths []string) {
	const folder = "../home/mcpry/chats/"
	entries, _ := os.ReadDir(filepath.Join(u.Dir, folder))
	for _, entry := range entries {
		paths = append(paths, folder+entry.Name())
	}
	return paths
}

func TestChatContinuesWithoutItsApprovals(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, fakemodel.Calling(chatCall("write", "")))
	server := chatServer(u, "s", chatTool("write"), chatTool("drop"), chatTool("move"))
	u.Run("chat", "--continue").Exit(2).Err("no chat to continue")
	u.Pipe("one\n/hide move\n/model bigger\n", chatArgs(model, "responses", "chat", server, "demo",
		"--yes", "--allow", "*", "--hide", "drop", "--system", "Be brief.")...).Exit(0).Out("s ran write")

	u.Pipe("two\n", "chat", "--continue", "--hide", "echo").Exit(1).Err("4 messages", "refused to call write")
	last := chatLastRequest(model)
	chatEqual(t, "API and model", last.API+" "+last.Body.Get("model").Text(), "responses bigger")
	chatEqual(t, "the first question", last.Messages[0].Text, "one")
	chatHas(t, last.System, "Be brief.")
	offered := chatOffered(last)
	chatHas(t, offered, "chat-mcp__write", "demo__add_numbers")
	for _, hidden := range []string{"drop", "move", "echo"} {
		chatEqual(t, hidden+" is offered", strings.Contains(offered, hidden), false)
	}
	u.Pipe("three\n", "chat", "--continue", "--allow", "write").Exit(0).Err("8 messages")
	chatEqual(t, "saved chats", len(chatJournals(u)), 1)
	info, err := os.Stat(filepath.Join(u.Dir, chatJournals(u)[0]))
	if err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("a saved chat must be private: %v, %v", info, err)
	}
	u.Run("chat", "--continue", "--resume", "x").Exit(2).Err("give one of them")
	u.Dir = u.Home
	u.Run("chat", "--continue").Exit(2).Err("no chat to continue in this folder")
}

func TestChatKeepsToolsHiddenAmongOtherServers(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, chatCounting)
	server := chatServer(u, "s", chatTool("write"), chatTool("drop"), chatTool("move"))
	u.Pipe("/hide drop\nq\n", chatArgs(model, "chat", "chat", server)...).Exit(0)
	u.Pipe("/tools\n/hide move\n", "chat", "--continue", "--with", "demo").Exit(0).
		Out("drop (hidden", "write (asks first", "move (asks first")
	u.Pipe("q\n", "chat", "--continue", server).Exit(0)
	chatEqual(t, "the tools", strings.TrimSpace(chatOffered(chatLastRequest(model))), "write")
}

func TestChatSavesNoSecret(t *testing.T) {
	u := newUser(t)
	const variable, flag, password = "variable-4711-xyz", "flag-4711-xyz", "opensesame"
	model := fakemodel.Start(t, fakemodel.InOrder(fakemodel.Reply{Text: "Noted."},
		chatCalls(chatCall("env", ""), chatCall("login", `{"password":"`+password+`"}`))))
	server := chatServer(u, "s", chatTool("env"), chatTool("login"))
	u.Pipe("I log in with "+password+"\ngo\n", chatArgs(model, "chat", "chat", server+" --token "+flag, "--yes",
		"-e", "API_TOKEN="+variable, "-e", "MODE=fast")...).Exit(0)
	saved := u.Read(chatJournals(u)[0])
	for _, secret := range []string{variable, flag, password} {
		chatEqual(t, secret+" is saved", strings.Contains(saved, secret), false)
	}
	u.Run("chat", "--continue").Exit(2).Err("was not saved", "name the servers again")
	u.Pipe("q\n", "chat", "--continue", server).Exit(0).Err("--env API_TOKEN=", "give it again")

	model = fakemodel.Start(t, fakemodel.Calling(chatCall("env", "")))
	u.Pipe("q\n", chatArgs(model, "chat", "chat", "--continue", "--yes", "-e", "API_TOKEN="+variable)...).Exit(0).
		Lacks("give it again")
	chatHas(t, chatLastRequest(model).Last().Text, "API_TOKEN="+variable, "MODE=fast")
}

func TestChatSendsASavedKeyToNoOtherEndpoint(t *testing.T) {
	u := newUser(t)
	u.Env = append(u.Env, "WORK_KEY=key-4711-xyz")
	own := (&fakemodel.Model{Key: "key-4711-xyz", Script: chatCounting}).Start(t)
	other := fakemodel.Start(t, chatCounting)
	u.Pipe("q\n", chatArgs(own, "chat", "chat", "demo", "--api-key-env", "WORK_KEY")...).Exit(0)
	u.Pipe("q\n", "chat", "--continue").Exit(0).Out("3 messages")
	u.Pipe("q\n", "chat", "--continue", "--base-url", other.URL).Exit(0).Out("5 messages")
	chatEqual(t, "the key", chatLastRequest(other).Header.Get("Authorization"), "")
}

func TestChatThatBeganLocallyStaysSo(t *testing.T) {
	u := newUser(t)
	local, vendor := fakemodel.Start(t, chatCounting), fakemodel.Start(t, chatCounting)
	u.Env = append(u.Env, "MCPRY_LOCAL_URLS="+local.URL, "MCPRY_OPENAI_URL="+vendor.URL)
	u.Pipe("q\n", "demo", "--chat").Exit(0)
	u.Env = append(u.Env, "OPENAI_API_KEY=k")
	u.Pipe("q\n", "chat", "--continue").Exit(0).Out("3 messages")
	chatEqual(t, "requests to the vendor", len(vendor.Requests()), 0)
	u.Pipe("q\n", "chat", "--continue", "--local=false").Exit(0).Out("5 messages")
	chatEqual(t, "the vendor's model", chatLastRequest(vendor).Body.Get("model").Text(), "gpt-6-luna")
}

func TestChatIsNotContinuedAtAnotherEndpoint(t *testing.T) {
	u := newUser(t)
	own, vendor := fakemodel.Start(t, chatCounting), fakemodel.Start(t, chatCounting)
	u.Env = append(u.Env, "OPENAI_BASE_URL="+own.URL, "MCPRY_OPENAI_URL="+vendor.URL)
	u.Pipe("q\n", "chat", "demo").Exit(0)
	u.Pipe("q\n", "chat", "--continue").Exit(0).Out("3 messages")
	u.Env = append(u.Env, "OPENAI_BASE_URL=", "OPENAI_API_KEY=k")
	u.Pipe("q\n", "chat", "--continue").Exit(2).Err(own.URL, "was not sent")
	chatEqual(t, "requests to the vendor", len(vendor.Requests()), 0)
}

func TestChatRunsNothingThatAResumedFileNames(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, chatCounting)
	launch := `{"launch":{"servers":[{"word":"nowhere"}],"flags":{"only":["echo"]}},`
	u.Write("theirs.json", launch+chatVersion1[1:])
	u.Run(chatArgs(model, "chat", "chat", "--resume", "theirs.json")...).Exit(2).Lacks("nowhere")
	u.Pipe("q\n", chatArgs(model, "chat", "chat", "demo", "--resume", "theirs.json")...).Exit(0)
	chatHas(t, chatOffered(chatLastRequest(model)), "add_numbers")
}

func TestChatKeepsTheLastTwenty(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, chatCounting)
	chat := chatArgs(model, "chat", "chat", "demo")
	u.Pipe("q\n", append(chat, "--no-save")...).Exit(0)
	u.Pipe("/help\n", chat...).Exit(0)
	u.Run(chatArgs(model, "chat", "ask", "demo", "q")...).Exit(0)
	chatEqual(t, "saved chats", len(chatJournals(u)), 0)
	for range 21 {
		u.Pipe("q\n", chat...).Exit(0)
	}
	u.Pipe("q\nq\n", chat...).Exit(0)
	chatEqual(t, "saved chats", len(chatJournals(u)), 20)
	u.Pipe("q\n", "chat", "--continue", "--no-save").Exit(0).Out("5 messages")
	u.Pipe("q\n/clear\nanew\n", "chat", "--continue").Exit(0).Out("5 messages")
	u.Pipe("q\n", "chat", "--continue").Exit(0).Out("3 messages")
}

func TestChatSurvivesBeingKilled(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, chatCounting)
	term := u.Terminal(chatArgs(model, "chat", "chat", "demo")...).Expect("You: ")
	term.Type("one\r").Expect("1 messages", "You: ")
	u.Pipe("aside\n", "chat", "--continue").Exit(0).Out("3 messages")
	term.Type("two\r").Expect("3 messages", "You: ").Type("three\r").Expect("5 messages", "You: ")
	term.Signal(os.Kill)
	term.Wait()
	u.Pipe("four\n", "chat", "--continue").Exit(0).Out("7 messages")
	chatEqual(t, "the second question", chatLastRequest(model).Messages[2].Text, "two")
}

// chatJournalVersion1 must open in every later release. A crash has cut its last line short.
const chatJournalVersion1 = `{"format":"mcpry-chat","version":1,"launch":{"servers":[{"word":"nowhere"}]},` +
	`"messages":[{"role":"user","parts":[{"text":"one"}]},{"role":"assistant","parts":[{"text":"1"}]}]}
{"format":"mcpry-chat","version":1,"summary":{"text":"We counted.","covers":2},"hidden":{"echo":true},` +
	`"launch":{"servers":[{"word":"demo"}],"flags":{"only":["echo,get_time"]}},"messages":[]}
{"messages":[{"role":"user","parts":[{"text":"two"}]},{"role":"assistant","parts":[{"text":"2"}]}]}
{"messages":[{"role":"user","par`

func TestChatOpensAJournalOfVersion1(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, chatCounting)
	u.Pipe("q\n", chatArgs(model, "chat", "chat", "demo")...).Exit(0)
	continueFrom := func(content string) testkit.Result {
		u.Write(chatJournals(u)[0], content)
		return u.Pipe("three\n", chatArgs(model, "chat", "chat", "--continue")...)
	}
	continueFrom(chatJournalVersion1).Exit(0).Out("5 messages")
	chatEqual(t, "the summary", chatLastRequest(model).Messages[1].Text, "We counted.")
	chatEqual(t, "the offer", chatOffered(chatLastRequest(model)), "get_time")
	continueFrom(strings.ReplaceAll(chatJournalVersion1, `"version":1`, `"version":2`)).Exit(2).Err("upgrade mcpry")
	continueFrom(strings.Replace(chatJournalVersion1, `"covers":2`, `"covers":9`, 1)).Exit(0)
	chatEqual(t, "the first message beside a summary that fits none", chatLastRequest(model).Messages[0].Text, "one")
	continueFrom(strings.Replace(chatJournalVersion1, "We counted.", "", 1)).Exit(0).Out("5 messages")
	continueFrom(chatJournalVersion1+"\n").Exit(2).Err("cannot resume", "invalid JSON")
	continueFrom("").Exit(2).Err("not a saved chat")
}

func TestChatGoesOnWhenItCannotSave(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, chatCounting)
	u.Write("../home/mcpry/chats", "a file in the folder's place")
	u.Pipe("q\nq\n", chatArgs(model, "chat", "chat", "demo")...).Exit(0).Out("3 messages").Err("the chat is not saved")
}

func TestAskSavesItsConversation(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, chatCounting)
	ask := chatArgs(model, "chat", "ask", "demo", "q", "--save", "c.json")
	u.Run(ask...).Prints("1 messages\n")
	u.Run(ask...).Exit(2).Err("c.json already exists")
	chatEqual(t, "requests", len(model.Requests()), 1)
	u.Run(append(ask, "--resume", "c.json", "--force")...).Prints("3 messages\n")
	u.Pipe("q\n", chatArgs(model, "chat", "chat", "demo", "--resume", "c.json")...).Exit(0).Out("5 messages")
}
