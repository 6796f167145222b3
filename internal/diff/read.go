package diff

import (
	"context"
	"errors"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/transport"
)

// Interface is all that a server offers.
type Interface struct {
	Server mcp.Server
	Lists  map[*mcp.List][]mcp.Item
}

// Read connects to a server for its lists. One that the server does not support
// is empty. One that fails or has no last page is an error: it could hide any change.
func Read(ctx context.Context, dialer transport.Dialer, options client.Options) (Interface, error) {
	options.WholeLists = true
	c, err := client.Connect(ctx, dialer, options)
	if err != nil {
		return Interface{}, err
	}
	defer c.Close()
	offered := Interface{c.Server(), map[*mcp.List][]mcp.Item{}}
	for _, list := range mcp.Lists {
		items, err := c.List(ctx, list)
		if err != nil && !errors.Is(err, client.ErrUnsupported) {
			return Interface{}, fault.KindOf(err).
				Errorf("cannot compare %s, since its %s failed: %w", c.Label(), list.Method, err)
		}
		offered.Lists[list] = items
	}
	return offered, nil
}
