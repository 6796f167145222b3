package recording

import (
	"crypto/sha256"
	"errors"
	"io"
	"slices"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
)

// take is one recorded request and all that the server sent for it. Only their
// places are held, so a recording far larger than memory can be played.
type take struct {
	request   span
	script    []span // ends with the reply, if there was one
	stateless bool
}

// requestKey is equal for requests that match.
type requestKey [16]byte

// index finds the takes for a request.
type index struct {
	reader   *Reader
	takes    map[requestKey][]*take
	byMethod map[string][]*take // one for each key
}

// comparableParams returns what a request's params must share with a recorded one's.
func comparableParams(m *jsonrpc.Message) rawjson.Value {
	if m.Method == mcp.MethodInitialize || m.Method == mcp.MethodDiscover {
		return rawjson.EmptyObject // they only say who the client is
	}
	if m.Params.IsSet() && !m.Params.IsObject() {
		return m.Params.Canonical()
	}
	return rawjson.Object(slices.DeleteFunc(slices.Clone(m.Params.Members()), func(p rawjson.Member) bool {
		return p.Name == "_meta" || p.Name == "arguments" && p.Value.Len() == 0
	})...).Canonical()
}

func keyOf(m *jsonrpc.Message) requestKey {
	digest := sha256.Sum256([]byte(m.Method + " " + comparableParams(m).Raw()))
	return requestKey(digest[:])
}

// openTake is a take whose reply has not been read yet.
type openTake struct {
	*take
	key           requestKey
	method, token string
}

// conversation is the open takes of one recorded connection.
type conversation struct {
	byID, byToken map[string]*openTake
	newest        *openTake
}

func buildIndex(r *Reader) (*index, error) {
	x := &index{reader: r, takes: map[requestKey][]*take{}, byMethod: map[string][]*take{}}
	conversations := map[string]*conversation{}
	for {
		entry, err := r.Next()
		if errors.Is(err, io.EOF) {
			return x, nil
		} else if err != nil {
			return nil, err
		}
		if entry.Message == nil {
			continue
		}
		c := conversations[entry.Connection]
		if c == nil {
			c = &conversation{byID: map[string]*openTake{}, byToken: map[string]*openTake{}}
			conversations[strings.Clone(entry.Connection)] = c
		}
		if complete := c.add(entry); complete != nil {
			if x.takes[complete.key] == nil {
				x.byMethod[complete.method] = append(x.byMethod[complete.method], complete.take)
			}
			x.takes[complete.key] = append(x.takes[complete.key], complete.take)
		}
	}
}

// add files an entry under its take, and returns a take once it can be played.
func (c *conversation) add(entry Entry) *openTake {
	m := entry.Message
	if entry.Kind == wire.Sent {
		if !m.IsRequest() {
			return nil
		}
		t := &openTake{&take{request: entry.at, stateless: mcp.RevisionOf(m.Params) != ""},
			keyOf(m), strings.Clone(m.Method), strings.Clone(mcp.ProgressToken(m.Params).Raw())}
		c.byID[strings.Clone(m.ID.Text())], c.byToken[t.token] = t, t
		if m.Method == mcp.MethodListen { // it may never be answered
			return t
		}
		c.newest = t
		return nil
	}
	owner := c.ownerOf(m)
	if owner == nil {
		return nil
	}
	owner.script = append(owner.script, entry.at)
	if !m.IsResponse() {
		return nil
	}
	delete(c.byID, m.ID.Text())
	delete(c.byToken, owner.token)
	if c.newest == owner {
		c.newest = nil
	}
	if owner.method == mcp.MethodListen {
		return nil
	}
	return owner
}

func (c *conversation) ownerOf(m *jsonrpc.Message) *openTake {
	switch subscription := m.Params.Get("_meta", mcp.MetaSubscriptionID); {
	case m.IsResponse() && m.ID.IsSet():
		return c.byID[m.ID.Text()]
	case m.Method == mcp.NotifyProgress:
		return c.byToken[m.Params.Get(mcp.MetaProgressToken).Raw()]
	case subscription.Exists():
		return c.byID[subscription.Text()]
	case m.Method == mcp.MethodPing, m.Method == mcp.MethodListRoots, m.Method == mcp.NotifyCancelled:
		return nil // housekeeping of the live connection
	}
	return c.newest
}
