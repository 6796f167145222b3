package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
)

// transcript judges every message of one connection as it passes the tap,
// whoever asked for it. The client forgives much of what it reports.
type transcript struct {
	found *findings
	// onLost is called when a request's reply has most likely come under another id.
	onLost func()

	mu                 sync.Mutex
	grammar            *grammar // nil until the handshake has named the revision
	clientCapabilities rawjson.Value
	serverCapabilities rawjson.Value
	sent               int
	pending            jsonrpc.Pending[*sentRequest]
	anonymous          []anonymousReply
	strays             []string
	strayed            int
	progress           map[jsonrpc.Key]float64       // the last report, by token
	listening          map[jsonrpc.Key]rawjson.Value // the acknowledged filter, by subscription id
	mixedEras          bool                          // initialize went out while discover was unanswered
}

type sentRequest struct {
	*jsonrpc.Message
	order     int
	cancelled bool
	replies   chan *jsonrpc.Message // for a request that bypasses the client
}

// anonymousReply is a response without an id, and how many requests came before it.
type anonymousReply struct {
	*jsonrpc.Message
	after int
}

func newTranscript(found *findings, capabilities rawjson.Value, onLost func()) *transcript {
	return &transcript{found: found, onLost: onLost, clientCapabilities: capabilities,
		progress: map[jsonrpc.Key]float64{}, listening: map[jsonrpc.Key]rawjson.Value{}}
}

func (t *transcript) watch(e wire.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch garbled, isGarbled := errors.AsType[*transport.GarbledError](e.Err); {
	case isGarbled:
		subject := "a response"
		if request, wasOpen := t.pending.Take(garbled.ID); wasOpen {
			subject = describe(request.Message)
		}
		t.found.report(invalidJSON, subject, "is answered with %s", garbled.Fault)
	case e.Kind == wire.Stray:
		const quoted = 3
		t.strayed++
		if len(t.strays) < quoted {
			t.strays = append(t.strays, fmt.Sprintf("%q", brief(e.Text)))
		}
	case e.Kind == wire.Sent:
		t.noteSent(e.Message)
	case e.Kind == wire.Received && e.Message.IsResponse():
		t.judgeResponse(e.Message)
	case e.Kind == wire.Received:
		t.judgeEnvelope(e.Message, brief(e.Message.Method))
		t.judgeInitiative(e.Message)
	}
}

func (t *transcript) noteSent(m *jsonrpc.Message) {
	if m.Method == mcp.NotifyCancelled {
		if request, isOpen := t.pending.Get(m.Params.Get("requestId")); isOpen {
			request.cancelled = true
		}
	}
	if noted, isOpen := t.pending.Get(m.ID); !m.IsRequest() || isOpen && noted.Message == m {
		return
	}
	t.mixedEras = t.mixedEras || m.Method == mcp.MethodInitialize && t.pending.Len() > 0
	t.sent++
	t.pending.Add(m.ID, &sentRequest{Message: m, order: t.sent})
	if token := m.Params.Get("_meta", mcp.MetaProgressToken); token.Exists() {
		t.progress[jsonrpc.KeyOf(token)] = noProgress
	}
}

func (t *transcript) sawBothEras() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.mixedEras
}

// expect returns where the reply to a request will arrive, before it is sent.
func (t *transcript) expect(m *jsonrpc.Message) <-chan *jsonrpc.Message {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.noteSent(m)
	request, _ := t.pending.Get(m.ID)
	request.replies = make(chan *jsonrpc.Message, 1)
	return request.replies
}

func (t *transcript) judgeResponse(m *jsonrpc.Message) {
	request, wasOpen := t.pending.Take(m.ID)
	// Before the handshake, an error under any id may be how a server turns down the other era.
	if !wasOpen && (!m.ID.IsSet() || t.grammar == nil && m.Error.IsSet()) {
		t.noteAnonymous(m)
		return
	}
	if !wasOpen {
		t.found.report(wrongID, "a response", "has the id %s, which no open request has", show(m.ID))
		t.suspectLoss()
		return
	}
	if request.replies != nil {
		request.replies <- m
	}
	if !t.learnRevision(request.Message, m) {
		return
	}
	subject := describe(request.Message)
	if m.ID.Kind() != request.ID.Kind() {
		t.found.report(wrongID, "a response",
			"has an id of type %s, but its request's was a %s", m.ID.Kind(), request.ID.Kind())
	}
	t.judgeEnvelope(m, "a response")
	if m.Error.IsSet() {
		t.judgeError(m.Error, subject)
	} else if m.Result.Exists() {
		t.judgeResult(request.Message, m.Result, subject)
	}
}

