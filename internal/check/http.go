package check

import (
	"context"
	"io"
	"net/http"

	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/sys/frame"
)

// alteration spoils or adds a header of a request that is otherwise right.
type alteration func(*http.Request)

func setHeader(name, value string) alteration {
	return func(request *http.Request) { request.Header.Set(name, value) }
}

func dropHeader(name string) alteration {
	return func(request *http.Request) { request.Header.Del(name) }
}

// post sends a message by hand. The transcript does not see the response,
// since a refusal of a spoilt request need not be a proper reply.
func (v *visit) post(ctx context.Context, m *jsonrpc.Message, alter alteration) (answer, bool) {
	return v.await(ctx, slowPatience, func(ctx context.Context) answer {
		v.session.Tap.Message(wire.Sent, m)
		return v.roundTrip(v.http.Post(ctx, m), alter)
	})
}

// fetch sends a GET or a DELETE. A server may hold back a stream's headers
// until its first event, so silence is no verdict.
func (v *visit) fetch(ctx context.Context, method string, alter alteration) (answer, bool) {
	a, ok := v.await(ctx, patience, func(ctx context.Context) answer {
		return v.roundTrip(v.http.Bodiless(ctx, method), alter)
	})
	return a, ok && a.err == nil
}

func (v *visit) roundTrip(request *http.Request, alter alteration) answer {
	if alter != nil {
		alter(request)
	}
	response, err := v.http.Do(request)
	if err != nil {
		return answer{err: err}
	}
	defer response.Body.Close()
	a := answer{status: response.StatusCode, header: response.Header, media: transport.MediaType(response)}
	limit := v.session.Options.MaxMessage
	switch {
	case a.media != transport.MediaEvents:
		a.body, a.err = io.ReadAll(io.LimitReader(response.Body, limit))
		a.reply = findReply(a.body)
	case request.Method == http.MethodPost && a.status != http.StatusAccepted:
		for event, err := range frame.Events(response.Body, limit) {
			a.reply, a.err = findReply(event.Data), err
			if a.reply != nil {
				break
			}
		}
	}
	if a.reply != nil {
		v.session.Tap.Message(wire.Received, a.reply)
	}
	return a
}

func findReply(data []byte) *jsonrpc.Message {
	messages, _ := transport.Decode(data)
	for _, m := range messages {
		if m.IsResponse() {
			return m
		}
	}
	return nil
}

// overStreamable limits a trial to one Streamable HTTP connection of each era.
func overStreamable(v *visit) bool {
	return v.streamable() && v.newestOfEra && v.server.Revision >= firstStreamable
}

// mayAlter reports whether a header is ours to set. The user's would replace it.
func (v *visit) mayAlter(name string) bool {
	if v.http.Endpoint().Header.Get(name) != "" {
		v.found.skip("the handling of %s, which -H sets", name)
		return false
	}
	return true
}

func (v *visit) onLoopback() bool { return transport.IsLoopback(v.http.Endpoint().URL.Hostname()) }
