package schema

import (
	"math"
	"regexp"
	"slices"
	"sync"
)

// The validating library works with Go's regular expressions and binary
// fractions. This file makes up for where those differ from JSON Schema's.

// ecmaSpaces is what \s matches in JavaScript. In Go it matches ASCII alone.
const ecmaSpaces = `\t-\r\x{FEFF}\p{Z}`

// patternToken finds brackets and escapes. It takes no \u for half of a surrogate pair, which Go could never match.
var patternToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)\\u(?i:[0-9a-cef][[:xdigit:]]|d[0-7])[[:xdigit:]]{2}|\\.|\[:\w+:\]|[][]`)
})

// goPattern respells the escapes of a JavaScript pattern that Go reads otherwise, or not at all.
func goPattern(pattern string) string {
	inClass := false
	return patternToken().ReplaceAllStringFunc(pattern, func(token string) string {
		switch {
		case token == "[" || token == "]":
			inClass = token == "["
		case token == `\s` && inClass:
			return ecmaSpaces
		case token == `\s`:
			return "[" + ecmaSpaces + "]"
		case token == `\S` && !inClass:
			return "[^" + ecmaSpaces + "]"
		case token[0] == '\\' && len(token) == len(`\u0000`):
			return `\x{` + token[2:] + "}"
		}
		return token
	})
}

// misdivides reports whether a decoded value holds a multiple of step that
// binary division takes for none, as with 19.99 and 0.01.
func misdivides(value any, step float64) bool {
	const roundingError = 1e-14
	switch value := value.(type) {
	case float64:
		times := value / step
		off := math.Abs(times - math.Round(times))
		return off > 0 && off < roundingError*math.Abs(times)
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return misdivides(item, step) })
	case map[string]any:
		for _, member := range value {
			if misdivides(member, step) {
				return true
			}
		}
	}
	return false
}
