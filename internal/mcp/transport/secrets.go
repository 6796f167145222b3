package transport

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/secret"
)

// openHeaders are those whose values are known to be safe to show. A user's
// header may be a credential under any name.
var openHeaders = []string{"Accept", "Allow", "Cache-Control", "Connection", "Content-Length", "Content-Type", "Date",
	"Last-Event-Id", "Origin", "Retry-After", "Server", "User-Agent", "Vary", "Www-Authenticate",
	mcp.HeaderMethod, mcp.HeaderName, mcp.HeaderRevision}

func isOpen(header string) bool {
	return slices.Contains(openHeaders, header) || strings.HasPrefix(header, mcp.HeaderParamPrefix)
}

// MaskEchoes hides what an error page repeats of its request's credentials.
func MaskEchoes(page string, request *http.Request) string {
	_, password, _ := request.BasicAuth()
	secrets := []string{password}
	for name, values := range request.Header {
		if value := strings.Join(values, ", "); !isOpen(name) {
			secrets = append(secrets, value[strings.LastIndexByte(value, ' ')+1:]) // less a scheme such as Bearer
		}
	}
	for pair := range strings.SplitSeq(request.URL.RawQuery, "&") {
		value := pair[strings.IndexByte(pair, '=')+1:]
		plain, _ := url.QueryUnescape(value)
		secrets = append(secrets, value, plain)
	}
	secret.Add(secrets...)
	return secret.Mask(page)
}

func showHeader(header http.Header) string {
	var shown strings.Builder
	for _, name := range slices.Sorted(maps.Keys(header)) {
		value := secret.Masked
		if isOpen(name) {
			value = strings.Join(header[name], ", ")
		}
		fmt.Fprintf(&shown, "\n  %s: %s", name, value)
	}
	return shown.String()
}
