package schema

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"net/url"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/yosida95/uritemplate/v3"

	"mcpry/internal/rawjson"
	"mcpry/internal/sys/lazy"
)

var errFormat = errors.New("not of its format")

// asClientsRead returns the library's check of a format, which may be nil, adjusted to where the TypeScript
// SDK's client is stricter or laxer. Its verdict is the one that a server's users meet.
func asClientsRead(format *jsonschema.Format, name string) func(any) bool {
	standard := func(value any) bool { return format == nil || format.Validate(value) == nil }
	return func(value any) bool {
		switch value := value.(type) {
		case string:
			return textFits(name, value, standard)
		case json.Number:
			return numberFits(name, value)
		}
		return true
	}
}

func textFits(format, text string, standard func(any) bool) bool {
	var err error
	switch format {
	case "date-time", "time":
		return standard(strictTime(text))
	case "email":
		_, domain, _ := strings.Cut(text, "@")
		return standard(text) && strings.Contains(domain, ".")
	case "uri":
		return isEscaped(text) && standard(text)
	case "uri-reference": // clients let a relative one start as in 12:00
		return isEscaped(text) && (standard(text) || standard("./"+text))
	case "uuid":
		return standard(strings.TrimPrefix(text, "urn:uuid:"))
	case "uri-template":
		_, err = uritemplate.New(text)
	case "byte":
		_, err = base64.StdEncoding.DecodeString(text)
	case "regex":
		_, err = compilePattern(text)
	case "iri", "iri-reference", "period", "semver": // which clients do not know
	default:
		return standard(text)
	}
	return err == nil
}

func numberFits(format string, text json.Number) bool {
	if format != "int32" && format != "int64" {
		return true
	}
	n := rawjson.MustParse(text.String())
	return isWhole(n) && (format == "int64" || math.MinInt32 <= n.Float() && n.Float() <= math.MaxInt32)
}

var shortOffset = lazy.Regexp(`:[\d.]+[-+]\d\d(\d\d)?$`)

// strictTime respells a space before the time, and an offset such as +0100 or +01, as RFC 3339 has them.
func strictTime(text string) string {
	text = strings.Replace(text, " ", "T", 1)
	match := shortOffset().FindStringSubmatch(text)
	switch {
	case match == nil:
		return text
	case match[1] == "":
		return text + ":00"
	}
	return strings.TrimSuffix(text, match[1]) + ":" + match[1]
}

// isEscaped reports whether a text has only the characters of a URI, and whole escapes.
func isEscaped(text string) bool {
	needsEscape := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("\"<>\\^`{|}", r) }
	_, err := url.PathUnescape(text)
	return err == nil && !strings.ContainsFunc(text, needsEscape)
}
