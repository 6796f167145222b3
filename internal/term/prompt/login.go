package prompt

import (
	"bufio"
	"context"

	"mcpry/internal/mcp/auth"
	"mcpry/internal/term"
)

// ShowLogin prints the address of a login page, and what will happen there.
func (t Terminal) ShowLogin(visit auth.Visit) {
	t.Err.Printf("To log in to %s, open this page:\n\n  ", term.Bold.Of(visit.Server))
	t.Err.Link(visit.Page)
	if visit.NeedsPaste {
		t.Err.Printf("\nAt the end the browser goes to %s, which may fail to load.\n", visit.Redirect)
	} else {
		t.Err.Printf("\nIt should be opening in your browser. Over SSH, stop this and add --no-browser.\n")
	}
}

// AskRedirect reads the pasted address from the terminal, or else from standard input.
func (t Terminal) AskRedirect(ctx context.Context) (line string, err error) {
	const question = "Paste that page's whole address here: "
	if !t.CanAsk() {
		t.Err.Printf(question + "\n")
		line, _ = bufio.NewReader(t.In).ReadString('\n') // with none, the browser may still reach the listener
		return line, nil
	}
	err = t.Converse(ctx, func(d *term.Dialog) error {
		line, err = d.Ask(question)
		return err
	})
	return line, err
}
