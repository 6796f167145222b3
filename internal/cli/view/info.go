package view

import (
	"cmp"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/term"
)

// Info shows who a server is.
type Info mcp.Server

// JSON returns the server's part of a snapshot.
func (i Info) JSON() rawjson.Value { return mcp.Server(i).JSON() }

// Show writes a row for each thing that the server says of itself.
func (i Info) Show(out, _ *term.Stream) {
	server := mcp.Server(i)
	out.Batch(func(out *term.Stream) {
		row := func(label, text string) {
			if text != "" {
				padding := strings.Repeat(" ", len("Capabilities:  ")-len(label))
				out.Printf("%s%s%s\n", term.Bold.Of(label), padding, text)
			}
		}
		row("Name:", cmp.Or(server.Name(), "(none given)"))
		row("Title:", server.Info.Get("title").Text())
		row("Version:", server.Version())
		row("Description:", server.Info.Get("description").Text())
		row("Website:", server.Info.Get("websiteUrl").Text())
		row("Revision:", revisions(server))
		row("Capabilities:", cmp.Or(capabilities(server), "none"))
		if server.Instructions != "" {
			out.Printf("%s\n", term.Bold.Of("Instructions:"))
			out.Paragraph("  ", term.Plain, server.Instructions)
		}
	})
}

func revisions(server mcp.Server) string {
	var others []string
	for _, revision := range server.Supported {
		if revision != server.Revision {
			others = append(others, string(revision))
		}
	}
	return withNotes(string(server.Revision), "also ", others)
}

func capabilities(server mcp.Server) string {
	var described []string
	for _, capability := range server.Capabilities.Members() {
		var flags []string
		for _, flag := range capability.Value.Members() {
			if server.Supports(capability.Name, flag.Name) {
				flags = append(flags, flag.Name)
			}
		}
		if server.Supports(capability.Name) {
			described = append(described, withNotes(capability.Name, "", flags))
		}
	}
	return strings.Join(described, ", ")
}

func withNotes(text, lead string, notes []string) string {
	if len(notes) == 0 {
		return text
	}
	return text + " (" + lead + strings.Join(notes, ", ") + ")"
}
