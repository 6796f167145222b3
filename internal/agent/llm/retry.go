package llm

import (
	"errors"
	"net/http"
	"regexp"
	"time"
)

const (
	maxRetries  = 3
	firstWait   = 500 * time.Millisecond // doubles with each retry
	longestWait = time.Minute            // a server that asks for more is not waited for
)

// retryWait returns how long to wait before the same request is sent again, if that is worth doing.
func retryWait(err error, retries int) (_ time.Duration, mayPass bool) {
	wait := firstWait << retries
	mayPass = isBroken(err)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		mayPass = refusal.mayPass()
		if refusal.wait >= 0 {
			wait = refusal.wait
		}
	}
	return wait, mayPass && retries < maxRetries && wait <= longestWait
}

// mayPass reports whether the same request may succeed later. Local servers
// answer 500 to requests that never will, and OpenAI 429 to an empty account.
func (r *Refusal) mayPass() bool {
	switch {
	case r.shouldRetry == "true" || r.shouldRetry == "false":
		return r.shouldRetry == "true"
	case r.Overflow || r.BadSchema || r.Tool != "" || r.says(`insufficient_quota|`+lacksTools):
		return false
	}
	switch r.Status {
	case 0:
		return r.says(`overloaded|rate.limit|server_error|api_error`)
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	}
	return r.Status >= http.StatusInternalServerError && r.Status != http.StatusNotImplemented
}

// askedWait returns the wait that a server asks for, in any of the ways in use, and -1 where it asks for none.
func askedWait(header http.Header, body string) time.Duration {
	spellings := []string{header.Get("Retry-After-Ms") + "ms", header.Get("Retry-After") + "s"}
	// Gemini says it in the body, which a gateway may pass on inside a string.
	if match := regexp.MustCompile(`retryDelay[\\":\s]+([\d.]+s)`).FindStringSubmatch(body); match != nil {
		spellings = append(spellings, match[1])
	}
	for _, spelling := range spellings {
		if wait, err := time.ParseDuration(spelling); err == nil {
			return wait
		}
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(date), 0)
	}
	return -1
}
