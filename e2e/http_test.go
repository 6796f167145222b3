package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"mcpry/internal/testkit"
)

// webCall is one request to an awkward HTTP server.
type webCall struct {
	http.ResponseWriter
	request *http.Request
	message gjson.Result
	method  string // the MCP method, or else the HTTP one
	quirks  []string
}

// answer returns what the awkward server says to the message.
func (c webCall) answer() string {
	var out bytes.Buffer
	(&awkward{quirks: c.quirks, out: &out}).handle(c.message)
	return strings.TrimSpace(out.String())
}

func (c webCall) usual() {
	switch answer := c.answer(); {
	case c.request.Method != http.MethodPost:
		c.WriteHeader(http.StatusMethodNotAllowed)
	case answer == "":
		c.WriteHeader(http.StatusAccepted)
	default:
		c.Header().Set("Content-Type", "application/json; charset=utf-8")
		fmt.Fprint(c, answer)
	}
}

func (c webCall) stream(text string) {
	c.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(c, text)
	c.ResponseWriter.(http.Flusher).Flush()
}

// web is an HTTP server that notes its requests.
type web struct {
	URL     string
	handler http.Handler
	mu      sync.Mutex
	log     []webCall
}

func newWeb(t *testing.T, handle func(webCall), quirks ...string) *web {
	w := new(web)
	w.handler = http.HandlerFunc(func(response http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		c := webCall{response, r, gjson.ParseBytes(body), r.Method, quirks}
		if method := c.message.Get("method").Str; method != "" {
			c.method = method
		}
		w.mu.Lock()
		w.log = append(w.log, c)
		w.mu.Unlock()
		handle(c)
	})
	server := httptest.NewServer(w.handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	w.URL = server.URL
	return w
}

// headers returns those of each request with this method, or of all for "".
func (w *web) headers(method string) (headers []http.Header) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range w.log {
		if c.method == method || method == "" {
			headers = append(headers, c.request.Header)
		}
	}
	return headers
}

func (w *web) require(t *testing.T, method string, want int) {
	t.Helper()
	if got := len(w.headers(method)); got != want {
		t.Fatalf("the server got %s %d times, want %d", method, got, want)
	}
}