func (t *transcript) noteAnonymous(m *jsonrpc.Message) {
	const kept = 100
	if t.grammar != nil && len(t.anonymous) < kept {
		t.anonymous = append(t.anonymous, anonymousReply{m, t.sent})
	}
	if open := t.open(); t.grammar == nil && len(open) > 0 { // the client takes it for the answer
		t.pending.Take(open[0].ID)
		if m.Result.Exists() {
			t.found.report(wrongID, "a response", "has no id")
			t.learnRevision(open[0].Message, m)
		}
	} else if m.Result.Exists() {
		t.suspectLoss()
	}
}

// suspectLoss ends the wait for a reply that has probably come already.
func (t *transcript) suspectLoss() {
	isTimedElsewhere := func(r *sentRequest) bool { return r.replies != nil || r.Method == mcp.MethodListen }
	open := slices.DeleteFunc(t.open(), isTimedElsewhere)
	if len(open) == 0 {
		return
	}
	newest := open[len(open)-1]
	time.AfterFunc(slowPatience, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if stillOpen, _ := t.pending.Get(newest.ID); stillOpen == newest && !newest.cancelled {
			t.onLost()
		}
	})
}

// open returns the requests that await a reply, oldest first.
func (t *transcript) open() []*sentRequest {
	open := slices.DeleteFunc(t.pending.Values(), func(r *sentRequest) bool { return r.cancelled })
	slices.SortFunc(open, func(a, b *sentRequest) int { return cmp.Compare(a.order, b.order) })
	return open
}

// unanswered names the oldest requests that await a reply.
func (t *transcript) unanswered() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var names []string
	for _, request := range t.open() {
		names = append(names, describe(request.Message))
	}
	return strings.Join(names[:min(len(names), 3)], ", ")
}

// learnRevision follows the handshake, and reports whether the reply falls
// under the revision. How a server turns down the other era is its own affair.
func (t *transcript) learnRevision(request, reply *jsonrpc.Message) bool {
	isDiscover := request.Method == mcp.MethodDiscover
	if !isOpening(request.Method) {
		return t.grammar != nil
	}
	if t.grammar != nil {
		return t.grammar.revision.Stateless() == isDiscover
	}
	revision := mcp.Revision(reply.Result.Get("protocolVersion").Text())
	switch {
	case isDiscover && slices.Contains(reply.Result.Get("supportedVersions").Texts(), string(mcp.Latest)):
		revision = mcp.Latest
	case isDiscover, !reply.Result.Exists():
		return false
	case !revision.Known() || revision.Stateless():
		if revision != "" {
			t.found.report(unknownRevision, mcp.MethodInitialize,
				"is answered with %q, which is no revision that has %s", brief(string(revision)), mcp.MethodInitialize)
		}
		revision = mcp.LatestStateful
	}
	for _, opening := range t.pending.Values() { // the other era's, which needs no answer now
		opening.cancelled = true
	}
	t.grammar = newGrammar(revision)
	t.serverCapabilities = reply.Result.Get("capabilities").Indexed()
	return true
}

func (t *transcript) judgeEnvelope(m *jsonrpc.Message, subject string) {
	report := t.found.reporter(malformedEnvelope)
	switch version := m.JSON.Get("jsonrpc"); {
	case !version.IsString() || version.Text() != "2.0":
		report(subject, `jsonrpc is %s; it must be "2.0"`, show(version))
	case m.IsResponse() && m.Result.Exists() == m.Error.Exists():
		report(subject, "must have either result or error, and not both")
	case !m.IsResponse() && m.ID.Exists() && anyID()(m.ID) != nil:
		report(subject, "id is %s; a request's must be a string or an integer, and a notification has none", show(m.ID))
	case m.IsRequest() && strings.HasPrefix(m.Method, "notifications/"):
		report(subject, "has an id, which a notification must not")
	case m.Params.Exists() && !m.Params.IsObject():
		report(subject, "params is %s; it must be an object", show(m.Params))
	case !utf8.ValidString(m.JSON.Raw()):
		report(subject, "is not valid UTF-8")
	}
}

// finish reports what can be told only once nothing more will arrive.
func (t *transcript) finish(channel string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if more := t.strayed - len(t.strays); t.strayed > 0 {
		text := strings.Join(t.strays, ", ")
		if more > 0 {
			text += fmt.Sprintf(" and %d more", more)
		}
		t.found.report(strayOutput, channel, "has %s", text)
	}
	for _, reply := range t.anonymous {
		mayBeAnswered := func(r *sentRequest) bool { return r.order <= reply.after && !isOpening(r.Method) }
		if slices.ContainsFunc(t.pending.Values(), mayBeAnswered) {
			t.found.report(wrongID, "a response", "has no id: %s", show(reply.JSON))
		} else {
			t.found.report(notificationReply, "a notification", "is answered with %s", show(reply.JSON))
		}
	}
}

func isOpening(method string) bool {
	return method == mcp.MethodDiscover || method == mcp.MethodInitialize
}

// describe names a request by its method and what it is about.
func describe(request *jsonrpc.Message) string {
	return strings.TrimSpace(request.Method + " " + brief(mcp.Subject(request.Method, request.Params)))
}
