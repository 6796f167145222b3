package auth

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/sys/textfile"
)

// The variables that secrets are read from, unless a flag names another place.
const (
	SecretVariable    = "MCPRY_CLIENT_SECRET"
	IDPSecretVariable = "MCPRY_IDP_CLIENT_SECRET"
)

// DefaultTimeout is how long a user may stay in the browser.
const DefaultTimeout = 10 * time.Minute

// Options say how to log in. The zero value registers a client and uses the browser.
type Options struct {
	Adjustments
	Scopes []string // asked for in place of those that the server suggests
	Issuer string   // the only authorization server to accept

	ClientID       string // of a client that is already registered
	Secret         string // of a saved entry, where no flag names one
	SecretVariable string
	SecretFile     string
	KeyFile        string // signs a JWT, in place of a secret
	KeyID          string
	MetadataURL    string // of a client ID metadata document

	RedirectURI string
	NoBrowser   bool
	Timeout     time.Duration
	Attended    bool // a person is there, even without a terminal

	ClientCredentials bool
	AssertionFile     string // a workload's JWT
	IDTokenFile       string // an ID token from IDP, for enterprise authorization
	IDP               string
	IDPClientID       string
}

// NamesCredentials reports whether the options hold what is meant for one issuer alone.
func (o Options) NamesCredentials() bool {
	return cmp.Or(o.ClientID, o.SecretVariable, o.SecretFile, o.KeyFile, o.AssertionFile, o.IDTokenFile) != ""
}

// contradiction finds flags that contradict each other, or lack the one that they belong to.
func (o Options) contradiction() string {
	isEnterprise := o.IDTokenFile+o.IDP+o.IDPClientID != ""
	isUnattended := o.ClientCredentials || o.AssertionFile != "" || isEnterprise
	switch {
	case o.ClientID == "" && o.SecretVariable+o.SecretFile+o.KeyFile != "":
		return "a client's secret or key needs its --client-id"
	case o.ClientID == "" && (o.ClientCredentials || isEnterprise):
		return "this way of logging in needs --client-id"
	case several(o.SecretVariable != "", o.SecretFile != "", o.KeyFile != ""):
		return "give only one of --client-secret-env, --client-secret-file and --client-key"
	case o.KeyID != "" && o.KeyFile == "":
		return "--client-key-id needs --client-key"
	case several(o.ClientCredentials, o.AssertionFile != "", isEnterprise):
		return "give only one of --client-credentials, --assertion and --id-token"
	case isEnterprise && (o.IDTokenFile == "" || o.IDP == "" || o.IDPClientID == ""):
		return "--id-token, --idp and --idp-client-id go together"
	case isUnattended && (o.Device || len(o.LoginParams) > 0):
		return "--device and --login-param are for a login by a person"
	case o.MetadataURL != "" && !isDocumentURL(o.MetadataURL):
		return "--client-metadata must be an https URL with a path"
	case o.RedirectURI != "" && !isRedirectURI(o.RedirectURI):
		return "--redirect-uri must be https, or http on loopback as in http://127.0.0.1:8976/callback"
	}
	return ""
}

func several(conditions ...bool) bool {
	first := slices.Index(conditions, true)
	return first >= 0 && slices.Contains(conditions[first+1:], true)
}

func isDocumentURL(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Scheme == "https" && len(u.Path) > 1
}

func isRedirectURI(address string) bool {
	u, err := url.Parse(address)
	return err == nil && IsConfidential(u) && u.Fragment == ""
}

// identity reads the secrets that the options point to.
func (o Options) identity() (identity, error) {
	var id identity
	if problem := o.contradiction(); problem != "" {
		return id, fault.Usage.Errorf("%s", problem).WithHint("see mcpry login --help")
	}
	err := o.checkParams()
	if err == nil {
		id.Client, err = o.client()
	}
	if err == nil {
		id.Grant, err = o.grant()
	}
	if err == nil && o.ClientCredentials && id.Client.Secret == "" && id.Client.KeyFile == "" {
		err = fault.Usage.Errorf("--client-credentials needs a secret or a key").
			WithHint("set %s, or name a file with --client-secret-file or --client-key", SecretVariable)
	}
	return id, err
}

func (o Options) client() (c client, err error) {
	if o.ClientID == "" {
		if o.MetadataURL != "" {
			c = client{Source: fromDocument, ID: o.MetadataURL}
		}
		return c, nil
	}
	c = client{Source: fromUser, ID: o.ClientID, KeyID: o.KeyID}
	switch {
	case o.KeyFile != "":
		_, _, err = readSigningKey(o.KeyFile)
		if err == nil {
			c.KeyFile, err = filepath.Abs(o.KeyFile)
		}
	case o.SecretFile != "":
		c.Secret, err = readSecret(o.SecretFile)
	default:
		c.Secret = strings.TrimSpace(cmp.Or(o.Secret, os.Getenv(cmp.Or(o.SecretVariable, SecretVariable))))
		if c.Secret == "" && o.SecretVariable != "" { // the name is not quoted: it may be the secret itself
			err = fault.Usage.Errorf("the variable that --client-secret-env names is not set").
				WithHint("give its name, not its value")
		}
	}
	return c, err
}

func (o Options) grant() (g grant, err error) {
	switch {
	case o.ClientCredentials:
		return grant{Kind: byClientCredentials}, nil
	case o.AssertionFile != "":
		g = grant{Kind: byAssertion, TokenFile: o.AssertionFile}
	case o.IDTokenFile != "":
		g = grant{Kind: byEnterprise, TokenFile: o.IDTokenFile, IDP: o.IDP, IDPClientID: o.IDPClientID}
		g.IDPSecret = os.Getenv(IDPSecretVariable)
	default:
		return grant{Kind: byPerson}, nil
	}
	_, err = readSecret(g.TokenFile)
	if err == nil {
		g.TokenFile, err = filepath.Abs(g.TokenFile)
	}
	return g, err
}

// readSecret reads a file that holds one secret and nothing else.
func readSecret(path string) (string, error) {
	data, err := textfile.Read(path)
	if err != nil {
		return "", err
	}
	line := strings.TrimSpace(string(data))
	if line == "" || strings.ContainsAny(line, "\r\n") {
		return "", fault.Usage.Errorf("%s must hold one line: the secret or token alone", path)
	}
	return line, nil
}

// Choose returns withDefaults, which is the given options with the settings of a saved entry added, unless
// those settings alone would rule out the stored login. The user made that one with flags, and flags win.
func Choose(ctx context.Context, server *url.URL, given, withDefaults Options) Options {
	stored, _ := newStore(server, server.Host, nil).load(ctx) // an Account reports what is wrong with the store
	if stored.token() != "" && stored.suits(given) && !stored.suits(withDefaults) {
		return given
	}
	return withDefaults
}
