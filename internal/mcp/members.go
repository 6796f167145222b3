package mcp

import (
	"cmp"

	"mcpry/internal/rawjson"
)

// Server is what a server says of itself in either era's handshake.
type Server struct {
	Info         rawjson.Value // name, version, title
	Revision     Revision      // the one in use
	Supported    []Revision    // all that it claims
	Capabilities rawjson.Value
	Instructions string
}

// Name returns the name that the server claims, which nothing vouches for.
func (s Server) Name() string { return s.Info.Get("name").Text() }

// Version returns the server's own version.
func (s Server) Version() string { return s.Info.Get("version").Text() }

// Supports reports whether a capability, or a flag inside one, is declared.
func (s Server) Supports(path ...string) bool {
	capability := s.Capabilities.Get(path...)
	return capability.IsSet() && capability.Raw() != "false"
}

// JSON returns the server's part of `members --json`.
func (s Server) JSON() rawjson.Value {
	return rawjson.Object(
		rawjson.Field("server", s.Info.Or(rawjson.EmptyObject)),
		rawjson.Field("protocolVersion", rawjson.String(string(s.Revision))),
		rawjson.Field("capabilities", s.Capabilities.Or(rawjson.EmptyObject)),
		rawjson.Field("instructions", rawjson.String(s.Instructions)),
	)
}

// List describes one of the four lists that a server offers.
type List struct {
	Noun       string // one item, in a message
	Method     string
	Field      string // holds the items, in a result and in `members --json`
	Key        string // identifies an item
	Capability string
	Changed    string // the notification that outdates the list
}

// The lists.
var (
	Tools     = &List{"tool", MethodListTools, "tools", "name", "tools", NotifyToolsChanged}
	Prompts   = &List{"prompt", MethodListPrompts, "prompts", "name", "prompts", NotifyPromptsChanged}
	Resources = &List{"resource", MethodListResources, "resources", "uri", "resources", NotifyResourcesChanged}
	Templates = &List{"resource template", MethodListTemplates, "resourceTemplates", "uriTemplate", "resources",
		NotifyResourcesChanged}

	Lists = []*List{Tools, Prompts, Resources, Templates}
)

// Item is a tool, prompt, resource or resource template.
type Item struct {
	ID   string // the name, URI or URI template; empty in a malformed item
	JSON rawjson.Value
}

// Item reads one entry of this list.
func (l *List) Item(v rawjson.Value) Item {
	v = v.Indexed()
	return Item{ID: v.Get(l.Key).Text(), JSON: v}
}

// IDs returns the ID of each item that has one.
func IDs(items []Item) []string {
	ids := make([]string, 0, len(items))
	for _, item := range items {
		if item.ID != "" {
			ids = append(ids, item.ID)
		}
	}
	return ids
}

// ItemsJSON returns the items as one array.
func ItemsJSON(items []Item) rawjson.Value {
	values := make([]rawjson.Value, len(items))
	for i, item := range items {
		values[i] = item.JSON
	}
	return rawjson.Array(values...)
}

// Name returns the item's name, which for a resource is not its ID.
func (i Item) Name() string { return i.JSON.Get("name").Text() }

// Title returns the name meant for people.
func (i Item) Title() string {
	return cmp.Or(i.JSON.Get("title").Text(), i.Annotations().Get("title").Text())
}

// Description returns the description.
func (i Item) Description() string { return i.JSON.Get("description").Text() }

// About returns the description, or else the title.
func (i Item) About() string {
	if description := i.Description(); description != "" {
		return description
	}
	return i.Title()
}

// Annotations returns the hints that the server attaches.
func (i Item) Annotations() rawjson.Value { return i.JSON.Get("annotations") }

// MIMEType returns a resource's media type.
func (i Item) MIMEType() string { return i.JSON.Get("mimeType").Text() }

// InputSchema returns the schema of a tool's arguments.
func (i Item) InputSchema() rawjson.Value { return i.JSON.Get("inputSchema") }

// OutputSchema returns the schema of a tool's structured content.
func (i Item) OutputSchema() rawjson.Value { return i.JSON.Get("outputSchema") }

// ReadOnly reports whether a tool claims to change nothing.
func (i Item) ReadOnly() bool { return i.Annotations().Get("readOnlyHint").Bool() }

// PromptSchema describes a prompt's arguments as a JSON Schema of strings, so
// that they are shown, typed, checked and completed as a tool's are.
func (i Item) PromptSchema() rawjson.Value {
	var properties []rawjson.Member
	var required []rawjson.Value
	for argument := range i.JSON.Get("arguments").Items() {
		name := argument.Get("name").Text()
		properties = append(properties, rawjson.Field(name, rawjson.Object(
			rawjson.Field("type", rawjson.String("string")),
			rawjson.Field("description", argument.Get("description")))))
		if argument.Get("required").Bool() {
			required = append(required, rawjson.String(name))
		}
	}
	return rawjson.Object(
		rawjson.Field("type", rawjson.String("object")),
		rawjson.Field("properties", rawjson.Object(properties...)),
		rawjson.Field("required", rawjson.Array(required...)))
}
