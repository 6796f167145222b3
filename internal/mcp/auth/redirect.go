package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/sys/browser"
)

// redirect is the way back from the browser: a listener on loopback, or a pasted address.
type redirect struct {
	uri     string
	state   atomic.Value // the string that marks the answer to the latest visit
	answers chan url.Values
	server  *http.Server // nil for an https URI, which can only be pasted
}

// listen opens the way back, on a free port unless uri names one.
func listen(uri string) (*redirect, error) {
	r := &redirect{uri: uri, answers: make(chan url.Values, 1)}
	address := "127.0.0.1:0"
	if uri != "" {
		u, err := url.Parse(uri)
		if err != nil || u.Scheme == "https" {
			return r, err
		}
		address = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "80"))
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, failure("cannot wait for the browser: %w", err).
			WithHint("free that port, name another with --redirect-uri, or log in with --device")
	}
	r.uri = cmp.Or(uri, "http://"+listener.Addr().String()+"/callback")
	r.server = &http.Server{Handler: r, ReadHeaderTimeout: stepTimeout}
	go func() { _ = r.server.Serve(listener) }()
	return r, nil
}

// newState starts a visit, and ends the one before it.
func (r *redirect) newState() string {
	state := rand.Text()
	r.state.Store(state)
	select {
	case <-r.answers:
	default:
	}
	return state
}

// ServeHTTP repeats nothing of the request, and lets no stray one end the login.
func (r *redirect) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if !r.accept(request.URL) {
		http.Error(w, "This is not the login that mcpry is waiting for.", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprintln(w, "You can close this page. mcpry shows the outcome in your terminal.")
}

func (r *redirect) accept(address *url.URL) bool {
	answer := address.Query()
	if answer.Get("state") != r.state.Load() {
		return false
	}
	select {
	case r.answers <- answer:
	default: // the page was loaded twice
	}
	return true
}

func (r *redirect) acceptPasted(line string) bool {
	_, query, _ := strings.Cut(strings.Trim(line, " \t\r\n\"'"), "?") // an address bar may leave out the scheme
	address, err := url.Parse("?" + query)
	return err == nil && r.accept(address)
}

// close lets the browser have its page first.
func (r *redirect) close() {
	if r.server != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
		defer cancel()
		_ = r.server.Shutdown(ctx)
		_ = r.server.Close()
	}
}

// waitForPerson stops the connection's clocks, and starts that of --login-timeout.
func (t *Transport) waitForPerson(ctx context.Context, missed, hint string) (_ context.Context, done func()) {
	resume := transport.WaitForUser(ctx)
	limit := cmp.Or(t.Timeout, DefaultTimeout)
	cause := fault.Timeout.Errorf("%s within %s", missed, limit).WithHint("%s", hint)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, cause)
	return ctx, sync.OnceFunc(func() {
		cancel()
		resume()
	})
}

// visit sends the user to a page, and returns the query that they come back with.
func (t *Transport) visit(ctx context.Context, page *url.URL, back *redirect) (url.Values, error) {
	ctx, cancel := t.waitForPerson(ctx, "the browser did not come back",
		"allow longer with --login-timeout; if the browser is on another machine, add --no-browser or --device; "+
			"if its page refused the resource parameter, add --resource none")
	defer cancel()

	opened := !t.NoBrowser && browser.Open(page) == nil
	visit := Visit{Server: t.Label, Page: page, Redirect: back.uri, NeedsPaste: !opened || back.server == nil}
	t.Prompter.ShowLogin(visit)
	var pasting chan error
	if visit.NeedsPaste {
		pasting = make(chan error, 1)
		go func() { pasting <- t.readPaste(ctx, back) }()
	}
	for {
		select {
		case answer := <-back.answers:
			cancel()
			if pasting != nil && t.Prompter.CanAsk() {
				<-pasting // the terminal must be free before the command goes on
			}
			return answer, nil
		case err := <-pasting:
			pasting = nil
			if err != nil && ctx.Err() == nil {
				return nil, err
			}
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// readPaste returns nil where the answer has come, or may still come to the listener.
func (t *Transport) readPaste(ctx context.Context, back *redirect) error {
	const wrongPaste = "that address does not belong to this login"
	for {
		line, err := t.Prompter.AskRedirect(ctx)
		switch {
		case errors.Is(err, io.EOF):
			return failure("no address was pasted").WithHint("start again with: mcpry login %s", t.Name)
		case err != nil, back.acceptPasted(line):
			return err
		case t.Prompter.CanAsk():
			t.Tap.Warnf(wrongPaste + "; it must have code= and state= in it")
		case strings.TrimSpace(line) == "":
			return nil
		default:
			return failure(wrongPaste).WithHint("each login has an address of its own, so paste it into the same run")
		}
	}
}
