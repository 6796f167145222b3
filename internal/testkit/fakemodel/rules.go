package fakemodel

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

var (
	toolName     = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$`)
	argumentName = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)
	callID       = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,40}$`)
)

// reader fills in a Request, and notes the first rule that it breaks.
type reader struct {
	Request
	thoughts map[string]bool
	problem  string
}

func (r *reader) require(ok bool, format string, args ...any) {
	if !ok && r.problem == "" {
		r.problem = fmt.Sprintf(format, args...)
	}
}

func (r *reader) only(v rawjson.Value, names string) {
	for _, m := range v.Members() {
		r.require(slices.Contains(strings.Fields(names), m.Name), "unknown parameter %s", m.Name)
	}
}

// isGemini reports whether a request is for a model that always thinks, and takes only a subset of JSON Schema.
func isGemini(body rawjson.Value) bool { return strings.Contains(body.Get("model").Text(), "gemini") }

func (r *reader) read() {
	r.require(r.Header.Get("Content-Type") == "application/json" && r.Body.IsObject(), "the body is not a JSON object")
	r.require(r.Body.Get("model").Text() != "", "model is required")
	r.require(r.Body.Get("stream").Bool(), "stream is not set")
	r.require(!r.Body.Get("tools").Exists() || r.Body.Get("tools").Len() > 0, "tools is empty")
	r.require(!r.Body.Get("tool_choice").Exists() || r.Body.Get("tools").Exists(), "tool_choice needs tools")
	map[string]func(){"chat": r.readChat, "responses": r.readResponses, "anthropic": r.readAnthropic}[r.API]()
	r.checkHistory()
	seen := map[string]bool{}
	for i, tool := range r.Tools {
		r.require(toolName.MatchString(tool.Name) && !seen[tool.Name], "tools[%d].name %q is invalid or repeated", i,
			tool.Name)
		seen[tool.Name] = true
		r.checkSchema(tool)
	}
}

func (r *reader) addTool(v rawjson.Value, schemaField string) {
	r.require(v.Get("description").Raw() != `""`, "a tool's description is empty")
	r.Tools = append(r.Tools, Tool{v.Get("name").Text(), v.Get("description").Text(), v.Get(schemaField).Indexed()})
}

// checkHistory requires a result for each call, before anything else is said.
func (r *reader) checkHistory() {
	open, used := map[string]bool{}, map[string]bool{}
	for _, m := range r.Messages {
		if m.Role == "tool" {
			r.require(open[m.CallID], "the result for %q answers no call", m.CallID)
			delete(open, m.CallID)
			continue
		}
		r.require(len(open) == 0, "a call has no result")
		r.require(m.Role == "user" || m.Role == "assistant", "unknown role %q", m.Role)
		r.require(strings.TrimSpace(m.Text) != "" || m.Media+len(m.Calls) > 0, "a message of the %s is empty", m.Role)
		for _, call := range m.Calls {
			arguments, _ := rawjson.Parse(call.Arguments)
			r.require(callID.MatchString(call.ID) && !used[call.ID], "the call id %q is invalid or repeated", call.ID)
			r.require(call.Name != "" && arguments.IsObject(),
				"the call %q has no name, or arguments that are no JSON object", call.ID)
			open[call.ID], used[call.ID] = true, true
		}
	}
	r.require(len(open) == 0, "a call has no result")
	r.require(len(r.Messages) > 0 && r.Last().Role != "assistant",
		"the conversation must end with the user or a result")
}

func (r *reader) checkSchema(tool Tool) {
	root := tool.Schema
	r.require(root.Get("type").Text() == "object" && root.Get("properties").IsObject(),
		"the schema of %s is not an object with properties", tool.Name)
	for _, keyword := range []string{"oneOf", "anyOf", "allOf", "enum", "not", "const", "$ref"} {
		r.require(!root.Get(keyword).Exists(), "the schema of %s has %s at the top level", tool.Name, keyword)
	}
	for _, m := range root.Get("properties").Members() {
		r.require(r.API != "anthropic" || argumentName.MatchString(m.Name), "the schema of %s has the property key %q",
			tool.Name, m.Name)
	}
	r.checkNode(tool, root)
}

func (r *reader) checkNode(tool Tool, node rawjson.Value) {
	types := append(node.Get("type").Texts(), node.Get("type").Text())
	r.require(node.IsObject(), "the schema of %s has a part that is no object: %s", tool.Name, node.Raw())
	r.require(slices.Contains(types, "array") == node.Get("items").Exists(),
		"the schema of %s has an array without items, or the reverse", tool.Name)
	for _, m := range node.Members() {
		r.require(r.isValidKeyword(tool, node, m), "the schema of %s has an invalid %s: %s", tool.Name, m.Name,
			m.Value.Raw())
		switch m.Name {
		case "properties", "$defs":
			for _, child := range m.Value.Members() {
				r.checkNode(tool, child.Value)
			}
		case "anyOf", "oneOf", "allOf":
			for child := range m.Value.Items() {
				r.checkNode(tool, child)
			}
		case "items":
			r.checkNode(tool, m.Value)
		}
	}
}

func (r *reader) isValidKeyword(tool Tool, node rawjson.Value, m rawjson.Member) bool {
	if isGemini(r.Body) &&
		!slices.Contains(strings.Fields("type nullable title description default format enum properties required items anyOf"),
			m.Name) {
		return false
	}
	switch m.Name {
	case "type":
		isUnknown := func(name string) bool {
			return !slices.Contains(strings.Fields("string number integer boolean array object null"), name)
		}
		return !isUnknown(m.Value.Text()) || m.Value.Len() > 0 && !isGemini(r.Body) &&
			!slices.ContainsFunc(m.Value.Texts(), isUnknown)
	case "required":
		return m.Value.IsArray() &&
			!slices.ContainsFunc(m.Value.Texts(),
				func(name string) bool { return !node.Get("properties", name).Exists() })
	case "enum":
		return m.Value.IsArray() && m.Value.Len() > 0 && (!isGemini(r.Body) || node.Get("type").Text() == "string")
	case "anyOf", "oneOf", "allOf":
		return m.Value.IsArray() && m.Value.Len() > 0
	case "$ref":
		_, found := schema.New(tool.Schema).Resolve(m.Value.Text())
		return found
	case "description", "title", "format":
		return m.Value.IsString()
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		return m.Value.Kind() == rawjson.KindNumber
	}
	return true
}

// checkMedia requires base64 that is of the type stated.
func (r *reader) checkMedia(mediaType, data string) {
	decoded, err := base64.StdEncoding.DecodeString(data)
	r.require(err == nil && http.DetectContentType(decoded) == mediaType, "the data is not valid %s", mediaType)
}

func (r *reader) checkDataURL(address rawjson.Value) {
	mediaType, data, _ := strings.Cut(strings.TrimPrefix(address.Text(), "data:"), ";base64,")
	r.checkMedia(mediaType, data)
}
