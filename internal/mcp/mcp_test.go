package mcp

import (
	"fmt"
	"strings"
	"testing"

	"mcpry/internal/rawjson"
)

func TestHeaderParams(t *testing.T) {
	const marked = `{"type":"string","x-mcp-header":"A"}`
	for properties, want := range map[string]string{
		`"a":{"properties":{"b":` + marked + `}}`:                      "[{A [a b]}] <nil>",
		`"x-mcp-header":{"default":` + marked + `}`:                    "[] <nil>",
		`"a":{"items":` + marked + `}`:                                 "reached through",
		`"a":{"anyOf":[` + marked + `]}`:                               "reached through",
		`"a":{"type":"number","x-mcp-header":"A"}`:                     "not a string, integer or boolean",
		`"a":{"type":"string","x-mcp-header":"A: b"}`:                  "not a valid header name",
		`"a":` + marked + `,"b":{"type":"boolean","x-mcp-header":"a"}`: "used twice",
	} {
		tool := Tools.Item(rawjson.MustParse(`{"inputSchema":{"properties":{` + properties + `}}}`))
		if got := fmt.Sprintln(tool.HeaderParams()); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", properties, got, want)
		}
	}
}

func TestStructuredContentIsShownUnlessRepeated(t *testing.T) {
	for result, shown := range map[string]bool{
		`"content":["{ \"b\": 2, \"a\": 1.0 }"],"structuredContent":{"a":1,"b":2}`: false,
		`"content":["5"],"structuredContent":{"result":5}`:                         false,
		`"content":["a","b"],"structuredContent":{"result":["a","b"]}`:             false,
		`"content":["It is 5."],"structuredContent":{"result":5}`:                  true,
		`"content":["a"],"structuredContent":{"result":"a","more":1}`:              true,
		`"content":[],"structuredContent":{"result":[]}`:                           true,
	} {
		if got := (ToolResult{rawjson.MustParse("{" + result + "}")}).Unrepeated().Exists(); got != shown {
			t.Errorf("%s: shown is %v", result, got)
		}
	}
}
