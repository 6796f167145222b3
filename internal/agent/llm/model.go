package llm

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// API is one of the three ways to speak to a model.
type API string

// The APIs, as --api spells them.
const (
	Chat      API = "chat"
	Responses API = "responses"
	Anthropic API = "anthropic"
)

// dialect is what differs between the APIs.
type dialect struct {
	title, path string
	encode      func(*Model, Request, workaround) rawjson.Value
	decode      func(*answer) decoder
}

func (a API) dialect() dialect {
	switch a {
	case Responses:
		return dialect{"Responses API", "responses", (*Model).encodeResponses, newResponsesDecoder}
	case Anthropic:
		return dialect{"Messages API", "messages", (*Model).encodeAnthropic, newAnthropicDecoder}
	}
	return dialect{"Chat Completions API", "chat/completions", (*Model).encodeChat, newChatDecoder}
}

// decoder builds a reply from the events of one stream.
type decoder interface {
	add(event rawjson.Value) (last bool)
	// reply returns what has come, apart from the text, and whether the model said that this was all.
	reply() (_ Reply, finished bool)
}

// Model is a model at an endpoint. Its methods may be called from any goroutine.
type Model struct {
	config   Config
	api      API // the one that is tried first
	base     *url.URL
	name     string
	keys     []key
	atVendor bool
	network  *http.Client

	learnt atomic.Pointer[form] // that of the last request which got a reply

	mu           sync.Mutex
	context      int
	contextAsked bool
	replied      bool // and so it is loaded
}

// Name returns the model's name.
func (m *Model) Name() string { return m.name }

// String names the model, its endpoint and its API.
func (m *Model) String() string {
	return m.name + " at " + m.Address() + " (" + m.apiFor(m.form()).dialect().title + ")"
}

// IsLocal reports whether the model is one that --local finds.
func (m *Model) IsLocal() bool { return m.config.Local }

// MaxTokens returns the user's limit on a reply, and 0 for none.
func (m *Model) MaxTokens() int { return m.config.MaxTokens }

// Address returns the endpoint, without its credentials.
func (m *Model) Address() string { return secret.MaskURL(m.base.String()) }

// MaxTools returns how many tools the provider takes, and 0 where no limit is known.
func (m *Model) MaxTools() int {
	switch {
	case m.atVendor && m.api == Chat:
		return 128
	case m.isFamily("gemini"):
		return 512
	}
	return 0
}

// MayTruncate reports whether the server may cut a long request short without a word, as Ollama does.
func (m *Model) MayTruncate() bool { return !m.atVendor }

func (m *Model) isFamily(word string) bool { return strings.Contains(strings.ToLower(m.name), word) }

// wantsCaching reports whether to ask for it. A tool loop sends the same beginning many times, and Claude
// caches that only when asked, wherever it is served.
func (m *Model) wantsCaching(r Request, applied workaround) bool {
	isClaude := m.isFamily("claude") || m.atVendor && m.api == Anthropic
	return isClaude && len(r.Tools) > 0 && applied&withoutCaching == 0
}

// Complete gets one reply. Until some of its text has been shown, a failed request is sent again: in another
// form where that can help, or else after a wait. A refusal from the model's server wraps a *Refusal.
func (m *Model) Complete(ctx context.Context, r Request) (Reply, error) {
	if limit := m.config.MaxTokens; limit > 0 && (r.MaxTokens <= 0 || r.MaxTokens > limit) {
		r.MaxTokens = limit
	}
	if len(r.Tools) == 0 {
		r.Choice = ""
	}
	adapter := m.newAdapter(r)
	for retries := 0; ; {
		said := &answer{show: r.OnText, onReasoning: r.OnReasoning}
		reply, err := m.send(ctx, r, adapter.form, said)
		if err == nil {
			adapter.keep()
			m.noteReply()
			return reply, nil
		}
		refusal, isRefusal := errors.AsType[*Refusal](err)
		isShown := said.text.Len() > 0
		if isRefusal && !isShown && adapter.adapt(refusal) {
			m.config.Tap.Stepf("%s refused (%s); sending the request in another form",
				m.name, fault.Excerpt(refusal.Message, 200))
			continue
		}
		wait, mayPass := retryWait(err, retries)
		if isShown || !mayPass {
			return Reply{}, m.explain(err, m.apiFor(adapter.form))
		}
		m.config.Tap.Warnf("%s: %v; trying again in %s", m.name, err, wait.Round(100*time.Millisecond))
		select {
		case <-time.After(wait):
			retries++
		case <-ctx.Done():
			return Reply{}, context.Cause(ctx)
		}
	}
}

// Context returns the model's context in tokens, and 0 where that is unknown.
// It asks the server once, and once more when the model has been loaded.
func (m *Model) Context(ctx context.Context) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.context == 0 && !m.contextAsked && (!m.atVendor || m.api == Anthropic) { // OpenAI does not say
		m.contextAsked = true
		m.context = m.reportedContext(ctx)
	}
	return m.context
}

// LearnContext takes the context that a refusal has shown, unless a smaller one is known.
func (m *Model) LearnContext(tokens int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.context = min(cmp.Or(m.context, tokens), tokens)
}

func (m *Model) noteReply() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.replied { // a local server knows the context only now
		m.replied = true
		m.contextAsked = false
	}
}
