package llm

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/sys/frame"
	"mcpry/internal/sys/version"
)

const (
	maxRetries   = 3
	firstWait    = 500 * time.Millisecond
	longestWait  = time.Minute // a server that asks for more is not waited for
	maxErrorBody = 64 << 10
)

var errBrokenStream = errors.New("the reply broke off before its end")

// exchange is one request to a model, with its retries.
type exchange struct {
	*Model
	request Request
	silence *time.Timer
	answer  answer
	reply   Reply
}

// stream posts a request and reads its reply. A passing failure is retried,
// unless text has been shown already or the caller has a remedy for it.
func (m *Model) stream(ctx context.Context, body rawjson.Value, r Request, hasRemedy func(*Refusal) bool) (Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	x := &exchange{Model: m, request: r, answer: answer{new(strings.Builder), r.OnText}, silence: time.AfterFunc(m.config.Timeout, func() {
		cancel(fault.Timeout.Errorf("%s was silent for %s", m.name, m.config.Timeout).WithHint("allow longer with --model-timeout"))
	})}
	defer x.silence.Stop()

	address := m.base.JoinPath(m.api.dialect().path).String()
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, address, []byte(body.Raw()))
	if err != nil {
		return Reply{}, m.networkError(err)
	}
	m.authorize(request.Header)
	request.Header.Set("Content-Type", transport.MediaJSON)
	request.SetResponseHandler(x.read)
	var failure error
	client := retryablehttp.Client{
		HTTPClient:   m.network,
		RetryMax:     maxRetries,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		RequestLogHook: func(retryablehttp.Logger, *http.Request, int) {
			x.silence.Reset(m.config.Timeout)
			x.trace("> POST " + secret.MaskURL(address) + " " + body.Raw())
		},
		CheckRetry: func(ctx context.Context, response *http.Response, err error) (bool, error) {
			failure = m.networkError(err)
			passing := isBroken(err)
			if refusal, ok := errors.AsType[*Refusal](err); ok {
				passing = refusal.isPassing() && !hasRemedy(refusal) && retryWait(0, response) <= longestWait
			}
			return passing && ctx.Err() == nil && x.answer.text.Len() == 0, nil
		},
		Backoff: func(_, _ time.Duration, attempt int, response *http.Response) time.Duration {
			x.silence.Stop()
			wait := retryWait(attempt, response)
			m.config.Tap.Warnf("%s: %v; trying again in %s", m.name, failure, wait.Round(100*time.Millisecond))
			return wait
		},
	}
	response, err := client.Do(request)
	if response != nil {
		_ = response.Body.Close()
	}
	switch {
	case err == nil:
		return x.reply, nil
	case ctx.Err() != nil:
		return Reply{}, context.Cause(ctx)
	}
	return Reply{}, m.networkError(err)
}

// retryWait honours Retry-After under any status, though the library does so for only two.
func retryWait(attempt int, response *http.Response) time.Duration {
	if response != nil {
		response = &http.Response{StatusCode: http.StatusTooManyRequests, Header: response.Header}
	}
	return retryablehttp.DefaultBackoff(firstWait, longestWait, attempt, response)
}

func (m *Model) authorize(header http.Header) {
	header.Set("User-Agent", "mcpry/"+version.String())
	if m.api == Anthropic {
		header.Set("Anthropic-Version", anthropicVersion)
	}
	switch {
	case m.key == "":
	case m.api == Anthropic:
		header.Set("X-Api-Key", m.key)
	default:
		header.Set("Authorization", "Bearer "+m.key)
	}
}

func (x *exchange) trace(line string) {
	if x.config.Tap != nil {
		x.config.Tap.Text(wire.Detail, x.Mask(line))
	}
}

// read turns a response into x.reply.
func (x *exchange) read(response *http.Response) error {
	body := &watchedBody{x, response.Body, x.config.MaxReply}
	x.trace("< " + response.Status)
	if response.StatusCode != http.StatusOK {
		said, _ := io.ReadAll(io.LimitReader(body, maxErrorBody))
		return x.newRefusal(response.StatusCode, string(said), x.request.Tools)
	}
	decoder := x.api.dialect().decode(x.answer)
	read := x.readEvents
	if media := transport.MediaType(response); media == transport.MediaJSON || media == "text/html" {
		read = x.readWhole
	}
	ended, err := read(body, decoder)
	if err != nil {
		return err
	}
	reply, finished := decoder.reply()
	if !finished && !ended {
		return errBrokenStream
	}
	x.reply = reply
	return nil
}

func (x *exchange) readEvents(body io.Reader, d decoder) (ended bool, _ error) {
	for event, err := range frame.Events(body, x.config.MaxReply) {
		if err != nil {
			return false, err
		}
		switch data := strings.TrimSpace(string(event.Data)); data {
		case "":
		case "[DONE]":
			return x.api == Chat, nil
		default:
			if ended, err = x.take(data, d); ended || err != nil {
				return ended, err
			}
		}
	}
	return false, nil
}

// readWhole reads the reply of a server that does not stream.
func (x *exchange) readWhole(body io.Reader, d decoder) (ended bool, _ error) {
	data, err := io.ReadAll(body)
	if err == nil {
		_, err = x.take(string(data), d)
	}
	if _, finished := d.reply(); err == nil && !finished {
		err = x.notAReply(string(data))
	}
	return true, err
}

func (x *exchange) take(data string, d decoder) (last bool, _ error) {
	x.trace("< " + data)
	event, err := rawjson.Parse(data)
	if err != nil {
		return false, x.notAReply(data)
	}
	if errorIn(event).IsSet() {
		return false, x.newRefusal(0, data, x.request.Tools)
	}
	return d.add(event), nil
}

func (x *exchange) notAReply(data string) error {
	return fault.Failed.Errorf("%s sent something that is no reply of the %s", x.address(), x.api.dialect().title).
		WithDetails(fault.Excerpt(x.Mask(data), 200)).WithHint("check the base URL, and --api")
}

// watchedBody restarts the wait for silence at each read, and bounds a reply that never ends.
type watchedBody struct {
	*exchange
	body io.Reader
	room int64
}

func (w *watchedBody) Read(p []byte) (int, error) {
	n, err := w.body.Read(p)
	w.silence.Reset(w.config.Timeout)
	if w.room -= int64(n); w.room < 0 {
		return 0, fault.Failed.Errorf("the reply of %s is larger than %d bytes", w.name, w.config.MaxReply).WithHint("allow more with --max-message")
	}
	return n, err
}

// isBroken reports whether a connection was made, and then lost.
func isBroken(err error) bool {
	opErr, isNet := errors.AsType[*net.OpError](err)
	return errors.Is(err, errBrokenStream) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		isNet && (opErr.Op == "read" || opErr.Op == "write")
}

// networkError words a failed request without the URL's credentials.
func (m *Model) networkError(err error) error {
	wrapper, isNetwork := errors.AsType[*url.Error](err)
	if isNetwork {
		err = wrapper.Err
	}
	switch {
	case isBroken(err):
		return fault.Failed.Errorf("lost the connection to the model at %s: %w", m.address(), err).WithHint("try again; if it keeps happening, check --api")
	case isNetwork:
		return fault.Failed.Errorf("cannot reach the model at %s: %w", m.address(), err).WithHint("check the address, and that its server is running")
	}
	return err
}
