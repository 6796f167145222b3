package view

import (
	"math"

	"mcpry/internal/display"
	"mcpry/internal/mcp/search"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/term"
)

// Found shows the tools that fit a query, best first.
type Found struct {
	Hits     []search.Hit
	Searched int // the number of tools
}

type foundTool struct {
	Server      string  `json:"server"`
	Tool        string  `json:"tool"`
	Description string  `json:"description"`
	Score       float64 `json:"score"`
}

// JSON returns the tools as an array.
func (f Found) JSON() rawjson.Value {
	tools := make([]foundTool, len(f.Hits))
	for i, hit := range f.Hits {
		tools[i] = foundTool{hit.Server, hit.Tool.ID, hit.Tool.About(), math.Ceil(hit.Score*1000) / 1000}
	}
	return rawjson.From(tools)
}

// Show writes a line for each tool, which starts with the words that `mcpry call` takes.
func (f Found) Show(out, notes *term.Stream) {
	const longestSummary = 100
	if len(f.Hits) == 0 {
		notes.Printf("No match among %s. Try other words, or --refresh.\n", display.Count(f.Searched, "tool"))
	}
	out.Batch(func(out *term.Stream) {
		for _, hit := range f.Hits {
			server := display.Quote([]string{hit.Server})
			summary := display.FirstSentence(secret.Mask(hit.Tool.About()), longestSummary)
			out.Printf("%s %s  %s\n", term.Bold.Of(server), term.Cyan.Of(signature(hit.Tool)), summary)
		}
	})
}
