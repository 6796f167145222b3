package group

import (
	"context"
	"errors"
	"maps"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

// fetch is a list on its way from the server.
type fetch struct {
	deadline time.Time     // until which the client's list waits for it
	waiters  int           // the client's lists that do; guarded by the member
	done     chan struct{} // closes when the rest is set
	listing  *listing
	err      error
}

// retryPause keeps a client's several lists from each starting a server that cannot start.
const retryPause = 5 * time.Second

// ensureFetch returns the fetch of a list that is under way, or else begins one. The caller holds the lock.
func (m *member) ensureFetch(list *mcp.List) *fetch {
	if f := m.fetches[list]; f != nil {
		return f
	}
	s, began := m.ensureStart(retryPause), time.Now()
	if !s.isDone() {
		began = s.began // a slow start costs its patience once
	}
	f := &fetch{deadline: began.Add(m.conn.group.Patience), done: make(chan struct{})}
	m.fetches[list] = f
	go func() {
		<-s.done
		f.listing, f.err = m.read(s, list)
		m.adopt(list, f)
	}()
	return f
}

func (m *member) read(s *start, list *mcp.List) (*listing, error) {
	if s.err != nil {
		return nil, s.err
	}
	items, err := s.client.List(m.conn.ctx, list)
	if err != nil && !errors.Is(err, client.ErrUnsupported) {
		return nil, err
	}
	l := m.newListing(list, items, s.client)
	if m.Cache != nil {
		m.Cache.Store(list.Field, l.json)
	}
	return l, nil
}

// adopt ends a fetch, and tells the client if what it has is now out of date.
func (m *member) adopt(list *mcp.List, f *fetch) {
	m.mu.Lock()
	isNews := false
	if m.fetches[list] == f { // or else the server has announced a change since
		delete(m.fetches, list)
		if f.err == nil {
			offered, wasAsked := m.offered[list]
			isAnnounced := m.listings[list].equals(f.listing) // by the fetch before this one
			isNews = wasAsked && f.waiters == 0 && !offered.equals(f.listing) && !isAnnounced
			m.listings[list] = f.listing
		}
	}
	close(f.done)
	m.mu.Unlock()
	if isNews {
		m.conn.announce(jsonrpc.NewNotification(list.Changed, rawjson.Value{}))
	}
}

// outdate takes the server's word that some lists have changed.
func (m *member) outdate(notification string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for list, l := range m.listings {
		if list.Changed == notification {
			m.listings[list] = l.outdated()
		}
	}
	maps.DeleteFunc(m.fetches, func(list *mcp.List, _ *fetch) bool { return list.Changed == notification })
}

// refresh drops a member's lists, and asks again for those that the client has. It hears of any that differ.
func (m *member) refresh() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.listings)
	clear(m.fetches)
	for list := range m.offered {
		m.ensureFetch(list)
	}
}

// known returns the newest copy of a list, from memory or the cache, or nil.
func (m *member) known(list *mcp.List) *listing {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.listings[list] != nil || m.Cache == nil {
		return m.listings[list]
	}
	cached, isOld := m.Cache.Load(list.Field)
	if !cached.IsArray() {
		return nil
	}
	var items []mcp.Item
	for entry := range cached.Items() {
		items = append(items, list.Item(entry))
	}
	m.listings[list] = m.newListing(list, items, nil)
	if isOld {
		m.ensureFetch(list)
	}
	return m.listings[list]
}

var errSlow = errors.New("has not answered")

// offer returns a list for the client. Only a server with a cache is not asked, while it does not run and
// there is a copy. A member that fails or is slow is named, and costs its own items at most.
func (m *member) offer(ctx context.Context, list *mcp.List) (l *listing, err error) {
	l = m.known(list)
	if l == nil || m.running() != nil || m.Cache == nil {
		err = m.awaitFetch(ctx, list)
	}
	m.mu.Lock()
	l = m.listings[list]
	m.offered[list] = l
	m.mu.Unlock()
	if l != nil {
		return l, nil
	}
	if ctx.Err() == nil && !m.conn.group.NeedsAll {
		m.complain(err)
	}
	return nil, err
}

func (m *member) awaitFetch(ctx context.Context, list *mcp.List) error {
	m.mu.Lock()
	f := m.ensureFetch(list)
	f.waiters++
	m.mu.Unlock()
	err := m.await(ctx, f.done, f.deadline)
	m.mu.Lock()
	defer m.mu.Unlock()
	f.waiters--
	if err != nil {
		return err
	}
	if f.err == nil && m.listings[list] == nil { // it was outdated on the way, which beats having none
		m.listings[list] = f.listing.outdated()
	}
	return f.err
}

func (m *member) await(ctx context.Context, done <-chan struct{}, deadline time.Time) error {
	var expired <-chan time.Time
	if m.conn.group.Patience > 0 {
		expired = time.After(time.Until(deadline))
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-expired:
		return fault.Timeout.Errorf("it %w within %s", errSlow, m.conn.group.Patience)
	}
}

// complain names a member that is left out, once for each reason.
func (m *member) complain(err error) {
	details, hint := fault.Explain(err)
	complaint := err.Error()
	if len(details) > 1 { // one alone says only what was run, or where it is saved
		complaint += ": " + fault.Cause(details)
	}
	if hint != "" {
		complaint += "; " + hint
	}
	m.mu.Lock()
	isNew := m.complaint != complaint
	m.complaint = complaint
	m.mu.Unlock()
	if isNew && !m.conn.group.isBridge {
		m.tap.Warnf("%s is left out of %s: %s", m.Name, m.conn.group.Name, complaint)
	}
}

const instructionsPart = "instructions"

// instructions returns the member's instructions, or none if it cannot give them in time.
func (m *member) instructions(ctx context.Context) string {
	if m.Cache != nil {
		if cached, _ := m.Cache.Load(instructionsPart); cached.IsString() {
			return cached.Text()
		}
	}
	m.mu.Lock()
	s := m.ensureStart(retryPause)
	m.mu.Unlock()
	if m.await(ctx, s.done, s.began.Add(m.conn.group.Patience)) != nil || s.err != nil {
		return ""
	}
	return s.client.Server().Instructions
}

// find returns the item that a request names, as the running server lists it now.
func (m *member) find(ctx context.Context, c *client.Client, list *mcp.List, name string) (mcp.Item, error) {
	m.mu.Lock()
	current := m.listings[list]
	found, isListed := current.find(name)
	promised, _ := m.offered[list].find(name)
	var f *fetch
	if !isListed || current.source != c {
		f = m.ensureFetch(list)
	}
	m.mu.Unlock()
	if f != nil {
		select {
		case <-f.done:
		case <-ctx.Done():
			return found, ctx.Err()
		}
		if f.err != nil {
			return found, f.err
		}
		found, isListed = f.listing.find(name)
	}
	switch {
	case !isListed:
		return found, unknown(list, name)
	case promised.ReadOnly() && !found.ReadOnly(): // a guard may have let the call through on that promise
		return found, fault.Usage.Errorf("%s is no longer read-only, so nothing was sent", name).
			WithHint("list the tools again")
	}
	return found, nil
}
