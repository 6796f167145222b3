package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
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

// passwords finds those of a connection string, in the forms that database drivers take:
// scheme://user:password@host, user:password@tcp(host), and settings such as Host=db;Password=x.
func passwords(text string) (found []string) {
	login, _, isDSN := strings.Cut(text, "@tcp(")
	if name, rest, ok := strings.Cut(login, "="); ok && !strings.Contains(name, ":") { // as in --dsn=...
		login = rest
	}
	if _, address, _ := strings.Cut(text, "://"); !isDSN {
		authority, _, _ := strings.Cut(address, "/")
		login = authority[:max(0, strings.LastIndexByte(authority, '@'))]
	}
	if user, password, _ := strings.Cut(login, ":"); password != "" {
		found = append(found, login)
		if password != user { // postgres:postgres must not hide every postgres
			found = append(found, password)
		}
	}
	separator := " "
	if strings.Contains(text, ";") {
		separator = ";"
	}
	for setting := range strings.SplitSeq(text, separator) {
		name, value, _ := strings.Cut(setting, "=")
		name = strings.TrimSpace(name)
		if value != "" && setting != text && (isSecretLabel(name) || strings.EqualFold(name, "pwd")) {
			found = append(found, value)
		}
	}
	return found
}

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[^{}]*\}`) })

// MaskURL hides a URL's user information, query values and fragment. A ${reference} may stand anywhere in it.
func MaskURL(address string) string {
	// The parts are found in a copy where each reference is as many digits, which fit anywhere.
	shape := reference().ReplaceAllStringFunc(address, func(r string) string { return strings.Repeat("0", len(r)) })
	u, err := url.Parse(shape)
	if err != nil {
		return Masked
	}
	shape, _, _ = strings.Cut(shape, "#")
	shape, _, _ = strings.Cut(shape, "?")
	shown := address[:len(shape)]
	if u.User != nil {
		start := strings.Index(shape, "//") + len("//")
		authority, _, _ := strings.Cut(shape[start:], "/")
		shown = shown[:start] + Masked + shown[start+strings.LastIndexByte(authority, '@'):]
	}
	if u.RawQuery != "" {
		pairs := strings.Split(address[len(shape)+len("?"):][:len(u.RawQuery)], "&")
		for i, pair := range pairs {
			pairs[i] = Masked
			if name, _, ok := strings.Cut(pair, "="); ok {
				pairs[i] = name + "=" + Masked
			}
		}
		shown += "?" + strings.Join(pairs, "&")
	}
	return Mask(shown)
}

// MaskArgs hides the credentials in a command line: in URLs, after a flag such
// as --api-key, and in words such as TOKEN=value and "Authorization: value".
func MaskArgs(args []string) []string {
	masked := slices.Clone(args)
	for i, arg := range args {
		afterSecretFlag := i > 0 && strings.HasPrefix(args[i-1], "-") && isSecretLabel(args[i-1])
		if afterSecretFlag && !strings.HasPrefix(arg, "-") {
			masked[i] = Masked
		} else {
			masked[i] = Mask(maskWord(arg))
		}
	}
	return masked
}

func maskWord(word string) string {
	cut := strings.IndexAny(word, "=:")
	switch {
	case cut < 0:
		return word
	case word[0] == '{' && IsName(word): // settings as JSON
		return Masked
	case strings.HasPrefix(word[cut:], "://"):
		return MaskURL(word)
	case isSecretLabel(word[:cut]):
		return word[:cut+1] + Masked
	case word[cut] == '=' && (word[0] == '-' || strings.Contains(word, "://")): // DB=postgres://me:password@host
		return word[:cut+1] + maskWord(word[cut+1:])
	}
	for _, password := range passwords(word) {
		word = strings.NewReplacer("="+password, "="+Masked, password+"@", Masked+"@").Replace(word)
	}
	return word
}

func isSecretLabel(word string) bool { return IsName(word) && !strings.ContainsAny(word, "=:/ ") }
