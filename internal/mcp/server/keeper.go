package server

import (
	"context"
	"net"
	"sync"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/servers/warm"
)

// Keeper keeps one server running for the commands that come to its socket.
type Keeper struct {
	Dialer  transport.Dialer
	Options client.Options
	Idle    time.Duration // it ends after so long with no command

	mu  sync.Mutex // held through a restart
	hub *hub
}

// Start starts the server.
func (k *Keeper) Start(ctx context.Context) (err error) {
	k.hub, err = newHub(ctx, k.Dialer, k.Options)
	return err
}

// Serve runs until it is told to stop, it has been idle, or ctx ends. Then it ends the server.
func (k *Keeper) Serve(ctx context.Context, listener net.Listener) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	idle := time.AfterFunc(k.Idle, stop)
	var counting sync.Mutex
	commands := 0
	count := func(change int) {
		counting.Lock()
		defer counting.Unlock()
		if commands += change; commands == 0 {
			idle.Reset(k.Idle)
		} else {
			idle.Stop()
		}
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for ctx.Err() == nil {
		socket, err := listener.Accept()
		if err != nil { // out of descriptors, perhaps, which passes
			transport.Sleep(ctx, 10*time.Millisecond)
			continue
		}
		go func() {
			count(+1)
			defer count(-1)
			k.attend(ctx, socket, stop)
		}()
	}
	k.Close()
}

// Close ends the server.
func (k *Keeper) Close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.hub != nil {
		k.hub.End(k.stopped())
		k.hub.client.Close()
	}
}

func (k *Keeper) stopped() error { return fault.Unreachable.Errorf("%s was stopped", k.Options.Label) }

func (k *Keeper) attend(ctx context.Context, socket net.Conn, stop func()) {
	g := &guest{peer: newPeer(socket), socket: socket, requests: map[string]*route{}, subscriptions: map[string]bool{}}
	var h *hub
	_ = g.read(socket, k.Options.MaxMessage, func(m *jsonrpc.Message) {
		if m.Method == warm.MethodStop {
			stop()
			return
		}
		if h == nil {
			h = k.admit(ctx, g)
		}
		if h != nil {
			h.fromGuest(g, m)
		}
	})
	if h != nil {
		h.leave(g)
	}
	g.CloseWrite()
}

// admit joins a guest to the hub, first starting the server again if it has died.
func (k *Keeper) admit(ctx context.Context, g *guest) *hub {
	k.mu.Lock()
	defer k.mu.Unlock()
	died := k.hub.join(g)
	if died == nil {
		return k.hub
	}
	k.hub.client.Close()
	fresh, err := newHub(ctx, k.Dialer, k.Options)
	if err == nil {
		k.hub = fresh
		err = fresh.join(g)
	}
	if ctx.Err() != nil {
		g.dismiss(k.stopped())
		return nil
	}
	if err != nil {
		g.dismiss(fault.KindOf(err).Errorf("the server had died, and cannot be started again: %w", err))
		return nil
	}
	g.send(warm.Notice("the server had died and was started again, so its state is lost: " + died.Error()))
	return fresh
}
