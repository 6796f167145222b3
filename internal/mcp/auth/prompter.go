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
	// OfferToGoOn asks whether a login may go on past a check that failed.
	OfferToGoOn(context.Context, Offer) (bool, error)
}

// Visit is a login that goes on in a browser.
type Visit struct {
	Server     string // its label
	Page       *url.URL
	Code       string // to be entered there, in a login on another device, which has no Redirect
	Redirect   string // where the browser goes at the end
	NeedsPaste bool   // that may not reach us by itself
}

// Offer is a way past a failed login, which is right only under a condition that the person must judge.
type Offer struct {
	Server    string // its label
	Problem   string
	Condition string
	Flag      string // which does the same without asking
}
