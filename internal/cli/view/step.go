package view

import (
	"slices"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
	"mcpry/internal/term"
)

// Step shows the result of a call, a read or a prompt.
type Step struct {
	session.Step
	// Binary lets a resource's bytes into a pipe. Without it they are only described.
	Binary bool
	// NamesOutput tells a person at a terminal that -o saves such content.
	NamesOutput bool
}

// JSON returns the result as it came.
func (s Step) JSON() rawjson.Value { return s.Result }

// Show writes the result's content, or the whole of a result that has none.
func (s Step) Show(out, notes *term.Stream) {
	switch {
	case !s.HasContent():
		out.JSON(s.Result)
	case s.Verb == session.VerbRead:
		s.showResource(out, notes)
	case s.Verb == session.VerbPrompt:
		out.Batch(s.showMessages)
	default:
		s.showToolResult(out, notes)
	}
	if s.NamesOutput && out.IsTerminal() && slices.ContainsFunc(s.Contents(), mcp.Content.IsBinary) {
		notes.Printf("%s add -o FILE to save it\n", term.Cyan.Of("hint:"))
	}
}

func (s Step) showToolResult(out, notes *term.Stream) {
	result := mcp.ToolResult{JSON: s.Result}
	isEmpty := true
	for block := range result.Blocks() { // one at a time, since there may be millions
		out.Content([]mcp.Content{block})
		isEmpty = false
	}
	if structured := result.Unrepeated(); structured.Exists() {
		out.JSON(structured)
	} else if isEmpty && out.IsTerminal() {
		notes.Printf("(no content)\n")
	}
}

func (s Step) showResource(out, notes *term.Stream) {
	contents := s.Contents()
	for _, c := range contents {
		if len(contents) > 1 {
			notes.Printf("%s\n", term.Dim.Of("["+c.URI+"]"))
		}
		if !c.IsBinary() || !s.Binary || out.IsTerminal() {
			out.Document(c.Describe())
		} else if data, err := c.Bytes(); err == nil { // the command reports data that cannot be decoded
			out.Text(string(data))
		}
	}
}

func (s Step) showMessages(out *term.Stream) {
	for i, message := range mcp.Messages(s.Result) {
		if i > 0 {
			out.Printf("\n")
		}
		out.Printf("%s\n", term.Bold.Of(message.Role+":"))
		out.Content(message.Content)
	}
}
