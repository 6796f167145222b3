package mcp

import (
	"runtime"
	"strings"
	"testing"

	"mcpry/internal/rawjson"
)

func TestBlocksAreNotAllHeld(t *testing.T) {
	const count = 100_000
	text := `{"content":[` + strings.Repeat(`{"type":"text","text":"a"},`, count-1) + `"a"]}`
	result := ToolResult{JSON: rawjson.MustParse(text)}
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := heap()
	seen, grown := 0, 0
	for range result.Blocks() {
		seen++
		if seen == count {
			grown = heap() - before
		}
	}
	if seen != count || grown > len(text) {
		t.Errorf("%d blocks of %d bytes in all took %d more", seen, len(text), grown)
	}
}
