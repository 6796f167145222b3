// Package client is one connection to a server: finding the revision, paging,
// timeouts, the server's questions, and tasks.
//
// Connect dials a transport and shakes hands in whichever era the server speaks; after that, callers need not
// know the era. A call is one request on the wire. An operation is one thing that a caller asked for, and may
// take several calls: Request repeats what is safe to repeat, has the Responder answer the server's questions,
// and polls a task to its end. Exchange is the way round all that, for one request and its reply.
package client

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
)

// Limits bound what a server can make us wait for or hold.
type Limits struct {
	Timeout      time.Duration // a request with no reply and no progress
	MaxTime      time.Duration // one request, whatever its progress
	StartTimeout time.Duration
	MaxMessage   int64
	MaxItems     int // one list, over all its pages
	MaxRounds    int // times that one request may come back for input
}

// DefaultLimits stand in for each limit left at zero.
var DefaultLimits = Limits{
	Timeout:      time.Minute,
	MaxTime:      time.Hour,
	StartTimeout: 2 * time.Minute,
	MaxMessage:   transport.DefaultMaxMessage,
	MaxItems:     1_000_000,
	MaxRounds:    16,
}

func (l Limits) orDefaults() Limits {
	return Limits{
		Timeout:      cmp.Or(l.Timeout, DefaultLimits.Timeout),
		MaxTime:      cmp.Or(l.MaxTime, DefaultLimits.MaxTime),
		StartTimeout: cmp.Or(l.StartTimeout, DefaultLimits.StartTimeout),
		MaxMessage:   cmp.Or(l.MaxMessage, DefaultLimits.MaxMessage),
		MaxItems:     cmp.Or(l.MaxItems, DefaultLimits.MaxItems),
		MaxRounds:    cmp.Or(l.MaxRounds, DefaultLimits.MaxRounds),
	}
}

// Responder answers a server's questions: elicitation, sampling and roots.
type Responder interface {
	// Capabilities returns the client capabilities that Respond stands behind.
	Capabilities() rawjson.Value
	// Respond returns the result for one question. A *jsonrpc.Error reaches the
	// server as it is. ctx is that of the request that most likely caused it.
	Respond(ctx context.Context, q Question) (rawjson.Value, error)
}

// Question is a request from a server, in either era's form.
type Question struct {
	Server string // the label that the user knows it by
	Method string
	Params rawjson.Value
}

// Options configure a connection. The zero value works.
type Options struct {
	Limits
	Label      string       // names the server in messages
	Revision   mcp.Revision // pins one
	LogLevel   string
	Meta       rawjson.Value // added to each request's _meta
	Tap        wire.Tap
	WholeLists bool // a cursor that repeats fails a list, rather than ending it
	Patient    bool // that of transport.Link
	Responder  Responder
	// Notify gets every notification but progress. It must not block.
	Notify func(*jsonrpc.Message)
	// WrapHTTP is that of transport.Link.
	WrapHTTP func(http.RoundTripper) http.RoundTripper
}

// Client is a connection. Its methods may be called from any goroutine.
type Client struct {
	options   Options
	transport transport.Transport
	carrier   transport.Carrier
	server    mcp.Server
	ready     atomic.Bool                      // the handshake is over
	meta      atomic.Pointer[[]rawjson.Member] // what the revision requires in each request
	lists     listCache
	warned    sync.Map

	ctx context.Context // ends with the connection, and its cause says why
	end context.CancelCauseFunc

	answering  atomic.Int32 // questions whose answers are not yet sent, as to a server that has stopped reading
	waiting    atomic.Int32 // questions that the user is answering
	waitedTill atomic.Int64 // when the last one was answered, on the clock

	dialed        chan struct{} // closes once transport is set
	lastID        atomic.Int64
	calls         jsonrpc.Pending[call]
	operations    jsonrpc.Pending[*operation] // by the id of the first call, which is the progress token
	questions     jsonrpc.Pending[context.CancelFunc]
	subscriptions jsonrpc.Pending[func(accepted rawjson.Value)]
}

