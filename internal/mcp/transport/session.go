package transport

import (
	"net/http"
	"sync"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
)

// sessionState is the HTTP session of the revisions that have initialize.
type sessionState struct {
	renewing sync.Mutex

	mu       sync.Mutex
	id       string
	issuer   string // the origin that gave the id
	revision string
	setup    mcp.Setup // what a new session must be told again
}

func (s *sessionState) begin(response *http.Response) {
	if response.StatusCode >= http.StatusMultipleChoices {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.id = response.Header.Get(mcp.HeaderSession)
	s.issuer = Origin(response.Request.URL)
}

func (s *sessionState) current() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.id
}

func (s *sessionState) learn(request, reply *jsonrpc.Message) {
	if request.Method == mcp.MethodInitialize {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.revision = reply.Result.Get("protocolVersion").Text()
	}
}

func (s *sessionState) remember(m *jsonrpc.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setup = s.setup.With(m)
}

func (s *sessionState) identify(header http.Header) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.id != "" {
		header[mcp.HeaderSession] = []string{s.id}
	}
	if mcp.IsHeaderToken(s.revision) {
		header[mcp.HeaderRevision] = []string{s.revision}
	}
}

// restrict keeps the session's id from a redirect to anyone but its issuer.
func (s *sessionState) restrict(request *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if Origin(request.URL) != s.issuer {
		request.Header.Del(mcp.HeaderSession)
	}
}
