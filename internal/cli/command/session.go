package command

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/servers"
	"mcpry/internal/term"
)

// Session is a server as one user sees it: connected when first needed, and
// again after a crash. Set its fields before its first use.
type Session struct {
	Console *term.Console
	Target  *servers.Server
	Options client.Options
	// InREPL means that standard input is taken, and missing arguments are asked for.
	InREPL bool
	// OnStep, if set, is told of each step once it has run.
	OnStep func(Step)

	watcher  atomic.Pointer[func(*jsonrpc.Message)]
	logLevel atomic.Pointer[string] // replaces that of Options

	mu     sync.Mutex
	client *client.Client
	closed bool
}

// Client returns the connection, opening it if need be.
func (s *Session) Client(ctx context.Context) (*client.Client, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, &fault.Error{Kind: fault.Unreachable, Err: transport.ErrClosed}
	}
	if s.client != nil {
		ended := s.client.Err()
		if ended == nil {
			return s.client, nil
		}
		s.Console.Warnf("%v; connecting again, so its state is lost", ended)
		s.dropLocked()
	}
	var err error
	s.client, err = s.Connect(ctx)
	return s.client, err
}

// Connect opens a connection of the caller's own, with the session's options.
func (s *Session) Connect(ctx context.Context) (*client.Client, error) {
	options := s.Options
	options.Label, options.Notify, options.LogLevel = s.Target.Label, s.notify, s.LogLevel()
	options.Warn = func(message string) { s.Console.Warnf("%s", message) }
	return client.Connect(ctx, s.Target.Dialer, options)
}

// Connected returns the connection if there is one, and opens none.
func (s *Session) Connected() *client.Client {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client == nil || s.client.Err() != nil {
		return nil
	}
	return s.client
}

// LogLevel returns the level from which log messages are shown, or "" for none.
func (s *Session) LogLevel() string {
	if level := s.logLevel.Load(); level != nil {
		return *level
	}
	return s.Options.LogLevel
}

// SetLogLevel changes the level, for this connection and later ones.
func (s *Session) SetLogLevel(ctx context.Context, level string) error {
	c, err := s.Client(ctx)
	if err == nil && (level != "" || c.Server().Revision.Stateless()) { // only that era can ask for none
		err = c.SetLogLevel(ctx, level)
	}
	if err == nil {
		s.logLevel.Store(&level)
	}
	return withData(err)
}

// Disconnect ends the connection. The next command opens a new one.
func (s *Session) Disconnect() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropLocked()
}

// Close ends the session for good, and returns when the server is gone.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.dropLocked()
}

func (s *Session) dropLocked() {
	if s.client != nil {
		s.client.Close()
		s.client = nil
	}
}

func (s *Session) notify(m *jsonrpc.Message) {
	if watcher := s.watcher.Load(); watcher != nil {
		(*watcher)(m)
	} else if s.LogLevel() != "" && isLog(m) {
		showNotification(s.Console.Err, m)
	}
}

// withData adds a JSON-RPC error's data to what is shown of it.
func withData(err error) error {
	if rpcErr, ok := errors.AsType[*jsonrpc.Error](err); ok && rpcErr.Data.IsSet() {
		explained := fault.KindOf(err).Errorf("%w", err).WithDetails("data: " + fault.Excerpt(rpcErr.Data.OneLine(), 2000))
		if rpcErr.Code == mcp.CodeMissingCapability && rpcErr.Data.Get("requiredCapabilities", "roots").Exists() {
			explained.Hint = "offer a folder with --root DIR"
		}
		return explained
	}
	return err
}
