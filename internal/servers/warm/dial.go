package warm

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/server"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// Beside MCP, the socket carries these notifications.
const (
	// methodStop asks the keeper to end.
	methodStop = "mcpry/stop"
	// methodWarning warns a command, as that the server had died before it came.
	methodWarning = "mcpry/notice"
	// methodSecrets gives a command what the keeper masks, since the server may repeat it.
	methodSecrets = "mcpry/secrets"
	// methodEnded tells a command why its connection is about to close.
	methodEnded = "mcpry/ended"
	// methodFailed tells a command that one of its requests will get no reply.
	methodFailed = "mcpry/failed"
)

// report is an error on its way through the socket.
type report struct {
	Kind    fault.Kind    `json:"kind"`
	Message string        `json:"message"`
	Details []string      `json:"details"`
	Hint    string        `json:"hint"`
	Request rawjson.Value `json:"request,omitzero"`
}

func newReport(method string, request rawjson.Value, err error) *jsonrpc.Message {
	details, hint := fault.Explain(err)
	r := report{fault.KindOf(err), secret.Mask(err.Error()), details, secret.Mask(hint), request}
	return jsonrpc.NewNotification(method, rawjson.From(r))
}

// Dialer reaches a warm server by name.
type Dialer struct {
	Name string
	// Kept, if set, defines a saved server, whose keeper starts on demand.
	Kept func(context.Context) (Kept, error)
	// Relays says that the client is another program. That offers its roots unasked, so they are not refused.
	Relays bool
}

func (d *Dialer) label() string {
	if d.Kept != nil {
		return d.Name
	}
	return "@" + d.Name
}

func (d *Dialer) connect(ctx context.Context, tap wire.Tap) (net.Conn, error) {
	if d.Kept != nil {
		kept, err := d.Kept(ctx)
		if err != nil {
			return nil, err
		}
		return kept.connect(ctx, tap)
	}
	s, err := Find(d.Name)
	if err != nil {
		return nil, err
	}
	return s.connect(ctx)
}

// Dial opens a connection to the server's keeper.
func (d *Dialer) Dial(ctx context.Context, link transport.Link) (transport.Transport, error) {
	link.Tap.Stepf("connect %s", d.label())
	socket, err := d.connect(ctx, link.Tap)
	if err != nil {
		return nil, err
	}
	c := &conn{Receiver: link.Receiver, dialer: d, tap: link.Tap, socket: socket}
	c.Stream = transport.NewStream(socket, link.Tap)
	link.Receiver = c
	link.Tap = withoutSecrets(link.Tap)
	go func() {
		err := link.ReadLines(socket)
		if _, explained := errors.AsType[*fault.Error](err); !explained {
			err = fault.Unreachable.Errorf("%s has stopped", d.label())
		}
		c.End(cmp.Or(c.ended, err))
	}()
	return c, nil
}

// withoutSecrets keeps the list of secrets from logs and recordings.
func withoutSecrets(tap wire.Tap) wire.Tap {
	return func(e wire.Event) {
		if tap != nil && (e.Message == nil || e.Message.Method != methodSecrets) {
			tap(e)
		}
	}
}

func (s Server) connect(ctx context.Context) (net.Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "unix", s.Socket)
	if err != nil {
		return nil, fault.Unreachable.Errorf("cannot reach @%s: %w", s.Name, err).
			WithHint("its keeper is process %d", s.PID)
	}
	return socket, nil
}

type conn struct {
	*transport.Stream
	transport.Receiver
	dialer *Dialer
	tap    wire.Tap
	socket net.Conn
	ended  error

	offersRoots jsonrpc.Pending[bool] // the handshakes of the earlier era that do
}

func (c *conn) Send(ctx context.Context, m *jsonrpc.Message) error {
	if m.Method == mcp.MethodInitialize && m.Params.Get("capabilities", "roots").IsSet() && !c.dialer.Relays {
		c.offersRoots.Add(m.ID, true)
	}
	return c.Stream.Send(ctx, m)
}

// errRoots is for a server that asks once for the roots of its connection, which all commands share.
func (c *conn) errRoots() error {
	err := fault.Usage.Errorf("%s cannot take --root from one command: its roots would hold for all", c.dialer.label())
	if c.dialer.Kept != nil {
		return err.WithHint("save it without --keep, or name the folders in its command")
	}
	return err.WithHint("give --root to mcpry up")
}

func (c *conn) Receive(m *jsonrpc.Message, during rawjson.Value) {
	if m.IsResponse() {
		if _, offered := c.offersRoots.Take(m.ID); offered && m.Result.IsSet() {
			c.Fail(m.ID, c.errRoots())
			return
		}
	}
	switch m.Method {
	case methodWarning:
		c.tap.Warnf("%s: %v", c.dialer.label(), reported(m))
	case methodSecrets:
		secret.Add(m.Params.Texts()...)
	case methodEnded:
		c.ended = reported(m)
	case methodFailed:
		c.Fail(m.Params.Get("request"), reported(m))
	default:
		c.Receiver.Receive(m, during)
	}
}

func reported(m *jsonrpc.Message) error {
	r := report{Kind: fault.Unreachable}
	_ = m.Params.Decode(&r)
	return &fault.Error{Kind: r.Kind, Err: errors.New(r.Message), Details: r.Details, Hint: r.Hint}
}

func (c *conn) Close() {
	_ = c.socket.SetWriteDeadline(time.Now().Add(time.Second))
	<-c.CloseWrite()
}

// Stop ends a warm server, and returns when it and its keeper are gone. The keeper's last warnings go to tap.
func Stop(ctx context.Context, name string, tap wire.Tap) error {
	s, err := Find(name)
	if errors.Is(err, ErrCrashed) {
		return nil
	} else if err != nil {
		return err
	}
	return s.stop(ctx, "@"+name, tap)
}

func (s Server) stop(ctx context.Context, label string, tap wire.Tap) error {
	const patience = 10 * time.Second
	tooSlow := fault.Timeout.Errorf("%s did not stop within %s", label, patience).
		WithHint("its keeper is process %d", s.PID)
	ctx, cancel := context.WithTimeoutCause(ctx, patience, tooSlow)
	defer cancel()
	s.askToStop(ctx, label, tap)
	f, err := filesOf(s.Name)
	for err == nil && !f.abandoned(true) {
		if next, err := f.read(); err == nil && next.PID != s.PID { // another command has started it again
			return nil
		}
		transport.Sleep(ctx, 2*time.Millisecond)
		err = context.Cause(ctx)
	}
	return err
}

// askToStop ignores a failure: a keeper that is ending no longer listens, and its lock tells when it has gone.
func (s Server) askToStop(ctx context.Context, label string, tap wire.Tap) {
	socket, err := s.connect(ctx)
	if err != nil {
		return
	}
	defer socket.Close()
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	_, _ = io.WriteString(socket, jsonrpc.NewNotification(methodStop, rawjson.Value{}).JSON.Raw()+"\n")
	showWarning := func(m *jsonrpc.Message) {
		if m.Method == methodWarning {
			tap.Warnf("%s: %v", label, reported(m))
		}
	}
	_ = server.ReadLines(socket, 0, showWarning, func(*jsonrpc.Message) {})
}
