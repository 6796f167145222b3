package command

import (
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
)

// dataOf returns what --data prints: the structured content, or else the text read as JSON.
// Several texts make an array, since that is how Python servers send a list.
func dataOf(step session.Step) (rawjson.Value, error) {
	if structured := (mcp.ToolResult{JSON: step.Result}).Structured(); structured.IsSet() {
		return structured, nil
	}
	const hint = "the request has run, and its result is on standard output; next time leave out --data"
	var values []rawjson.Value
	for _, c := range step.Contents() {
		if !c.IsText() && c.Type != mcp.ContentResource { // a JSON file may come in base64
			continue
		}
		text, err := c.Bytes()
		if err != nil {
			return rawjson.Value{}, err
		}
		value, err := rawjson.Parse(strings.TrimPrefix(string(text), "\uFEFF"))
		if err != nil {
			return value, fault.Failed.Errorf("%s gave no structuredContent, and its text is not JSON", step.Name).
				WithHint(hint)
		}
		values = append(values, value.Compact())
	}
	switch len(values) {
	case 0:
		return rawjson.Value{}, fault.Failed.Errorf("%s gave no structuredContent, and no text", step.Name).
			WithHint(hint)
	case 1:
		return values[0], nil
	}
	return rawjson.Array(values...), nil
}
