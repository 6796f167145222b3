package mcp

import (
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

// Cancellation returns the notification that cancels a request.
func Cancellation(id rawjson.Value, reason string) *jsonrpc.Message {
	return jsonrpc.NewNotification(NotifyCancelled, rawjson.Object(rawjson.Field("requestId", id), rawjson.Field("reason", rawjson.String(reason))))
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

// Uncached returns the members that make a stateless result complete, and stale at once.
func Uncached() []rawjson.Member {
	return rawjson.MustParse(`{"resultType":"complete","ttlMs":0,"cacheScope":"private"}`).Members()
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
	return rawjson.Object(append(Uncached(),
		rawjson.Field("supportedVersions", rawjson.Array(rawjson.String(string(Latest)))),
		rawjson.Field("capabilities", s.Capabilities.Or(rawjson.EmptyObject)),
		rawjson.Field("_meta", rawjson.Object(rawjson.Field(MetaServerInfo, s.Info))),
		s.instructions())...)
}

func (s Server) instructions() rawjson.Member {
	if s.Instructions == "" {
		return rawjson.Member{}
	}
	return rawjson.Field("instructions", rawjson.String(s.Instructions))
}
