package filter

import (
	"cmp"
	"slices"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/pin"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
)

// narrowTap shows a tap the replies as the client gets them, so that no log or recording offers what is withheld.
func (c *conn) narrowTap(tap wire.Tap) wire.Tap {
	if tap == nil {
		return nil
	}
	return func(e wire.Event) {
		if e.Kind == wire.Received && e.Message.IsResponse() {
			if r, isOpen := c.open.Get(e.Message.ID); isOpen {
				e.Message, _ = c.narrow(r, e.Message, false)
			}
		}
		tap(e)
	}
}

// judgedIn returns what a filter judges in the reply to a method, or nil.
func judgedIn(method string) *mcp.List {
	switch method {
	case mcp.MethodListTools, mcp.MethodListPrompts:
		return mcp.ListOf(method)
	case mcp.MethodInitialize, mcp.MethodDiscover:
		return pin.Instructions
	}
	return nil
}

// narrow returns a reply without what is withheld. One that has none of that stays as it came.
func (c *conn) narrow(r request, reply *jsonrpc.Message, warns bool) (_ *jsonrpc.Message, kept verdicts) {
	j := judgement{filter: c.filter, list: judgedIn(r.Method)}
	if j.list != nil {
		j.pin = c.refreshPin()
	}
	isListAmbiguous := j.pin != nil && isAmbiguous(reply.Result, j.list.Field)
	if isListAmbiguous || c.isPinned() && isAmbiguous(reply.JSON, "id", "result") {
		const why = "mcpry: the reply spells one key in two ways, so it cannot be held to the server's pin"
		return jsonrpc.NewError(r.ID, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: why}), nil
	}
	if j.list == nil || !reply.Result.IsSet() {
		return reply, nil
	}
	c.mu.Lock()
	if r.Method == mcp.MethodInitialize {
		c.revision = mcp.Revision(strings.Clone(reply.Result.Get("protocolVersion").Text()))
	}
	j.revision = cmp.Or(mcp.RevisionOf(r.Params), c.revision)
	if j.list == pin.Instructions {
		reply = j.narrowHandshake(r, reply)
	} else {
		reply, kept = c.narrowPage(&j, r, reply)
	}
	c.mu.Unlock()
	if warns && j.withheld != nil {
		c.warn(j)
	}
	if warns && j.list == mcp.Tools && !reply.Result.Get("nextCursor").IsSet() {
		c.filter.warnOfSlips(c.link.Tap)
	}
	return reply, kept
}

// narrowPage withholds every item of a name if it withholds one, since a call may reach any of them.
// The caller holds the lock.
func (c *conn) narrowPage(j *judgement, r request, reply *jsonrpc.Message) (*jsonrpc.Message, verdicts) {
	c.kept[j.list] = nil
	if j.pin == nil && c.filter.Rules.IsZero() {
		return reply, nil
	}
	entries := reply.Result
	if !entries.IsArray() { // some servers send the bare array
		entries = entries.Get(j.list.Field)
	}
	cursor := r.Params.Get("cursor")
	kept, isContinued := c.partial[position{j.list, cursor.Text()}]
	if !isContinued || !cursor.IsSet() {
		kept = verdicts{}
	}
	var items []mcp.Item
	for entry := range entries.Items() {
		item := j.list.Item(entry)
		keptSoFar, isRepeat := kept[item.ID]
		name, isKept := strings.Clone(item.ID), j.keeps(item) && (keptSoFar || !isRepeat)
		kept[name] = isKept
		c.filter.listed.Store(listedItem{j.list, name}, isKept)
		items = append(items, item)
	}
	if len(c.partial) > mcp.MostPages { // cursors that are never the same twice would pile up
		clear(c.partial)
	}
	if next := reply.Result.Get("nextCursor"); next.IsSet() {
		c.partial[position{j.list, strings.Clone(next.Text())}] = kept
	} else if isContinued || !cursor.IsSet() {
		c.kept[j.list] = kept
	}
	items = slices.DeleteFunc(items, func(item mcp.Item) bool { return !kept[item.ID] })
	switch {
	case len(items) == entries.Len(), !entries.IsArray() && j.pin == nil:
		return reply, kept
	case reply.Result.IsArray():
		return reply.With("result", mcp.ItemsJSON(items)), kept
	}
	return reply.With("result", reply.Result.With(j.list.Field, mcp.ItemsJSON(items))), kept
}

// judgement is the judging of one reply.
type judgement struct {
	filter   *Filter
	list     *mcp.List
	revision mcp.Revision
	pin      *pin.Pin // nil if there is none
	withheld []string // by the pin, in words
}

func (j *judgement) keeps(item mcp.Item) bool {
	if j.list == mcp.Tools && !j.filter.keeps(item) {
		return false
	}
	return j.pin == nil || j.isApproved(item)
}

func (j *judgement) narrowHandshake(r request, reply *jsonrpc.Message) *jsonrpc.Message {
	if j.pin == nil {
		return reply
	}
	result := reply.Result
	if text := result.Get(j.list.Field); text.Text() != "" && !j.keeps(pin.InstructionsItem(text.Text())) {
		result = result.With(j.list.Field, rawjson.Value{})
	}
	for _, list := range []*mcp.List{mcp.Tools, mcp.Prompts} { // a new pin changes them, whatever the server does
		all := result.Get("capabilities")
		if one := all.Get(list.Capability); one.IsObject() && j.filter.IsRelayed && r.Method == mcp.MethodInitialize {
			result = result.With("capabilities", all.With(list.Capability, one.With("listChanged", rawjson.True)))
		}
	}
	if result.Raw() == reply.Result.Raw() {
		return reply
	}
	return reply.With("result", result)
}
