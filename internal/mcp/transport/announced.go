package transport

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/sys/lazy"
)

// How long a program may be silent after it has printed a local URL, and without having printed one.
const announcedPatience, silentPatience = 4 * time.Second, 15 * time.Second

// StdioGuess is a Command that is only assumed to speak on stdio. If it prints an address on this computer and
// then answers nothing, the user is told of --url.
type StdioGuess struct {
	Command *Command
	// Patient leaves the connection open even where the address is an MCP endpoint.
	Patient bool
	// IsDeclared says that a file names the program as a server on stdio, so silence alone means nothing.
	IsDeclared bool
}

// Dial starts the process.
func (g *StdioGuess) Dial(ctx context.Context, link Link) (Transport, error) {
	w := &addressWatch{StdioGuess: g, endsOnce: endsOnce{Receiver: link.Receiver}, tap: link.Tap}
	link.Receiver, link.Tap = w, wire.Join(link.Tap, w.observe)
	return g.Command.Dial(ctx, link)
}

// addressWatch reads a process's output until its first message.
type addressWatch struct {
	*StdioGuess
	endsOnce
	tap                wire.Tap
	wasAsked, answered atomic.Bool
	addresses          atomic.Int32
	warning            sync.Once
}

func (w *addressWatch) observe(e wire.Event) {
	const mostAddresses = 8
	switch {
	case w.answered.Load():
	case e.Kind == wire.Sent:
		if !w.wasAsked.Swap(true) && !w.Patient && !w.IsDeclared {
			time.AfterFunc(silentPatience, func() { w.warn("with its address") })
		}
	case e.Kind == wire.Received:
		w.answered.Store(true)
	case e.Kind == wire.Stderr, e.Kind == wire.Stray:
		for _, address := range localURLs(e.Text) {
			if w.addresses.Add(1) <= mostAddresses {
				time.AfterFunc(announcedPatience, func() { w.judge(address) })
			}
		}
	}
}

func (w *addressWatch) isSilent() bool {
	return w.wasAsked.Load() && !w.answered.Load() && !w.isOver.Load()
}

// judge gives up only on an MCP endpoint of the program's own. A slow server on stdio may also print the address
// of its dashboard, of its login's callback, or of a server that it was told to relay.
func (w *addressWatch) judge(address *url.URL) {
	c := w.Command
	wasGiven := func(word string) bool { return strings.Contains(word, "://"+address.Host) }
	if !w.isSilent() {
		return
	}
	endpoint := ""
	if !w.Patient && !slices.ContainsFunc(slices.Concat(c.Args, c.Env), wasGiven) {
		endpoint = endpointAt(address)
	}
	if endpoint == "" {
		w.warn(address.String())
	} else if w.isSilent() {
		w.End(fault.Unreachable.Errorf("%s printed %s, and answers nothing on its standard output", c.Label, address).
			WithHint("if it serves HTTP, add --url %s; if it is only slow, add --start-timeout 2m", endpoint))
	}
}

func (w *addressWatch) warn(address string) {
	if w.isSilent() {
		w.warning.Do(func() {
			w.tap.Warnf("still waiting for %s; if it serves HTTP, add --url %s", w.Command.Label, address)
		})
	}
}

// endpointAt returns the MCP endpoint that an address is, or has at a usual path, and else "".
func endpointAt(address *url.URL) string {
	usualPaths := []string{"mcp", "sse"}
	if slices.Contains(usualPaths, path.Base(address.Path)) {
		return address.String()
	}
	for _, usual := range usualPaths {
		endpoint := address.JoinPath(usual).String()
		// A server without sessions often has a route for POST alone.
		if answersAsMCP(http.MethodGet, endpoint) || answersAsMCP(http.MethodPost, endpoint) {
			return endpoint
		}
	}
	return ""
}

// answersAsMCP sends an empty request, which an MCP endpoint refuses or answers with a stream.
func answersAsMCP(method, endpoint string) bool {
	request, err := http.NewRequest(method, endpoint, nil)
	if err != nil {
		return false
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := (&http.Client{Timeout: 2 * time.Second, CheckRedirect: stay}).Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusBadRequest, http.StatusNotAcceptable, http.StatusUnsupportedMediaType:
		return true
	case http.StatusMethodNotAllowed: // which any site of pages says to a POST
		return method == http.MethodGet
	}
	return MediaType(response) == MediaEvents
}

var localAddress = lazy.Regexp(`\b(https?)://(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d+)((?:/[\w-]*)*)` +
	`|(?i:listening on port) (\d+)`)

// localURLs returns the addresses on this computer that a text names.
func localURLs(text string) (found []*url.URL) {
	for _, match := range localAddress().FindAllStringSubmatch(text, -1) {
		scheme, host, port, urlPath, barePort := match[1], match[2], match[3], match[4], match[5]
		if barePort != "" {
			scheme, host, port = "http", "localhost", barePort
		} else if host == "0.0.0.0" || host == "[::]" { // which stand for every interface
			host = "localhost"
		}
		found = append(found, &url.URL{Scheme: scheme, Host: host + ":" + port, Path: urlPath})
	}
	return found
}
