// Package web is the page of `mcpry ui`.
//
// The page is one template, rendered from its address and from what is known of a server (render.go). Its script
// knows nothing of MCP or of schemas. After a click, or when the event stream says that something has changed, it
// fetches the page again and replaces the regions that differ. Buttons post to actions.go, which answers with
// the address to show next.
//
// Each server that is opened has a workspace: a session, its lists, the forms as typed, the history and the
// traffic. Those outlast a restart of the server, and all of them are bounded.
package web

import (
	"context"
	"embed"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/servers"
	"mcpry/internal/session"
	"mcpry/internal/watch"
	"mcpry/internal/web/apphost"
	"mcpry/internal/web/site"
)

//go:embed static templates
var files embed.FS

// Options say how servers are reached. The page takes the place of their prompters.
type Options struct {
	Servers servers.Options
	Session session.Options
	Flags   []string // that reach the server, for a command that is copied
}

// Page serves the page on a site.
type Page struct {
	options Options
	life    context.Context
	apps    *apphost.Host
	given   string // the only server, if one was given

	listeners sync.Map // a channel for each event stream

	mu         sync.Mutex
	workspaces map[string]*workspace
}

// New mounts the page. Its servers run until ctx ends or it is closed.
func New(ctx context.Context, on *site.Site, options Options) *Page {
	p := &Page{options: options, life: ctx, apps: apphost.New(on), workspaces: map[string]*workspace{}}
	on.Handle("GET /static/", http.FileServerFS(files))
	on.HandleFunc("GET /events", p.streamEvents)
	on.HandleFunc("GET /{$}", p.showPage)
	on.Handle("GET /part", p.inWorkspace(showPart))
	on.Handle("GET /bytes", p.inWorkspace(sendBlock))
	on.Handle("GET /tests", p.inWorkspace(sendTests))
	on.Handle("POST /do/{action}", p.inWorkspace(act))
	return p
}

// Only starts the one server that the page is for. What must be settled before that, such as an approval, is
// asked through the prompter of the options, since no browser is open yet.
func (p *Page) Only(name servers.Name, watching watch.Options) error {
	p.given = name.Masked()
	w := p.newWorkspace(name)
	p.workspaces[p.given] = w
	if err := w.resolve(p.life, beforeThePage{w.asker, p.options.Servers.Prompter}); err != nil {
		return err
	}
	if watching.On() {
		if err := w.watchSource(watching.Paths); err != nil {
			return err
		}
	}
	w.restart(nil)
	return nil
}

// Close ends every server, and returns when they are gone.
func (p *Page) Close() {
	var closing sync.WaitGroup
	p.mu.Lock()
	for _, w := range p.workspaces {
		closing.Go(w.close)
	}
	p.mu.Unlock()
	closing.Wait()
}

// workspace returns that of a server, and starts it if it is new. An address can name only a saved server, and
// never a command.
func (p *Page) workspace(server string) (*workspace, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.given != "" {
		server = p.given
	}
	if w := p.workspaces[server]; w != nil {
		return w, nil
	}
	saved, err := p.saved()
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(saved, func(s servers.Listed) bool { return s.Word == server }) {
		return nil, fault.Usage.Errorf("no server is saved as %q", fault.Excerpt(server, 100)).
			WithHint("choose one from the list, or start the page with: mcpry ui <server>")
	}
	w := p.newWorkspace(servers.Name{Word: server})
	p.workspaces[server] = w
	w.restart(nil)
	return w, nil
}

// saved returns the servers that can be opened by name.
func (p *Page) saved() ([]servers.Listed, error) {
	all, err := p.options.Servers.List()
	all = slices.DeleteFunc(all, func(s servers.Listed) bool { return s.Word == "" || s.InHost })
	demo := servers.Listed{Word: servers.Demo, Host: "mcpry", Server: "The built-in server", Trusted: true}
	return append(all, demo), err
}

// inWorkspace adapts a handler that works on the server of the request's address.
func (p *Page) inWorkspace(handle func(*workspace, http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(response http.ResponseWriter, request *http.Request) {
		w, err := p.workspace(request.URL.Query().Get("server"))
		if err == nil {
			err = handle(w, response, request)
		}
		if err != nil {
			_, hint := fault.Explain(err)
			http.Error(response, safe(err.Error()+"\n"+hint), http.StatusBadRequest)
		}
	}
}

// changed has every open page fetch itself again.
func (p *Page) changed() {
	for listener := range p.listeners.Range {
		offer(listener.(chan struct{}), struct{}{})
	}
}

// offer leaves a value in a channel, unless one is there already.
func offer[T any](to chan T, value T) {
	select {
	case to <- value:
	default:
	}
}

// streamEvents tells a page of changes: of one at once, and of a flood only a few times a second.
func (p *Page) streamEvents(w http.ResponseWriter, r *http.Request) {
	const shortest, longest = 20 * time.Millisecond, 320 * time.Millisecond
	changes := make(chan struct{}, 1)
	p.listeners.Store(changes, nil)
	defer p.listeners.Delete(changes)
	w.Header().Set("Content-Type", "text/event-stream")
	for pause := shortest; ; {
		fmt.Fprint(w, "data: changed\n\n") // also at the start, for what has happened since the page was sent
		_ = http.NewResponseController(w).Flush()
		time.Sleep(pause)
		pause = min(2*pause, longest)
		if len(changes) == 0 {
			pause = shortest
		}
		select {
		case <-changes:
		case <-r.Context().Done():
			return
		}
	}
}
