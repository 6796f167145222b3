package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"mcpry/internal/testkit"
)

const initializeLine = `{"jsonrpc":"2.0","id":"first","method":"initialize",` +
	`"params":{"protocolVersion":"2025-11-25"}}` + "\n"

func TestProxyChangesNoMessage(t *testing.T) {
	u := newUser(t)
	call := `{ "method":"tools/call", "id":9007199254740993, "jsonrpc":"2.0", "odd":1.50, "params":{"name":"mixed"} }`
	direct := u.Command(awkwardProgram, "unlogged")
	direct.Stdin = strings.NewReader(initializeLine + call + "\n")
	u.Pipe(initializeLine+call+"\r\n", "serve", awkwardWith("banner")).
		Prints(u.StartCommand(direct).Wait().Stdout).Err("Listening on stdio!")
	requireReceived(t, u, call, 1)
	u.Pipe("not json\n", "serve", awkwardProgram).Exit(0).Out(`"id":null`, "-32700")
	u.Pipe(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"crash"}}`, "serve", awkwardProgram).
		Exit(3).Out(`"id":1`, "exited with status 9").Err("out of cheese")
}

func TestProxyHidesTools(t *testing.T) {
	u := newUser(t)
	proxy := "mcpry serve " + awkwardProgram + " --hide 'e*' --hide crash"
	u.Run("tools", proxy).Exit(0).Out("lookahead").Lacks("echo", "crash")
	for _, params := range []string{
		`{"name":"echo"}`, `{"name":"echo","name":"count"}`, `{"name":"count","Name":"echo"}`, `{"name":["echo"]}`,
	} {
		u.Run("raw", proxy, "tools/call", params).Exit(1).Out("Unknown tool")
	}
	requireReceived(t, u, `"tools/call"`, 0)
	u.Run("call", proxy, "count").Prints("1\n")
}

func TestProxyOverHTTP(t *testing.T) {
	t.Parallel()
	for _, era := range []string{"stateless", "stateful"} {
		t.Run(era, func(t *testing.T) {
			u := newUser(t)
			url := u.Start("serve", awkwardWith(era), "--http", "0").URL()
			// Each session has a server of its own, which keeps its state between calls. Stateless clients share one.
			second, servers, inScript := "1\n", 2, "1\n2\n"
			if era == "stateless" {
				second, servers, inScript = "2\n", 1, "3\n4\n"
			}
			u.Run("call", url, "count").Prints("1\n")
			u.Run("call", url, "count").Prints(second)
			if started := len(strings.Fields(u.Read("pids"))); started != servers {
				t.Errorf("two clients started %d servers", started)
			}
			u.Pipe("count\ncount\n", url).Exit(0).Out(inScript)
			u.Run("call", url, "progress", "steps=2", "-v").Prints("finished\n").Err("notifications/progress")
			if era == "stateful" {
				u.Run("call", url, "ask", "--answer", "name=Ada").Exit(0).Out("Ada")
			}
			u.Run("call", url, "crash").Exit(1).Err("exited with status 9")
			u.Run("call", url, "count").Prints("1\n")
			// A stdio-only host reaches the HTTP server through a second proxy.
			u.Run("call", "mcpry serve "+url, "echo", "region=x").Prints(`{"region":"x"}` + "\n")
		})
	}
}

func TestProxyGuards(t *testing.T) {
	u := newUser(t)
	u.Run("serve", "demo", "--http", "0.0.0.0:0").Exit(2).Err("--token")
	open := u.Start("serve", awkwardProgram, "--http", "0").URL()
	locked := u.Start("serve", awkwardProgram, "--http", "0", "--token", "sesame").URL()
	const list = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	const statelessList = `{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}`
	for _, c := range []struct {
		url, body, header, value string
		want                     int
	}{
		{open, initializeLine, "Origin", "http://localhost:6274", http.StatusOK},
		{open, initializeLine, "Origin", "https://evil.example", http.StatusForbidden},
		{open, initializeLine, "Origin", "null", http.StatusForbidden},
		{open, initializeLine, "Host", "evil.example", http.StatusForbidden},
		{open, initializeLine, "Content-Type", "text/plain", http.StatusUnsupportedMediaType},
		{open, "{", "X", "", http.StatusBadRequest},
		{open, list, "X", "", http.StatusBadRequest},
		{open, list, "Mcp-Session-Id", "guess", http.StatusNotFound},
		{open, statelessList, "Mcp-Protocol-Version", "2026-07-28", http.StatusBadRequest},
		{locked, initializeLine, "X", "", http.StatusUnauthorized},
		{locked, initializeLine, "Authorization", "Bearer wrong", http.StatusUnauthorized},
		{locked, initializeLine, "Authorization", "Bearer sesame", http.StatusOK},
	} {
		request, _ := http.NewRequest(http.MethodPost, c.url, strings.NewReader(c.body))
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set(c.header, c.value)
		if c.header == "Host" {
			request.Host = c.value
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if response.StatusCode != c.want {
			t.Errorf("%s: %s gave %d, want %d: %s", c.header, c.value, response.StatusCode, c.want, body)
		}
	}
}

func TestProxyPassesTheProgressOfATask(t *testing.T) {
	u := newUser(t)
	u.Start("call", u.Start("serve", awkwardProgram, "--http", "0").URL(), "job", "kind=reports", "-v").Await("halfway")
}

// A server does not answer a cancelled request, so nothing else would end its response.
func TestProxyEndsTheResponseOfACancelledRequest(t *testing.T) {
	u := newUser(t)
	url := u.Start("serve", awkwardProgram, "--http", "0").URL()
	var session string
	post := func(body string) (string, error) {
		request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Mcp-Session-Id": {session}}
		response, err := (&http.Client{Timeout: testkit.Patience}).Do(request)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		_, err = io.ReadAll(response.Body)
		return response.Header.Get("Mcp-Session-Id"), err
	}
	session, _ = post(initializeLine)
	ended := make(chan error, 1)
	go func() {
		_, err := post(`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"hang"}}`)
		ended <- err
	}()
	testkit.Eventually(func() bool { return strings.Contains(u.Read("received.jsonl"), `"hang"`) })
	_, err := post(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`)
	if err := errors.Join(err, <-ended); err != nil {
		t.Error(err)
	}
}

