package secret

import (
	"slices"
	"strings"
	"unicode"

	"mcpry/internal/sys/lazy"
)

// IsArgument reports whether a tool's argument is a credential. Unlike a variable, an argument is mostly data, so
// its looks alone do not count, and plain words under a name such as key are something to look up.
func IsArgument(name, value string) bool {
	words := wordsOf(name)
	looksUp := strings.HasSuffix(words, "key") && !credentialEnd().MatchString(words) &&
		(isPlain(value) || IsSetting("", value))
	return value != "" && namesCredential(name) && !looksUp
}

// Sighting is a credential in a text, and the piece of the text that gives it away.
type Sighting struct{ Secret, Within string }

// namedValue matches name=value, and the same in JSON.
var namedValue = lazy.Regexp(`([\w-]+)(?:=([^\s;&]+)|": *"((?:[^"\\]|\\.)+)")`)

// Recognize finds the credentials in an argument's text by their form: a login in an address or a connection
// string, a value beside a credential's name, and what looks like a key.
func Recognize(text string) (found []Sighting) {
	const longestKey = 4096 // anything longer is data
	for _, part := range In("", text) {
		start := strings.Index(text, part)
		isWordWithDigit := strings.ContainsAny(part, "0123456789") && !strings.ContainsAny(part, " \n")
		isProse := !strings.ContainsAny(text, "@=") && (!isWordWithDigit || len(part) <= 5) // as in "Basic idea"
		isData := isProse || isHash(part) || isPlain(part) && isPhrase(part)
		if part == text || start < 0 || isData && !slices.Contains(passwords(text), part) {
			continue
		}
		end := start + len(part)
		end += strings.IndexFunc(text[end:]+" ", unicode.IsSpace)
		found = append(found, Sighting{part, text[strings.LastIndexAny(text[:start], " \t\n")+1 : end]})
	}
	for word := range strings.FieldsSeq(text) {
		if len(word) <= longestKey {
			for _, key := range slices.DeleteFunc(Keys(word), isHash) {
				found = append(found, Sighting{key, word})
			}
		}
		if word != text && (strings.Contains(word, "://") || strings.Contains(word, "@")) {
			found = append(found, Recognize(word)...)
		}
	}
	for _, match := range namedValue().FindAllStringSubmatch(text, -1) {
		value := match[2] + match[3]
		if IsArgument(match[1], value) {
			found = append(found, Sighting{value, match[0]})
		} else if len(value) <= longestKey && strings.ContainsAny(value, "@=") {
			found = append(found, Recognize(value)...)
		}
	}
	return found
}

// isHash recognises a UUID, a hash or a long number. As an argument, that is the id of something.
func isHash(text string) bool {
	const shortest = 20
	return len(text) >= shortest && strings.Trim(strings.ToLower(text), "0123456789abcdef-") == ""
}

// MaskArgument is Mask for a word such as name=value, or JSON. It also hides what is typed for the first time.
func MaskArgument(word string) string {
	name, value, _ := strings.Cut(word, "=")
	if !strings.ContainsAny(name, "{[/ ") && IsArgument(name, value) {
		return name + "=" + Masked
	}
	var spans []span
	for _, s := range Recognize(word) {
		for _, start := range occurrences(word, s.Within) {
			start += strings.LastIndex(s.Within, s.Secret)
			spans = append(spans, span{start, start + len(s.Secret), Masked})
		}
	}
	return replace(word, append(spans, find(word)...))
}
