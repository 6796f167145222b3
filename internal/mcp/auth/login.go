package auth

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// login is what one authorization server granted for one resource. Once shared
// it is never changed. Its JSON is a stored format.
type login struct {
	identity
	Issuer        string      `json:"issuer"`
	IssuerAlias   string      `json:"issuerAlias,omitempty"` // what it calls itself, if the user accepted another name
	Resource      string      `json:"resource"`              // empty for none
	TokenURL      string      `json:"tokenUrl"`
	RevocationURL string      `json:"revocationUrl,omitempty"`
	Scopes        []string    `json:"scopes,omitempty"`  // as asked for
	Offline       bool        `json:"offline,omitempty"` // offline_access was added to them
	Adjustments   Adjustments `json:"adjustments,omitzero"`
	AccessToken   string      `json:"accessToken"`
	RefreshToken  string      `json:"refreshToken,omitempty"`
	Expiry        time.Time   `json:"expiry,omitzero"`
	ProofKey      proofKey    `json:"dpopKey,omitempty"`
	Bound         bool        `json:"dpop,omitempty"` // the access token works only with a proof by that key

	authorized time.Time // set only by the process that did it, and not by a refresh
}

// identity is who logs in, and how.
type identity struct {
	Client client `json:"client"`
	Grant  grant  `json:"grant"`
}

type client struct {
	Source      clientSource `json:"source"`
	ID          string       `json:"id"`
	Secret      string       `json:"secret,omitempty"`
	Method      string       `json:"method,omitempty"` // by which the secret is sent
	KeyFile     string       `json:"keyFile,omitempty"`
	KeyID       string       `json:"keyId,omitempty"`
	RedirectURI string       `json:"redirectUri,omitempty"` // only if the user chose it
}

type clientSource string

const (
	fromUser         clientSource = "user"
	fromDocument     clientSource = "document"
	fromRegistration clientSource = "registration"
)

type grant struct {
	Kind        grantKind `json:"kind"`
	TokenFile   string    `json:"tokenFile,omitempty"` // read anew each time, since platforms rotate it
	IDP         string    `json:"idp,omitempty"`
	IDPClientID string    `json:"idpClientId,omitempty"`
	IDPSecret   string    `json:"idpSecret,omitempty"`
}

type grantKind string

const (
	byPerson            grantKind = "browser" // on this device or another
	byClientCredentials grantKind = "client-credentials"
	byAssertion         grantKind = "assertion"
	byEnterprise        grantKind = "enterprise"
)

// renewalMargin keeps a token from expiring on its way to the server.
const renewalMargin = 10 * time.Second

func (l *login) token() string {
	if l == nil {
		return ""
	}
	return l.AccessToken
}

func (l *login) issuerName() string { return cmp.Or(l.IssuerAlias, l.Issuer) }

// renewable reports whether a new token can be had without the user.
func (l *login) renewable() bool {
	return l.token() != "" && (l.RefreshToken != "" || l.Grant.Kind != byPerson)
}

func (l *login) expiresWithin(margin time.Duration) bool {
	return l != nil && !l.Expiry.IsZero() && time.Until(l.Expiry) < margin
}

// suits reports whether a stored login is one that these options could have led to.
func (l *login) suits(o Options) bool {
	return (o.ClientID == "" || o.ClientID == l.Client.ID) &&
		(o.Issuer == "" || sameIssuer(o.Issuer, l.Issuer)) &&
		o.indicator(l.Resource) == l.Resource &&
		l.covers(o.Scopes)
}

func (l *login) covers(scopes []string) bool {
	return len(union(l.Scopes, scopes)) == len(union(l.Scopes))
}

// withoutTokens keeps what the next login should remember.
func (l *login) withoutTokens() *login {
	if l == nil {
		return nil
	}
	return &login{identity: l.identity, Issuer: l.Issuer, Adjustments: l.Adjustments}
}

// union joins lists of scopes in order, each scope once. An item may hold several.
func union(lists ...[]string) []string {
	var scopes []string
	seen := map[string]bool{}
	for scope := range strings.FieldsSeq(strings.Join(slices.Concat(lists...), " ")) {
		if !seen[scope] {
			scopes = append(scopes, scope)
		}
		seen[scope] = true
	}
	return scopes
}
