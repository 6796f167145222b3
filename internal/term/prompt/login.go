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
	switch {
	case visit.Code != "":
		t.Err.Printf("\nIt works on any device. The code is %s.\n", term.Bold.Of(visit.Code))
	case visit.NeedsPaste:
		t.Err.Printf("\nAt the end the browser goes to %s, which may fail to load.\n", visit.Redirect)
	default:
		t.Err.Printf("\nIt should be opening in your browser. Over SSH, stop this and add --no-browser.\n")
	}
}

// OfferToGoOn says why a login stopped, and asks whether to go on as a flag would.
func (t Terminal) OfferToGoOn(ctx context.Context, offer auth.Offer) (agreed bool, err error) {
	err = t.Converse(ctx, func(d *term.Dialog) error {
		d.Printf("The login to %s stopped: %s.\n", term.Bold.Of(offer.Server), offer.Problem)
		d.Printf("Go on only if %s.\n", offer.Condition)
		agreed, err = d.Confirm("Go on with %s?", offer.Flag)
		return err
	})
	return agreed, err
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
