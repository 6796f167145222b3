// Package transport carries messages to and from a server: a child process, a
// socket or a URL. It changes no message.
//
// A Dialer opens a Transport, which only sends. All that arrives goes to the Receiver in the caller's Link, and
// pairing replies with requests is the caller's job. Command is a child process with one message a line.
// Endpoint is a URL: it speaks Streamable HTTP, falls back to HTTP+SSE, resumes streams that break, and starts a
// new session when the server has lost ours. A request that may have been carried out is never sent again; it
// fails with ErrBroken.
package transport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/sys/frame"
)

// DefaultMaxMessage is the size limit of a Link that states none.
const DefaultMaxMessage = 256 << 20

var (
	// ErrClosed ends a connection that either side closed in good order.
	ErrClosed = errors.New("the connection is closed")
	// ErrBroken marks a request whose reply was cut off: it may have been carried out.
	ErrBroken = errors.New("the connection broke before the reply")

	errNotMessage = errors.New("not a JSON-RPC message")
)

// Dialer opens connections to one server.
type Dialer interface {
	Dial(ctx context.Context, link Link) (Transport, error)
}

// DialFunc is a Dialer that is only a function.
type DialFunc func(context.Context, Link) (Transport, error)

// Dial calls the function.
func (f DialFunc) Dial(ctx context.Context, link Link) (Transport, error) { return f(ctx, link) }

// Transport is an open connection. Its methods may be called from any goroutine.
type Transport interface {
	// Send hands a message over, within ctx. It does not wait for a reply.
	Send(ctx context.Context, m *jsonrpc.Message) error
	// Close returns once nothing of the connection is left, processes included.
	Close()
}

// Receiver takes what arrives, perhaps from several goroutines at once. While
// one of its methods runs, nothing more is read from that stream.
type Receiver interface {
	// Receive takes a message. Over Streamable HTTP, during is the id of the
	// request in whose response it came.
	Receive(m *jsonrpc.Message, during rawjson.Value)
	// Stray takes text that stood where only messages belong.
	Stray(text string)
	// Fail says that the request with this id will get no reply.
	Fail(id rawjson.Value, err error)
	// End says that the connection is over, and why. It is called once at most.
	End(err error)
}

// Link is our side of a connection.
type Link struct {
	Receiver   Receiver
	Tap        wire.Tap
	MaxMessage int64
	// Patient gives a process its full time to exit, even if it has only been asked for lists.
	Patient bool
	// InFlight, if set, counts the requests that await a reply. Among many, messages are written in batches.
	InFlight func() int
	// Waiting, if set, is told of time spent on the user, such as in a login.
	Waiting func() (done func())
	// WrapHTTP, if set, gets between a connection over HTTP and the network.
	WrapHTTP func(http.RoundTripper) http.RoundTripper
	// Carrier, if set, is filled in by Dial.
	Carrier *Carrier
}

// Carrier is what finally carries a connection. A dialer that wraps another passes its Link on, so the
// Link's owner learns this through any number of wrappers.
type Carrier struct {
	Process *Process // nil unless the server is a child process
	HTTP    *Manual  // nil unless it is at a URL
}

func (l Link) carriedBy(carrier Carrier) {
	if l.Carrier != nil {
		carrier.Process = cmp.Or(carrier.Process, l.Carrier.Process) // a Launcher has both
		*l.Carrier = carrier
	}
}

// Deliver passes a message from the server to the tap and the receiver.
func (l Link) Deliver(m *jsonrpc.Message, during rawjson.Value) {
	l.Tap.Message(wire.Received, m)
	l.Receiver.Receive(m, during)
}

// Limit returns the size of the largest message allowed.
func (l Link) Limit() int64 {
	if l.MaxMessage > 0 {
		return l.MaxMessage
	}
	return DefaultMaxMessage
}

// decode finds the messages in a frame, and reports whatever else it holds as
// stray. It fails only on a message that is past a limit.
func (l Link) decode(data []byte) ([]*jsonrpc.Message, error) {
	messages, err := Decode(data)
	if err == nil {
		return messages, nil
	}
	if err := refuseTooDeep(err); err != nil {
		return nil, err
	}
	// A print without a newline puts its text in front of the next reply.
	if start := bytes.Index(data, []byte(`{"`)); start > 0 {
		if found, _ := Decode(data[start:]); len(found) == 1 && found[0].IsResponse() {
			messages = found
			data = data[:start]
		}
	}
	if messages == nil && l.failGarbled(data, err, rawjson.Value{}) {
		return nil, nil
	}
	text := secret.Mask(logLine(data))
	l.Tap.Text(wire.Stray, text)
	l.Receiver.Stray(text)
	return messages, nil
}

func refuseTooDeep(err error) error {
	if syntax, ok := errors.AsType[*rawjson.SyntaxError](err); ok && syntax.TooDeep {
		return fault.Unreachable.Errorf("refused a message with JSON %s", syntax.Reason)
	}
	return nil
}

// Decode reads one message, or the batch that 2025-03-26 allows.
func Decode(data []byte) ([]*jsonrpc.Message, error) {
	value, isUnicode := rawjson.ParseUnicode(data)
	if !isUnicode {
		var err error
		value, err = rawjson.ParseBytes(data)
		if err != nil {
			return nil, err
		}
	}
	if m, ok := jsonrpc.FromJSON(value); ok {
		m.IsUnicode = isUnicode
		return []*jsonrpc.Message{m}, nil
	}
	var messages []*jsonrpc.Message
	for item := range value.Items() {
		m, ok := jsonrpc.FromJSON(item)
		if !ok {
			return nil, errNotMessage
		}
		messages = append(messages, m)
	}
	if messages == nil {
		return nil, errNotMessage
	}
	return messages, nil
}

// explain words the breach of the size limit, and passes other errors on.
func (l Link) explain(err error) error {
	if errors.Is(err, frame.ErrTooLarge) {
		return fault.Unreachable.Errorf("a message is larger than the limit of %d bytes", l.Limit()).
			WithHint("raise the limit with --max-message")
	}
	return err
}

// broken marks a read error as a lost reply, unless it is a limit of ours.
func (l Link) broken(err error) error {
	if explained, ok := errors.AsType[*fault.Error](l.explain(err)); ok {
		return explained
	}
	if err == nil {
		return &fault.Error{Kind: fault.Unreachable, Err: ErrBroken}
	}
	return fault.Unreachable.Errorf("%w: %w", ErrBroken, err)
}

type (
	waitingKey struct{}
	noLoginKey struct{}
)

// MayLogIn reports whether an HTTP request may get a new token. One that may not still carries the token there is.
func MayLogIn(ctx context.Context) bool { return ctx.Value(noLoginKey{}) == nil }

// WaitForUser stops the timeouts of the connection that an HTTP request's
// context belongs to, until done is called.
func WaitForUser(ctx context.Context) (done func()) {
	if waiting, ok := ctx.Value(waitingKey{}).(func() func()); ok && waiting != nil {
		return waiting()
	}
	return func() {}
}
