package check

import (
	"math/rand/v2"
	"strings"
	"testing"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
)

func TestCountInPiecesIsExact(t *testing.T) {
	parts := []string{"a", "Word", "URL", "s", "'", "'s", "'LL", " ", "  ", "\n", "/", `"`,
		`":"`, `{"`, `","`, ":", "_", "7", "2024", "٣", "é", "世", "\u0301", "🙂", `\n`}
	random := rand.New(rand.NewPCG(1, 2))
	counter := tokenCounter{}
	for range 20000 {
		var text strings.Builder
		for range 1 + random.IntN(8) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		if whole, err := vocabulary().Count(text.String()); err != nil || counter.count(text.String()) != whole {
			t.Fatalf("%q has %d tokens (%v), but %d in pieces", text.String(), whole, err, counter.count(text.String()))
		}
	}
}

func TestCostIsOfWhatAModelSees(t *testing.T) {
	cost := func(tool string) int {
		return costsOf([]mcp.Item{mcp.Tools.Item(rawjson.MustParse(tool))})[0].Tokens
	}
	plain := cost(`{"name":"a","description":"世界","inputSchema":{"type":"object"}}`)
	padded := cost(`{"name": "a", "description": "\u4e16\u754c", "inputSchema": { "type" : "object" }, "icons": [{"src": "data:,unseen"}]}`)
	if plain == 0 || plain != padded {
		t.Errorf("one tool costs %d tokens, and %d when spelt otherwise", plain, padded)
	}
}
