package group

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
)

// member is one connection's use of a Member. It starts the server when that is needed, and again after a crash.
type member struct {
	Member
	conn *conn
	tap  wire.Tap

	mu          sync.Mutex
	start       *start        // the latest
	restarted   chan struct{} // closes at the next start
	calledAt    time.Time     // zero while it has only been listed
	jobs        map[*job]bool
	listings    map[*mcp.List]*listing // the newest that we have
	offered     map[*mcp.List]*listing // what the client was last given, which is nil if that was nothing
	fetches     map[*mcp.List]*fetch
	rootsAskers map[*question]*job // its open questions for roots, with the job that put each, if any
	complaint   string             // the last reason that it was left out for
}

// start is one attempt to connect.
type start struct {
	began  time.Time
	done   chan struct{} // closes when the rest is set
	client *client.Client
	err    error
}

func (s *start) isDone() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

func newMember(c *conn, definition Member) *member {
	m := &member{
		Member: definition, conn: c, tap: c.link.Tap, restarted: make(chan struct{}), jobs: map[*job]bool{},
		listings: map[*mcp.List]*listing{}, offered: map[*mcp.List]*listing{}, fetches: map[*mcp.List]*fetch{},
		rootsAskers: map[*question]*job{},
	}
	if !c.group.isBridge {
		m.tap = m.relayEvent
	}
	return m
}

// relayEvent passes on what a member logs, under its name. Its messages are left out: the tap has the group's.
func (m *member) relayEvent(e wire.Event) {
	switch e.Kind {
	case wire.Stderr, wire.Step:
		m.conn.link.Tap.Text(e.Kind, "["+m.Name+"] "+e.Text)
	case wire.Warning, wire.Notice:
		m.conn.link.Tap.Text(e.Kind, e.Text)
	}
}

// running returns the connection if there is one, and starts nothing.
func (m *member) running() *client.Client {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s := m.start; s != nil && s.isDone() && s.err == nil && s.client.Err() == nil {
		return s.client
	}
	return nil
}

// client returns the connection, and starts the server if need be.
func (m *member) client(ctx context.Context) (*client.Client, error) {
	m.mu.Lock()
	s := m.ensureStart(0)
	m.mu.Unlock()
	select {
	case <-s.done:
		return s.client, s.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// ensureStart returns a start that is under way or has worked, or else begins one. A start that failed less
// than pause ago stands, and where the group is attended, any pause lasts. The caller holds the lock.
func (m *member) ensureStart(pause time.Duration) *start {
	last := m.start
	switch {
	case last == nil:
	case !last.isDone(), last.err == nil && last.client.Err() == nil:
		return last
	case last.err != nil && (time.Since(last.began) < pause || pause > 0 && m.conn.group.Attended):
		return last
	}
	m.start = &start{began: time.Now(), done: make(chan struct{})}
	go m.connect(m.start, last)
	return m.start
}

func (m *member) connect(s, last *start) {
	if last != nil && last.client != nil {
		if ended := last.client.Err(); !errors.Is(ended, transport.ErrClosed) {
			m.tap.Warnf("%v; starting it again, so its state is lost", ended)
		}
		last.client.Close() // two copies may fight over a port or a lock
	}
	s.err = m.conn.ctx.Err()
	if s.err == nil {
		s.client, s.err = client.Connect(m.conn.ctx, m.Dialer, m.clientOptions())
	}
	close(s.done)
	if s.err == nil {
		m.follow(s.client)
	}
	if m.conn.group.isBridge { // which ends with its server, as the proxy does
		m.conn.link.Receiver.End(m.awaitEnd(s))
	}
}

func (m *member) awaitEnd(s *start) error {
	if s.err != nil {
		return s.err
	}
	<-s.client.Done()
	return s.client.Err()
}

func (m *member) clientOptions() client.Options {
	const forever = 30 * 24 * time.Hour // how long to wait is for the group's client to say, by cancelling
	options := m.Options
	options.Label = cmp.Or(options.Label, m.Name)
	options.Timeout, options.MaxTime = cmp.Or(options.Timeout, forever), forever
	options.MaxMessage, options.Patient = m.conn.link.MaxMessage, m.conn.link.Patient
	options.Tap, options.Responder, options.Notify = m.tap, m, m.notify
	return options
}

// follow brings a new connection up to date with the client.
func (m *member) follow(c *client.Client) {
	m.mu.Lock()
	close(m.restarted)
	m.restarted = make(chan struct{})
	for list := range m.offered {
		m.ensureFetch(list)
	}
	m.mu.Unlock()
	if m.Cache != nil {
		m.Cache.Store(instructionsPart, rawjson.String(c.Server().Instructions))
		time.AfterFunc(listedOnlyLife, func() { m.stopIfUncalled(c) })
	}
	m.conn.applyLogLevel(c)
	announces := func(list *mcp.List) bool { return c.Server().Supports(list.Capability, "listChanged") }
	if c.Server().Revision.Stateless() && slices.ContainsFunc(mcp.Lists, announces) {
		go func() { _ = c.Watch(m.conn.ctx, nil, func() {}) }()
	}
}

// listedOnlyLife is how long a member that was started only to fill the cache waits for a call.
const listedOnlyLife = 30 * time.Second

func (m *member) stopIfUncalled(c *client.Client) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case !m.calledAt.IsZero():
	case len(m.fetches) > 0:
		time.AfterFunc(listedOnlyLife, func() { m.stopIfUncalled(c) })
	default:
		c.Close()
	}
}

// use returns the connection for a request, which keeps the member running from now on.
func (m *member) use(ctx context.Context) (*client.Client, error) {
	m.mu.Lock()
	m.calledAt = time.Now()
	m.mu.Unlock()
	return m.client(ctx)
}

// close returns when the server is gone. The connection's context must have ended.
func (m *member) close() {
	m.mu.Lock()
	s := m.start
	m.mu.Unlock()
	if s != nil {
		<-s.done
		if s.client != nil {
			s.client.Close()
		}
	}
}
