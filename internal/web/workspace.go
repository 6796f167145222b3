package web

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/servers"
	"mcpry/internal/session"
	"mcpry/internal/watch"
	"mcpry/internal/web/form"
)

// What a history keeps.
const (
	keptRuns     = 200
	keptRunBytes = 128 << 20
)

// workspace is the work with one server.
type workspace struct {
	page    *Page
	name    servers.Name
	traffic *traffic
	asker   *asker
	watcher *watch.Watcher // nil without --watch
	view    atomic.Pointer[shownView]

	turn     sync.Mutex    // held by whoever follows the connection
	outdated chan struct{} // has a value once a list has changed

	mu         sync.Mutex
	session    *session.Session   // nil until the name is resolved
	stop       context.CancelFunc // ends the following of the connection
	settled    chan struct{}      // closed once the lists are there, or cannot be had
	connecting bool
	failure    error
	saved      *saved
	catalog    *catalog // the last that was had, which outlasts a failure
	drafts     map[itemKey]*form.Draft
	suggested  suggestions
	runs       recent[run]
}

func (p *Page) newWorkspace(name servers.Name) *workspace {
	return &workspace{
		page: p, name: name, traffic: newTraffic(), asker: &asker{changed: p.changed}, stop: func() {},
		catalog: new(catalog), drafts: map[itemKey]*form.Draft{}, outdated: make(chan struct{}, 1),
		runs: recent[run]{maxCount: keptRuns, maxSize: keptRunBytes},
	}
}

// update changes the workspace, and has it shown.
func (w *workspace) update(change func()) {
	w.mu.Lock()
	change()
	w.mu.Unlock()
	w.page.changed()
}

// note is a wire.Tap.
func (w *workspace) note(e wire.Event) {
	w.traffic.note(e)
	if e.Kind == wire.Received {
		w.noteListChange(e.Message) // which may come before Watch has begun
		if e.Message.IsResponse() {
			w.asker.endLogin()
		}
	}
	w.page.changed()
}

func (w *workspace) noteListChange(m *jsonrpc.Message) {
	if slices.ContainsFunc(mcp.Lists, func(list *mcp.List) bool { return list.Changed == m.Method }) {
		offer(w.outdated, struct{}{})
	}
}

func (w *workspace) resolve(ctx context.Context, prompter servers.Prompter) error {
	reach, options := w.page.options.Servers, w.page.options.Session
	reach.Prompter, reach.Tap = prompter, wire.Join(reach.Tap, w.note)
	server, err := reach.Resolve(ctx, w.name)
	if err != nil {
		return err
	}
	options.Prompter, options.OnLog = w.asker, nil
	options.NewTap = func() wire.Tap { return wire.Join(w.page.options.Session.NewTap(), w.note) }
	w.update(func() { w.session = session.New(server, options) })
	return nil
}

// current returns the session, which may be nil, and its lists.
func (w *workspace) current() (*session.Session, *catalog) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.session, w.catalog
}

// restart ends any connection, and opens a new one in the background. files are those whose change is the cause.
func (w *workspace) restart(files []string) { w.update(func() { w.restartLocked(files) }) }

func (w *workspace) restartLocked(files []string) {
	w.stop()
	if !w.connecting {
		w.settled = make(chan struct{})
	}
	ctx, stop := context.WithCancel(w.page.life)
	w.stop, w.connecting = stop, true
	w.failure, w.saved = nil, nil
	go func() {
		w.turn.Lock()
		defer w.turn.Unlock()
		err := w.follow(ctx, files)
		w.traffic.endAll()
		w.asker.endLogin()
		w.settle(ctx, func() { w.failure = err })
	}()
}

// settle ends the wait for a connection, unless a later restart has taken over.
func (w *workspace) settle(ctx context.Context, change func()) {
	w.update(func() {
		if ctx.Err() != nil {
			return
		}
		change()
		if w.connecting {
			close(w.settled)
		}
		w.connecting = false
	})
}

// connected waits for a restart that is under way, so that no call reaches the old server. It tries a failed one again.
func (w *workspace) connected(ctx context.Context) (*session.Session, error) {
	w.update(func() {
		if w.failure != nil {
			w.restartLocked(nil)
		}
	})
	for ctx.Err() == nil {
		w.mu.Lock()
		s, connecting, settled, failure := w.session, w.connecting, w.settled, w.failure
		w.mu.Unlock()
		if !connecting {
			return s, failure
		}
		select {
		case <-settled:
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// follow connects, and keeps the lists fresh until the connection or ctx ends.
func (w *workspace) follow(ctx context.Context, files []string) error {
	if s, _ := w.current(); s == nil {
		if err := w.resolve(ctx, w.asker); err != nil {
			return err
		}
	}
	s, _ := w.current()
	defer s.Disconnect()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel() // or a Watch that is late would start the server again
	var known session.Members
	if w.watcher != nil {
		if err := w.compareWithLast(ctx, files); err != nil {
			return err
		}
		_, known = w.watcher.Offered()
	}
	c, err := s.Client(ctx)
	if err != nil {
		return err
	}
	if s.LogLevel() == "" {
		_ = s.SetLogLevel(ctx, "debug") // nobody asked for it, so a server without a log earns no warning
	}
	go func() {
		_ = s.Watch(ctx, nil, func(m *jsonrpc.Message) { // a failure of the connection is seen below
			if view := w.view.Load(); view != nil {
				view.Notify(m)
			}
			w.noteListChange(m) // only now has the client dropped its copy
		}, func() {})
	}()
	for ; ; known = (session.Members{}) {
		if err := w.list(ctx, s, known); err != nil {
			return err
		}
		select {
		case <-w.outdated:
		case <-c.Done():
			return c.Err()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// list shows the lists at once, and what check makes of them when that is done.
// It fetches them unless they are known.
func (w *workspace) list(ctx context.Context, s *session.Session, known session.Members) (err error) {
	if known.Listings == nil {
		if known, err = s.Members(ctx, mcp.Lists...); err != nil {
			return err
		}
	}
	listed := newCatalog(ctx, s, known)
	w.settle(ctx, func() { w.catalog = listed })
	checked := listed.checked(s)
	w.update(func() { w.catalog = checked })
	return session.CheckGlobs(ctx, s)
}

func (w *workspace) close() {
	w.update(func() { w.stop() })
	if s, _ := w.current(); s != nil {
		s.Close()
	}
}
