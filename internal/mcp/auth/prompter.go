package auth

import (
	"context"
	"net/url"
)

// Prompter is the person who logs in.
type Prompter interface {
	// CanAsk reports whether someone is watching, and can be asked again after a mistake.
	CanAsk() bool
	// ShowLogin sends the person to a login page.
	ShowLogin(Visit)
	// AskRedirect returns the address at which the person's browser ended, or io.EOF if they give up.
	AskRedirect(context.Context) (string, error)
}

// Visit is a login that goes on in a browser.
type Visit struct {
	Server     string // its label
	Page       *url.URL
	Redirect   string // where the browser goes at the end
	NeedsPaste bool   // that may not reach us by itself
}
