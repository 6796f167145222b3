package check

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
)

var brokenView = &Rule{
	Name: "broken-view", Level: Error,
	Summary: "The view that a tool names cannot be read, or is not of the type that hosts show",
	Breaks:  "Hosts of MCP Apps, which show an error or an empty frame",
	Fix:     "Serve a ui:// resource under that very URI, with the mimeType " + mcp.ViewMIMEType,
}

var openAIKeys = &Rule{
	Name: "openai-keys", Level: Warning,
	Summary: "A tool or its view has a key of OpenAI's older Apps SDK, without the standard one",
	Breaks:  "Claude, VS Code and the other hosts of MCP Apps ignore the key; ChatGPT reads both",
	Fix:     "Add the standard key under _meta.ui",
	Hosts:   []string{claudeDesktop, cursor, vsCode},

	item: func(e *entry, _ reporter) {
		if meta := e.JSON.Get("_meta"); meta.Exists() {
			judgeOpenAIKeys(e.rule, e, meta, &e.found)
		}
	},
}

// judgeOpenAIKeys warns only where a host that ignores the key shows no view, blocks its requests, or exposes a tool.
func judgeOpenAIKeys(rule *Rule, e *entry, meta rawjson.Value, found *findings) {
	for _, key := range mcp.OpenAIKeys(meta) {
		f := e.finding(rule, "", "._meta."+key.Name, "has no _meta.ui."+key.Standard+" beside it")
		value := meta.Get(key.Name)
		restricts := key.Standard == "visibility" && (value.Text() == "private" || value.Raw() == "false")
		if !restricts && key.Standard != "resourceUri" && key.Standard != "csp" {
			f.level = Note
		}
		found.add(f)
	}
}

func viewOf(tool mcp.Item) string { return cmp.Or(tool.ViewURI(), tool.OpenAIViewURI()) }

// readViews reads each view once, however many tools share it.
func (v *visit) readViews(ctx context.Context) {
	problems := map[string]string{}
	for _, tool := range v.lists[mcp.Tools] {
		uri := viewOf(tool)
		if _, isRead := problems[uri]; uri != "" && !isRead && !v.isOver(ctx) {
			problems[uri] = v.readView(ctx, uri, tool.ViewURI() == "")
		}
		if problem := problems[uri]; problem != "" {
			e := entry{Item: tool, list: mcp.Tools}
			v.found.add(e.finding(brokenView, "", "", fmt.Sprintf("has the view %s, which %s", brief(uri), problem)))
		}
	}
}

// readView says what is wrong with a view, if anything.
func (v *visit) readView(ctx context.Context, uri string, isForOpenAI bool) string {
	if !strings.HasPrefix(uri, mcp.ViewScheme) {
		return "does not start with " + mcp.ViewScheme
	}
	a, ok := v.askSlow(ctx, mcp.MethodReadResource, params("uri", uri))
	switch {
	case !ok: // silence has been reported as slow-reply
		return ""
	case !a.result().Exists():
		return "gets " + a.String()
	}
	problem := "has no contents"
	for content := range a.result().Get("contents").Items() {
		mediaType := content.Get("mimeType")
		if mcp.IsViewMIMEType(mediaType.Text()) || isForOpenAI && mediaType.Text() == mcp.OpenAIViewMIMEType {
			view := &entry{Item: mcp.Item{ID: uri}, list: mcp.Resources}
			judgeOpenAIKeys(openAIKeys, view, content.Get("_meta"), &v.found)
			return ""
		}
		problem = "has the wrong mimeType: it is " + show(mediaType)
	}
	return problem
}
