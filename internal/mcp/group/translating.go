package group

import "mcpry/internal/mcp/transport"

// Translating returns a bridge that never stands aside, so each call is made in the way that its tool demands.
func (b Bridge) Translating() transport.Dialer {
	return &Group{Members: []Member{b.Server}, ManyClients: b.ManyClients, isBridge: true}
}
