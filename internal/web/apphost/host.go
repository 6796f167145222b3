// Package apphost is a host for MCP Apps: it shows a tool's view in a browser, and answers the view's messages.
//
// A view is a web page from a server, and is not trusted. Each gets a loopback port of its own, so it shares an origin
// with neither mcpry's pages nor another view, and is served under the policy that its resource declares. Around it
// stand a relay, with the same origin and policy, and a panel on mcpry's site. Their scripts only carry messages to Go
// and back. Every decision is made here.
//
//	view, err := host.Open(ctx, s, step, options) // before the step runs, so that the view can show its wait
//	defer view.Close()
//	// ... send a browser to view.Path() ...
//	view.Finish(s.Run(ctx, step))
package apphost

import (
	"embed"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"mcpry/internal/rawjson"
	"mcpry/internal/web/site"
)

//go:embed files
var files embed.FS

// Host serves the panels of the open views.
type Host struct {
	site  *site.Site
	views sync.Map // from an id to its *View
}

// New mounts a host on a site, under /app/.
func New(s *site.Site) *Host {
	h := &Host{site: s}
	s.Handle("GET /app/files/{name}", http.StripPrefix("/app", http.FileServerFS(files)))
	s.Handle("GET /app/views/{id}/{$}", h.withView((*View).servePanel))
	s.Handle("GET /app/views/{id}/events", h.withView((*View).serveEvents))
	s.Handle("POST /app/views/{id}/posts", h.withView((*View).servePost))
	return h
}

func (h *Host) withView(serve func(*View, http.ResponseWriter, *http.Request)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if view, isOpen := h.views.Load(r.PathValue("id")); isOpen {
			serve(view.(*View), w, r)
		} else {
			http.Error(w, "This view is closed. Call its tool again.", http.StatusNotFound)
		}
	}
}

func (v *View) servePanel(w http.ResponseWriter, r *http.Request) {
	site.AllowFrames(w, v.origin.Origin()) // which also keeps the relay from going to another address
	http.ServeFileFS(w, r, files, "files/panel.html")
}

// event is what the panel is told. One field is set, and panel.js has a branch for each.
type event struct {
	Start    *start        `json:"start,omitzero"`
	ToView   rawjson.Value `json:"toView,omitzero"`
	Message  *line         `json:"message,omitzero"`
	Problem  *line         `json:"problem,omitzero"`
	Question *question     `json:"question,omitzero"`
	Display  *display      `json:"display,omitzero"`
	Height   float64       `json:"height,omitzero"`
	Tools    []string      `json:"tools,omitzero"`
}

type start struct {
	Options
	Tool   string `json:"tool"`
	URL    string `json:"url"`
	Allow  string `json:"allow"`
	Border bool   `json:"border"`
}

type line struct {
	Title  string `json:"title"`
	Detail string `json:"detail"`
}

// serveEvents loads the view anew, and ends the load of any other panel.
func (v *View) serveEvents(w http.ResponseWriter, r *http.Request) {
	l := v.reload()
	defer l.end()
	w.Header().Set("Content-Type", "text/event-stream")
	stream := http.NewResponseController(w)
	for {
		select {
		case e := <-l.events:
			// A panel that stops reading would otherwise block emit, and with it the view's lock, for ever.
			_ = stream.SetWriteDeadline(time.Now().Add(3 * Patience))
			fmt.Fprintf(w, "data: %s\n\n", rawjson.From(e).OneLine())
			_ = stream.Flush()
		case <-l.ctx.Done():
			return
		case <-r.Context().Done():
			return
		}
	}
}

// servePost takes a message of the view's, or something that the user did in the panel.
func (v *View) servePost(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // what is cut short does not parse
	post, err := rawjson.Parse(string(body))
	if err != nil {
		http.Error(w, "A view's message must be JSON of up to 64 MiB.", http.StatusBadRequest)
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	switch l, value := v.load, post.Get("value"); post.Get("kind").Text() {
	case "fromView":
		l.receive(value)
	case "context":
		l.changeContext(value)
	case "mode":
		l.changeMode(value.Text())
	case "answer":
		l.answer(value.Bool())
	case "call":
		go l.callOwnTool(value)
	case "left":
		l.left(value.Text())
	}
}
