package transport

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/sys/frame"
)

// errLegacyStream means that a POST was answered as HTTP+SSE answers a GET.
var errLegacyStream = errors.New("an HTTP+SSE endpoint event")

func suggestsLegacy(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusMethodNotAllowed
}

// fallBack tries HTTP+SSE on a server that refused p.
func (c *httpConn) fallBack(p *posting) error {
	const patience = 10 * time.Second
	ctx, cancel := context.WithCancel(p.ctx)
	defer cancel()
	timer := time.AfterFunc(patience, cancel)
	defer timer.Stop()
	c.link.Tap.Stepf("Streamable HTTP was refused; trying HTTP+SSE")
	return c.openLegacy(ctx, context.WithValue(c.ctx, waitingKey{}, func() func() {
		timer.Stop()
		done := WaitForUser(c.ctx)
		return func() {
			timer.Reset(patience)
			done()
		}
	}))
}

// openLegacy opens the stream of HTTP+SSE and waits, within ctx, for its first
// event, which says where to post. The stream lasts for life at most, and
// the connection ends with it.
func (c *httpConn) openLegacy(ctx, life context.Context) error {
	streamCtx, abandon := context.WithCancel(life)
	defer context.AfterFunc(ctx, abandon)()
	opened := make(chan error, 1)
	go func() {
		defer abandon()
		err := c.readLegacy(streamCtx, opened)
		if c.postURL.Load() == nil {
			opened <- err
		} else {
			c.link.Receiver.End(err)
		}
	}()
	return <-opened
}

func (c *httpConn) readLegacy(ctx context.Context, opened chan<- error) error {
	response, err := c.getEvents(ctx, "")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	for event, err := range frame.Events(response.Body, c.link.Limit()) {
		switch {
		case err != nil:
			return c.link.broken(err)
		case c.postURL.Load() != nil:
			if err := c.deliverEvent(nil, event); err != nil {
				return err
			}
		case event.Type == "endpoint":
			target, err := response.Request.URL.Parse(strings.TrimSpace(string(event.Data)))
			if err != nil {
				return fault.Unreachable.Errorf("%s named an endpoint that is not a URL", c.endpoint)
			}
			c.postURL.Store(target)
			opened <- nil
		}
	}
	return fault.Unreachable.Errorf("%s closed its event stream", c.endpoint)
}
