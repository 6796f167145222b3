package auth

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/transport"
)

// NoResource is the value of Adjustments.Resource that leaves the resource indicator out.
const NoResource = "none"

// Adjustments fit a login to an issuer that departs from the usual way. They are kept with the login, for as long
// as the server keeps its issuer. Their JSON is a stored format.
type Adjustments struct {
	AssumePKCE   bool     `json:"assumePkce,omitempty"`   // use S256 though the issuer does not list it
	AcceptIssuer string   `json:"acceptIssuer,omitempty"` // another name that the issuer may call itself
	Resource     string   `json:"resource,omitempty"`     // the resource indicator, in place of the server's
	LoginParams  []string `json:"loginParams,omitempty"`  // each name=value, for the login page
	Device       bool     `json:"device,omitempty"`       // log in with a code, on another device
}

// over returns these adjustments, and those of earlier where it says nothing.
func (a Adjustments) over(earlier Adjustments) Adjustments {
	a.AssumePKCE = a.AssumePKCE || earlier.AssumePKCE
	a.AcceptIssuer = cmp.Or(a.AcceptIssuer, earlier.AcceptIssuer)
	a.Resource = cmp.Or(a.Resource, earlier.Resource)
	a.Device = a.Device || earlier.Device
	if len(a.LoginParams) == 0 {
		a.LoginParams = earlier.LoginParams
	}
	return a
}

// asFlags returns the adjustments as a user would type them.
func (a Adjustments) asFlags() (words []string) {
	if a.AssumePKCE {
		words = append(words, "--assume-pkce")
	}
	if a.AcceptIssuer != "" {
		words = append(words, "--accept-issuer", a.AcceptIssuer)
	}
	if a.Resource != "" {
		words = append(words, "--resource", a.Resource)
	}
	for _, param := range a.LoginParams {
		words = append(words, "--login-param", param)
	}
	if a.Device {
		words = append(words, "--device")
	}
	return words
}

// indicator returns the resource indicator to send, where the server's own is usual. It is empty for none.
func (a Adjustments) indicator(usual string) string {
	if strings.EqualFold(a.Resource, NoResource) {
		return ""
	}
	return cmp.Or(a.Resource, usual)
}

// checkParams refuses a parameter that the login itself must set.
func (a Adjustments) checkParams() error {
	ownFlags := map[string]string{
		"scope": "--scope", "resource": "--resource", "client_id": "--client-id", "redirect_uri": "--redirect-uri",
	}
	guards := []string{"state", "response_type", "code_challenge", "code_challenge_method"}
	for _, param := range a.LoginParams {
		name, _, hasValue := strings.Cut(param, "=")
		switch {
		case name == "" || !hasValue:
			return fault.Usage.Errorf("--login-param takes name=value").
				WithHint("write it as --login-param access_type=offline")
		case ownFlags[name] != "":
			return fault.Usage.Errorf("--login-param cannot set %s", name).WithHint("use %s", ownFlags[name])
		case slices.Contains(guards, name):
			return fault.Usage.Errorf("--login-param cannot set %s, which protects the login", name).
				WithHint("leave it out")
		}
	}
	return nil
}

// requestParams returns what the first request of a person's login carries, beside the standard's own.
func (l *login) requestParams() url.Values {
	params := url.Values{}
	if l.Resource != "" {
		params.Set("resource", l.Resource)
	}
	for _, param := range l.Adjustments.LoginParams {
		name, value, _ := strings.Cut(param, "=")
		params.Set(name, value)
	}
	return params
}

// curable is a failure that an adjustment gets past.
type curable struct {
	error
	cure      Adjustments
	condition string // what must be true for the cure to be right
}

func (c curable) Unwrap() error { return c.error }

// withCure names the cure's flag in the failure's hint.
func withCure(err *fault.Error, cure Adjustments, condition string) error {
	return curable{err.WithHint("if %s, add %s", condition, shellquote.Join(cure.asFlags()...)), cure, condition}
}

// offerCure asks the person, if there is one, whether to get past a failure.
// It returns the failure unless they agree.
func (t *Transport) offerCure(ctx context.Context, failed error) (Adjustments, error) {
	c, ok := errors.AsType[curable](failed)
	if !ok || t.Prompter == nil || !t.Prompter.CanAsk() {
		return Adjustments{}, failed
	}
	defer transport.WaitForUser(ctx)()
	flag := shellquote.Join(c.cure.asFlags()...)
	offer := Offer{Server: t.Label, Problem: c.Error(), Condition: c.condition, Flag: flag}
	agreed, err := t.Prompter.OfferToGoOn(ctx, offer)
	switch {
	case errors.Is(err, context.Canceled):
		return Adjustments{}, err
	case !agreed:
		return Adjustments{}, failed
	}
	return c.cure, nil
}
