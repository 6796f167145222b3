package server

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// post is one POST: its messages, and the queue of those for its response.
type post struct {
	*Queue
	number   int64 // higher for a later one
	messages []*jsonrpc.Message
	owed     []*jsonrpc.Message // the requests that have had no reply
}

var lastPost atomic.Int64

func newPost(messages []*jsonrpc.Message) *post {
	requests := slices.DeleteFunc(slices.Clone(messages), func(m *jsonrpc.Message) bool { return !m.IsRequest() })
	return &post{Queue: NewQueue(Backlog), number: lastPost.Add(1), messages: messages, owed: requests}
}

func (p *post) sendTo(ctx context.Context, server transport.Transport) {
	for _, m := range p.messages {
		if err := server.Send(ctx, m); err != nil && m.IsRequest() {
			p.Fail(m.ID, err)
		}
	}
}

// Receive is for a stateless request, which must get no log message unless it asks for them.
func (p *post) Receive(m *jsonrpc.Message, _ rawjson.Value) {
	if m.Method != mcp.NotifyLog || p.messages[0].Params.Get("_meta", mcp.MetaLogLevel).Exists() {
		p.Put(m)
	}
}

func (*post) Stray(string) {}

func (p *post) Fail(id rawjson.Value, err error) { p.Put(failure(id, err)) }

// withdraw stops the wait for a reply, with a response that has no JSON to write.
func (p *post) withdraw(id rawjson.Value) { p.Put(&jsonrpc.Message{ID: id}) }

// respond writes a reply that comes alone as JSON, and anything more as events. It returns when no reply is owed
// or the client has gone, and reports whether the last reply was a result.
func (p *post) respond(w http.ResponseWriter, r *http.Request) (succeeded bool) {
	if len(p.owed) == 0 {
		w.WriteHeader(http.StatusAccepted)
		return true
	}
	first, events := p.owed[0], &eventWriter{w: w}
	write := func(m *jsonrpc.Message) {
		if m.IsResponse() {
			p.settle(m)
			succeeded = m.Result.Exists() && !m.Error.IsSet()
		}
		switch {
		case !m.JSON.Exists():
			events.start()
		case len(p.owed) == 0 && !events.started:
			respond(w, statusOf(first, m), m)
		default:
			events.write(m)
		}
	}
	for len(p.owed) > 0 && events.await(r.Context(), p.Queue) {
		messages, ended := p.Take()
		for _, m := range messages {
			if len(p.owed) > 0 {
				write(m)
			}
		}
		for ended != nil && len(p.owed) > 0 {
			write(failure(p.owed[0].ID, ended))
		}
	}
	return succeeded
}

// settle counts an error that names no request as the reply to the first.
func (p *post) settle(reply *jsonrpc.Message) {
	isAnswered := func(request *jsonrpc.Message) bool { return jsonrpc.Answers(reply.ID, request.ID) }
	i := max(0, slices.IndexFunc(p.owed, isAnswered))
	p.owed = slices.Delete(p.owed, i, i+1)
}

func statusOf(request, reply *jsonrpc.Message) int {
	if !reply.Error.IsSet() || mcp.RevisionOf(request.Params) == "" {
		return http.StatusOK
	}
	switch code := reply.Error.Get("code").Int(); {
	case mcp.IsStatelessCode(code), request.Method == mcp.MethodDiscover: // 400 sends a client back to initialize
		return http.StatusBadRequest
	case code == jsonrpc.CodeMethodNotFound:
		return http.StatusNotFound
	}
	return http.StatusOK
}

func respond(w http.ResponseWriter, status int, m *jsonrpc.Message) {
	w.Header().Set("Content-Type", transport.MediaJSON)
	w.Header().Set("Content-Length", strconv.Itoa(len(m.JSON.Raw())))
	w.WriteHeader(status)
	_, _ = io.WriteString(w, m.JSON.Raw())
}

// eventWriter writes a response as server-sent events. It ignores errors, since a client that has gone
// ends its request's context.
type eventWriter struct {
	w       http.ResponseWriter
	started bool
}

func (e *eventWriter) start() {
	if e.started {
		return
	}
	e.started = true
	e.w.Header().Set("Content-Type", transport.MediaEvents)
	e.w.Header().Set("Cache-Control", "no-cache")
	e.w.Header().Set("X-Accel-Buffering", "no")
	_ = http.NewResponseController(e.w).Flush()
}

func (e *eventWriter) write(m *jsonrpc.Message) {
	e.start()
	e.send("event: message\ndata: ", m.JSON.OneLine(), "\n\n")
}

func (e *eventWriter) send(parts ...string) {
	for _, part := range parts {
		_, _ = io.WriteString(e.w, part)
	}
	_ = http.NewResponseController(e.w).Flush()
}

// await keeps a stream that has started alive until the queue is ready. It reports false if the client has gone.
func (e *eventWriter) await(ctx context.Context, queue *Queue) bool {
	var keepAlive <-chan time.Time
	if e.started {
		keepAlive = time.Tick(15 * time.Second)
	}
	for {
		select {
		case <-queue.Ready():
			return true
		case <-keepAlive:
			e.send(":\n\n")
		case <-ctx.Done():
			return false
		}
	}
}
