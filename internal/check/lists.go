package check

import (
	"cmp"
	"context"
	"sync"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

// readLists reads every list that the server declares. The client's own
// paging will not do, since it drops and mends the very items to be judged.
func (v *visit) readLists(ctx context.Context) error {
	items := make([][]mcp.Item, len(mcp.Lists))
	errs := make([]error, len(mcp.Lists))
	var reading sync.WaitGroup
	for i, list := range mcp.Lists {
		// What declares nothing at all is listed all the same, so that its author learns more than that.
		if v.server.Supports(list.Capability) || list == mcp.Tools && v.server.Capabilities.Len() == 0 {
			reading.Go(func() { items[i], errs[i] = v.readList(ctx, list) })
		}
	}
	reading.Wait()
	v.lists = map[*mcp.List][]mcp.Item{}
	for i, list := range mcp.Lists {
		v.lists[list] = items[i]
	}
	return cmp.Or(errs...)
}

func (v *visit) readList(ctx context.Context, list *mcp.List) (items []mcp.Item, _ error) {
	const mostEmptyPages = 1000
	limits := v.session.Options.Limits
	cursors, pages := map[string]bool{}, map[string]bool{}
	var size int64
	var emptyPages int
	var scope string
	for request := rawjson.EmptyObject; ; {
		page, err := v.readPage(ctx, list, request)
		if !page.Exists() {
			return items, err
		}
		entries, cursor := page.Get(list.Field), page.Get("nextCursor")
		if entries.Len() == 0 {
			emptyPages++
		} else if pages[entries.Raw()] {
			v.found.report(loopingPages, list.Method,
				"sends a page again, for the cursor %s", show(request.Get("cursor")))
			return items, nil
		}
		for entry := range entries.Items() {
			items = append(items, list.Item(entry))
		}
		if len(cursors) > 0 && v.stateless() && page.Get("cacheScope").Text() != scope {
			v.found.report(malformedResult, list.Method+": result.cacheScope",
				"differs between pages, but it must be the same on all")
		}

		size += int64(len(page.Raw()))
		switch {
		case len(items) > limits.MaxItems:
			return nil, fault.Failed.Errorf("%s has more than %d items", list.Method, limits.MaxItems).
				WithHint("allow more with --max-items")
		case size > limits.MaxMessage:
			return nil, fault.Failed.Errorf("the pages of %s hold more than %d bytes", list.Method, limits.MaxMessage).
				WithHint("allow more with --max-message")
		case !cursor.IsSet():
			return items, nil
		case cursors[cursor.Raw()]:
			v.found.report(loopingPages, list.Method, "sends the cursor %s again", show(cursor))
			return items, nil
		case emptyPages > mostEmptyPages && list == mcp.Tools && v.session.Server.Filters != nil:
			return nil, fault.Failed.Errorf("the filter leaves more than %d pages of tools empty", mostEmptyPages).
				WithHint("check the server without a filter")
		case emptyPages > mostEmptyPages:
			v.found.report(loopingPages, list.Method, "sends more than %d empty pages", mostEmptyPages)
			return items, nil
		}
		cursors[cursor.Raw()] = true
		pages[entries.Raw()] = true
		scope = page.Get("cacheScope").Text()
		request = rawjson.Object(rawjson.Field("cursor", cursor))
	}
}

// readPage reports a server that gives no page. It fails where the server is
// not to blame, since a check that never saw the list must not pass.
func (v *visit) readPage(ctx context.Context, list *mcp.List, request rawjson.Value) (rawjson.Value, error) {
	var a answer
	var ok bool
	if list == mcp.Templates { // a server that never heard of these may say nothing
		a, ok = v.askSlow(ctx, list.Method, request)
	} else {
		a = v.askUntilTimeout(ctx, list.Method, request)
		ok = v.conclusive(ctx, a)
		if fault.KindOf(a.err) == fault.Timeout {
			v.timedOut.Store(true)
		}
	}
	switch {
	case !ok && (a.silent() || v.isOver(ctx)): // reported as what it is
	case !ok:
		return rawjson.Value{}, fault.KindOf(a.err).Errorf("%s failed: %w", list.Method, a.err)
	case a.result().Exists():
		v.heartbeat.CompareAndSwap(nil, &list.Method)
		return a.result(), nil
	case !v.server.Supports(list.Capability):
	case !isLive(v.session):
		v.found.skip("%s, which gets %s", list.Method, a)
	case list == mcp.Templates && a.failure().Code == jsonrpc.CodeMethodNotFound:
		v.found.report(noTemplateList, list.Method, "gets %s", a)
	default:
		v.found.report(brokenCapability, list.Method, "gets %s, though the server declares %s", a, list.Capability)
	}
	return rawjson.Value{}, nil
}
