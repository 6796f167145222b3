package transport

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"sync"
	"sync/atomic"
)

// cookieJars keeps the cookies of one connection, such as those by which a load balancer finds its session.
// Each origin has a jar of its own, since one jar would share cookies among ports and among sibling hosts.
type cookieJars struct {
	inUse    atomic.Bool
	byOrigin sync.Map // to *cookiejar.Jar
}

func (j *cookieJars) of(u *url.URL) *cookiejar.Jar {
	empty, _ := cookiejar.New(nil) // it never fails
	jar, _ := j.byOrigin.LoadOrStore(Origin(u), empty)
	return jar.(*cookiejar.Jar)
}

func (j *cookieJars) keep(from *url.URL, response *http.Response) {
	if cookies := response.Cookies(); len(cookies) > 0 {
		j.of(from).SetCookies(from, cookies)
		j.inUse.Store(true)
	}
}

// addTo returns the request with its origin's cookies. One that the user gave by hand wins.
func (j *cookieJars) addTo(request *http.Request) *http.Request {
	if !j.inUse.Load() {
		return request
	}
	withCookies := request.Clone(request.Context())
	for _, cookie := range j.of(request.URL).Cookies(request.URL) {
		if len(request.CookiesNamed(cookie.Name)) == 0 {
			withCookies.AddCookie(cookie)
		}
	}
	return withCookies
}
