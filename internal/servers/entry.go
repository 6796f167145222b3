package servers

import (
	"net/url"

	"mcpry/internal/mcp/auth"
	"mcpry/internal/secret"
	"mcpry/internal/servers/hosts"
)

// GivenTimeouts says which timeouts the user has set, and so an entry may not.
type GivenTimeouts struct{ Request, Start bool }

func (g GivenTimeouts) rest(ofEntry hosts.Timeouts) hosts.Timeouts {
	if g.Request {
		ofEntry.Request = 0
	}
	if g.Start {
		ofEntry.Start = 0
	}
	return ofEntry
}

// withLogin returns the options for logging in, with the entry's settings where the flags give none.
func withLogin(o auth.Options, entry hosts.OAuth, values *filler) auth.Options {
	if o.Scopes == nil {
		o.Scopes = entry.Scopes
	}
	// The entry's secret and redirect URI belong to its client, and to no other.
	if o.MetadataURL != "" {
		return o
	}
	id := values.fillIfSet(entry.ClientID)
	if o.ClientID != "" && o.ClientID != id {
		return o
	}
	o.ClientID = id
	if o.RedirectURI == "" {
		o.RedirectURI = values.fillIfSet(entry.RedirectURI)
		// One that only its host can receive, such as cursor://..., must not stop a stored login from working.
		if u, err := url.Parse(o.RedirectURI); err != nil || !auth.IsConfidential(u) {
			o.RedirectURI = ""
		}
	}
	if id != "" && o.SecretVariable+o.SecretFile+o.KeyFile == "" {
		o.Secret = values.fillIfSet(entry.ClientSecret)
		secret.Add(o.Secret)
	}
	return o
}
