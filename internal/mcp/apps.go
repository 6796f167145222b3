package mcp

import (
	"cmp"
	"mime"
	"slices"

	"mcpry/internal/rawjson"
)

// The names of the MCP Apps extension, in which a tool comes with a view: a web page that the host shows.
const (
	ExtensionApps      = "io.modelcontextprotocol/ui"
	ViewMIMEType       = "text/html;profile=mcp-app"
	ViewScheme         = "ui://"
	OpenAIViewMIMEType = "text/html+skybridge" // of OpenAI's Apps SDK, which came before the extension
)

// Who may call a tool.
const (
	VisibilityModel = "model"
	VisibilityApp   = "app" // a view of the same server
)

// ViewURI returns the resource that shows a tool's result, or "".
func (i Item) ViewURI() string {
	meta := i.JSON.Get("_meta")
	return cmp.Or(meta.Get("ui", "resourceUri").Text(), meta.Get("ui/resourceUri").Text())
}

// OpenAIViewURI returns the view that a tool names for OpenAI's Apps SDK, or "".
func (i Item) OpenAIViewURI() string { return i.JSON.Get("_meta", "openai/outputTemplate").Text() }

// Visibility returns who may call a tool, as it says in the standard way or else in that of OpenAI's Apps SDK.
func (i Item) Visibility() []string {
	meta := i.JSON.Get("_meta")
	switch visibility := meta.Get("ui", "visibility"); {
	case visibility.IsString():
		return []string{visibility.Text()}
	case visibility.IsSet():
		return visibility.Texts()
	}
	var callers []string
	if meta.Get("openai/visibility").Text() != "private" {
		callers = append(callers, VisibilityModel)
	}
	if meta.Get("openai/widgetAccessible").Raw() != "false" {
		callers = append(callers, VisibilityApp)
	}
	return callers
}

// VisibleToModel reports whether a host may offer the tool to a model.
func (i Item) VisibleToModel() bool { return slices.Contains(i.Visibility(), VisibilityModel) }

// VisibleToApp reports whether a view may call the tool.
func (i Item) VisibleToApp() bool { return slices.Contains(i.Visibility(), VisibilityApp) }

// IsViewMIMEType reports whether a media type is that of a view, however it is spaced or quoted.
func IsViewMIMEType(mediaType string) bool {
	base, parameters, err := mime.ParseMediaType(mediaType)
	return err == nil && base == "text/html" && parameters["profile"] == "mcp-app"
}

// OpenAIKey is a _meta key of OpenAI's Apps SDK.
type OpenAIKey struct {
	Name     string
	Standard string // the key under _meta.ui that replaces it
}

// OpenAIKeys returns the older keys in the _meta of a tool or of a view that lack their standard twin. A host that
// knows only the extension ignores them.
func OpenAIKeys(meta rawjson.Value) []OpenAIKey {
	keys := []OpenAIKey{
		{"openai/outputTemplate", "resourceUri"},
		{"openai/visibility", "visibility"},
		{"openai/widgetAccessible", "visibility"},
		{"openai/widgetCSP", "csp"},
		{"openai/widgetDomain", "domain"},
		{"openai/widgetPrefersBorder", "prefersBorder"},
	}
	return slices.DeleteFunc(keys, func(key OpenAIKey) bool {
		return !meta.Get(key.Name).IsSet() || meta.Get("ui", key.Standard).IsSet() ||
			meta.Get("ui/"+key.Standard).IsSet()
	})
}
