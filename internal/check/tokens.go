package check

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/tiktoken-go/tokenizer/codec"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
)

// Encoding names the tokenizer. Other vendors' counts differ somewhat.
const Encoding = "o200k_base"

// vocabulary is built on first use, which no other command gets to.
var vocabulary = sync.OnceValue(codec.NewO200kBase)

// Cost is what one tool's definition adds to every request to a model.
type Cost struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
}

// costsOf counts each tool that a host passes on to a model, dearest first.
func costsOf(tools []mcp.Item) []Cost {
	var costs []Cost
	counter := tokenCounter{}
	for _, tool := range forModel(tools) {
		definition := rawjson.Object(rawjson.Field("name", tool.JSON.Get("name")),
			rawjson.Field("description", tool.JSON.Get("description")),
			rawjson.Field("inputSchema", tool.InputSchema()))
		costs = append(costs, Cost{tool.ID, counter.count(definition.Plain().Raw())})
	}
	slices.SortStableFunc(costs, func(a, b Cost) int { return cmp.Compare(b.Tokens, a.Tokens) })
	return costs
}

// TokensOf counts what a server's tools and instructions add to every request, as a Report does.
func TokensOf(tools []mcp.Item, instructions string) int {
	return totalOf(costsOf(tools)) + tokenCounter{}.count(instructions)
}

// TokensIn counts any text. It goes in pieces, since the tokenizer's time grows with the square of a word's length.
func TokensIn(text string) (total int) {
	const piece = 512
	counter := tokenCounter{}
	for runes := range slices.Chunk([]rune(text), piece) {
		total += counter.count(string(runes))
	}
	return total
}

func totalOf(costs []Cost) (tokens int) {
	for _, cost := range costs {
		tokens += cost.Tokens
	}
	return tokens
}

// tokenCounter remembers the count of each word and each run of punctuation. The
// tokenizer is slow, and a tool list says the same few thousand things again and again.
type tokenCounter map[string]int

func (known tokenCounter) count(text string) (total int) {
	start := 0
	for i := 1; i <= len(text); i++ {
		if i < len(text) && !isTokenBoundary(text, i) {
			continue
		}
		piece := text[start:i]
		tokens, counted := known[piece]
		if !counted {
			tokens, _ = vocabulary().Count(piece) // it fails only in a strict mode, or with a time limit
			known[piece] = tokens
		}
		total += tokens
		start = i
	}
	return total
}

// isTokenBoundary finds places where the tokenizer always cuts, which keeps the
// count exact: after a word or a number, and between JSON's punctuation and a word.
func isTokenBoundary(text string, i int) bool {
	isLetter := func(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }
	isDigit := func(b byte) bool { return '0' <= b && b <= '9' }
	if isDigit(text[i-1]) {
		return !isDigit(text[i]) && text[i] <= '~'
	}
	if isLetter(text[i]) {
		return text[i-1] == '"' && i > 1 && strings.IndexByte(`{[,:`, text[i-2]) >= 0
	}
	return isLetter(text[i-1]) && text[i] != '\'' && text[i] <= '~'
}
