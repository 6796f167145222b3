package session

import (
	"context"
	"errors"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
)

// LogLevel returns the level from which log messages are wanted, or "" for none.
func (s *Session) LogLevel() string {
	if level := s.logLevel.Load(); level != nil {
		return *level
	}
	return s.Options.LogLevel
}

// SetLogLevel changes the level, for this connection and later ones.
func (s *Session) SetLogLevel(ctx context.Context, level string) error {
	c, err := s.Client(ctx)
	if err != nil {
		return err
	}
	if level != "" || c.Server().Revision.Stateless() { // only that era can ask for none
		if err := c.SetLogLevel(ctx, level); err != nil {
			return withData(err)
		}
	}
	s.logLevel.Store(&level)
	return nil
}

// Watch passes list changes, log messages and updates of these resources to each, until ctx or the connection
// ends. It calls ready once they are on their way, and returns nil if the server has nothing more to report.
func (s *Session) Watch(ctx context.Context, uris []string, each func(*jsonrpc.Message), ready func()) error {
	s.watcher.Store(&each)
	defer s.watcher.CompareAndSwap(&each, nil)
	c, err := s.Client(ctx)
	if err != nil {
		return err
	}
	if s.LogLevel() == "" { // a connection has any other level already
		err = c.SetLogLevel(ctx, "info")
	}
	if err != nil && !errors.Is(err, client.ErrUnsupported) {
		s.Tap.Warnf("cannot set the log level: %v", err)
	}
	return withData(c.Watch(ctx, uris, ready))
}

func (s *Session) notify(m *jsonrpc.Message) {
	if watcher := s.watcher.Load(); watcher != nil {
		(*watcher)(m)
	} else if m.Method == mcp.NotifyLog && s.LogLevel() != "" && s.Options.OnLog != nil {
		s.Options.OnLog(m)
	}
}
