package agent

import (
	"cmp"
	"context"
	"sync"

	"mcpry/internal/agent/llm"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/servers"
	"mcpry/internal/session"
)

// Models holds the one model that a run's chats and sampling share. Set its fields before its first use.
type Models struct {
	Config llm.Config
	TLS    servers.TLSOptions

	mu      sync.Mutex
	current *llm.Model
}

// Open returns the current model, or makes the one of this name current. It names a new one on the tap,
// before anything is sent to it.
func (m *Models) Open(ctx context.Context, name string) (*llm.Model, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current != nil && name == "" {
		return m.current, nil
	}
	variables, err := llm.ReadVariables()
	if err != nil {
		return nil, err
	}
	config := m.Config
	config.Model = cmp.Or(name, config.Model)
	config.TLS, err = m.TLS.Config()
	if err != nil {
		return nil, err
	}
	model, err := config.Open(ctx, variables)
	if err != nil {
		return nil, err
	}
	config.Tap.Text(wire.Notice, "model: "+model.String())
	m.current = model
	return model, nil
}

// Sampler returns the configured model, or nil when there is none. A server's wish is no reason to go
// looking for a local one.
func (m *Models) Sampler(ctx context.Context) (session.Sampler, error) {
	m.mu.Lock()
	isOpen := m.current != nil
	m.mu.Unlock()
	if !isOpen {
		variables, err := llm.ReadVariables()
		if err != nil || !m.Config.NamesModel(variables) {
			return nil, err
		}
	}
	model, err := m.Open(ctx, "")
	if err != nil {
		return nil, err
	}
	return Sampler{Model: model}, nil
}
