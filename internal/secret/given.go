package secret

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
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
	if isPlain(bare) {
		return nil
	}
	return []string{value}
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

func pieces(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// isPath recognises a path, or a list of them. Base64 may start with a slash too, so the looks are not enough.
func isPath(value string) bool {
	for _, path := range filepath.SplitList(value) {
		isRooted := filepath.IsAbs(path) || strings.HasPrefix(path, ".") || strings.HasPrefix(path, "~/")
		folder := filepath.Dir(path)
		_, missing := os.Stat(folder)
		inRealFolder := missing == nil && folder != filepath.Dir(folder)
		if !isRooted || !strings.ContainsAny(path, `/\`) || !inRealFolder && !arePlain(pieces(path)) {
			return false
		}
	}
	return true
}

// isPlain recognises what people write as settings: Europe/London, us-east-1, 512MiB, localhost:8080, a,b,c.
func isPlain(value string) bool {
	const longestNumber = 10
	if _, err := strconv.ParseFloat(value, 64); err == nil && len(value) <= longestNumber {
		return true
	}
	isOdd := func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune(" .,:;/*=@", r) }
	isLogin := strings.Contains(value, ":") && strings.Contains(value, "@")
	return !isLogin && !strings.ContainsFunc(value, isOdd) && arePlain(pieces(value)) && !namesCredential(value)
}

// plainPiece is a word in one letter case or capitalised, a short number, or a few of both, as in v2, k8s or 30s.
var plainPiece = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\pL[\p{Ll}\p{Lo}]{0,15}|\p{Lu}{1,10}|\d{1,5}|\pL{1,3}\d{1,2}\pL?|\d{1,4}\pL{1,3})$`)
})

func arePlain(pieces []string) bool {
	return !slices.ContainsFunc(pieces, func(piece string) bool { return !plainPiece().MatchString(piece) })
}

// inURL finds the credentials of an address that passwords does not.
func inURL(address string, u *url.URL) (found []string) {
	password, hasPassword := u.User.Password()
	if !hasPassword {
		found = append(found, In("", u.User.Username())...)
	} else if strings.Contains(address, "%") && password != u.User.Username() {
		found = append(found, password) // as the server will have decoded it
	}
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		name, value, hasName := strings.Cut(pair, "=")
		if !hasName {
			name, value = "", pair
		}
		if decoded, err := url.QueryUnescape(value); err == nil && !IsSetting(name, decoded) {
			found = append(found, decoded, value)
		}
	}
	return append(found, Keys(strings.TrimPrefix(u.Path, "/"))...)
}

var opaque = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[[:alnum:]]{20,}|[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)
})

// Keys returns the parts of a word that only their looks give away as credentials, as in the path of a URL.
func Keys(word string) []string {
	const shortest = 20
	if len(word) < shortest || filepath.IsAbs(word) {
		return nil
	}
	hasNoDigit := func(run string) bool { return !strings.ContainsAny(run, "0123456789") }
	return slices.DeleteFunc(opaque().FindAllString(word, -1), hasNoDigit)
}
