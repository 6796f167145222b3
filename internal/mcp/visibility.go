package mcp

import "slices"

// VisibleToModel reports whether a host may offer the tool to a model. A tool of an MCP App can be meant for the
// app's own view alone, which it says in the standard way or in that of OpenAI's Apps SDK.
func (i Item) VisibleToModel() bool {
	meta := i.JSON.Get("_meta")
	if visibility := meta.Get("ui", "visibility"); visibility.IsSet() {
		return slices.Contains(visibility.Texts(), "model") || visibility.Text() == "model"
	}
	return meta.Get("openai/visibility").Text() != "private"
}
