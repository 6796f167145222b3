package transport

import (
	"strings"
	"testing"

	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

type collector struct {
	Receiver
	messages []*jsonrpc.Message
	strays   int
}

func (c *collector) Receive(m *jsonrpc.Message, _ rawjson.Value) { c.messages = append(c.messages, m) }
func (c *collector) Stray(string)                                { c.strays++ }

// FuzzReadLines checks that no output, however wrong, costs the reply after it.
func FuzzReadLines(f *testing.F) {
	for _, seed := range []string{
		"banner", `{"level":"info"}`, `[]`, `[{"jsonrpc":"2.0","method":"a"},7]`,
		`x{"id":1,"result":{}}`, `{"jsonrpc":`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, before string) {
		const reply = `{"jsonrpc":"2.0","id":1,"result":{}}`
		c := new(collector)
		if err := (Link{Receiver: c}).ReadLines(strings.NewReader(before + "\n" + reply)); err != nil {
			if len(before) <= rawjson.MaxDepth {
				t.Fatal(err)
			}
			return
		}
		if len(c.messages)+c.strays < 2 || c.messages[len(c.messages)-1].JSON.Raw() != reply {
			t.Fatalf("got %d messages and %d stray lines", len(c.messages), c.strays)
		}
	})
}

func TestBatchCommandLine(t *testing.T) {
	got, err := batchCommandLine([]string{`C:\Program Files\npx.cmd`, "a&b", `C:\dir\`})
	if want := `cmd.exe /d /v:off /s /c ""C:\Program Files\npx.cmd" "a&b" "C:\dir\\""`; err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := batchCommandLine([]string{"npx.cmd", `"&calc`}); err == nil {
		t.Error("a quote was let through")
	}
}
