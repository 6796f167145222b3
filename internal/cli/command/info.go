package command

import (
	"cmp"
	"context"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/term"
)

// Info shows who a server is.
var Info = &Command{
	Name:     "info",
	Summary:  "Show a server's name, version, revision, capabilities and instructions",
	Examples: []string{`info demo`, `info demo --protocol 2025-06-18 --json`},
	Run:      runInfo,
}

func runInfo(ctx context.Context, s *Session, _ []string, o Options) error {
	c, err := s.Client(ctx)
	if err != nil {
		return err
	}
	server := c.Server()
	if o.WantsJSON() {
		return o.Print(ctx, s.Console.Out, server.JSON())
	}
	s.Console.Out.Batch(func(out *term.Stream) {
		row := func(label, text string) {
			if text != "" {
				out.Printf("%s%s%s\n", term.Bold.Of(label), strings.Repeat(" ", len("Capabilities:  ")-len(label)), text)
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
	return nil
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
