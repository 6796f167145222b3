package mcp_test

import (
	"testing"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
)

func TestVisibleToModel(t *testing.T) {
	for meta, want := range map[string]bool{
		`null`:                                  true,
		`{"ui":{"resourceUri":"ui://a"}}`:       true,
		`{"ui":{"visibility":null}}`:            true,
		`{"ui":{"visibility":["app","model"]}}`: true,
		`{"ui":{"visibility":"model"}}`:         true,
		`{"openai/visibility":"public"}`:        true,
		`{"ui":{"visibility":["app"]}}`:         false,
		`{"ui":{"visibility":"app"}}`:           false,
		`{"ui":{"visibility":[]}}`:              false,
		`{"openai/visibility":"private"}`:       false,
	} {
		tool := mcp.Tools.Item(rawjson.MustParse(`{"name":"a","_meta":` + meta + `}`))
		if got := tool.VisibleToModel(); got != want {
			t.Errorf("with _meta %s, got %t, want %t", meta, got, want)
		}
	}
}