func TestExpiredSessionIsRenewedOnce(t *testing.T) {
	u := newUser(t)
	forgetful := func(calls int64, status int, words string) *web {
		var sessions, refused atomic.Int64
		return newWeb(t, func(c webCall) {
			switch {
			case c.method == "initialize":
				c.Header().Set("Mcp-Session-Id", fmt.Sprint("s", sessions.Add(1)))
			case c.method == "tools/call" && refused.Add(1) <= calls:
				c.WriteHeader(status)
				fmt.Fprintf(c, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":%q}}`, words)
				return
			}
			c.usual()
		})
	}
	u.Run("call", forgetful(1, http.StatusBadRequest, "Bad Request: No valid session ID provided").URL, "echo").
		Prints("{}\n")
	u.Run("call", forgetful(1, http.StatusBadRequest, "upstream: No valid session ID provided").URL, "echo").Exit(1).
		Err("upstream")
	once := forgetful(1, http.StatusNotFound, "")
	u.Run("call", once.URL, "echo").Prints("{}\n").Err("state is lost")
	once.require(t, "initialize", 2)
	once.require(t, "DELETE", 1)
	h := once.headers("tools/call")[1]
	if h.Get("Mcp-Session-Id") != "s2" || h.Get("Mcp-Protocol-Version") != "2025-11-25" {
		t.Errorf("the second call had the headers %v", h)
	}
	always := forgetful(99, http.StatusNotFound, "")
	u.Run("call", always.URL, "echo").Exit(3).Err("404")
	always.require(t, "initialize", 2)
}

func TestStreamThatCannotBeResumedKeepsItsSession(t *testing.T) {
	var streams atomic.Int64
	w := newWeb(t, func(c webCall) {
		switch {
		case c.method == "initialize":
			c.Header().Set("Mcp-Session-Id", "s")
		case c.request.Header.Get("Last-Event-ID") != "":
			http.Error(c, "stream replay unsupported", http.StatusBadRequest)
			return
		case c.method == "GET" && streams.Add(1) == 1:
			c.stream("id: 1\nretry: 10\ndata:\n\n")
			time.Sleep(1100 * time.Millisecond) // long enough to count as a stream that works
			return
		case c.method == "GET":
			c.stream(`data: {"jsonrpc":"2.0","method":"notifications/tools/list_changed"}` + "\n\n")
			return
		}
		c.usual()
	})
	newUser(t).Start("watch", w.URL).Await("the list of tools changed")
	w.require(t, "initialize", 1)
}

func TestStandingStreamIsOptional(t *testing.T) {
	u := newUser(t)
	for _, onGet := range []func(webCall){
		func(c webCall) { c.WriteHeader(http.StatusInternalServerError) },
		func(c webCall) { <-c.request.Context().Done() },
		func(webCall) { panic(http.ErrAbortHandler) },
	} {
		w := newWeb(t, func(c webCall) {
			if c.method == "GET" {
				onGet(c)
			} else {
				c.usual()
			}
		})
		u.Run("call", w.URL, "echo").Prints("{}\n").Lacks("warning")
	}
}

// legacyWeb speaks only HTTP+SSE, and takes messages at poster, which may be itself.
func legacyWeb(t *testing.T, elsewhere bool) (front, poster *web) {
	events := make(chan string, 16)
	post := func(c webCall) {
		events <- c.answer()
		c.WriteHeader(http.StatusAccepted)
	}
	endpoint := "/messages?session=1"
	poster = newWeb(t, post)
	if elsewhere {
		endpoint = poster.URL + endpoint
	}
	front = newWeb(t, func(c webCall) {
		switch {
		case c.request.URL.Path == "/messages":
			post(c)
		case c.method != "GET":
			http.Error(c, "Cannot POST", http.StatusNotFound)
		default:
			for c.stream(": hello\r\nevent: endpoint\r\ndata: " + endpoint + "\r\n\r\n"); ; {
				select {
				case event := <-events:
					c.stream("event: message\ndata: " + event + "\n\n")
				case <-c.request.Context().Done():
					return
				}
			}
		}
	})
	return front, poster
}

func TestFallsBackToSSE(t *testing.T) {
	u := newUser(t)
	w, _ := legacyWeb(t, false)
	u.Run("call", w.URL, "echo", "id=1").Prints(`{"id":1}` + "\n")
	u.Run("tools", w.URL, "--transport", "http").Exit(3).Err("404", "Cannot POST")
	w, _ = legacyWeb(t, false)
	u.Run("call", w.URL, "echo", "--transport", "sse").Prints("{}\n")
}

func TestReplyThatIsNotMCP(t *testing.T) {
	u := newUser(t)
	for _, status := range []int{http.StatusOK, http.StatusNotFound, http.StatusBadGateway} {
		w := newWeb(t, func(c webCall) {
			c.Header().Set("Content-Type", "text/html")
			c.WriteHeader(status)
			fmt.Fprint(c, "<html>Welcome to nginx", strings.Repeat(" padding", 1000))
		})
		u.Run("tools", w.URL+"/?key=hunter2").Exit(3).Err(fmt.Sprint(status), "text/html", "<html>Welcome").
			Lacks("hunter2")
	}
}

func TestCredentialsStayWithTheirOrigin(t *testing.T) {
	u := newUser(t)
	other := newWeb(t, webCall.usual)
	redirecting := newWeb(t, func(c webCall) { http.Redirect(c, c.request, other.URL, http.StatusTemporaryRedirect) })
	legacy, poster := legacyWeb(t, true)
	for front, back := range map[*web]*web{redirecting: other, legacy: poster} {
		u.Run("call", front.URL+"/?key=hunter2", "echo", "-H", "Authorization: Bearer hunter2",
			"-H", "X-Tenant: hunter2", "--trace", "--record", "t.jsonl").
			Prints("{}\n").Err("X-Tenant: ***").Lacks("hunter2")
		back.require(t, "tools/call", 1)
		if sent := fmt.Sprint(back.headers("")); strings.Contains(sent, "hunter2") {
			t.Errorf("the other origin got %s", sent)
		}
		if h := front.headers("")[0]; h.Get("X-Tenant") != "hunter2" {
			t.Errorf("the server itself got %v", h)
		}
	}
	if strings.Contains(u.Read("t.jsonl"), "hunter2") {
		t.Error("the recording holds a credential")
	}
	u.Run("tools", other.URL, "-H", "X-A: b\r\nX-Injected: hunter2").Exit(2).Lacks("hunter2")
}

func TestBrokenStream(t *testing.T) {
	u := newUser(t)
	var lists, reads atomic.Int64
	w := newWeb(t, func(c webCall) {
		switch {
		case c.method == "tools/list" && lists.Add(1) == 1, c.method == "tools/call":
			c.stream(`data: {"jsonrpc":"2.0","id":`)
		case c.method == "resources/read" && reads.Add(1) == 1:
			panic(http.ErrAbortHandler)
		default:
			c.usual()
		}
	}, "stateless")
	u.Run("call", w.URL, "echo").Exit(3).Err("not sent again")
	w.require(t, "tools/list", 2)
	w.require(t, "tools/call", 1)
	u.Run("read", w.URL, "mem://bytes").Prints("\x00\xff\n")
}

func TestStreamIsResumed(t *testing.T) {
	var answer atomic.Value
	w := newWeb(t, func(c webCall) {
		switch {
		case c.method == "tools/call":
			answer.Store(c.answer())
			c.stream("id: e1\nretry: 10\ndata:\n\n")
		case c.request.Header.Get("Last-Event-ID") == "e1":
			c.stream("id: e2\ndata: " + strings.Replace(answer.Load().(string), ",", ",\ndata: ", 1) + "\n\n")
		default:
			c.usual()
		}
	})
	newUser(t).Run("call", w.URL, "echo").Prints("{}\n")
	w.require(t, "tools/call", 1)
}

func TestStatelessHeadersAndCancelling(t *testing.T) {
	u := newUser(t)
	var hungUp atomic.Bool
	w := newWeb(t, func(c webCall) {
		if c.message.Get("params.name").Str != "hang" {
			c.usual()
			return
		}
		<-c.request.Context().Done()
		hungUp.Store(true)
	}, "stateless")
	u.Run("call", w.URL, "echo", "region=Zürich\r\nX: y").Exit(0)
	h := w.headers("tools/call")[0]
	got := fmt.Sprint(h["Mcp-Protocol-Version"], h["Mcp-Method"], h["Mcp-Name"], h["Mcp-Param-Region"])
	if got != "[2026-07-28] [tools/call] [echo] [=?base64?WsO8cmljaA0KWDogeQ==?=]" {
		t.Errorf("the headers were %s", got)
	}
	u.Run("call", w.URL, "hang", "--timeout", "1s").Exit(4)
	if !testkit.Eventually(hungUp.Load) {
		t.Error("the stream was not closed")
	}
	w.require(t, "notifications/cancelled", 0)
}

func TestDemoOverHTTP(t *testing.T) {
	inBothEras(t, func(_ *testing.T, u *testkit.User, demo func(string, ...string) []string) {
		args := demo("call", "ask_name", "--answer", "name=Ada")
		args[1] = u.Start("serve", "demo", "--http", "127.0.0.1:0").URL()
		u.Run(args...).Prints("Hello, Ada!\n")
	})
}

func TestCredentialsThatAnErrorPageRepeatsAreMasked(t *testing.T) {
	u := newUser(t)
	for _, status := range []int{http.StatusBadGateway, http.StatusUnauthorized} {
		w := newWeb(t, func(c webCall) {
			_, password, _ := c.request.BasicAuth()
			_, token, _ := strings.Cut(c.request.Header.Get("Authorization"), " ")
			http.Error(c, fmt.Sprintln("refused", c.request.URL, c.request.Header.Get("X-Tenant"), token, password),
				status)
		})
		url := w.URL + "/?k=sesame%2Foil"
		u.Run("tools", url, "-H", "X-Tenant: sesame-seeds", "-H", "Authorization: Bearer sesame-street").Exit(3).
			Err("refused").Lacks("sesame")
		u.Run("tools", url, "-H", "X-Tenant: sesame-seeds").Exit(3).Lacks("sesame")
		u.Run("tools", strings.Replace(url, "//", "//me:sesame-bun@", 1), "--trace").Exit(3).Err("refused").
			Lacks("sesame", "bWU6c2VzYW1l")
	}
}

func TestUserInformationStaysWithItsOrigin(t *testing.T) {
	u := newUser(t)
	other := newWeb(t, webCall.usual)
	first := newWeb(t, func(c webCall) {
		target := map[string]string{"/": "http://" + c.request.Host + "/moved", "/moved": other.URL}[c.request.URL.Path]
		http.Redirect(c, c.request, target, http.StatusTemporaryRedirect)
	})
	u.Run("call", strings.Replace(first.URL, "//", "//me:secret@", 1), "echo").Prints("{}\n")
	for w, want := range map[*web]string{first: "Basic bWU6c2VjcmV0", other: ""} {
		for _, header := range w.headers("") {
			if got := header.Get("Authorization"); got != want {
				t.Errorf("%s got the credential %q, want %q", w.URL, got, want)
			}
		}
	}
}
