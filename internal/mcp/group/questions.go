package group

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

// question is a member's request to the client.
type question struct {
	client.Question
	id     rawjson.Value
	isPut  bool
	answer chan *jsonrpc.Message
	// settled is set for roots that a stateless client must give, and closes once the member has its answer.
	settled chan struct{}
}

// put asks a client of the earlier era, once.
func (q *question) put(ask func(*jsonrpc.Message, func(*jsonrpc.Message)), params rawjson.Value) {
	if !q.isPut {
		q.isPut = true
		ask(jsonrpc.NewRequest(q.id, q.Method, params), func(answer *jsonrpc.Message) { q.answer <- answer })
	}
}

// Capabilities tells a member what the group's client can answer.
func (m *member) Capabilities() rawjson.Value {
	_, capabilities := m.conn.client()
	return capabilities.With("tasks", rawjson.Value{}) // we run none of the client's
}

// Respond puts a member's question to the client, by way of the job that caused it.
func (m *member) Respond(ctx context.Context, asked client.Question) (rawjson.Value, error) {
	c := m.conn
	revision, capabilities := c.client()
	q := &question{Question: asked, id: rawjson.Int(c.lastID.Add(1)), answer: make(chan *jsonrpc.Message, 1)}
	q.Params = adaptQuestion(revision, asked.Params, q.id)
	if !c.group.isBridge && asked.Method != mcp.MethodListRoots {
		q.Params = mcp.WithMeta(q.Params, MetaAsker, rawjson.String(m.Name))
	}
	capability, _, _ := strings.Cut(asked.Method, "/")
	j, isSure := m.causeOf(ctx)
	isOffered := capabilities.Get(capability).IsSet()
	if isOffered && revision.Stateless() && asked.Method == mcp.MethodListRoots {
		defer m.holdForRoots(q, j)()
	}
	switch {
	case q.settled != nil && j == nil: // the next job will put it
	case !isOffered && revision.Stateless(), j == nil && revision.Stateless():
		return rawjson.Value{}, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "the client cannot be asked"}
	case !isSure && c.group.ManyClients && revision.Stateless() && asked.Method != mcp.MethodListRoots:
		return rawjson.Value{}, errors.New("it cannot be told which of several clients caused it")
	case j != nil && (asked.Method != mcp.MethodListRoots || revision.Stateless()):
		defer j.ask(q)()
	default:
		select {
		case <-c.initialized:
			q.put(c.Ask, q.Params)
		case <-ctx.Done():
		}
	}
	select {
	case answer := <-q.answer:
		return answer.Result, answer.Err()
	case <-ctx.Done():
		c.Withdraw(mcp.Cancellation(q.id, "its server no longer waits for it"))
		return rawjson.Value{}, ctx.Err()
	}
}

// holdForRoots keeps new requests from the member until release is called. A server of the earlier era asks for
// roots as it starts, and a stateless client can be asked only in the reply to a request.
func (m *member) holdForRoots(q *question, asker *job) (release func()) {
	q.settled = make(chan struct{})
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rootsAskers[q] = asker
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.rootsAskers, q)
		close(q.settled)
	}
}

// awaitRoots returns once the member has the roots that it asked for.
func (j *job) awaitRoots(m *member) {
	m.mu.Lock()
	askers := maps.Clone(m.rootsAskers)
	m.mu.Unlock()
	for q, asker := range askers {
		if asker != j {
			defer j.ask(q)()
		}
		select {
		case <-q.settled:
		case <-j.ctx.Done():
		}
	}
}

// causeOf returns the job behind a question. A server of the earlier era does not say which, so among several
// jobs it is a guess.
func (m *member) causeOf(ctx context.Context) (j *job, isSure bool) {
	j, _ = ctx.Value(jobKey{}).(*job)
	running := m.running()
	if running != nil && running.Server().Revision.Stateless() {
		return j, true
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for other := range m.jobs {
		j = cmp.Or(j, other)
	}
	return j, len(m.jobs) <= 1
}

// ask opens a question, until done is called.
func (j *job) ask(q *question) (done func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.questions = append(j.questions, q)
	j.task.touch()
	j.flush()
	return func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.questions = slices.DeleteFunc(j.questions, func(open *question) bool { return open == q })
	}
}

// inputRequests returns the open questions as the stateless era has them.
func (j *job) inputRequests() rawjson.Value {
	var requests []rawjson.Member
	for _, q := range j.questions {
		request := rawjson.Object(rawjson.Field("method", rawjson.String(q.Method)), rawjson.Field("params", q.Params))
		requests = append(requests, rawjson.Field(q.id.Text(), request))
	}
	return rawjson.Object(requests...)
}

// takeAnswers closes the questions that a stateless client has answered.
func (j *job) takeAnswers(responses rawjson.Value) {
	var open []*question
	for _, q := range j.questions {
		response := responses.Get(q.id.Text())
		if !response.IsSet() {
			open = append(open, q)
			continue
		}
		select {
		case q.answer <- jsonrpc.NewResult(q.id, response):
		default: // several jobs may have asked for roots
		}
	}
	j.questions = open
}
