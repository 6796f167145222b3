package transport

import (
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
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

// headerState mirrors a stateless request's body into its headers.
type headerState struct {
	params   sync.Map               // tool name to []mcp.HeaderParam
	revision atomic.Pointer[string] // of the last request that succeeded, for notifications
}

func isStateless(m *jsonrpc.Message) bool { return mcp.RevisionOf(m.Params) != "" }

func (h *headerState) learn(request, reply *jsonrpc.Message) {
	if request.Method != mcp.MethodDiscover && request.Method != mcp.MethodListTools {
		return
	}
	revision := string(mcp.RevisionOf(request.Params))
	if revision == "" {
		return
	}
	if reply.Result.Get("supportedVersions").Exists() {
		h.revision.Store(&revision)
	}
	for entry := range reply.Result.Get(mcp.Tools.Field).Items() {
		tool := mcp.Tools.Item(entry)
		if params, _ := tool.HeaderParams(); params != nil {
			h.params.Store(tool.ID, params)
		} else {
			h.params.Delete(tool.ID)
		}
	}
}

func (h *headerState) mirror(m *jsonrpc.Message, header http.Header) {
	if !isStateless(m) {
		if known := h.revision.Load(); known != nil && m.IsNotification() && header[mcp.HeaderRevision] == nil {
			header.Set(mcp.HeaderRevision, *known)
			header.Set(mcp.HeaderMethod, mcp.HeaderValue(m.Method))
		}
		return
	}
	for name, value := range mcp.MirroredHeaders(m.Method, m.Params) {
		header[name] = []string{mcp.HeaderValue(value)}
	}
	params, ok := h.params.Load(m.Params.Get("name").Text())
	if !ok || m.Method != mcp.MethodCallTool {
		return
	}
	for _, param := range params.([]mcp.HeaderParam) {
		value := m.Params.Get("arguments").Get(param.Path...)
		text := value.Text()
		if value.Kind() == rawjson.KindNumber && value.Float() == float64(value.Int()) {
			text = strconv.FormatInt(value.Int(), 10) // 1e3 and 5.0 are integers too
		}
		if value.IsSet() {
			header.Set(mcp.HeaderParamPrefix+param.Name, mcp.HeaderValue(text))
		}
	}
}
