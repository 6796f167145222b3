package mcp

import (
	"slices"

	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

// Cancellation returns the notification that cancels a request.
func Cancellation(id rawjson.Value, reason string) *jsonrpc.Message {
	params := rawjson.Object(rawjson.Field("requestId", id), rawjson.Field("reason", rawjson.String(reason)))
	return jsonrpc.NewNotification(NotifyCancelled, params)
}

// RevisionOf returns the revision that a stateless request's params declare.
// It is empty for a request of the earlier era.
func RevisionOf(params rawjson.Value) Revision {
	return Revision(params.Get("_meta", MetaRevision).Text())
}

// ProgressToken returns the token under which a request asks for progress.
func ProgressToken(params rawjson.Value) rawjson.Value { return params.Get("_meta", MetaProgressToken) }

// WithMeta returns params with one key of their _meta set.
func WithMeta(params rawjson.Value, key string, value rawjson.Value) rawjson.Value {
	return params.With("_meta", params.Get("_meta").With(key, value))
}

// StatelessResult adds what a result lacks for the stateless era: that it is complete, and if it may be cached,
// that it is stale at once.
func StatelessResult(method string, result rawjson.Value) rawjson.Value {
	result = result.With("resultType", result.Get("resultType").Or(rawjson.String("complete")))
	if method == MethodDiscover || method == MethodReadResource || ListOf(method) != nil {
		result = result.With("ttlMs", result.Get("ttlMs").Or(rawjson.Int(0)))
		result = result.With("cacheScope", result.Get("cacheScope").Or(rawjson.String("private")))
	}
	return result
}

// ListOf returns the list that a method asks for, or nil.
func ListOf(method string) *List {
	for _, list := range Lists {
		if list.Method == method {
			return list
		}
	}
	return nil
}

// Setup is what a client of the earlier era has told its session, and a new session must be told again.
type Setup []*jsonrpc.Message

// With returns the setup once the client has sent m. It may change s.
func (s Setup) With(m *jsonrpc.Message) Setup {
	hasMethod := func(old *jsonrpc.Message) bool { return old.Method == m.Method }
	hasURI := func(old *jsonrpc.Message) bool { return old.Params.Get("uri").Equal(m.Params.Get("uri")) }
	switch m.Method {
	case MethodInitialize:
		return Setup{m}
	case NotifyInitialized, MethodSetLogLevel:
		return append(slices.DeleteFunc(s, hasMethod), m)
	case MethodSubscribe:
		return append(slices.DeleteFunc(s, hasURI), m)
	case MethodUnsubscribe:
		return slices.DeleteFunc(s, hasURI)
	}
	return s
}

// SavedListInfo is the Info of a server that is only a saved list. Its revision and capabilities are made up.
func SavedListInfo() rawjson.Value {
	return rawjson.MustParse(`{"name":"mcpry-saved-list","version":"1"}`)
}

// InitializeResult returns the server's reply to initialize, for a stand-in to give.
func (s Server) InitializeResult() rawjson.Value {
	return rawjson.Object(
		rawjson.Field("protocolVersion", rawjson.String(string(min(s.Revision, LatestStateful)))),
		rawjson.Field("capabilities", s.Capabilities.Or(rawjson.EmptyObject)),
		rawjson.Field("serverInfo", s.Info.Or(rawjson.EmptyObject)),
		s.instructions())
}

// DiscoverResult returns the server's reply to server/discover, for a stand-in to give.
func (s Server) DiscoverResult() rawjson.Value {
	return StatelessResult(MethodDiscover, rawjson.Object(
		rawjson.Field("supportedVersions", rawjson.Array(rawjson.String(string(Latest)))),
		rawjson.Field("capabilities", s.Capabilities.Or(rawjson.EmptyObject)),
		rawjson.Field("_meta", rawjson.Object(rawjson.Field(MetaServerInfo, s.Info))),
		s.instructions()))
}

func (s Server) instructions() rawjson.Member {
	if s.Instructions == "" {
		return rawjson.Member{}
	}
	return rawjson.Field("instructions", rawjson.String(s.Instructions))
}
