package schema

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/yosida95/uritemplate/v3"

	"mcpry/internal/rawjson"
)

var errFormat = errors.New("not of its format")

// asClientsRead returns the library's check of a format, which may be nil, adjusted to where the TypeScript
// SDK's client is stricter or laxer. Its verdict is the one that a server's users meet.
func asClientsRead(format *jsonschema.Format, name string) func(any) error {
	standard := func(any) error { return nil }
	if format != nil {
		standard = format.Validate
	}
	onText := func(fits func(string) bool) func(any) error {
		return func(value any) error {
			if text, ok := value.(string); ok && !fits(text) {
				return errFormat
			}
			return nil
		}
	}
	switch name {
	case "date-time", "time":
		return onText(func(text string) bool { return standard(strictTime(text)) == nil })
	case "email":
		return onText(func(text string) bool {
			_, domain, _ := strings.Cut(text, "@")
			return standard(text) == nil && strings.Contains(domain, ".")
		})
	case "uri":
		return onText(func(text string) bool { return isEscaped(text) && standard(text) == nil })
	case "uri-reference": // clients let a relative one start as in 12:00
		return onText(func(text string) bool {
			return isEscaped(text) && (standard(text) == nil || standard("./"+text) == nil)
		})
	case "uri-template":
		return onText(func(text string) bool {
			_, err := uritemplate.New(text)
			return err == nil
		})
	case "uuid":
		return onText(func(text string) bool { return standard(strings.TrimPrefix(text, "urn:uuid:")) == nil })
	case "byte":
		return onText(func(text string) bool {
			_, err := base64.StdEncoding.DecodeString(text)
			return err == nil
		})
	case "regex":
		return onText(func(text string) bool {
			_, err := compilePattern(text)
			return err == nil
		})
	case "int32":
		return wholeWithin(math.MinInt32, math.MaxInt32)
	case "int64":
		return wholeWithin(math.Inf(-1), math.Inf(1))
	case "iri", "iri-reference", "period", "semver": // which clients do not know
		return func(any) error { return nil }
	}
	return standard
}

var shortOffset = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`:[\d.]+[-+]\d\d(\d\d)?$`) })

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

func wholeWithin(low, high float64) func(any) error {
	return func(value any) error {
		text, ok := value.(json.Number)
		if !ok {
			return nil
		}
		if n := rawjson.MustParse(text.String()); !isWhole(n) || n.Float() < low || n.Float() > high {
			return errFormat
		}
		return nil
	}
}
