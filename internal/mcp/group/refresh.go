package group

import (
	"context"

	"mcpry/internal/mcp/transport"
)

// Refreshed is a Group whose members may come to offer something else while they do not run, as under a new pin.
type Refreshed struct {
	*Group
	// Follow has changed called at each such change of a member, until ctx ends. It must not block.
	Follow func(ctx context.Context, member int, changed func())
}

// Dial opens a connection. It starts no member.
func (g Refreshed) Dial(ctx context.Context, link transport.Link) (transport.Transport, error) {
	c := g.accept(ctx, link)
	for i, m := range c.members {
		g.Follow(c.ctx, i, m.refresh)
	}
	return c, nil
}

// refresh drops a member's lists, and asks again for those that the client has. It hears of any that differ.
func (m *member) refresh() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.listings)
	clear(m.fetches)
	for list := range m.offered {
		m.ensureFetch(list)
	}
}
