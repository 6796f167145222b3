package site

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

func serve(t *testing.T) *Site {
	t.Helper()
	s, err := Listen(0)
	if err != nil {
		t.Fatal(err)
	}
	s.HandleFunc("/hello", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") })
	go func() { _ = s.Serve(t.Context()) }()
	return s
}

func send(t *testing.T, method, address, host, origin string) (header http.Header, answered bool) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Host = host
	request.Header.Set("Origin", origin)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if string(body) != "hello" && strings.Contains(string(body), strings.Split(request.URL.Path, "/")[1]+"/") {
		t.Errorf("a refusal repeats the address: %s", body)
	}
	return response.Header, string(body) == "hello"
}

func TestOnlyItsOwnPagesGetIn(t *testing.T) {
	s, other := serve(t), serve(t)
	hello := s.URL("/hello")
	for _, c := range []struct {
		name, address, host, origin string
		want                        bool
	}{
		{"a typed address", hello, "", "", true},
		{"its own page", hello, "", s.Origin(), true},
		{"a forwarded port", hello, "localhost:9", "http://localhost:9", true},
		{"no token", s.Origin() + "/hello", "", "", false},
		{"another run's token", s.Origin() + other.Path("/hello"), "", "", false},
		{"a name that was pointed here", hello, "rebound.example", "http://rebound.example", false},
		{"another port's page", hello, "", other.Origin(), false},
		{"a sandboxed frame", hello, "", "null", false},
	} {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			header, answered := send(t, method, c.address, c.host, c.origin)
			if answered != c.want {
				t.Errorf("%s from %s: answered is %v", method, c.name, answered)
			}
			isStrict := strings.HasPrefix(header.Get("Content-Security-Policy"), "default-src 'none';")
			if !isStrict || header.Get("Referrer-Policy") != "no-referrer" || header.Get("Set-Cookie") != "" {
				t.Errorf("%s from %s: the headers are %v", method, c.name, header)
			}
		}
	}
}

func TestATicketWorksOnce(t *testing.T) {
	s := serve(t)
	s.tickets.Store("/ticket", s.Path("/hello"))
	for i, want := range []bool{true, false} {
		if _, answered := send(t, http.MethodGet, s.Origin()+"/ticket", "", ""); answered != want {
			t.Errorf("use %d: answered is %v", i+1, answered)
		}
	}
}
