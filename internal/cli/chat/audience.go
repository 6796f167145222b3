package chat

import (
	"context"
	"errors"
	"io"
	"strconv"
	"strings"

	"mcpry/internal/agent"
	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/secret"
	"mcpry/internal/term"
)

// audience shows a question being answered. It is an agent.Audience.
type audience struct {
	console *term.Console
	label   string       // comes before each reply
	live    *term.Stream // gets the text as it comes; nil to hold it until it is known not to be the answer
	notes   *term.Stream // gets the calls

	masker   secret.Stream
	markdown *term.Markdown
	held     strings.Builder
}

func (a *audience) Waiting(model string) {
	a.console.Err.Status("%s", term.Dim.Of("waiting for "+model+"…"))
}

func (a *audience) Hear(text string) { a.show(a.masker.Add(text)) }

func (a *audience) show(text string) {
	if a.markdown == nil {
		a.held.WriteString(text)
		if a.live == nil || strings.TrimSpace(text) == "" {
			return
		}
		a.markdown = a.live.Markdown(term.Bold.Of(a.label))
		text = a.held.String()
		a.held.Reset()
	}
	a.markdown.Add(text)
}

func (a *audience) Replied(isAnswer bool) {
	a.show(a.masker.Flush())
	a.console.Err.ClearStatus()
	if a.markdown != nil {
		a.markdown.Close()
	} else if !isAnswer && strings.TrimSpace(a.held.String()) != "" {
		a.notes.Paragraph("", term.Dim, a.held.String())
	}
	a.markdown = nil
	a.held.Reset()
}

func (a *audience) Used(call agent.Call) {
	const longest = 200
	named := call.Tool + "(" + fault.Excerpt(call.Arguments.OneLine(), longest) + ")"
	result := mcp.ToolResult{JSON: call.Result}
	used := term.Dim.Of("[Used " + named + "]")
	switch {
	case errors.Is(call.Err, agent.ErrRefused):
		a.notes.Printf("%s\n", term.Yellow.Of("[Refused "+named+"]"))
	case !call.Ran:
		a.notes.Printf("%s %s\n", term.Yellow.Of("[Skipped "+named+"]"), fault.Excerpt(call.Err.Error(), longest))
	case call.Err != nil:
		a.notes.Printf("%s %s %s\n", used, term.Red.Of("failed:"), fault.Excerpt(call.Err.Error(), longest))
	case result.IsError():
		said := ""
		if contents := result.Content(); len(contents) > 0 {
			said = strings.TrimSpace(contents[0].Describe())
		}
		a.notes.Printf("%s %s %s\n", used, term.Red.Of("tool error:"), fault.Excerpt(said, longest))
	default:
		a.notes.Printf("%s\n", used)
	}
}

func (a *audience) Approve(ctx context.Context, call agent.Call) (decision agent.Decision, _ error) {
	err := a.console.Converse(ctx, func(d *term.Dialog) error {
		tool, server := term.Bold.Of(unmistakable(call.Tool)), term.Bold.Of(call.Server)
		if call.Redefined.Exists() {
			d.Printf("%s has changed %s, which is now:\n", server, tool)
			d.Paragraph("  ", term.Plain, display.Reveal(term.Indent(call.Redefined)))
		}
		d.Printf("The model wants to call %s on %s with:\n", tool, server)
		d.Paragraph("  ", term.Plain, display.Reveal(term.Indent(call.Arguments)))
		for { // the question names them again, since long arguments push the heading off the screen
			answer, err := d.Consent("Allow %s on %s? [y]es, [N]o, or [a]lways: ", tool, server)
			switch answer {
			case "", "n", "no":
			case "y", "yes":
				decision = agent.Yes
			case "a", "always":
				decision = agent.Always
			default:
				continue
			}
			return err
		}
	})
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return decision, err
}

// unmistakable quotes and shortens a tool's name that could read as part of our sentence.
func unmistakable(name string) string {
	const longest = 128 // as the spec advises
	if len(name) > longest || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' }) {
		return strconv.QuoteToASCII(fault.Excerpt(name, longest/2))
	}
	return name
}
