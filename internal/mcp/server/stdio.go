package server

import (
	"cmp"
	"context"
	"io"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
)

// Stdio serves one client, until its input or the server ends.
func (p *Proxy) Stdio(ctx context.Context, in io.Reader, out io.WriteCloser) error {
	client := newPeer(out)
	r, err := p.connect(ctx, func(m *jsonrpc.Message, during rawjson.Value) {
		if m.IsResponse() && !m.ID.IsSet() && during.IsSet() {
			m = m.With("id", during) // only the HTTP exchange said what this error answers
		}
		_ = client.Send(ctx, m)
	})
	if err != nil {
		return err
	}
	inputEnded := make(chan error, 1)
	go func() { inputEnded <- client.read(in, p.MaxMessage, r.forward) }()
	select {
	case err = <-inputEnded:
		r.awaitReplies(ctx)
	case <-r.ctx.Done():
	case <-ctx.Done():
	}
	r.mu.Lock()
	err = cmp.Or(err, r.lost)
	r.mu.Unlock()
	r.close()
	select {
	case <-client.CloseWrite():
	case <-ctx.Done():
	}
	return err
}

// awaitReplies lets `cat requests | mcpry serve ...` get its answers.
func (r *relay) awaitReplies(ctx context.Context) {
	for r.owesReply() {
		select {
		case <-r.settled:
		case <-time.After(r.proxy.Timeout):
			return
		case <-r.ctx.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}

func (r *relay) owesReply() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, request := range r.open {
		if request.Method != mcp.MethodListen {
			return true
		}
	}
	return false
}
