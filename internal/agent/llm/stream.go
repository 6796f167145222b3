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

	"mcpry/internal/fault"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/sys/frame"
)

const maxErrorBody = 64 << 10

var errBrokenStream = errors.New("the reply broke off before its end")

// send posts a request once, in one form, and reads its reply.
func (m *Model) send(ctx context.Context, r Request, f form, said *answer) (Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(m.config.Timeout, func() {
		cancel(fault.Timeout.Errorf("%s was silent for %s", m.name, m.config.Timeout).
			WithHint("allow longer with --model-timeout"))
	})
	defer silence.Stop()

	api := m.apiFor(f)
	reader := &replyReader{model: m, api: api, tools: r.Tools, decoder: api.dialect().decode(said), silence: silence}
	reply, err := reader.post(ctx, m.encode(r, f))
	if err != nil && ctx.Err() != nil {
		return Reply{}, context.Cause(ctx)
	}
	if err != nil {
		return Reply{}, m.networkError(err)
	}
	said.finish(&reply)
	reply.Role = Assistant
	reply.Origin = m.origin(f)
	return reply, nil
}

// replyReader reads one response. As an io.Reader of its body, it restarts the wait for silence at each read,
// and bounds a reply that never ends.
type replyReader struct {
	model   *Model
	api     API
	tools   []Tool // those that a refusal may blame
	decoder decoder
	silence *time.Timer

	body io.Reader
	size int64
}

func (r *replyReader) Read(p []byte) (int, error) {
	config := &r.model.config
	n, err := r.body.Read(p)
	r.silence.Reset(config.Timeout)
	r.size += int64(n)
	if r.size > config.MaxReply {
		return 0, fault.Failed.Errorf("the reply of %s is larger than %d bytes", r.model.name, config.MaxReply).
			WithHint("allow more with --max-message")
	}
	return n, err
}

func (r *replyReader) post(ctx context.Context, body rawjson.Value) (Reply, error) {
	m := r.model
	address := m.base.JoinPath(r.api.dialect().path).String()
	m.config.Tap.Detail(func() string { return "> POST " + secret.MaskURL(address) + " " + body.Raw() })
	response, err := m.do(ctx, http.MethodPost, address, body.Raw())
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	r.body = response.Body
	r.trace(response.Status)

	switch media := transport.MediaType(response); {
	case response.StatusCode != http.StatusOK:
		said, _ := io.ReadAll(io.LimitReader(r, maxErrorBody))
		return Reply{}, newRefusal(response.StatusCode, response.Header, string(said), r.tools)
	case media == transport.MediaJSON || media == "text/html":
		return r.readWhole()
	}
	return r.readEvents()
}

func (r *replyReader) trace(received string) {
	r.model.config.Tap.Detail(func() string { return "< " + received })
}

func (r *replyReader) readEvents() (Reply, error) {
	ended := false
	for event, err := range frame.Events(r, r.model.config.MaxReply) {
		data := strings.TrimSpace(string(event.Data))
		if err == nil && data == "[DONE]" {
			ended = r.api == Chat
			break
		}
		if err == nil && data != "" {
			ended, err = r.decode(data)
		}
		if err != nil {
			return Reply{}, err
		}
		if ended {
			break
		}
	}
	reply, finished := r.decoder.reply()
	if !finished && !ended {
		return Reply{}, errBrokenStream
	}
	return reply, nil
}

// readWhole reads the reply of a server that does not stream.
func (r *replyReader) readWhole() (Reply, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return Reply{}, err
	}
	if _, err := r.decode(string(data)); err != nil {
		return Reply{}, err
	}
	reply, finished := r.decoder.reply()
	if !finished {
		return Reply{}, r.notAReply(string(data))
	}
	return reply, nil
}

func (r *replyReader) decode(data string) (last bool, _ error) {
	r.trace(data)
	event, err := rawjson.Parse(data)
	if err != nil {
		return false, r.notAReply(data)
	}
	if errorIn(event).IsSet() {
		return false, newRefusal(0, nil, data, r.tools)
	}
	return r.decoder.add(event), nil
}

func (r *replyReader) notAReply(data string) error {
	title := r.api.dialect().title
	return fault.Failed.Errorf("%s sent something that is no reply of the %s", r.model.Address(), title).
		WithDetails(fault.Excerpt(secret.Mask(data), 200)).WithHint("check the base URL, and --api")
}

// isBroken reports whether a connection was made, and then lost.
func isBroken(err error) bool {
	opErr, isNet := errors.AsType[*net.OpError](err)
	return errors.Is(err, errBrokenStream) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		isNet && (opErr.Op == "read" || opErr.Op == "write")
}

// networkError words a failed request without the URL's credentials.
func (m *Model) networkError(err error) error {
	_, isNetwork := errors.AsType[*url.Error](err)
	err = transport.WithoutURL(err)
	hint := "check the address, and that its server is running"
	switch {
	case strings.Contains(err.Error(), "certificate") && isNetwork:
		hint = "name a private authority with --cacert FILE, and a client certificate with --cert and --key"
	case isBroken(err):
		return fault.Failed.Errorf("lost the connection to the model at %s: %w", m.Address(), err).
			WithHint("try again; if it keeps happening, check --api")
	case !isNetwork:
		return err
	}
	return fault.Failed.Errorf("cannot reach the model at %s: %w", m.Address(), err).WithHint("%s", hint)
}
