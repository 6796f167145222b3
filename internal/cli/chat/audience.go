package chat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/pretty"

	"mcpry/internal/agent"
	"mcpry/internal/agent/llm"
	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/sys/lazy"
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

func (a *audience) Waiting(status string) { a.console.Err.Status("%s", term.Dim.Of(status+"…")) }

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

// Used shows a call on one line, and on the next what its server gave.
func (a *audience) Used(call agent.Call) {
	const longest = 200
	named := call.Tool + "(" + fault.Excerpt(secret.Mask(call.Arguments.OneLine()), longest) + ")"
	outcome := term.Dim.Of(gist(call.Result))
	switch {
	case errors.Is(call.Err, agent.ErrRefused):
		a.notes.Printf("%s\n", term.Yellow.Of("[Refused "+named+"]"))
		return
	case !call.Ran:
		a.notes.Printf("%s %s\n", term.Yellow.Of("[Skipped "+named+"]"), fault.Excerpt(call.Err.Error(), longest))
		return
	case call.Err != nil:
		outcome = term.Red.Of("failed: " + fault.Excerpt(call.Err.Error(), longest))
	case mcp.ToolResult{JSON: call.Result}.IsError():
		outcome = term.Red.Of("tool error: " + outcome.Text)
	}
	a.notes.Printf("%s\n", term.Dim.Of("[Used "+named+"]"))
	a.notes.Paragraph("  ", outcome.Style, call.Server+": "+outcome.Text)
}

// gist returns the start of a result on one line, with its size where there is more.
func gist(result rawjson.Value) string {
	const longest = 60
	text := llm.Text(llm.WithoutMedia(agent.ResultParts(mcp.ToolResult{JSON: result})))
	start := strings.Join(strings.Fields(fault.Excerpt(secret.Mask(text), longest)), " ")
	if len(text) > longest {
		return start + " (" + display.Size(len(text)) + ")"
	}
	return start
}

func (a *audience) Approve(ctx context.Context, call agent.Call) (decision agent.Decision, _ error) {
	err := a.console.Converse(ctx, func(d *term.Dialog) error {
		tool, server := term.Bold.Of(unmistakable(call.Tool)), term.Bold.Of(call.Server)
		if call.Redefined.Exists() {
			d.Printf("%s has changed %s, so any \"always\" or --allow for it has lapsed. It is now:\n", server, tool)
			showReadably(d, call.Redefined)
		}
		d.Printf("The model wants to call %s on %s with:\n", tool, server)
		showReadably(d, call.Arguments)
		d.Printf("%s\n", term.Dim.Of(`To tell the model why not, answer as in "no, use the other file".`))
		for { // the question names them again, since long arguments push the heading off the screen
			answer, err := d.Consent("Allow %s on %s? [y]es, [N]o, or [a]lways: ", tool, server)
			word, reason, _ := strings.Cut(answer, " ")
			switch word = strings.ToLower(strings.TrimRight(word, ",.:")); {
			case word == "", word == "n", word == "no":
				decision.Reason = strings.TrimSpace(reason)
			case reason == "" && slices.Contains([]string{"y", "yes", "a", "always"}, word): // "yes, but" is no yes
				decision = agent.Decision{Allow: true, Always: word[0] == 'a'}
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

// stringAtEnd matches a line of indented JSON that ends in a string.
var stringAtEnd = lazy.Regexp(`^( *(?:"(?:[^"\\]|\\.)*": )?)("(?:[^"\\]|\\.)*"),?$`)

// showReadably shows JSON, with each text of several lines as those lines. Every row of one starts with the
// number of its line, so none can pass for the prompt, and a row that only wraps cannot pass for a new line.
func showReadably(d *term.Dialog, v rawjson.Value) {
	valuePerRow := pretty.PrettyOptions([]byte(secret.MaskJSON(v).Raw()), &pretty.Options{Indent: "  "})
	for row := range strings.SplitSeq(strings.TrimSpace(string(valuePerRow)), "\n") {
		match := stringAtEnd().FindStringSubmatch(row)
		if match == nil || !strings.Contains(rawjson.MustParse(match[2]).Text(), "\n") {
			d.Paragraph("  ", term.Plain, display.Reveal(row))
			continue
		}
		lines := strings.Split(rawjson.MustParse(match[2]).Text(), "\n")
		d.Paragraph("  ", term.Plain, display.Reveal(match[1])+"("+display.Count(len(lines), "line")+")")
		for i, line := range lines {
			d.Paragraph(fmt.Sprintf("%7d | ", i+1), term.Plain, display.Reveal(line))
		}
	}
}

// unmistakable quotes and shortens a tool's name that could read as part of our sentence.
func unmistakable(name string) string {
	const longest = 128 // as the spec advises
	if len(name) > longest || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' }) {
		return strconv.QuoteToASCII(fault.Excerpt(name, longest/2))
	}
	return name
}
