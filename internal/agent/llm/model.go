package llm

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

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
	decode      func(answer) decoder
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
	// reply returns what has come, and whether the model said that this was all.
	reply() (_ Reply, finished bool)
}

// answer is the text of a reply, which is shown as it grows.
type answer struct {
	text *strings.Builder
	show func(string)
}

func (a answer) say(text string) {
	a.text.WriteString(text)
	if text != "" && a.show != nil {
		a.show(text)
	}
}

// Model is a model at an endpoint. Its methods may be called from any goroutine.
type Model struct {
	config   Config
	api      API
	base     *url.URL
	name     string
	origin   string // marks its messages in a history
	key      string
	keyName  string   // the variable that holds the key
	secrets  []string // every key that is set, sent or not
	atVendor bool
	network  *http.Client

	learnt atomic.Uint32 // the workarounds that its server has turned out to need

	mu           sync.Mutex
	context      int
	contextAsked bool
	replied      bool // and so it is loaded
}

// Name returns the model's name.
func (m *Model) Name() string { return m.name }

// String names the model, its endpoint and its API.
func (m *Model) String() string {
	return m.name + " at " + m.address() + " (" + m.api.dialect().title + ")"
}

func (m *Model) address() string { return secret.MaskURL(m.base.String()) }

// Mask hides the keys in a text. A server that needs none is given a word such
// as "ollama", which is no secret and which a text may well hold.
func (m *Model) Mask(text string) string {
	const shortestKey = 10
	for _, key := range m.secrets {
		if len(key) >= shortestKey {
			text = strings.ReplaceAll(text, key, secret.Masked)
		}
	}
	return text
}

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

// Complete gets one reply. A refusal from the model's server wraps a *Refusal.
func (m *Model) Complete(ctx context.Context, r Request) (Reply, error) {
	if limit := m.config.MaxTokens; limit > 0 && (r.MaxTokens <= 0 || r.MaxTokens > limit) {
		r.MaxTokens = limit
	}
	if len(r.Tools) == 0 {
		r.Choice = ""
	}
	learnt := workaround(m.learnt.Load())
	for applied := learnt; ; {
		body := m.encode(r, applied)
		reply, err := m.stream(ctx, body, r, func(refusal *Refusal) bool { return m.remedy(refusal, r, applied, body) != 0 })
		if err == nil {
			m.noteReply(applied, learnt)
			reply.Role, reply.Origin = Assistant, m.origin
			return reply, nil
		}
		refusal, ok := errors.AsType[*Refusal](err)
		if !ok {
			return Reply{}, err
		}
		remedy := m.remedy(refusal, r, applied, body)
		if remedy == 0 {
			return Reply{}, m.explain(refusal)
		}
		m.config.Tap.Stepf("%s refused (%s); sending the request in another form", m.name, fault.Excerpt(refusal.Message, 200))
		applied |= remedy
	}
}

func (m *Model) encode(r Request, applied workaround) rawjson.Value {
	r.Messages = m.portable(r.Messages, applied)
	if applied&withoutTemperature != 0 {
		r.Temperature = rawjson.Value{}
	}
	return m.api.dialect().encode(m, r, applied)
}

// noteReply keeps the workarounds that got a reply.
func (m *Model) noteReply(applied, learnt workaround) {
	m.learnt.Or(uint32(applied))
	if applied&^learnt&withoutMedia != 0 {
		m.config.Tap.Warnf("%s refused an image or PDF, so from now on it is only told of them", m.name)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.replied { // a local server knows the context only now
		m.replied, m.contextAsked = true, false
	}
}