func TestStatelessClientsShareOneServerAndNoReply(t *testing.T) {
	u := newUser(t)
	url := u.Start("serve", awkwardWith("stateless"), "--http", "0").URL()
	var clients []*testkit.Process
	for i := range 20 { // each numbers its requests and tokens from 1
		clients = append(clients, u.Start("call", url, "progress", "steps=3", fmt.Sprintf("tag=-%d-", i), "-v"))
	}
	for i, p := range clients {
		r := p.Wait().Prints(fmt.Sprintf("finished-%d-\n", i))
		all := strings.Count(r.Stderr, "notifications/progress")
		if own := strings.Count(r.Stderr, fmt.Sprintf(`"message":"-%d-"`, i)); all != 3 || own != 3 {
			t.Errorf("client %d saw %d reports, %d of them its own", i, all, own)
		}
	}
	if started := len(strings.Fields(u.Read("pids"))); started != 1 {
		t.Errorf("%d servers were started", started)
	}

	hanging := u.Start("call", url, "hang")
	testkit.Eventually(func() bool { return strings.Contains(u.Read("received.jsonl"), `"hang"`) })
	hanging.Signal(os.Kill)
	if !testkit.Eventually(func() bool { return strings.Contains(u.Read("received.jsonl"), "/cancelled") }) {
		t.Error("the call of a client that hung up was not cancelled")
	}
}

func TestProxyConnectsAgainWhenItsStreamDrops(t *testing.T) {
	u := newUser(t)
	events, drop := make(chan string, 16), make(chan struct{})
	w := newWeb(t, func(c webCall) {
		if c.method != "GET" {
			c.WriteHeader(http.StatusAccepted)
			if c.message.Get("params.name").Str == "hang" {
				drop <- struct{}{}
			} else if answer := c.answer(); answer != "" {
				events <- answer
			}
			return
		}
		c.stream("event: endpoint\ndata: /messages\n\n")
		for {
			select {
			case event := <-events:
				c.stream("data: " + event + "\n\n")
			case <-drop:
				return
			case <-c.request.Context().Done():
				return
			}
		}
	})
	u.Pipe("hang\necho note=back\n", "repl", "mcpry serve --transport sse "+w.URL).Out(`{"note":"back"}`).
		Err("closed its event stream")
	for _, method := range []string{"GET", "initialize", "notifications/initialized", "tools/call"} {
		if got := len(w.headers(method)); got != 2 {
			t.Errorf("the server got %s %d times, want once on each connection", method, got)
		}
	}
}
