package repl

import (
	"slices"
	"strings"
	"testing"

	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
)

func TestStatements(t *testing.T) {
	got := statements("info\n\n# it's {\necho {\n\"a\": 1}\necho {a\nASK it's\ntools")
	if want := []string{"info", "echo {\n\"a\": 1}", "echo {a", "ASK it's\ntools"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestProseWords(t *testing.T) {
	for text, want := range map[string][]string{
		``:                                nil,
		`What's "5  + 3"?`:                {"--", `What's "5  + 3"?`},
		`"What's up?"`:                    {"--", "What's up?"},
		`-5 plus 3`:                       {"--", "-5 plus 3"},
		`--jq '.a | .b' it's`:             {"--jq", ".a | .b", "--", "it's"},
		`it's --jq '.a | .b' --json`:      {"--json", "--jq", ".a | .b", "--", "it's"},
		`what does --json do? It's great`: {"--", "what does --json do? It's great"},
	} {
		if got := proseWords(text); !slices.Equal(got, want) {
			t.Errorf("proseWords(%q) = %q", text, got)
		}
	}
}

func FuzzStatements(f *testing.F) {
	f.Add("echo {\n\"a\": 1} &\nask --jq . it's --json &\n\\\n")
	f.Fuzz(func(t *testing.T, entry string) {
		for _, statement := range statements(entry) {
			if words, _, err := splitWords(statement); err == nil && len(words) == 0 {
				t.Fatalf("%q has no command", statement)
			}
		}
	})
}

func TestTrafficIsBounded(t *testing.T) {
	traffic := new(traffic)
	tap := wire.Tap(traffic.note)
	traffic.beginCommand()
	tap.Message(wire.Sent, jsonrpc.NewRequest(rawjson.Int(1), "tools/call", rawjson.EmptyObject))
	for i := range 3000 {
		text := strings.Repeat("x", i%300*100)
		tap.Text(wire.Stderr, text)
		tap.Message(wire.Received, jsonrpc.NewNotification("notifications/message", rawjson.String(text)))
	}
	tap.Message(wire.Received, jsonrpc.NewResult(rawjson.Int(1), rawjson.String(strings.Repeat("x", 2*messageSize))))

	events, size := traffic.recap.events, 0
	for _, e := range events {
		size += sizeOf(e)
	}
	if size > recapSize || len(events)+traffic.recap.omitted != 3003 || len(traffic.stderr) != stderrLines {
		t.Errorf("%d events of %d bytes and %d lines are kept, and %d omitted",
			len(events), size, len(traffic.stderr), traffic.recap.omitted)
	}
	first, last := events[0], events[len(events)-1]
	if first.Kind != wire.Sent || !strings.HasPrefix(last.Text, "received 2") {
		t.Errorf("the exchange goes from %v to %.40q", first.Kind, last.Text)
	}
}
