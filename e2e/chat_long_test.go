package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mcpry/internal/rawjson"
	"mcpry/internal/testkit"
	"mcpry/internal/testkit/fakemodel"
)

// chatLongResult returns a server whose tool "log" gives this text.
func chatLongResult(u *testkit.User, text string) string {
	return chatServer(u, "s", chatTool("log", `"result":`+textResult(text).Raw()))
}

var chatResultID = regexp.MustCompile(`read_result with the id ("\w+")`)

func TestChatPagesThroughALongResult(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		var log strings.Builder
		for i := range 1000 {
			fmt.Fprintf(&log, "línea %d €\n", i)
		}
		nextPage := regexp.MustCompile(`\n\n\[(?:Read on from offset (\d+).*|That is the end\.)]$`)
		var id, read string
		model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
			said, offset := r.Last().Text, "0"
			if r.Last().Role == "user" {
				return chatCalls(chatCall("log", ""))
			}
			if id == "" {
				chatHas(t, said, "línea 0 €", "línea 999 €")
				id = chatResultID.FindStringSubmatch(said)[1]
			} else {
				note := nextPage.FindStringSubmatch(said)
				read += strings.TrimSuffix(said, note[0])
				offset = note[1]
			}
			if offset == "" {
				return fakemodel.Reply{Text: strconv.FormatBool(read == log.String())}
			}
			return chatCalls(chatCall("read_result", `{"id":`+id+`,"offset":`+offset+`}`))
		})
		server := chatLongResult(u, log.String())
		u.Run(chatArgs(model, api, "ask", server, "q", "--allow", "log", "--max-result", "1000",
			"--jq", `.answer + " after calls of " + ([.calls[].tool] | join(" "))`)...).
			Prints("true after calls of log\n")
	})
}

func TestChatSearchesALongResult(t *testing.T) {
	u := newUser(t)
	filler := strings.Repeat("all is well ", 10_000)
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		id := chatResultID.FindStringSubmatch(r.Last().Text)
		if id == nil {
			return fakemodel.Calling(chatCall("log", ""))(r)
		}
		return chatCalls(
			chatCall("read_result", `{"id":`+id[1]+`,"search":"error ("}`),
			chatCall("read_result", `{"id":`+id[1]+`,"search":"well"}`),
			chatCall("read_result", `{"id":`+id[1]+`,"offset":1e30}`),
			chatCall("read_result", `{"id":"nope"}`))
	})
	server := chatLongResult(u, filler+"ERROR (disk full)"+filler)
	result := u.Run(chatArgs(model, "chat", "ask", server, "q", "--yes", "--max-result", "500")...).Exit(0).
		Out("[A match at offset 120000:]", "ERROR (disk full)", "There are more matches", "That is the end",
			`no result is kept under the id "nope"`)
	if len(result.Stdout) > 3000 {
		t.Errorf("the searches gave %d bytes", len(result.Stdout))
	}
}

func chatWantsSummary(r fakemodel.Request) bool { return strings.HasPrefix(r.Last().Text, "<notes>") }

var chatTurnMark = regexp.MustCompile(`#(\d+)(?:-(\d+))?#`)

// chatTurnsIn returns the last turn that a text tells of, by marks such as #7# and #1-6#. It allows no gap.
func chatTurnsIn(t testing.TB, text string) (last int) {
	for _, mark := range chatTurnMark.FindAllStringSubmatch(text, -1) {
		first, _ := strconv.Atoi(mark[1])
		end, _ := strconv.Atoi(mark[2])
		if first > last+1 {
			t.Errorf("the model has heard nothing of turn %d before turn %d", last+1, first)
		}
		last = max(last, first, end)
	}
	return last
}

// chatRemembering is a model that echoes each question through the demo. It fails the test if any earlier turn is
// neither among its messages nor in a summary of its own.
func chatRemembering(t testing.TB) func(fakemodel.Request) fakemodel.Reply {
	return func(r fakemodel.Request) fakemodel.Reply {
		var seen strings.Builder
		for _, message := range r.Messages {
			seen.WriteString(message.Text)
		}
		turn := chatTurnsIn(t, seen.String())
		switch {
		case chatWantsSummary(r):
			return fakemodel.Reply{Text: fmt.Sprintf("#1-%d#", turn)}
		case r.Last().Role == "user":
			arguments := rawjson.Object(rawjson.Field("message", rawjson.String(r.Last().Text)))
			return fakemodel.Reply{Think: true, Calls: []fakemodel.Call{chatCall("echo", arguments.Raw())}}
		}
		return fakemodel.Reply{Text: fmt.Sprintf("I know %d turns.", turn)}
	}
}

func chatQuestions(first, last int) string {
	var questions strings.Builder
	for turn := first; turn <= last; turn++ {
		fmt.Fprintf(&questions, "#%d# %s\n", turn, strings.Repeat("word ", turn%7*10))
	}
	return questions.String()
}

