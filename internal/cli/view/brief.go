package view

import (
	"strings"

	"mcpry/internal/display"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/term"
)

// Brief shows tools one to a line, for a reader who pays for each token.
type Brief struct{ List }

// briefTool is one line of a Brief.
type briefTool struct {
	Name      string `json:"name"`
	Signature string `json:"signature"`
	Summary   string `json:"summary"`
}

const (
	briefParameters = 5  // optional parameters are named only while a signature has no more than this
	briefSummary    = 60 // bytes
)

func (b Brief) tools() (tools []briefTool) {
	for _, tool := range b.Items() {
		summary := display.FirstSentence(secret.Mask(tool.About()), briefSummary) // a cut would hide a secret from Mask
		tools = append(tools, briefTool{tool.ID, signature(tool), summary})
	}
	return tools
}

// signature names every required parameter, and then the first optional ones, as in find(text,limit?,…).
func signature(tool mcp.Item) string {
	var required, optional []string
	for _, parameter := range schema.New(tool.InputSchema()).Properties() {
		if parameter.Required {
			required = append(required, parameter.Name)
		} else {
			optional = append(optional, parameter.Name+"?")
		}
	}
	if room := max(briefParameters-len(required), 0); len(optional) > room {
		optional = append(optional[:room], "…")
	}
	return tool.ID + "(" + strings.Join(append(required, optional...), ",") + ")"
}

// JSON returns the lines as objects.
func (b Brief) JSON() rawjson.Value { return rawjson.From(b.tools()) }

// Show writes the lines.
func (b Brief) Show(out, notes *term.Stream) {
	tools := b.tools()
	if len(tools) == 0 {
		notes.Printf("%s\n", b.whyEmpty(b.Listings[0]))
	}
	out.Batch(func(out *term.Stream) {
		for _, tool := range tools {
			out.Printf("%s%s\n", term.Cyan.Of(tool.Signature), strings.TrimRight(" "+tool.Summary, " "))
		}
	})
}
