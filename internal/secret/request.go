package secret

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"mcpry/internal/sys/lazy"
)

// openHeaders are those whose values are known to be safe to show. A user's header may be a credential under
// any name.
var openHeaders = []string{"Accept", "Allow", "Cache-Control", "Connection", "Content-Encoding", "Content-Length",
	"Content-Type", "Date", "Last-Event-Id", "Mcp-Method", "Mcp-Name", "Mcp-Protocol-Version", "Origin",
	"Retry-After", "Server", "User-Agent", "Vary", "Www-Authenticate"}

func isOpenHeader(name string) bool {
	return slices.Contains(openHeaders, name) || strings.HasPrefix(name, "Mcp-Param-")
}

// MaskHeader returns the value of a header as a log may show it.
func MaskHeader(name string, values []string) string {
	if !isOpenHeader(name) {
		return Masked
	}
	return Mask(strings.Join(values, ", "))
}

// MaskEchoes is Mask for the page that refuses a request. Such a page tends to repeat the credential that it
// did not like, so all that could be one in the request counts as secret, however plain it looks.
func MaskEchoes(page string, request *http.Request) string {
	_, password, _ := request.BasicAuth()
	Add(password)
	for name, values := range request.Header {
		if value := strings.Join(values, ", "); !isOpenHeader(name) {
			Add(value[strings.LastIndexByte(value, ' ')+1:]) // less a scheme such as Bearer
		}
	}
	for _, cookie := range request.Cookies() {
		Add(cookie.Value)
	}
	for pair := range strings.SplitSeq(request.URL.RawQuery, "&") {
		value := pair[strings.IndexByte(pair, '=')+1:]
		plain, _ := url.QueryUnescape(value)
		Add(value, plain)
	}
	return Mask(page)
}

var reference = lazy.Regexp(`\$\{[^{}]*\}`)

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
