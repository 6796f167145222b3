package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/auth"
	"mcpry/internal/servers"
	"mcpry/internal/session"
)

func (f *sharedFlags) bindLogin(flags *pflag.FlagSet) {
	o, tls := &f.server.Remote.Login, &f.server.Remote.TLS
	o.Timeout = auth.DefaultTimeout
	flags.BoolVar(&o.NoBrowser, "no-browser", false, "print the login page's address, and let you paste where it ends")
	flags.BoolVar(&o.Device, "device", false, "log in with a code, on another device")
	flags.StringArrayVar(&o.Scopes, "scope", nil, "ask for this `SCOPE`, in place of those the server suggests")
	flags.StringVar(&o.Issuer, "issuer", "", "accept only the authorization server at this `URL`")
	flags.StringVar(&o.AcceptIssuer, "accept-issuer", "", "accept metadata that calls its issuer this `NAME`")
	flags.BoolVar(&o.AssumePKCE, "assume-pkce", false, "use S256 though the issuer does not list it")
	flags.StringVar(&o.Resource, "resource", "", "ask for a token for this `URI`; none names no resource")
	flags.StringArrayVar(&o.LoginParams, "login-param", nil, "add `name=value` to the login page's address")
	flags.Var(duration(&o.Timeout), "login-timeout", "wait this `TIME` for the browser to come back")
	flags.StringVar(&o.ClientID, "client-id", "", "use the registered client with this `ID`")
	flags.StringVar(&o.SecretVariable, "client-secret-env", "",
		"read its secret from this `VARIABLE`, not "+auth.SecretVariable)
	flags.StringVar(&o.SecretFile, "client-secret-file", "", "read its secret from this `FILE`")
	flags.StringVar(&o.KeyFile, "client-key", "", "sign a JWT with the key in this `FILE`, in place of a secret")
	flags.StringVar(&o.KeyID, "client-key-id", "", "name that key by this `KID`")
	flags.StringVar(&o.MetadataURL, "client-metadata", "", "use the client ID metadata document at this `URL`")
	flags.StringVar(&o.RedirectURI, "redirect-uri", "", "have the browser come back to this `URI`")
	flags.BoolVar(&o.ClientCredentials, "client-credentials", false, "log in as the client itself, with no browser")
	flags.StringVar(&o.AssertionFile, "assertion", "", "log in with the workload's JWT in this `FILE`")
	flags.StringVar(&o.IDTokenFile, "id-token", "", "log in with your company's ID token in this `FILE`")
	flags.StringVar(&o.IDP, "idp", "", "exchange it at the identity provider at this `URL`")
	flags.StringVar(&o.IDPClientID, "idp-client-id", "", "as the client with this `ID`")
	flags.StringVar(&tls.CACert, "cacert", "", "also trust the authorities in this PEM `FILE`")
	flags.StringVar(&tls.Cert, "cert", "", "present the client certificate in this PEM `FILE`")
	flags.StringVar(&tls.Key, "key", "", "read its private key from this PEM `FILE`")
}

// givenLoginFlag returns a flag that was given, and belongs to one server's login; or "".
func (f *sharedFlags) givenLoginFlag() (name string) {
	f.groups.login.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !slices.Contains(statusFlags, flag.Name) {
			name = flag.Name
		}
	})
	return name
}

// loginVariables names the variables that hold login secrets, which no child may inherit.
func (f *sharedFlags) loginVariables() []string {
	names := []string{auth.SecretVariable, auth.IDPSecretVariable}
	if name := f.server.Remote.Login.SecretVariable; name != "" {
		names = append(names, name)
	}
	return names
}

