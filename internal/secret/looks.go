package secret

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"mcpry/internal/sys/lazy"
)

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

var (
	// plainPiece is a word in one letter case or capitalised, a short number, or a few of both, as in v2, k8s or 30s.
	plainPiece = lazy.Regexp(`^(\pL[\p{Ll}\p{Lo}]{0,15}|\p{Lu}{1,10}|\d{1,5}|\pL{1,3}\d{1,2}\pL?|\d{1,4}\pL{1,3})$`)
	// chosenPiece is also what people call their things, as in OpenAI, llama3 or 20250514.
	chosenPiece = lazy.Regexp(`^((\p{Lu}?\p{Ll}{2,15}){1,3}\p{Lu}{0,3}\d{0,4}|\d{1,8})$`)
	// standardCode is a cloud's region, a locale, a date or an encoding.
	standardCode = lazy.Regexp(`^([a-z]{2}(-[a-z]+){1,2}-\d[a-z]?|[a-z]{2}[-_][A-Z]{2}|\d{4}-\d\d-\d\d|(?i:utf)-\d+)$`)
)

// isPlain recognises what people write by hand: Europe/London, us-east-1, 512MiB, localhost:8080, a,b,c.
func isPlain(value string) bool {
	const longestNumber = 10
	_, err := strconv.ParseFloat(value, 64)
	return err == nil && len(value) <= longestNumber || isWords(value) && arePlain(pieces(value))
}

// isPhrase recognises words with no structure but their order. Both open-sesame and my-project are such, so
// their looks cannot say which is a passphrase.
func isPhrase(value string) bool {
	hasStructure := strings.ContainsAny(value, ".,:;/*=@") && !strings.Contains(value, " ")
	return len(pieces(value)) > 1 && !hasStructure && !standardCode().MatchString(value)
}

// isChoice recognises words under a name that says what they choose, as in PROJECT=my-project.
func isChoice(name, value string) bool {
	return settingEnd().MatchString(wordsOf(name)) && isWords(value) &&
		arePlain(slices.DeleteFunc(pieces(value), chosenPiece().MatchString))
}

// isWords rules out odd characters, a login, and a value that calls itself a credential.
func isWords(value string) bool {
	isOdd := func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune(" .,:;/*=@", r) }
	isLogin := strings.Contains(value, ":") && strings.Contains(value, "@")
	return !isLogin && !strings.ContainsFunc(value, isOdd) && !namesCredential(value)
}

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

var opaque = lazy.Regexp(`[[:alnum:]]{20,}|[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)

// Keys returns the parts of a word that only their looks give away as credentials, as in the path of a URL.
func Keys(word string) []string {
	const shortest = 20
	if len(word) < shortest || filepath.IsAbs(word) {
		return nil
	}
	hasNoDigit := func(run string) bool { return !strings.ContainsAny(run, "0123456789") }
	return slices.DeleteFunc(opaque().FindAllString(word, -1), hasNoDigit)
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
