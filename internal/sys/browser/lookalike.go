package browser

import (
	"net/url"
	"strings"
	"unicode"
)

// IsLookalike reports whether a page's host has letters beyond ASCII, with which it could imitate another.
func IsLookalike(page *url.URL) bool {
	isForeign := func(r rune) bool { return r > unicode.MaxASCII }
	return strings.Contains(strings.ToLower(page.Host), "xn--") || strings.ContainsFunc(page.Host, isForeign)
}
