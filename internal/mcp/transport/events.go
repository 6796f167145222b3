package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/sys/frame"
)

// maxFruitlessResumes bounds the attempts in a row that bring no new event.
const maxFruitlessResumes = 3

// cursor is where an event stream has got to, for resuming it.
type cursor struct {
	lastID string
	retry  time.Duration
}

func newCursor() *cursor { return &cursor{retry: 500 * time.Millisecond} }

// readReplyStream reads a request's stream, and resumes it while the server
// numbers its events and the reply is still to come.
func (c *httpConn) readReplyStream(p *posting, body io.Reader) error {
	at := newCursor()
	err := c.readEvents(p, body, at)
	for fruitless := 0; !p.answered; {
		if errors.Is(err, errLegacyStream) {
			return err
		}
		lost := c.link.broken(err)
		before := at.lastID
		resumable := errors.Is(lost, ErrBroken) && before != "" && !isStateless(p.request)
		if !resumable || fruitless == maxFruitlessResumes || !Sleep(p.ctx, at.retry) {
			return lost
		}
		c.link.Tap.Stepf("resume the stream of request %s", p.request.ID.Raw())
		err = c.follow(p.ctx, p, at)
		if _, refused := errors.AsType[*StatusError](err); refused {
			return lost
		}
		fruitless++
		if at.lastID != before {
			fruitless = 0
		}
	}
	return nil
}

// startListening returns once the GET is on its way, without waiting for an
// answer. A server drops a question that it asks before the GET arrives, so a
// call must not overtake it.
func (c *httpConn) startListening() {
	unsent, sent := context.WithTimeout(c.ctx, 250*time.Millisecond)
	defer sent()
	trace := &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { sent() }}
	go c.listen(httptrace.WithClientTrace(c.ctx, trace))
	<-unsent.Done()
}

// listen keeps the optional standing stream open for as long as the server has
// one. Nothing waits for it, and its failure fails nothing. But a watcher sends
// no requests, so only here does it learn that its server has gone, or is back.
func (c *httpConn) listen(ctx context.Context) {
	const longestPause = 30 * time.Second
	at := newCursor()
	session := c.session.current()
	outage := &Outage{Tap: c.link.Tap, Server: c.endpoint.String()}
	var backoff time.Duration
	var hasWorked bool
	for session == c.session.current() {
		response, err := c.getEvents(ctx, at.lastID)
		_, refused := errors.AsType[*StatusError](err)
		switch {
		case err == nil:
			outage.End()
			opened := time.Now()
			_ = c.readEvents(nil, response.Body, at)
			_ = response.Body.Close()
			if time.Since(opened) > time.Second {
				backoff = 0
				hasWorked = true
			}
		case refused && (session == "" || !hasWorked && !outage.lasts.Load()):
			return
		case refused:
			// A new session listens by itself. In the old one, try once without resuming.
			if c.checkSession(session) == nil {
				at.lastID = ""
				hasWorked = false
				outage.lasts.Store(false)
			}
		case ctx.Err() == nil:
			outage.Note(err)
		}
		if !Sleep(ctx, at.retry+backoff) {
			return
		}
		backoff = min(2*backoff+100*time.Millisecond, longestPause)
	}
}

// follow opens a stream with GET and reads it to its end.
func (c *httpConn) follow(ctx context.Context, p *posting, at *cursor) error {
	response, err := c.getEvents(ctx, at.lastID)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return c.readEvents(p, response.Body, at)
}

func (c *httpConn) getEvents(ctx context.Context, lastID string) (*http.Response, error) {
	request := c.newRequest(ctx, http.MethodGet, MediaEvents, true)
	if lastID != "" && mcp.HeaderValue(lastID) == lastID {
		request.Header.Set("Last-Event-ID", lastID)
	}
	response, err := c.do(request)
	if err == nil && (response.StatusCode != http.StatusOK || MediaType(response) != MediaEvents) {
		return nil, c.endpoint.refusal(response)
	}
	return response, err
}

// readEvents delivers a stream's messages. Soon after the reply to p, it stops.
func (c *httpConn) readEvents(p *posting, body io.Reader, at *cursor) error {
	var linger *time.Timer
	for event, err := range frame.Events(body, c.link.Limit()) {
		if err == nil && event.Type == "endpoint" {
			err = errLegacyStream
		}
		if err == nil {
			err = c.deliverEvent(p, event)
		}
		if err != nil {
			return err
		}
		if event.ID != "" {
			at.lastID = event.ID
		}
		if event.Retry > 0 {
			at.retry = event.Retry
		}
		if p != nil && p.answered && linger == nil {
			if p.silent || p.failure != nil {
				return nil
			}
			// Reading on to the end lets the next request reuse the connection.
			linger = time.AfterFunc(time.Second, p.abort)
			defer linger.Stop()
		}
	}
	return nil
}

func (c *httpConn) deliverEvent(p *posting, event frame.Event) error {
	if event.Type != "" && event.Type != "message" || len(bytes.TrimSpace(event.Data)) == 0 {
		return nil
	}
	messages, err := c.link.decode(event.Data)
	for _, m := range messages {
		c.deliver(p, m)
	}
	return err
}

// Sleep waits, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool { return !waitFor(ctx.Done(), d) }

// Outage tells a watcher, once each, that its server has gone and that it is back.
type Outage struct {
	Tap    wire.Tap
	Server string
	lasts  atomic.Bool
}

// Note takes a failure to reach the server, and reports whether it means that the server has gone.
func (o *Outage) Note(err error) (isGone bool) {
	isGone = IsRefused(err)
	if isGone && !o.lasts.Swap(true) {
		o.Tap.Warnf("%v; trying again", err)
	}
	return isGone
}

// End notes that the server has answered.
func (o *Outage) End() {
	if o.lasts.Swap(false) {
		o.Tap.Warnf("%s was gone, and is back", o.Server)
	}
}

// IsRefused reports whether a request failed because nothing listens at the server's address.
func IsRefused(err error) bool {
	dial, ok := errors.AsType[*net.OpError](err)
	return ok && dial.Op == "dial" && !dial.Timeout()
}
