package mcp_test

import (
	"fmt"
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

func TestToolsView(t *testing.T) {
	for meta, want := range map[string]struct {
		uri, olderKeys string
		isForApp       bool
	}{
		`null`:                            {"", "[]", true},
		`{"ui":{"resourceUri":"ui://a"}}`: {"ui://a", "[]", true},
		`{"ui/resourceUri":"ui://b","openai/outputTemplate":"ui://c"}`: {"ui://b", "[]", true},

		`{"openai/outputTemplate":"ui://c"}`: {"", "[{openai/outputTemplate resourceUri}]", true},
		`{"openai/widgetAccessible":false}`:  {"", "[{openai/widgetAccessible visibility}]", false},
		`{"ui":{"visibility":["model"]}}`:    {"", "[]", false},
		`{"ui":{"visibility":7}}`:            {"", "[]", false},
	} {
		tool := mcp.Tools.Item(rawjson.MustParse(`{"name":"a","_meta":` + meta + `}`))
		olderKeys := fmt.Sprint(mcp.OpenAIKeys(tool.JSON.Get("_meta")))
		if tool.ViewURI() != want.uri || olderKeys != want.olderKeys || tool.VisibleToApp() != want.isForApp {
			t.Errorf("with _meta %s, got %q, %s and %t, want %v",
				meta, tool.ViewURI(), olderKeys, tool.VisibleToApp(), want)
		}
	}
}

func TestIsViewMIMEType(t *testing.T) {
	for mediaType, want := range map[string]bool{
		mcp.ViewMIMEType: true, `Text/HTML; charset=utf-8; profile="mcp-app"`: true,
		"text/html": false, mcp.OpenAIViewMIMEType: false, "": false,
	} {
		if got := mcp.IsViewMIMEType(mediaType); got != want {
			t.Errorf("%q: got %t", mediaType, got)
		}
	}
}
