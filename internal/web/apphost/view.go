package apphost

import (
	"context"
	"crypto/rand"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"
	"sync"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
	"mcpry/internal/session"
	"mcpry/internal/sys/lazy"
	"mcpry/internal/web/site"
)

// Options set how a view is first shown. The zero value follows the browser and the view.
type Options struct {
	Theme  string `json:"theme"` // light or dark
	Width  int    `json:"width"`
	Height int    `json:"height"`
	// Unattended shows the view alone, refuses what a person would be asked to allow, and gives up if it is stuck.
	Unattended bool `json:"unattended"`
}

// View is the view of one tool call. It may be loaded any number of times, in one panel at a time.
type View struct {
	id      string
	host    *Host
	session *session.Session
	tool    mcp.Item
	options Options
	html    []byte
	meta    rawjson.Value // the resource's _meta.ui
	policy  policy
	origin  *site.Site
	ctx     context.Context
	stop    context.CancelFunc

	mu    sync.Mutex         // also guards the loads
	story []*jsonrpc.Message // what each load is told of the call: its input, and then its end
	state rawjson.Value      // what the view saved for its next load
	load  *load
}

// Open reads the view of a prepared step's tool, and serves it until Close.
func (h *Host) Open(ctx context.Context, s *session.Session, step session.Step, options Options) (*View, error) {
	v := &View{id: rand.Text(), host: h, session: s, tool: step.Item, options: options}
	err := v.read(ctx)
	if err == nil {
		v.origin, err = site.Listen(0)
	}
	if err != nil {
		return nil, err
	}
	v.ctx, v.stop = context.WithCancel(context.WithoutCancel(ctx))
	v.load = newLoad(v)
	v.load.end() // no panel has come yet
	v.tell("ui/notifications/tool-input", object("arguments", step.Arguments))
	v.origin.HandleFunc("GET /{$}", v.serveHTML)
	v.origin.Handle("GET /files/probe.js", http.FileServerFS(files))
	v.origin.Handle("GET /files/relay.js", http.FileServerFS(files))
	go func() { _ = v.origin.Serve(v.ctx) }()
	h.views.Store(v.id, v)
	return v, nil
}

// OpenAlone is Open on a site of the view's own, which ends with it.
func OpenAlone(ctx context.Context, s *session.Session, step session.Step, options Options) (*View, *site.Site, error) {
	pages, err := site.Listen(0)
	if err != nil {
		return nil, nil, err
	}
	v, err := New(pages).Open(ctx, s, step, options)
	if err == nil { // otherwise the listener closes when ctx ends
		ctx = v.ctx
	}
	go func() { _ = pages.Serve(ctx) }()
	return v, pages, err
}

// read gets the view's HTML and what it declares.
func (v *View) read(ctx context.Context) error {
	uri := v.tool.ViewURI()
	switch member, name := v.session.Server.Origin(v.tool.ID); {
	case uri == "" && v.tool.OpenAIViewURI() != "":
		return fault.Usage.Errorf("%s has a view only for OpenAI's Apps SDK", v.tool.ID).
			WithHint("mcpry check names the standard key for each older one")
	case uri == "":
		return fault.Usage.Errorf("%s has no view", v.tool.ID).WithHint("a tool names its view in _meta.ui.resourceUri")
	case len(v.session.Server.Members) > 0: // where any member may answer for a resource
		return fault.Usage.Errorf("a view may reach only its own server, so it does not open in a group").
			WithHint("call %s on %s itself", name, member.Label)
	}
	c, err := v.session.Client(ctx)
	if err != nil {
		return err
	}
	resource, err := c.ReadResource(ctx, uri)
	if err != nil {
		return fault.KindOf(err).Errorf("cannot read the view %s: %w", uri, err)
	}
	contents := resource.Contents()
	i := slices.IndexFunc(contents, func(c mcp.Content) bool { return mcp.IsViewMIMEType(c.MIMEType) })
	if i < 0 {
		return fault.Failed.Errorf("%s is not a view", uri).
			WithHint("the server must give it the type %s", mcp.ViewMIMEType)
	}
	v.meta = contents[i].JSON.Get("_meta", "ui")
	if !v.meta.IsSet() {
		listed, _ := c.Find(ctx, mcp.Resources, uri) // a view need not be listed
		v.meta = listed.JSON.Get("_meta", "ui")
	}
	var invalid []string
	v.policy, invalid = newPolicy(v.meta.Get("csp"))
	if len(invalid) > 0 {
		v.session.Tap.Warnf("the policy of %s leaves out what is not an origin: %s", uri, strings.Join(invalid, ", "))
	}
	v.html, err = contents[i].Bytes()
	return err
}

// prologue matches what must come before any element, or the browser would lay the page out in its quirks mode.
var prologue = lazy.Regexp(`(?is)^\x{feff}?(?:(?:\s|<!--(?:-*[^->]|-?>)*--+>)*<!doctype[^>]*>)?`)

const relay = `<!doctype html><meta name="color-scheme" content="light dark">
<style>iframe { position: fixed; inset: 0; width: 100%%; height: 100%%; border: 0; }</style>
<body data-html="%s" data-watched="%t"><script src="files/relay.js"></script>`

// serveHTML serves the relay, which writes the view into a frame. The view is not framed by an address, since it could
// then frame an error of this server's that comes without a policy, and script that.
func (v *View) serveHTML(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Security-Policy", v.policy.header())
	w.Header().Set("Cross-Origin-Resource-Policy", "same-site")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if !v.options.Unattended { // asks for a process of its own, so that a stuck view does not freeze the panel
		w.Header().Set("Origin-Agent-Cluster", "?1")
	}
	end := len(prologue().Find(v.html))
	page := fmt.Sprintf(`%s<script src="files/probe.js"></script>%s`, v.html[:end], v.html[end:])
	fmt.Fprintf(w, relay, html.EscapeString(strings.TrimPrefix(page, "\ufeff")), v.options.Unattended)
}

// Context ends when the view is closed, or is given up as stuck.
func (v *View) Context() context.Context { return v.ctx }

// Route returns the panel's path on the site, without the token.
func (v *View) Route() string { return "/app/views/" + v.id + "/" }

// Path returns the panel's path, for a link or a frame.
func (v *View) Path() string { return v.host.site.Path(v.Route()) }

// Finish gives the view the result of its step, or tells it that none will come.
func (v *View) Finish(step session.Step) {
	if step.Err != nil {
		v.tell("ui/notifications/tool-cancelled", object("reason", rawjson.String(masked(step.Err.Error()))))
	} else {
		v.tell("ui/notifications/tool-result", step.Result)
	}
}

func (v *View) tell(method string, params rawjson.Value) {
	v.mu.Lock()
	defer v.mu.Unlock()
	m := jsonrpc.NewNotification(method, params)
	v.story = append(v.story, m)
	v.load.notify(m)
}

// Notify passes a server's notification on, if it says that a list has changed.
func (v *View) Notify(m *jsonrpc.Message) {
	if slices.ContainsFunc(mcp.Lists, func(list *mcp.List) bool { return list.Changed == m.Method }) {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.load.notify(jsonrpc.NewNotification(m.Method, rawjson.Value{}))
	}
}

// Close gives the view a moment to clean up, and stops serving it.
func (v *View) Close() {
	if v.Report().Initialized {
		v.current().tearDown()
	}
	v.host.views.Delete(v.id)
	v.stop()
}
