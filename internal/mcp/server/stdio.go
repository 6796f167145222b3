package server

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
)

// Proxy offers a server to other programs, with its messages unchanged. It needs only a Dialer.
type Proxy struct {
	Dialer transport.Dialer
	NewTap func() wire.Tap // called for each connection to the server
	// Limits has StartTimeout, MaxMessage, and the Timeout for replies still owed when a client's input ends.
	Limits client.Limits
}

func (p Proxy) dial(ctx context.Context, receiver transport.Receiver) (transport.Transport, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(p.Limits.StartTimeout, client.DefaultLimits.StartTimeout))
	defer cancel()
	link := transport.Link{Receiver: receiver, MaxMessage: p.Limits.MaxMessage}
	if p.NewTap != nil {
		link.Tap = p.NewTap()
	}
	return p.Dialer.Dial(ctx, link)
}

// Stdio serves one client, until its input or the server ends.
func (p Proxy) Stdio(ctx context.Context, in io.Reader, out io.WriteCloser) error {
	c := &stdioClient{ctx: ctx, out: transport.NewStream(out, nil), settled: make(chan struct{}, 1)}
	c.lost, c.lose = context.WithCancelCause(context.Background())
	server, err := p.dial(ctx, c)
	if err != nil {
		return err
	}
	inputEnded := make(chan error, 1)
	go func() {
		forward := func(m *jsonrpc.Message) { c.forward(server, m) }
		inputEnded <- ReadLines(in, p.Limits.MaxMessage, forward, c.write)
	}()
	select {
	case err = <-inputEnded:
		c.awaitReplies(cmp.Or(p.Limits.Timeout, client.DefaultLimits.Timeout))
	case <-c.lost.Done():
	case <-ctx.Done():
	}
	if lost := context.Cause(c.lost); lost != nil {
		for _, request := range c.open.Drain() {
			c.write(failure(request.ID, lost))
		}
		err = cmp.Or(err, lost)
	}
	server.Close()
	select {
	case <-c.out.CloseWrite():
	case <-ctx.Done():
	}
	return err
}

// stdioClient is the Receiver of the server's messages.
type stdioClient struct {
	ctx     context.Context
	out     *transport.Stream
	open    jsonrpc.Pending[*jsonrpc.Message]
	settled chan struct{}   // signalled whenever a request is answered
	lost    context.Context // ends with the server's connection, and its cause says why
	lose    context.CancelCauseFunc
}

func (c *stdioClient) write(m *jsonrpc.Message) { _ = c.out.Send(c.ctx, m) }

func (c *stdioClient) forward(server transport.Transport, m *jsonrpc.Message) {
	if m.IsRequest() {
		c.open.Add(m.ID, m)
	} else if m.Method == mcp.NotifyCancelled {
		c.open.Take(m.Params.Get("requestId"))
	}
	if err := server.Send(c.lost, m); err != nil && m.IsRequest() {
		c.Fail(m.ID, err)
	}
}

func (c *stdioClient) Receive(m *jsonrpc.Message, during rawjson.Value) {
	if !m.IsResponse() {
		c.write(m)
		return
	}
	if !m.ID.IsSet() && during.IsSet() {
		m = m.With("id", during) // only the HTTP response said what this error answers
	}
	c.write(m)
	c.open.Take(m.ID)
	signal(c.settled)
}

// Stray text is for the tap: a client would choke on it.
func (*stdioClient) Stray(string) {}

func (c *stdioClient) Fail(id rawjson.Value, err error) {
	if request, isOpen := c.open.Get(id); isOpen {
		c.Receive(failure(request.ID, err), id)
	}
}

func (c *stdioClient) End(err error) { c.lose(err) }

// awaitReplies lets `cat requests | mcpry serve ...` get its answers.
func (c *stdioClient) awaitReplies(patience time.Duration) {
	willEnd := func(request *jsonrpc.Message) bool { return request.Method != mcp.MethodListen }
	for slices.ContainsFunc(c.open.Values(), willEnd) {
		select {
		case <-c.settled:
		case <-time.After(patience):
			return
		case <-c.lost.Done():
			return
		case <-c.ctx.Done():
			return
		}
	}
}

// ReadLines gives handle each message of a client until its input ends, and refuse the reply to any other line.
func ReadLines(in io.Reader, maxMessage int64, handle, refuse func(*jsonrpc.Message)) error {
	return transport.Link{Receiver: lineReader{handle, refuse}, MaxMessage: maxMessage}.ReadLines(in)
}

type lineReader struct{ handle, refuse func(*jsonrpc.Message) }

func (l lineReader) Receive(m *jsonrpc.Message, _ rawjson.Value) { l.handle(m) }

func (l lineReader) Stray(text string) {
	if strings.TrimSpace(text) != "" {
		l.refuse(malformed([]byte(text)))
	}
}

// Reading lines fails no single request, and its caller sees it end.
func (lineReader) Fail(rawjson.Value, error) {}
func (lineReader) End(error)                 {}
