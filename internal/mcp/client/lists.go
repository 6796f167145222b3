package client

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/fault/suggest"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

// ErrUnsupported marks the use of a capability that the server does not declare.
var ErrUnsupported = errors.New("does not support")

// ErrNotFound marks a name that the server does not list.
var ErrNotFound = errors.New("has no")

// listCache keeps the last copy of each list.
type listCache struct {
	entries sync.Map     // *mcp.List to *listEntry
	calls   atomic.Int64 // tool calls so far
	changes atomic.Int64 // announcements of change so far
}

type listEntry struct {
	items      []mcp.Item
	freshUntil time.Duration
	calls      int64
}

// outdate drops the lists that a notification says have changed.
func (l *listCache) outdate(notification string) {
	for _, list := range mcp.Lists {
		if list.Changed == notification {
			l.changes.Add(1)
			l.entries.Delete(list)
		}
	}
}

// expire ends every lifetime early. The copies still serve Known.
func (l *listCache) expire() { l.calls.Add(1) }

func (l *listCache) get(list *mcp.List) *listEntry {
	entry, _ := l.entries.Load(list)
	found, _ := entry.(*listEntry)
	return found
}

// Require fails unless the server declares a capability. One that declares
// none at all is given the benefit of the doubt.
func (c *Client) Require(capability string) error {
	if c.server.Supports(capability) || c.server.Capabilities.Len() == 0 {
		return nil
	}
	return c.unsupported(capability)
}

func (c *Client) unsupported(what string) error {
	return fault.Usage.Errorf("%s %w %s", c.options.Label, ErrUnsupported, what)
}

// List returns a whole list: from the cache within the lifetime that the server
// gave it, and otherwise page by page. The caller must not change it.
func (c *Client) List(ctx context.Context, list *mcp.List) ([]mcp.Item, error) {
	entry := c.lists.get(list)
	if entry != nil && clock() < entry.freshUntil && entry.calls == c.lists.calls.Load() {
		return entry.items, nil
	}
	return c.fetch(ctx, list)
}

// Known is List where a copy of any age will do, until the server announces a change.
func (c *Client) Known(ctx context.Context, list *mcp.List) ([]mcp.Item, error) {
	if entry := c.lists.get(list); entry != nil {
		return entry.items, nil
	}
	return c.fetch(ctx, list)
}

// Find returns one item of a list. It asks again before it reports a name as unknown.
func (c *Client) Find(ctx context.Context, list *mcp.List, id string) (mcp.Item, error) {
	hasID := func(item mcp.Item) bool { return item.ID == id }
	if entry := c.lists.get(list); entry != nil {
		if i := slices.IndexFunc(entry.items, hasID); i >= 0 {
			return entry.items[i], nil
		}
	}
	items, err := c.fetch(ctx, list)
	if err != nil {
		return mcp.Item{}, err
	}
	if i := slices.IndexFunc(items, hasID); i >= 0 {
		return items[i], nil
	}
	return mcp.Item{}, NotFound(c.options.Label, list, id, items)
}

// NotFound words the absence of id from items, and suggests the nearest.
func NotFound(server string, list *mcp.List, id string, items []mcp.Item) error {
	return fault.Usage.Errorf("%s %w %s %q", server, ErrNotFound, list.Noun, id).
		WithHint("%s", suggest.Hint(id, mcp.IDs(items)))
}

func (c *Client) fetch(ctx context.Context, list *mcp.List) ([]mcp.Item, error) {
	if err := c.Require(list.Capability); err != nil {
		return nil, err
	}
	changes := c.lists.changes.Load()
	entry := &listEntry{freshUntil: math.MaxInt64, calls: c.lists.calls.Load()}
	err := c.readPages(ctx, list, entry)
	rpcErr, isRPC := errors.AsType[*jsonrpc.Error](err)
	if isRPC && rpcErr.Code == jsonrpc.CodeMethodNotFound && entry.items == nil {
		if !c.server.Supports(list.Capability) {
			return nil, c.unsupported(list.Capability)
		}
		if list == mcp.Templates { // many servers have resources and never heard of these
			entry.freshUntil = 0
			err = nil
		}
	}
	if err != nil {
		return nil, err
	}
	if list == mcp.Tools && c.carrier.HTTP != nil && c.server.Revision.Stateless() {
		entry.items = slices.DeleteFunc(entry.items, c.hasBadHeaders)
	}
	if c.lists.changes.Load() == changes {
		c.lists.entries.Store(list, entry)
	}
	return entry.items, nil
}

func (c *Client) readPages(ctx context.Context, list *mcp.List, entry *listEntry) error {
	const maxEmptyPages = 1000
	params := rawjson.EmptyObject
	cursors := map[string]bool{}
	var size, emptyPages int64
	for {
		page, err := c.Request(ctx, list.Method, params)
		if err != nil {
			return err
		}
		before := len(entry.items)
		items := page.Get(list.Field)
		if page.IsArray() {
			items = page
		}
		for item := range items.Items() {
			entry.items = append(entry.items, list.Item(item))
			if len(entry.items) > c.options.MaxItems {
				return fault.Failed.Errorf("%s has more than %d items", list.Method, c.options.MaxItems).
					WithHint("allow more with --max-items")
			}
		}
		lifetime := time.Duration(min(page.Get("ttlMs").Int(), math.MaxInt32)) * time.Millisecond
		entry.freshUntil = min(entry.freshUntil, clock()+lifetime)
		if len(entry.items) == before {
			emptyPages++
		}

		cursor := page.Get("nextCursor")
		size += int64(len(page.Raw()))
		switch {
		case size > c.options.MaxMessage:
			return fault.Failed.Errorf("the pages of %s hold more than %d bytes", list.Method, c.options.MaxMessage).
				WithHint("allow more with --max-message")
		case emptyPages > maxEmptyPages:
			return fault.Failed.Errorf("%s gave more than %d empty pages", list.Method, maxEmptyPages)
		case !cursor.IsSet():
			return nil
		case cursors[cursor.Raw()] && c.options.WholeLists:
			return fault.Failed.Errorf("its pages go round in a circle").
				WithHint("the server must leave nextCursor out of the last page")
		case cursors[cursor.Raw()]:
			c.warn(list.Method, "%s repeats the cursor %s; the list may be incomplete",
				list.Method, fault.Excerpt(cursor.Raw(), 60))
			entry.items = withoutRepeats(entry.items)
			return nil
		}
		cursors[cursor.Raw()] = true
		params = rawjson.Object(rawjson.Field("cursor", cursor))
	}
}

func withoutRepeats(items []mcp.Item) []mcp.Item {
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(item mcp.Item) bool {
		repeated := seen[item.ID]
		seen[item.ID] = true
		return repeated
	})
}

// hasBadHeaders reports, with a warning, a tool that the spec bars from HTTP.
func (c *Client) hasBadHeaders(tool mcp.Item) bool {
	_, err := tool.HeaderParams()
	if err != nil {
		c.warn("header "+tool.ID, "tool %s is left out: %v", tool.ID, err)
	}
	return err != nil
}
