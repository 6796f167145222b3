package hosts

import (
	"os"
	"slices"
	"strings"

	"mcpry/internal/mcp/auth"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/lazy"
)

// OAuth is how an entry says to log in.
type OAuth struct {
	ClientID     Text     `json:"clientId,omitempty"`
	ClientSecret Text     `json:"clientSecret,omitempty"`
	Scopes       []string `json:"scopes,omitempty"`
	RedirectURI  Text     `json:"redirectUri,omitempty"`
}

// IsZero reports whether it says nothing.
func (o OAuth) IsZero() bool {
	return len(o.ClientID)+len(o.ClientSecret)+len(o.Scopes)+len(o.RedirectURI) == 0
}

// references returns the user's values that a login reads. For a client with no secret of its own, that
// includes the one in mcpry's variable, if it is set.
func (o OAuth) references() Text {
	clientSecret := o.ClientSecret
	if o.ClientID != nil && clientSecret == nil && os.Getenv(auth.SecretVariable) != "" {
		clientSecret = Reference(auth.SecretVariable)
	}
	return slices.Concat(o.ClientID, clientSecret, o.RedirectURI).references()
}

// oauthStyle is the shape of a host's "oauth" block.
type oauthStyle int

const (
	noOAuth      oauthStyle = iota
	scopesInList            // "scopes": ["a", "b"]
	scopesInText            // "scope": "a b"
	portOnly                // Claude Code's: "scopes": "a b", a port in place of a URI, and no secret
)

// oauth reads the settings of a login, which some hosts keep in a block and others in the entry itself.
func (f *fields) oauth(entry rawjson.Value) OAuth {
	block := get(entry, "oauth", "auth")
	if isOff(block) {
		return OAuth{}
	}
	field := func(names ...string) rawjson.Value { return get(block, names...).Or(get(entry, names...)) }
	o := OAuth{
		ClientID:     f.text("oauth", field("clientId", "client_id", "oauthClientId")),
		ClientSecret: f.text("oauth", field("clientSecret", "client_secret")),
	}
	if name := get(entry, "client_secret_key").Text(); name != "" {
		o.ClientSecret = Reference(name)
	}
	if scopes := get(block, "scope").Or(field("scopes", "oauthScopes")); scopes.IsString() {
		o.Scopes = append(o.Scopes, strings.Fields(scopes.Text())...)
	} else {
		o.Scopes = scopes.Texts()
	}

	redirect := get(block, "redirectUri", "redirect_uri").Text()
	port := get(block, "callbackPort", "callback_port").Text()
	switch {
	case strings.HasPrefix(redirect, "127.0.0.1:"), strings.HasPrefix(redirect, "localhost:"):
		redirect = "http://" + redirect
	case redirect != "" || port == "":
	case f.host.Name == opencode:
		redirect = "http://127.0.0.1:" + port + "/mcp/oauth/callback"
	default:
		redirect = "http://localhost:" + port + "/callback"
	}
	o.RedirectURI = f.parse(redirect)
	return o
}

var callbackOnPort = lazy.Regexp(`^http://localhost:([1-9]\d{0,4})/callback$`)

// callbackPort returns the port that stands for the redirect URI in Claude Code, if one does.
func (o OAuth) callbackPort() rawjson.Value {
	uri, isLiteral := o.RedirectURI.Literal()
	if match := callbackOnPort().FindStringSubmatch(uri); match != nil && isLiteral {
		return rawjson.MustParse(match[1])
	}
	return rawjson.Value{}
}

// holds reports whether a block of this style can say all of o.
func (s oauthStyle) holds(o OAuth) bool {
	if s == portOnly {
		return o.ClientSecret == nil && (o.RedirectURI == nil || o.callbackPort().Exists())
	}
	return s != noOAuth || o.IsZero()
}

func (w *writer) oauth(o OAuth) rawjson.Value {
	if o.IsZero() {
		return rawjson.Value{}
	}
	block := rawjson.EmptyObject
	put := func(name string, value Text) {
		if value != nil {
			block = block.With(name, w.text("oauth."+name, value))
		}
	}
	put("clientId", o.ClientID)
	put("clientSecret", o.ClientSecret)
	scopes := optional(strings.Join(o.Scopes, " "))
	if w.host.style.oauth == portOnly {
		return block.With("callbackPort", o.callbackPort()).With("scopes", scopes)
	}
	put("redirectUri", o.RedirectURI)
	if w.host.style.oauth == scopesInText {
		return block.With("scope", scopes)
	}
	return block.With("scopes", namesOf(o.Scopes)).With("enabled", rawjson.From(true))
}
