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

// narrow returns a reply without what is withheld. One that has none of that stays as it came.
func (c *conn) narrow(r request, reply *jsonrpc.Message, warns bool) (_ *jsonrpc.Message, kept verdicts) {
	list := mcp.ListOf(r.Method)
	if r.Method == mcp.MethodInitialize || r.Method == mcp.MethodDiscover {
		list = pin.Instructions
	}
	c.mu.Lock()
	if r.Method == mcp.MethodInitialize {
		c.revision = mcp.Revision(strings.Clone(reply.Result.Get("protocolVersion").Text()))
	}
	j := judgement{filter: c.filter, list: list, revision: cmp.Or(mcp.RevisionOf(r.Params), c.revision)}
	c.mu.Unlock()
	j.pin = c.currentPin()
	isJudged := list == mcp.Tools || list == mcp.Prompts || list == pin.Instructions
	switch {
	case j.pin != nil && (isAmbiguous(reply.JSON, "id", "result") || isJudged && isAmbiguous(reply.Result, list.Field)):
		const why = "mcpry: the reply spells one key in two ways, so it cannot be held to the server's pin"
		return jsonrpc.NewError(r.ID, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: why}), nil
	case !isJudged || !reply.Result.IsSet():
	case list == pin.Instructions:
		reply = j.narrowHandshake(r, reply)
	default:
		reply, kept = c.narrowPage(&j, r, reply)
	}
	if warns && j.withheld != nil {
		c.warn(j)
	}
	return reply, kept
}

// narrowPage withholds every item of a name if it withholds one, since a call may reach any of them.
func (c *conn) narrowPage(j *judgement, r request, reply *jsonrpc.Message) (*jsonrpc.Message, verdicts) {
	entries := reply.Result
	if !entries.IsArray() { // some servers send the bare array
		entries = entries.Get(j.list.Field)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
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
	if len(c.partial) > mostPages { // cursors that are never the same twice would pile up
		clear(c.partial)
	}
	c.kept[j.list] = nil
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
