package check

import (
	"net/http"
)

// isIncidental reports whether a status comes of a rate limit or a gateway, whatever the request.
func isIncidental(status int) bool {
	return status == http.StatusTooManyRequests ||
		http.StatusBadGateway <= status && status <= http.StatusGatewayTimeout
}

// incidentalBodyDropper drops the body of an incidental refusal. One in the form of a JSON-RPC
// error would reach the rules as the server's reply.
type incidentalBodyDropper struct{ next http.RoundTripper }

func (d incidentalBodyDropper) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := d.next.RoundTrip(request)
	if err == nil && isIncidental(response.StatusCode) {
		_ = response.Body.Close()
		response.Body, response.ContentLength = http.NoBody, 0
	}
	return response, err
}

func (d incidentalBodyDropper) CloseIdleConnections() {
	(&http.Client{Transport: d.next}).CloseIdleConnections()
}
