package recording

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/agnivade/levenshtein"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
)

// Load returns a file as a server: a recording, or saved `members --json` output.
func Load(path string) (transport.Dialer, error) {
	reader, err := Open(path)
	if errors.Is(err, errNotRecording) {
		return loadSnapshot(path)
	} else if err != nil {
		return nil, err
	}
	return &Replay{sync.OnceValues(func() (*index, error) { return buildIndex(reader) })}, nil
}

// Replay is a recording as a server. Each connection plays it from the start.
type Replay struct{ index func() (*index, error) }

// Dial opens a connection.
func (r *Replay) Dial(_ context.Context, link transport.Link) (transport.Transport, error) {
	x, err := r.index()
	if err != nil {
		return nil, err
	}
	return &player{index: x, link: link, played: map[requestKey]int{}, questions: map[string]chan struct{}{}, closed: make(chan struct{})}, nil
}

// Times returns how often a list was recorded from its first page.
func (r *Replay) Times(list *mcp.List) int {
	x, err := r.index()
	if err != nil {
		return 0
	}
	return len(x.takes[keyOf(jsonrpc.NewNotification(list.Method, rawjson.EmptyObject))])
}

type player struct {
	*index
	link    transport.Link
	closed  chan struct{}
	closing sync.Once

	mu        sync.Mutex
	played    map[requestKey]int
	asked     int64
	questions map[string]chan struct{} // by id; closed when answered
}

func (p *player) Close() { p.closing.Do(func() { close(p.closed) }) }

func (p *player) Send(_ context.Context, m *jsonrpc.Message) error {
	p.link.Tap.Message(wire.Sent, m)
	if m.IsResponse() {
		p.takeAnswer(m.ID)
	}
	if !m.IsRequest() {
		return nil
	}
	switch t := p.next(m); {
	case t == nil:
		p.link.Deliver(p.improvise(m), m.ID)
	case len(t.script) > 1: // it may wait for the client
		go p.play(m, t)
	default:
		p.play(m, t)
	}
	return nil
}

// next returns the take for a request. Repeats come in order, then the last again.
func (p *player) next(m *jsonrpc.Message) *take {
	key, stateless := keyOf(m), mcp.RevisionOf(m.Params) != ""
	takes := p.takes[key]
	if len(takes) == 0 {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	// A file may hold runs in both eras, whose replies differ in form.
	from := p.played[key]
	i := slices.IndexFunc(takes[from:], func(t *take) bool { return t.stateless == stateless })
	if i >= 0 {
		p.played[key] = from + i + 1
	} else if from == 0 || from < len(takes) && takes[from-1].stateless != stateless {
		p.played[key] = from + 1
	}
	return takes[p.played[key]-1]
}

// replyPause keeps a reply apart from the progress before it. The TypeScript
// SDK drops progress that it reads together with the reply.
const replyPause = 50 * time.Millisecond

func (p *player) play(request *jsonrpc.Message, t *take) {
	for _, at := range t.script {
		m, err := p.reader.message(at)
		switch {
		case err != nil:
			p.link.Receiver.Fail(request.ID, err)
			return
		case m.IsRequest():
			if !p.ask(m, request.ID) {
				return
			}
		case m.IsResponse():
			if len(t.script) > 1 {
				time.Sleep(replyPause)
			}
			p.link.Deliver(m.With("id", request.ID), request.ID)
		case m.Method == mcp.NotifyProgress:
			if token := mcp.ProgressToken(request.Params); token.IsSet() {
				p.link.Deliver(m.With("params", m.Params.With(mcp.MetaProgressToken, token)), request.ID)
			}
		case request.Method == mcp.MethodListen:
			p.link.Deliver(m.With("params", mcp.WithMeta(m.Params, mcp.MetaSubscriptionID, request.ID)), request.ID)
		default:
			p.link.Deliver(m, request.ID)
		}
	}
}

// ask repeats a server's question and waits for any answer.
func (p *player) ask(question *jsonrpc.Message, during rawjson.Value) bool {
	p.mu.Lock()
	p.asked++
	id, answered := rawjson.Int(p.asked), make(chan struct{})
	p.questions[id.Raw()] = answered
	p.mu.Unlock()
	p.link.Deliver(question.With("id", id), during)
	select {
	case <-answered:
		return true
	case <-p.closed:
		return false
	}
}

func (p *player) takeAnswer(id rawjson.Value) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if answered := p.questions[id.Raw()]; answered != nil {
		delete(p.questions, id.Raw())
		close(answered)
	}
}

// improvise answers a request that was not recorded.
func (p *player) improvise(m *jsonrpc.Message) *jsonrpc.Message {
	switch {
	case m.Method == mcp.MethodPing, m.Method == mcp.MethodSetLogLevel:
		return jsonrpc.NewResult(m.ID, rawjson.EmptyObject)
	case m.Method == mcp.MethodDiscover && p.byMethod[mcp.MethodInitialize] == nil:
		// A stateless host need not have asked.
		return jsonrpc.NewResult(m.ID, mcp.Server{}.DiscoverResult())
	}
	miss := &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "the recording has no " + m.Method + " request"}
	if p.byMethod[m.Method] != nil {
		miss = &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams,
			Message: fmt.Sprintf("the recording has no such request; the nearest is %s %s", m.Method, p.nearest(m))}
	}
	if p.reader.Damaged > 0 {
		miss.Message += fmt.Sprintf("; lines that are not valid JSON were skipped (%d)", p.reader.Damaged)
	}
	return jsonrpc.NewError(m.ID, miss)
}

// nearest returns the params of the most similar recorded request, preferring one about the same thing.
func (p *player) nearest(m *jsonrpc.Message) string {
	const compared, shown, candidates = 200, 500, 5000 // edit distance is quadratic
	wanted, subject := fault.Excerpt(comparableParams(m).Raw(), compared), mcp.Subject(m.Method, m.Params)
	takes := p.byMethod[m.Method]
	best, bestDistance := "", 3*compared
	for _, t := range takes[:min(len(takes), candidates)] {
		recorded, err := p.reader.message(t.request)
		if err != nil {
			break
		}
		params := comparableParams(recorded).Raw()
		distance := levenshtein.ComputeDistance(wanted, fault.Excerpt(params, compared))
		if mcp.Subject(m.Method, recorded.Params) != subject {
			distance += compared
		}
		if distance < bestDistance {
			best, bestDistance = fault.Excerpt(params, shown), distance
		}
	}
	return best
}
