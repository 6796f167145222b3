package secret

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// AddGiven adds what is secret in a value that the user gives to a server, such as a variable.
func AddGiven(name, value string) { Add(In(name, value)...) }

// AddInherited adds the credentials among NAME=value variables that a server gets only because we have them.
// Nobody chose these for it, so only a name or a password's form makes one secret.
func AddInherited(variables []string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		if namesCredential(name) {
			AddGiven(name, value)
		} else if strings.ContainsAny(value, "@=") {
			Add(passwords(value)...)
		}
	}
}

// AddArgs adds the arguments that MaskArgs would hide, since a program that rejects one often prints it.
func AddArgs(args []string) {
	for i, masked := range MaskArgs(args) {
		shown, endsMasked := strings.CutSuffix(masked, Masked)
		if endsMasked && strings.HasPrefix(args[i], shown) {
			label := shown
			if label == "" && i > 0 {
				label = args[i-1]
			}
			AddGiven(strings.Trim(label, "-=: "), strings.TrimSpace(args[i][len(shown):]))
		}
		Add(passwords(args[i])...)
	}
}

// AddURL adds the credentials in an address.
func AddURL(u *url.URL) { Add(In("", u.String())...) }

// AddHeader adds what is secret in the user's headers.
func AddHeader(header http.Header) {
	for name, values := range header {
		AddGiven(name, strings.Join(values, ", "))
	}
}

var (
	switchWords = []string{"0", "1", "true", "false", "yes", "no", "on", "off", "none", "trace", "debug", "info",
		"warn", "warning", "error", "dev", "development", "test", "staging", "prod", "production", "read-only"}
	authSchemes = []string{"basic", "bearer", "dpop", "token"}
)

// IsSetting reports whether a value holds nothing secret, so that it may be shown and saved.
func IsSetting(name, value string) bool { return len(In(name, value)) == 0 }

// In returns what is secret in a named value. That is all of it, unless it is plainly a setting or a path.
// Of an address or a connection string, it is the credentials.
func In(name, value string) []string {
	bare := strings.TrimSpace(value)
	if bare == "" || slices.Contains(switchWords, strings.ToLower(bare)) || isPath(bare) {
		return nil
	}
	scheme, token, _ := strings.Cut(bare, " ")
	if slices.Contains(authSchemes, strings.ToLower(scheme)) && token != "" {
		return []string{strings.TrimSpace(token)}
	}
	if namesCredential(name) {
		return append([]string{value}, passwords(bare)...)
	}
	if u, err := url.Parse(bare); err == nil && u.Scheme != "" && u.Host != "" {
		return append(passwords(bare), inURL(bare, u)...)
	}
	if found := passwords(bare); found != nil {
		return found
	}
	if isPlain(bare) && !isPhrase(bare) || isChoice(name, bare) {
		return nil
	}
	return []string{value}
}
