package warm

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/recording"
	"mcpry/internal/mcp/server"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// Keeper offers one running server to the commands that come to its socket.
type Keeper struct {
	Label      string // names the server in messages
	Server     *server.Shared
	Idle       time.Duration // it ends after so long with no command
	MaxMessage int64
	Recorder   *recording.Recorder // if set, each command is told once it has failed

	isKept bool // it ends if the server cannot start, so that the next command tries in its own environment

	mu       sync.Mutex
	commands int
	idle     *time.Timer
}

// Serve runs until it is told to stop, it has been idle, or ctx ends. Then it ends the server.
func (k *Keeper) Serve(ctx context.Context, listener net.Listener) {
	ctx, stop := context.WithCancelCause(ctx)
	stopped := fault.Unreachable.Errorf("%s was stopped", k.Label)
	reason := func() error {
		if failure, ok := errors.AsType[*startFailure](context.Cause(ctx)); ok {
			return failure.error
		}
		return stopped
	}
	k.idle = time.AfterFunc(k.Idle, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		if k.commands == 0 { // one may have come just now
			stop(stopped)
		}
	})
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	var attending sync.WaitGroup
	for ctx.Err() == nil {
		socket, err := listener.Accept()
		if err != nil { // out of descriptors, perhaps, which passes
			transport.Sleep(ctx, 10*time.Millisecond)
			continue
		}
		attending.Go(func() {
			k.count(+1)
			defer k.count(-1)
			if ctx.Err() != nil { // with no greeting, the command knows that it came too late
				_ = socket.Close()
				return
			}
			c := &command{Queue: server.NewQueue(server.Backlog), socket: socket}
			defer context.AfterFunc(ctx, func() { c.dismiss(reason()) })()
			go k.attend(ctx, c, stop)
			c.writeQueued()
		})
	}
	k.Server.Close(reason())
	attending.Wait()
}

// startFailure ends the keeper of a Kept, and is the answer to every command that waits.
type startFailure struct{ error }

// count notes a command that comes or goes. The idle time runs while there is none.
func (k *Keeper) count(change int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.commands += change
	if k.commands == 0 {
		k.idle.Reset(k.Idle)
	} else {
		k.idle.Stop()
	}
}

// attend passes a command's messages to the server. It dials at the first, so that a stop starts no dead server.
func (k *Keeper) attend(ctx context.Context, c *command, stop context.CancelCauseFunc) {
	var secrets []rawjson.Value
	for _, value := range secret.Values() {
		secrets = append(secrets, rawjson.String(value))
	}
	c.Put(jsonrpc.NewNotification(methodSecrets, rawjson.Array(secrets...)))
	if k.Recorder != nil && k.Recorder.Err() != nil {
		c.warn(k.Recorder.Err().Error())
	}
	dial := sync.OnceValue(func() transport.Transport {
		conn, err := k.Server.Dial(ctx, transport.Link{Receiver: c, Tap: c.tap})
		if err != nil && k.isKept {
			stop(&startFailure{err})
		} else if err != nil && ctx.Err() == nil {
			c.End(err)
		}
		return conn
	})
	var conn transport.Transport
	forward := func(m *jsonrpc.Message) {
		if m.Method == methodStop {
			stop(nil)
			return
		}
		conn = dial()
		if conn != nil {
			_ = conn.Send(ctx, m) // a request that fails is reported to the Receiver
		}
	}
	err := server.ReadLines(c.socket, k.MaxMessage, forward, func(refusal *jsonrpc.Message) { c.Put(refusal) })
	if conn != nil {
		conn.Close()
	}
	if err == nil {
		err = transport.ErrClosed
	}
	c.dismiss(err)
}

// command is the keeper's side of a command's socket, and the Receiver of the server's messages for it.
type command struct {
	*server.Queue
	socket  net.Conn
	lagging sync.Once
}

func (c *command) Receive(m *jsonrpc.Message, _ rawjson.Value) {
	if !c.Put(m) {
		c.lagging.Do(func() {
			c.warn(fmt.Sprintf("this command is %d MiB behind, so it misses some notifications", server.Backlog>>20))
		})
	}
}

func (*command) Stray(string) {}

func (c *command) Fail(id rawjson.Value, err error) { c.Put(newReport(methodFailed, id, err)) }

func (c *command) End(err error) {
	if c.Err() == nil {
		c.Put(newReport(methodEnded, rawjson.Value{}, err))
		c.Queue.End(err)
	}
}

// dismiss is End that does not wait for a command which has stopped reading.
func (c *command) dismiss(err error) {
	c.End(err)
	_ = c.socket.SetWriteDeadline(time.Now().Add(time.Second))
}

func (c *command) warn(message string) {
	c.Put(jsonrpc.NewNotification(methodWarning, rawjson.From(report{Message: message})))
}

func (c *command) tap(e wire.Event) {
	if e.Kind == wire.Warning {
		c.warn(e.Text)
	}
}

// writeQueued returns when the queue has ended or the command has gone.
func (c *command) writeQueued() {
	defer c.socket.Close()
	out := bufio.NewWriter(c.socket) // after an error, it discards what it is given
	for range c.Ready() {
		messages, ended := c.Take()
		for _, m := range messages {
			_, _ = out.WriteString(m.JSON.OneLine())
			_ = out.WriteByte('\n')
		}
		if out.Flush() != nil || ended != nil {
			return
		}
	}
}
