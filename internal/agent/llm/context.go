package llm

import (
	"cmp"
	"context"
)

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

// KnownContext is Context without asking.
func (m *Model) KnownContext() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.context
}

// LearnContext takes the context that a refusal has shown, unless a smaller one is known.
func (m *Model) LearnContext(tokens int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.context = min(cmp.Or(m.context, tokens), tokens)
}

func (m *Model) reportedContext(ctx context.Context) int {
	spellings := []string{"max_model_len", "context_length", "context_window", "max_context_length", "max_input_tokens"}
	listed, _ := m.catalog(ctx) // without it, the first refusal will tell
	loaded := m.loaded(ctx, listed)
	for _, entry := range listed {
		if name := entry.Get("id").Text(); sameModel(name, m.name) || len(listed) == 1 {
			tokens := loaded[name]
			for _, spelling := range spellings {
				tokens = cmp.Or(tokens, int(entry.Get(spelling).Int()))
			}
			return max(tokens, 0)
		}
	}
	return 0
}
