package auth

import (
	"context"
	"net/url"
)

// Choose returns withDefaults, which is the given options with the settings of a saved entry added, unless
// those settings alone would rule out the stored login. The user made that one with flags, and flags win.
func Choose(ctx context.Context, server *url.URL, given, withDefaults Options) Options {
	stored, _ := newStore(server, server.Host, nil).load(ctx) // an Account reports what is wrong with the store
	if stored.token() != "" && stored.suits(given) && !stored.suits(withDefaults) {
		return given
	}
	return withDefaults
}
