package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"mcpry/internal/fault"
)

const grantDevice = "urn:ietf:params:oauth:grant-type:device_code"

// grantOnDevice is the device flow (RFC 8628): the person enters a code in any browser, while we poll.
func (t *Transport) grantOnDevice(ctx context.Context, l *login, p *provider) error {
	if p.DeviceEndpoint == "" {
		return failure("%s offers no login with a code", p.Issuer).
			WithHint("use --no-browser in place of --device, and open the login page on the other device")
	}
	err := t.checkEndpoints(p, p.DeviceEndpoint, p.TokenEndpoint)
	if err != nil {
		return err
	}
	const unusedRedirect = "http://127.0.0.1/callback" // issuers register no client without one
	added := t.additionsFor(l, p)
	l.Client, err = t.chooseClient(ctx, l, p, unusedRedirect, added.scopes(l))
	if err != nil {
		return err
	}
	return t.tryWith(added, l, func(added additions) error { return t.askOnDevice(ctx, l, p, added.scopes(l)) })
}

func (t *Transport) requestCodes(
	ctx context.Context, l *login, endpoint string, scopes []string,
) (*oauth2.DeviceAuthResponse, error) {
	t.stepf("asking for a code, with scope %q", strings.Join(scopes, " "))
	form := l.requestParams()
	if len(scopes) > 0 {
		form.Set("scope", strings.Join(scopes, " "))
	}
	reply, err := t.postAs(ctx, l, endpoint, form) // the library's own request cannot be cancelled
	if err != nil {
		return nil, explainRequest(err, endpoint, "code")
	}
	var codes *oauth2.DeviceAuthResponse // a pointer, since the type's own decoder panics on null
	err = json.Unmarshal(reply, &codes)
	if err != nil || codes == nil || codes.DeviceCode == "" || codes.UserCode == "" {
		return nil, explainRequest(errors.New("its reply lacks device_code or user_code"), endpoint, "code")
	}
	t.grants.Add(codes.DeviceCode)
	return codes, nil
}

func (t *Transport) askOnDevice(ctx context.Context, l *login, p *provider, scopes []string) error {
	codes, err := t.requestCodes(ctx, l, p.DeviceEndpoint, scopes)
	if err != nil {
		return err
	}
	page, err := t.parsePage(cmp.Or(codes.VerificationURIComplete, codes.VerificationURI))
	if err != nil {
		return failure("the page for the code of %s: %w", p.Issuer, err)
	}
	t.Prompter.ShowLogin(Visit{Server: t.Label, Page: page, Code: codes.UserCode})

	ctx, done := t.waitForPerson(ctx, "the code was not entered", "allow longer with --login-timeout")
	defer done()
	config := oauth2.Config{
		ClientID: l.Client.ID,
		Endpoint: oauth2.Endpoint{TokenURL: l.TokenURL, AuthStyle: oauth2.AuthStyleInParams},
	}
	var params []oauth2.AuthCodeOption
	if l.Resource != "" {
		params = append(params, oauth2.SetAuthURLParam("resource", l.Resource))
	}
	err = t.fetchToken(ctx, l, func(ctx context.Context) (*oauth2.Token, error) {
		return config.DeviceAccessToken(ctx, codes, params...)
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, context.DeadlineExceeded) && !codes.Expiry.IsZero() && time.Now().After(codes.Expiry):
		return fault.Timeout.Errorf("the code expired before it was entered").
			WithHint("start again with: mcpry login %s --device", t.Name)
	}
	return err
}
