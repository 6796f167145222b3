package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

// Members is what a server offers.
type Members struct {
	Server   mcp.Server
	Listings []Listing
}

// Listing is one list, or the reason that it is missing.
type Listing struct {
	List  *mcp.List
	Items []mcp.Item
	Err   error
}

// Failed reports whether the list could not be had. One that the server does not support has not failed.
func (l Listing) Failed() bool { return l.Err != nil && !errors.Is(l.Err, client.ErrUnsupported) }

// Members gets several lists at once. A list that fails does not fail the others: see Members.Err.
func (s *Session) Members(ctx context.Context, lists ...*mcp.List) (Members, error) {
	c, err := s.Client(ctx)
	if err != nil {
		return Members{}, err
	}
	return membersOf(ctx, c, lists)
}

// WholeMembers is Members for a caller that must miss nothing, so a list that has no last page fails.
// It uses a connection of its own, and ends it.
func (s *Session) WholeMembers(ctx context.Context, options client.Options, lists ...*mcp.List) (Members, error) {
	options.WholeLists = true
	c, err := client.Connect(ctx, s.Server.Dialer, options)
	if err != nil {
		return Members{}, err
	}
	defer c.Close()
	return membersOf(ctx, c, lists)
}

func membersOf(ctx context.Context, c *client.Client, lists []*mcp.List) (Members, error) {
	members := Members{c.Server(), make([]Listing, len(lists))}
	var fetches sync.WaitGroup
	for i, list := range lists {
		fetches.Go(func() {
			items, err := c.List(ctx, list)
			members.Listings[i] = Listing{list, items, withData(err)}
		})
	}
	fetches.Wait()
	return members, ctx.Err()
}

// Of returns one list's part, which is empty if it was not asked for.
func (m Members) Of(list *mcp.List) Listing {
	for _, listing := range m.Listings {
		if listing.List == list {
			return listing
		}
	}
	return Listing{List: list}
}

// Items returns the items of all the lists.
func (m Members) Items() (items []mcp.Item) {
	for _, listing := range m.Listings {
		items = append(items, listing.Items...)
	}
	return items
}

// Matching keeps the items whose ID or name matches a glob.
func (m Members) Matching(glob string) Members {
	differs := func(item mcp.Item) bool {
		return item.ID != glob && !filter.Match(item.ID, glob) && !filter.Match(item.Name(), glob)
	}
	m.Listings = slices.Clone(m.Listings)
	for i, listing := range m.Listings {
		m.Listings[i].Items = slices.DeleteFunc(slices.Clone(listing.Items), differs)
	}
	return m
}

// Err names the lists that failed, with the first one's cause.
func (m Members) Err() error {
	var methods []string
	var first error
	for _, listing := range m.Listings {
		if listing.Failed() {
			methods = append(methods, listing.List.Method)
			first = cmp.Or(first, listing.Err)
		}
	}
	if first == nil {
		return nil
	}
	return fault.KindOf(first).Errorf("%s failed: %w", strings.Join(methods, " and "), first)
}

// JSON returns the members as a snapshot holds them.
func (m Members) JSON() rawjson.Value {
	fields := m.Server.JSON().Members()
	for _, listing := range m.Listings {
		if !listing.Failed() { // an empty list would be a lie
			fields = append(fields, rawjson.Field(listing.List.Field, mcp.ItemsJSON(listing.Items)))
		}
	}
	return rawjson.Object(fields...)
}

// ArgumentSchema describes the arguments of a tool, a prompt or a resource template.
func ArgumentSchema(list *mcp.List, item mcp.Item) schema.Schema {
	switch list {
	case mcp.Prompts:
		return schema.New(item.PromptSchema())
	case mcp.Templates:
		return templateSchema(item.ID)
	}
	return schema.New(item.InputSchema())
}
