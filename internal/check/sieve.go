package check

import (
	"net/http"
)

// isIncidental reports whether a status comes of a rate limit or a gateway, whatever the request.
func isIncidental(status int) bool {
	return status == http.StatusTooManyRequests || http.StatusBadGateway <= status && status <= http.StatusGatewayTimeout
}

// sieve drops the body of an incidental refusal. One in the form of a JSON-RPC
// error would reach the rules as the server's reply.
type sieve struct{ next http.RoundTripper }

func (s sieve) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.next.RoundTrip(request)
	if err == nil && isIncidental(response.StatusCode) {
		_ = response.Body.Close()
		response.Body, response.ContentLength = http.NoBody, 0
	}
	return response, err
}

func (s sieve) CloseIdleConnections() { (&http.Client{Transport: s.next}).CloseIdleConnections() }
