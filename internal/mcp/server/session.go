package server

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

const (
	// idleClient is how long a client that has not said goodbye keeps its connection.
	idleClient = 30 * time.Minute
	// unheardLimit is how many bytes of notifications wait for a standing stream that may never be opened.
	unheardLimit = 1 << 20
)

// session sorts the messages of a client's own connection into the HTTP responses that the client has open.
type session struct {
	server   *pooledConn
	byID     jsonrpc.Pending[*post]
	byToken  jsonrpc.Pending[*post]
	standing *Queue // what belongs to no request

	mu        sync.Mutex
	responses int // those that are open, of which listeners are standing streams
	listeners int
	idle      *time.Timer
}

func newSession() *session { return &session{standing: NewQueue(unheardLimit)} }

func (s *session) close() { s.server.end(transport.ErrClosed) }

// count notes responses that open or close. The idle time runs while there are none.
func (s *session) count(responses, listeners int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.responses += responses
	s.listeners += listeners
	if s.idle != nil {
		s.idle.Stop()
	}
	if s.responses == 0 && s.standing.Err() == nil {
		s.idle = time.AfterFunc(idleClient, s.close)
	}
}

// servePost reports whether the last reply was a result.
func (s *session) servePost(w http.ResponseWriter, r *http.Request, p *post) bool {
	s.count(+1, 0)
	defer s.count(-1, 0)
	for _, request := range p.owed {
		s.byID.Add(request.ID, p)
		defer forget(&s.byID, request.ID, p)
		if token := mcp.ProgressToken(request.Params); token.IsSet() {
			s.byToken.Add(token, p)
			defer forget(&s.byToken, token, p)
		}
	}
	if lost := context.Cause(s.server.ctx); lost != nil {
		p.End(lost)
	}
	p.sendTo(s.server.ctx, s.server)
	for _, m := range p.messages {
		if m.Method == mcp.NotifyCancelled { // no reply will end that request's response
			s.withdraw(m.Params.Get("requestId"))
		}
	}
	return p.respond(w, r)
}

// forget leaves an id alone that the client has used again since.
func forget(table *jsonrpc.Pending[*post], id rawjson.Value, p *post) {
	if current, _ := table.Get(id); current == p {
		table.Take(id)
	}
}

func (s *session) withdraw(id rawjson.Value) {
	if p, isOpen := s.byID.Get(id); isOpen {
		p.withdraw(id)
	}
}

func (s *session) serveStanding(w http.ResponseWriter, r *http.Request) {
	s.count(+1, +1)
	defer s.count(-1, -1)
	events := &eventWriter{w: w}
	events.start()
	for events.await(r.Context(), s.standing) {
		messages, ended := s.standing.Take()
		for _, m := range messages {
			events.write(m)
		}
		if ended != nil {
			return
		}
	}
}

func (s *session) Receive(m *jsonrpc.Message, during rawjson.Value) {
	if p := s.postFor(m, during); p != nil {
		p.Put(m)
	} else if !m.IsResponse() {
		s.standing.Put(m)
	}
}

func (s *session) postFor(m *jsonrpc.Message, during rawjson.Value) (p *post) {
	switch {
	case m.IsResponse() && m.ID.IsSet():
		p, _ = s.byID.Get(m.ID)
	case during.IsSet():
		p, _ = s.byID.Get(during)
	case m.Method == mcp.NotifyProgress:
		p, _ = s.byToken.Get(m.Params.Get(mcp.MetaProgressToken))
	default: // on stdio nothing says which request a log line or a question is about
		s.mu.Lock()
		isNewsForListener := s.listeners > 0 && m.IsNotification() && m.Method != mcp.NotifyLog
		s.mu.Unlock()
		if open := s.byID.Values(); len(open) > 0 && !isNewsForListener {
			p = slices.MaxFunc(open, func(a, b *post) int { return cmp.Compare(a.number, b.number) })
		}
	}
	return p
}

func (*session) Stray(string) {}

func (s *session) Fail(id rawjson.Value, err error) { s.Receive(failure(id, err), id) }

func (s *session) End(err error) {
	s.standing.End(err)
	s.count(0, 0)
	for _, p := range s.byID.Values() {
		p.End(err)
	}
}