func (a *app) loginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login <server>",
		Short: "Log in to a server with OAuth",
		Long: `Log in to a server with OAuth, and store the login for later commands.

On a terminal a command logs in when a server asks. Use this one ahead of tests or
a script, to change account or scope, or with -v to see where a set-up breaks.

  --no-browser             over SSH: open the page elsewhere, and paste the redirect
  --device                 or enter a code on another device
  --scope SCOPE            ask for these scopes, not those the server suggests
  --client-id ID           use an app that you registered, with its --redirect-uri;
                           its secret, if any, is in ` + auth.SecretVariable + `
  --client-credentials     for CI: log in as that app itself, with no browser

Tokens refresh by themselves. They are kept in the system's keyring or, where there
is none or ` + auth.KeyringVariable + `=off, in a file that only you can read.`,
		Example: examples(
			`login https://mcp.example.com/mcp`,
			`login https://mcp.example.com/mcp --no-browser --scope 'files:read files:write'`,
			`login https://mcp.example.com/mcp --client-id ci --client-key ci.pem --client-credentials`),
		ValidArgsFunction: a.completeAfterServer(nil),
		RunE:              a.withAccount(a.logIn),
	}
	g := a.flags.groups
	return takes(cmd, g.logs, g.launch, g.saved, g.protocol, g.tools, g.login, g.limits)
}

func (a *app) logoutCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "logout <server>",
		Short: "Remove a server's stored login",
		Long: `Have the issuer revoke a server's stored login, and remove it.

If the revocation fails, the login is kept for another try.`,
		Example:           examples(`logout https://mcp.example.com/mcp`),
		ValidArgsFunction: a.completeAfterServer(nil),
		RunE: a.withAccount(func(ctx context.Context, s *session.Session, account *auth.Account) error {
			return a.logOut(ctx, s, account, force)
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "remove the login even if its tokens cannot be revoked")
	g := a.flags.groups
	return takes(cmd, g.logs, g.launch, g.saved, g.protocol, g.tools, g.login)
}

type accountCommand func(context.Context, *session.Session, *auth.Account) error

// withAccount runs a command on the account at the server that it names.
func (a *app) withAccount(run accountCommand) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		name, err := onlyServer(cmd, args)
		if err != nil {
			return err
		}
		s, err := a.open(cmd.Context(), name)
		switch {
		case err != nil:
			return err
		case s.Server.IsUp():
			return fault.Usage.Errorf("%s has no login of its own", name).
				WithHint("name the server that you gave to mcpry up")
		case s.Server.Kind == servers.Group:
			return fault.Usage.Errorf("%s is a group, and each member has a login of its own", name).
				WithHint("name the member; mcpry tools %s says which need one", name)
		case s.Server.Account == nil:
			return fault.Usage.Errorf("%s is not at a URL, so it has no login", s.Server.Label).
				WithHint("a local server takes its keys from the environment: -e NAME=value")
		}
		account, err := s.Server.Account()
		if err != nil {
			return err
		}
		defer s.Server.ForgetLists()
		return run(cmd.Context(), s, account)
	}
}

func (a *app) logIn(ctx context.Context, s *session.Session, account *auth.Account) error {
	label := s.Server.Label
	if account.Header["Authorization"] != nil {
		return fault.Usage.Errorf("%s is given credentials of your own, so no login would be used", label).
			WithHint("leave out the Authorization header, or the user name in the URL")
	}
	connected := false
	summary, err := account.LogIn(ctx, s.Tap, func() error {
		_, err := s.Client(ctx)
		connected = err == nil
		return err
	})
	if connected && errors.Is(err, auth.ErrNotOffered) {
		a.console.Out.Printf("%s needs no login.\n", label)
		return nil
	}
	if err != nil {
		return err
	}
	out := a.console.Out
	out.Printf("Logged in to %s.\n  issuer   %s\n", label, summary.Issuer)
	if len(summary.Scopes) > 0 {
		out.Printf("  scope    %s\n", strings.Join(summary.Scopes, " "))
	}
	if !summary.Expiry.IsZero() {
		out.Printf("  expires  %s, and cannot be refreshed\n", humanize.Time(summary.Expiry))
	}
	out.Printf("  kept in  %s\n", summary.Place)
	if !summary.Expiry.IsZero() {
		a.console.Err.Printf("For a login that lasts, issuers want offline_access in --scope, or a parameter of their own,\n" +
			"such as Google's: --login-param access_type=offline\n")
	}
	return nil
}

func (a *app) logOut(ctx context.Context, s *session.Session, account *auth.Account, force bool) error {
	found, err := account.LogOut(ctx, s.Tap, force)
	switch {
	case err != nil:
		return err
	case found:
		a.console.Out.Printf("Logged out of %s.\n", s.Server.Label)
	default:
		a.console.Out.Printf("There is no stored login for %s.\n", s.Server.Label)
	}
	return nil
}