// Connect opens a connection and finds the revision.
func Connect(ctx context.Context, dialer transport.Dialer, options Options) (*Client, error) {
	options.Limits = options.orDefaults()
	options.Label = cmp.Or(options.Label, "the server")

	c, err := connect(ctx, dialer, options, options.Revision == "" || options.Revision.Stateless())
	if errors.Is(err, errProbeFatal) {
		options.Tap.Stepf("%s ended on %s; starting it again with %s",
			options.Label, mcp.MethodDiscover, mcp.MethodInitialize)
		c, err = connect(ctx, dialer, options, false)
	}
	if err != nil {
		return nil, err
	}
	options.Tap.Stepf("connected to %s %s, revision %s", c.server.Name(), c.server.Version(), c.server.Revision)
	if options.LogLevel != "" {
		if err := c.SetLogLevel(ctx, options.LogLevel); err != nil {
			c.warn("log level", "cannot set the log level: %v", err)
		}
	}
	return c, nil
}

func connect(ctx context.Context, dialer transport.Dialer, options Options, probe bool) (*Client, error) {
	c := &Client{options: options, dialed: make(chan struct{})}
	c.ctx, c.end = context.WithCancelCause(context.WithoutCancel(ctx))
	c.meta.Store(new([]rawjson.Member))
	go c.enforceLimits()

	ctx, stop := c.startDeadline(ctx)
	defer stop()
	t, err := dialer.Dial(ctx, transport.Link{Receiver: receiver{c}, Tap: options.Tap, MaxMessage: options.MaxMessage,
		Patient: options.Patient, InFlight: c.calls.Len, Waiting: c.waitForUser, WrapHTTP: options.WrapHTTP,
		Carrier: &c.carrier})
	c.transport = t
	close(c.dialed)
	if err == nil {
		err = c.handshake(ctx, probe)
	}
	if err != nil {
		if ctx.Err() != nil {
			err = c.withStderr(context.Cause(ctx))
		}
		if process := c.carrier.Process; process != nil { // it may be installing itself, or about to say what is wrong
			process.AllowFullTime()
		}
		c.Close()
		if IsRefusal(err) { // only now has all its output been read
			err = c.withStderr(err)
		}
		return nil, err
	}
	return c, nil
}

// Server returns what the server said of itself.
func (c *Client) Server() mcp.Server { return c.server }

// Label returns the name that the user knows the server by.
func (c *Client) Label() string { return c.options.Label }

// Transport returns the connection underneath.
func (c *Client) Transport() transport.Transport { return c.transport }

// Carrier returns what finally carries the connection.
func (c *Client) Carrier() transport.Carrier { return c.carrier }

// Done closes when the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.ctx.Done() }

// Err says why the connection ended, and is nil while it lasts.
func (c *Client) Err() error { return context.Cause(c.ctx) }

// Close ends the connection, and returns when a child process is gone.
func (c *Client) Close() {
	receiver{c}.End(&fault.Error{Kind: fault.Unreachable, Err: transport.ErrClosed})
	if c.transport != nil {
		c.transport.Close()
	}
}

// IsRefusal reports whether an error is the server's answer: a JSON-RPC error, or the HTTP status of a handler that
// has thrown.
func IsRefusal(err error) bool {
	_, isRPC := errors.AsType[*jsonrpc.Error](err)
	status, isStatus := errors.AsType[*transport.StatusError](err)
	return isRPC || isStatus && status.Code == http.StatusInternalServerError
}

// withStderr adds a server's last output to an error.
func (c *Client) withStderr(err error) error {
	explained, ok := errors.AsType[*fault.Error](err)
	if process := c.carrier.Process; process != nil && ok {
		explained.Details = append(explained.Details, process.LastOutput()...)
	}
	return err
}
