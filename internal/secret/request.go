package secret

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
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
