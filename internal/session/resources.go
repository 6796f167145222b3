package session

import (
	"context"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
)

// resourceURI turns a URI, a template or the name of either into a URI.
func (s *Session) resourceURI(ctx context.Context, r Request) (string, error) {
	name := r.Name
	c, err := s.Client(ctx)
	if err != nil || r.Unchecked && r.Arguments == nil {
		return name, err
	}
	if err := c.Require(mcp.Resources.Capability); err != nil {
		return name, err
	}
	if !strings.ContainsAny(name, ":/{") {
		if name, err = resourceNamed(ctx, c, name); err != nil {
			return name, err
		}
	}
	if len(templateVariables(name)) == 0 {
		if r.Arguments != nil {
			return name, fault.Usage.Errorf("%s is not a URI template, so it takes no arguments", name)
		}
		return name, nil
	}
	arguments, err := s.arguments(ctx, r, templateSchema(name))
	if err != nil {
		return name, err
	}
	return fillTemplate(name, arguments)
}

func resourceNamed(ctx context.Context, c *client.Client, name string) (string, error) {
	var known []mcp.Item
	for _, list := range []*mcp.List{mcp.Resources, mcp.Templates} {
		items, err := c.List(ctx, list)
		if err != nil {
			return name, err
		}
		var matches []string
		for _, item := range items {
			known = append(known, mcp.Item{ID: item.Name()})
			if item.ID == name || item.Name() == name {
				matches = append(matches, item.ID)
			}
		}
		if len(matches) == 1 {
			return matches[0], nil
		}
		if len(matches) > 1 {
			return name, fault.Usage.Errorf("%d resources are named %s", len(matches), name).
				WithHint("give a URI, such as %s", matches[0])
		}
	}
	return name, client.NotFound(c.Label(), mcp.Resources, name, known)
}
