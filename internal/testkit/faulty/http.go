package faulty

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// URL serves Streamable HTTP on loopback until the test ends.
func (s *Server) URL(t testing.TB) string {
	server := httptest.NewUnstartedServer(s)
	server.Listener = spyListener{server.Listener}
	server.Config.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, spyKey{}, conn)
	}
	server.Start()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL + "/mcp"
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	parsed, _ := rawjson.ParseBytes(body)
	m, _ := jsonrpc.FromJSON(parsed)
	if m.Method == mcp.MethodCallTool {
		s.mu.Lock()
		s.called = append(s.called, m.Params.Get("name").Text())
		s.mu.Unlock()
	}
	refusal, occasion := s.judgeRequest(r, m)
	lines := strings.Split(refusal, "\n")
	if answer, ok := s.given(occasion); ok || refusal == "" {
		lines = s.say(m, occasion)
		if answer == usual && r.Method != http.MethodPost {
			lines = []string{"HTTP 200"}
		}
	} else if len(lines) > 1 {
		lines[1] = s.complete(m, rawjson.MustParse(lines[1])).Raw()
	}
	if m.Method == mcp.MethodInitialize && !s.Stateless {
		prefix, _ := s.given("the session id")
		w.Header().Set(mcp.HeaderSession, fmt.Sprint(strings.Replace(prefix, usual, "session", 1), s.opened.Add(1)))
	}
	s.respond(w, r, m, lines)
}

// judgeRequest applies the rules of HTTP. It returns no refusal for a request that keeps them.
func (s *Server) judgeRequest(r *http.Request, m *jsonrpc.Message) (refusal, occasion string) {
	origin := r.Header.Get("Origin")
	session := r.Header.Get(mcp.HeaderSession)
	revision := r.Header.Get(mcp.HeaderRevision)
	_, ended := s.ended.Load(session)
	switch isLocal := strings.HasPrefix(r.Host, "127.0.0.1:"); {
	case !isLocal:
		return "HTTP 403", "a foreign Host"
	case origin != "" && origin != "http://"+r.Host:
		return "HTTP 403", "a foreign Origin"
	case origin != "":
		return "", "its own Origin"
	case r.Method == http.MethodGet:
		return "HTTP 405", "GET"
	case r.Method == http.MethodDelete:
		if s.On != "DELETE" {
			s.ended.Store(session, true)
		}
		return "HTTP 204", "DELETE"
	case s.Stateless:
		return s.judgeMirrors(r, m)
	case ended:
		return "HTTP 404", "an ended session"
	case revision != "" && revision != string(s.revision()):
		return "HTTP 400", "an unknown MCP-Protocol-Version"
	}
	return "", ""
}

func (s *Server) judgeMirrors(r *http.Request, m *jsonrpc.Message) (refusal, occasion string) {
	mirrors := [][2]string{
		{"Mcp-Method", m.Method},
		{"MCP-Protocol-Version", m.Params.Get("_meta", mcp.MetaRevision).Text()},
		{"Mcp-Name", mcp.Subject(m.Method, m.Params)},
	}
	if word := m.Params.Get("arguments", "word"); word.IsString() && s.On != "a parameter" {
		mirrors = append(mirrors, [2]string{"Mcp-Param-Word", word.Text()})
	}
	mismatch := "HTTP 400\n" + failure(mcp.CodeHeaderMismatch, "{}")
	for _, mirror := range mirrors {
		switch name, want, got := mirror[0], mirror[1], r.Header.Get(mirror[0]); {
		case want == "" || got == mcp.HeaderValue(want):
		case got == mcp.EncodedHeaderValue(want):
			return "", "an " + name + " in base64"
		case got == "":
			return mismatch, "a missing " + name
		case strings.EqualFold(got, want):
			return mismatch, "an " + name + " in capitals"
		default:
			return mismatch, "a wrong " + name
		}
	}
	if !strings.Contains(r.Context().Value(spyKey{}).(*spyConn).lastHead(), "\nMcp-Method:") {
		return "", "a header name in other case"
	}
	return "", ""
}

func (s *Server) respond(w http.ResponseWriter, r *http.Request, m *jsonrpc.Message, lines []string) {
	status, media := 0, ""
	if len(lines) > 0 && strings.HasPrefix(lines[0], "HTTP ") {
		words := append(strings.Fields(lines[0]), "")
		status, _ = strconv.Atoi(words[1])
		media, lines = words[2], lines[1:]
	}
	var last *jsonrpc.Message
	if len(lines) > 0 {
		parsed, _ := rawjson.Parse(lines[len(lines)-1])
		last, _ = jsonrpc.FromJSON(parsed)
	}
	switch {
	case len(lines) == 0 && (status != 0 || !m.IsRequest()):
		w.WriteHeader(cmp.Or(status, http.StatusAccepted))
	case len(lines) == 1 && lines[0] == exit:
		panic(http.ErrAbortHandler)
	case len(lines) == 1 && last.IsResponse():
		w.Header().Set("Content-Type", cmp.Or(media, transport.MediaJSON))
		w.WriteHeader(cmp.Or(status, s.statusOf(last)))
		fmt.Fprint(w, lines[0])
	default:
		w.Header().Set("Content-Type", transport.MediaEvents)
		for _, line := range lines {
			fmt.Fprintf(w, "data: %s\n\n", line)
		}
		if last == nil || !last.IsResponse() {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}
	}
}

func (s *Server) statusOf(reply *jsonrpc.Message) int {
	switch code := reply.Error.Get("code").Int(); {
	case !s.Stateless || code == 0 || code == jsonrpc.CodeInternalError:
		return http.StatusOK
	case code == jsonrpc.CodeMethodNotFound:
		return http.StatusNotFound
	}
	return http.StatusBadRequest
}

// The spy keeps the head of a request as it was sent, since net/http respells header names.
type (
	spyKey      struct{}
	spyListener struct{ net.Listener }
	spyConn     struct {
		net.Conn
		mu   sync.Mutex
		head []byte
	}
)

func (l spyListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return &spyConn{Conn: conn}, err
}

func (c *spyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	if bytes.Contains(p[:n], []byte(" HTTP/1.1\r\n")) {
		c.head = bytes.Clone(p[:n])
	}
	return n, err
}

func (c *spyConn) lastHead() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return string(c.head)
}
