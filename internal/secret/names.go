package secret

import (
	"slices"
	"strings"
)

var secretWords = []string{
	"auth",
	"cookie",
	"credential",
	"jwt",
	"key",
	"pass",
	"secret",
	"session",
	"signature",
	"token",
}

// IsName reports whether the name of a header, variable or flag suggests
// that its value is a credential.
func IsName(name string) bool {
	name = strings.ToLower(name)
	last := name[strings.LastIndexAny(name, "_-")+1:] // these two are common inside other words, and PWD is a folder
	return last == "pat" || last == "pwd" && name != last ||
		slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(name, word) })
}

var (
	switchWords = []string{"0", "1", "true", "false", "yes", "no", "on", "off", "none", "trace", "debug", "info",
		"warn", "warning", "error", "dev", "development", "test", "staging", "prod", "production"}
	authSchemes     = []string{"basic", "bearer", "dpop", "token"}
	credentialWords = []string{"apikey", "auth", "authorization", "cookie", "credential", "credentials", "jwt", "key",
		"pass", "passphrase", "passwd", "password", "pat", "pin", "pwd", "secret", "signature", "token"}
	// aboutWords end the name of a setting that is about a credential, as in TOKEN_TTL.
	aboutWords = []string{"dir", "enabled", "endpoint", "env", "file", "header", "host", "length", "limit", "method",
		"mode", "name", "path", "provider", "sock", "timeout", "ttl", "type", "uri", "url"}
)

// namesCredential is stricter than IsName: it goes by whole words, so GIT_AUTHOR_NAME and MAX_TOKENS are none.
func namesCredential(name string) bool {
	words := pieces(strings.ToLower(name))
	if len(words) == 0 || name == "PWD" || slices.Contains(aboutWords, words[len(words)-1]) {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		endsIn := func(end string) bool { return strings.HasSuffix(word, end) } // as in PGPASSWORD and accessToken
		return slices.Contains(credentialWords, word) ||
			slices.ContainsFunc([]string{"apikey", "password", "secret", "token"}, endsIn)
	})
}
