// Package fakemodel is an instant model on loopback that speaks all three APIs.
// Like the real ones, it answers 400 to an invalid request or history, and that fails the test.
//
// A test gives Start a script, which maps each Request to a Reply in terms common to the APIs; Calling and
// InOrder make the usual ones. It shares no code with the client that it tests.
package fakemodel

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcpry/internal/rawjson"
)

// APIs lists the values of --api.
var APIs = []string{"chat", "responses", "anthropic"}

// Name is the one model that a Model lists unless told otherwise.
const Name = "fake-model"

// Request is what a client sent, in terms common to the APIs.
type Request struct {
	API      string
	Header   http.Header
	Body     rawjson.Value
	System   string
	Tools    []Tool
	Messages []Message
}

// Tool is a tool on offer.
type Tool struct {
	Name, Description string
	Schema            rawjson.Value
}

// Message is a user's or the assistant's message, or with the role "tool" one result.
type Message struct {
	Role, Text string
	Media      int // images and files
	Calls      []Call
	CallID     string // of a result
	IsError    bool   // of a result, where the API can say so
}

// Call is a call of a tool. In a Reply, an empty ID is filled in.
type Call struct{ ID, Name, Arguments string }

// Reply is what the model does with a valid request.
type Reply struct {
	Text   string
	Calls  []Call
	Think  bool // reason first; later requests must then carry the reasoning back
	CutOff bool
	Tokens int // the input tokens to report, in place of the true number
	// Raw answers in place of all the above.
	Raw http.HandlerFunc
}

// Model is a fake model. Set its fields before Start.
type Model struct {
	Script  func(Request) Reply
	Key     string            // required, if set
	Context int               // a larger request is refused, if set
	Pages   map[string]string // JSON to answer GET with, by path
	// Refuse, if set, gives a server's own complaint about a request's body, or "" for none.
	Refuse func(body string) string
	// URL is the base URL, once started.
	URL string

	mu       sync.Mutex
	requests []Request
	rejected []string
	thoughts map[string]bool // the ids of the calls that followed reasoning
}

// Start serves a script until the test ends, and then fails the test if any request was invalid.
func Start(t testing.TB, script func(Request) Reply) *Model { return (&Model{Script: script}).Start(t) }

// Start is the function Start for a Model with more settings.
func (m *Model) Start(t testing.TB) *Model {
	server := httptest.NewServer(m)
	m.URL = server.URL + "/v1"
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		for _, reason := range m.rejected { // Close has waited for every request
			t.Errorf("the model was sent an invalid request: %s", reason)
		}
	})
	return m
}

// Flags returns the flags that make mcpry use this model.
func (m *Model) Flags(api string) []string {
	return []string{"--base-url", m.URL, "--api", api, "--model", Name}
}

// Requests returns the valid requests so far.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	apis := map[string]string{"completions": "chat", "responses": "responses", "messages": "anthropic"}
	api := apis[path.Base(r.URL.Path)]
	key := cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	page, hasPage := m.Pages[r.URL.Path]
	switch {
	case m.Key != "" && key != m.Key:
		Fail(http.StatusUnauthorized, "Incorrect API key provided: "+key)(w, r)
	case r.Method == http.MethodGet && (hasPage || r.URL.Path == "/v1/models"):
		_, _ = io.WriteString(w, cmp.Or(page, `{"object":"list","data":[{"id":"`+Name+`"}]}`))
	case r.Method == http.MethodPost && api != "" && strings.HasPrefix(r.URL.Path, "/v1/"):
		m.complete(w, r, api)
	default:
		http.NotFound(w, r)
	}
}

func (m *Model) complete(w http.ResponseWriter, r *http.Request, api string) {
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	request, number, problem := m.accept(api, r.Header, data)
	if problem != "" {
		Fail(http.StatusBadRequest, problem)(w, r)
		return
	}
	tokens := len(data) / 4
	if m.Context > 0 && tokens > m.Context {
		Fail(http.StatusBadRequest, map[string]string{
			"chat": fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.",
				m.Context, tokens),
			"responses": "Your input exceeds the context window of this model.",
			"anthropic": fmt.Sprintf("prompt is too long: %d tokens > %d maximum", tokens, m.Context),
		}[api])(w, r)
		return
	}
	reply := m.Script(request)
	if reply.Raw == nil {
		reply.Tokens = cmp.Or(reply.Tokens, tokens)
		reply.Think = reply.Think || isGemini(request.Body)
		reply.Raw = Events(streams[api](m.number(reply, number), number)...)
	}
	reply.Raw(w, r)
}

func (m *Model) accept(api string, header http.Header, data []byte) (_ Request, number int, problem string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.Refuse != nil {
		if problem := m.Refuse(string(data)); problem != "" {
			return Request{}, 0, problem
		}
	}
	body, _ := rawjson.ParseBytes(data)
	reader := reader{Request: Request{API: api, Header: header, Body: body}, thoughts: m.thoughts}
	reader.read()
	if reader.problem != "" {
		m.rejected = append(m.rejected, reader.problem)
		return Request{}, 0, reader.problem
	}
	m.requests = append(m.requests, reader.Request)
	return reader.Request, len(m.requests), ""
}

// number gives a reply's calls their ids, and notes those that follow reasoning.
func (m *Model) number(reply Reply, number int) Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.thoughts == nil {
		m.thoughts = map[string]bool{}
	}
	reply.Calls = slices.Clone(reply.Calls)
	for i := range reply.Calls {
		reply.Calls[i].ID = cmp.Or(reply.Calls[i].ID, fmt.Sprintf("call_%d_%d", number, i))
		m.thoughts[reply.Calls[i].ID] = reply.Think
	}
	return reply
}
