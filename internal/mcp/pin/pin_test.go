package pin

import (
	"testing"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
)

const version1 = `{"version":1,"owner":"a.json","definitions":[{"kind":"tool","name":"look",
"sha256":"360426a226cba7a497227048e2e7367b3bc74a023a0fcb773cb98bb1fc6c3f59",
"definition":{"description":"Uses ***.","name":"look"}}]}`

func tool(text string) mcp.Item { return mcp.Tools.Item(rawjson.MustParse(text)) }

func TestVersion1StillOpens(t *testing.T) {
	p, err := parse([]byte(version1))
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]Verdict{
		`{"name":"look","description":"Uses a key."}`:                  Approved,
		`{"name":"look","description":"Uses a key. "}`:                 Changed,
		`{"name":"look","description":"Uses a key.","title":"Look"}`:   Changed,
		`{"name":"look","description":"","description":"Uses a key."}`: Changed,
		`{"name":"Look","description":"Uses a key."}`:                  Added,
	} {
		if got := p.Judge(mcp.Tools, tool(text), mcp.Revision20241105); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
	if got := p.Judge(mcp.Prompts, tool(`{"name":"look","description":"Uses a key."}`), mcp.Latest); got != Added {
		t.Errorf("a prompt with the words of a tool is %s", got)
	}
}

func TestNoPartOfAFileOpens(t *testing.T) {
	for end := range len(version1) {
		if _, err := parse([]byte(version1[:end])); err == nil {
			t.Errorf("took %q", version1[:end])
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(version1))
	f.Add([]byte(`{"version":1,"definitions":[null]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := parse(data)
		if err != nil {
			return
		}
		if p.Judge(mcp.Tools, tool(`{"name":"a tool that nobody has seen"}`), mcp.Revision20241105) == Approved {
			t.Error("it approves a tool that it does not hold")
		}
		if changes := p.Compare(New(p.Definitions)); changes != nil {
			t.Errorf("it differs from itself: %v", changes)
		}
	})
}
