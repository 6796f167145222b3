//go:build interop

package interop

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"mcpry/internal/rawjson"
	"mcpry/internal/testkit"
	"mcpry/internal/testkit/fakemodel"
)

// chore is the work of one turn: a search, the tool that it must find, and what that tool must then answer.
type chore struct{ query, tool, arguments, answer string }

func choreOf(turn int, folder string) chore {
	path := rawjson.String(filepath.Join(folder, "notes.txt")).Raw()
	return []chore{
		{"write a file", "mcp-server-filesystem__write_file",
			fmt.Sprintf(`{"path":%s,"content":"note %d"}`, path, turn), "Successfully wrote"},
		{"read a text file", "mcp-server-filesystem__read_text_file",
			`{"path":` + path + `}`, fmt.Sprint("note ", turn-1)},
		{"sum of two numbers", "mcp-server-everything__get-sum",
			fmt.Sprintf(`{"a":%d,"b":1000}`, turn), strconv.Itoa(turn + 1000)},
		{"create entities", "mcp-server-memory__create_entities",
			fmt.Sprintf(`{"entities":[{"name":"turn %d","entityType":"turn","observations":[]}]}`, turn), "entityType"},
		// This result grows until it is cut, and the newest entity must still be seen at its end.
		{"read the graph", "mcp-server-memory__read_graph", `{}`, fmt.Sprintf(`"turn %d"`, turn-1)},
	}[turn%5]
}

// doingChores is a model that takes each question for the number of a turn, and does that turn's chore.
func doingChores(t *testing.T, folder string) func(fakemodel.Request) fakemodel.Reply {
	var work chore
	return func(r fakemodel.Request) fakemodel.Reply {
		said := r.Last().Text
		call := func(name, arguments string) fakemodel.Reply {
			return fakemodel.Reply{Think: true, Calls: []fakemodel.Call{{Name: name, Arguments: arguments}}}
		}
		switch {
		case strings.HasPrefix(said, "<notes>"):
			return fakemodel.Reply{Text: "We have done some chores."}
		case r.Last().Role == "user":
			turn, _ := strconv.Atoi(said)
			work = choreOf(turn, folder)
			return call("find_tools", `{"query":"`+work.query+`"}`)
		case r.Messages[len(r.Messages)-2].Calls[0].Name == "find_tools":
			if r.Tool(work.tool).Name == "" {
				t.Errorf("a search for %q did not put %s on offer: %s", work.query, work.tool, said)
			}
			return call(work.tool, work.arguments)
		case !strings.Contains(said, work.answer):
			t.Errorf("want %q from %s, got %s", work.answer, work.tool, said)
		}
		return fakemodel.Reply{Text: "Done."}
	}
}

func TestLongChatOnRealServers(t *testing.T) {
	t.Parallel()
	const turns, context = 200, 8000
	var questions strings.Builder
	for turn := range turns {
		fmt.Fprintln(&questions, turn)
	}
	for _, api := range fakemodel.APIs {
		t.Run(api, func(t *testing.T) {
			u := testkit.NewUser(t)
			u.Lifetime = 10 * testkit.Patience
			model := fakemodel.Start(t, doingChores(t, u.Dir))
			chat := append([]string{
				"chat", referenceServer(t, "everything"), referenceServer(t, "memory"),
				referenceServer(t, "filesystem") + " " + u.Dir,
				"-e", "MEMORY_FILE_PATH=" + filepath.Join(u.Dir, "graph.jsonl"),
				"--allow", "*_file,get-sum,create_entities,read_graph",
				"--context", strconv.Itoa(context), "--max-result", "500",
			}, model.Flags(api)...)
			result := u.Pipe(questions.String(), chat...).Exit(0).Err("summarised", "the start and the end")
			if answers := strings.Count(result.Stdout, "Assistant: Done."); answers != turns {
				t.Errorf("got %d answers to %d questions", answers, turns)
			}
			for i, request := range model.Requests() {
				if tokens := len(request.Body.Raw()) / 4; tokens > context {
					t.Errorf("request %d has %d tokens, in a context of %d", i+1, tokens, context)
				}
			}
		})
	}
}