// The fake model also refuses a history in which a call is parted from its result, or from its reasoning.
func TestChatOfTwoHundredTurns(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		const context = 6000
		for _, flags := range [][]string{nil, {"--context", strconv.Itoa(context)}} {
			model := (&fakemodel.Model{Context: context, Script: chatRemembering(t)}).Start(t)
			result := u.Pipe(chatQuestions(1, 200), append(chatArgs(model, api, "chat", "demo"), flags...)...).Exit(0).
				Out("I know 200 turns.").Err("summarised").Lacks("warning")
			chatEqual(t, "answers", strings.Count(result.Stdout, "Assistant: I know"), 200)
			refused, summaries := 0, 0
			for _, r := range model.Requests() {
				if len(r.Body.Raw())/4 > context {
					refused++
				} else if chatWantsSummary(r) {
					summaries++
				}
			}
			if isTold := flags != nil; refused > 3 || isTold != (refused == 0) || summaries > 40 {
				t.Errorf("with the flags %v, %d requests were refused and %d were for summaries",
					flags, refused, summaries)
			}
			u.Pipe(chatQuestions(201, 210), "chat", "--continue").Exit(0).
				Err("800 messages").Out("I know 210 turns.")
		}
	})
}

// BenchmarkChatTurn shows whether a turn takes longer late in a chat than early in it.
func BenchmarkChatTurn(b *testing.B) {
	const turns, sample = 2000, 200
	for _, api := range fakemodel.APIs {
		b.Run(api, func(b *testing.B) {
			for b.Loop() {
				var asked []time.Time
				script := chatRemembering(b)
				model := fakemodel.Start(b, func(r fakemodel.Request) fakemodel.Reply {
					if r.Last().Role == "user" && !chatWantsSummary(r) {
						asked = append(asked, time.Now())
					}
					return script(r)
				})
				u := testkit.NewUser(b)
				u.Lifetime = time.Hour
				u.Pipe(chatQuestions(1, turns+1), chatArgs(model, api, "chat", "demo", "--context", "6000")...).Exit(0)
				b.ReportMetric(asked[sample].Sub(asked[0]).Seconds()*1000/sample, "ms/early-turn")
				b.ReportMetric(asked[turns].Sub(asked[turns-sample]).Seconds()*1000/sample, "ms/late-turn")
			}
		})
	}
}

func TestChatLosesNothingWhenASummaryFails(t *testing.T) {
	u := newUser(t)
	failures := []fakemodel.Reply{
		{Raw: fakemodel.Fail(http.StatusBadRequest, "not now")}, {}, {Text: "#1#", CutOff: true},
		{Text: strings.Repeat("#1# ", 5000)},
	}
	var summaries atomic.Int64
	remembering := chatRemembering(t)
	model := (&fakemodel.Model{Context: 4000, Script: func(r fakemodel.Request) fakemodel.Reply {
		if chatWantsSummary(r) {
			if n := summaries.Add(1); n <= int64(len(failures)) {
				return failures[n-1]
			}
		} else if n := summaries.Load(); 0 < n && n <= int64(len(failures)) {
			return fakemodel.Reply{Text: "I see only the newest turns."}
		}
		return remembering(r)
	}}).Start(t)
	u.Pipe(chatQuestions(1, 40), chatArgs(model, "chat", "chat", "demo", "--context", "4000")...).Exit(0).
		Err("the summary failed", "not now", "only part of one", "too long").Out("I know 40 turns.")
}

func TestChatCompacts(t *testing.T) {
	u := newUser(t)
	model := fakemodel.Start(t, chatRemembering(t))
	u.Pipe("/compact\n"+chatQuestions(1, 3)+"/compact\n"+chatQuestions(4, 4)+"/save all.json\n",
		chatArgs(model, "chat", "chat", "demo")...).Exit(2).
		Err("nothing new to summarise", "summarised 12 messages").Out("| #1-3#", "I know 4 turns.")
	chatEqual(t, "messages after the summary", len(chatLastRequest(model).Messages), 2+3)
	chatEqual(t, "saved messages", rawjson.MustParse(u.Read("all.json")).Get("messages").Len(), 16)
	u.Pipe(chatQuestions(5, 5), chatArgs(model, "anthropic", "chat", "demo", "--resume", "all.json")...).Exit(0).
		Out("I know 5 turns.")
	chatEqual(t, "messages after resuming", len(chatLastRequest(model).Messages), 2+4+3)

	model = fakemodel.Start(t, fakemodel.InOrder(fakemodel.Reply{Text: "one"}, fakemodel.Reply{}))
	u.Pipe("q\n/compact\nq\n", chatArgs(model, "chat", "chat", "demo")...).Exit(1).Err("the summary failed")
	chatEqual(t, "messages after a failure", len(chatLastRequest(model).Messages), 3)
}

func TestChatKeepsItsHistoryPastAQuestionThatCannotFit(t *testing.T) {
	chatOnEachAPI(t, func(t *testing.T, u *testkit.User, api string) {
		model := (&fakemodel.Model{Context: 4000, Script: chatCounting}).Start(t)
		u.Pipe("first\n"+strings.Repeat("word ", 6000)+"\nlast\n", chatArgs(model, api, "chat", "demo")...).Exit(1).
			Err("larger context")
		chatEqual(t, "the oldest message", chatLastRequest(model).Messages[0].Text, "first")
	})
}
