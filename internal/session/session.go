// Package session is one user's work with one server, free of any front end.
//
// A Session takes JSON and returns values. It prints nothing: warnings go to its tap as events, and questions
// go to a Prompter. The shell, the REPL, test files and chat all stand on it. A request is a Step:
//
//	s := session.New(server, options)
//	defer s.Close()
//	step, err := s.Prepare(ctx, session.Request{Verb: session.VerbCall, Name: "echo", Arguments: session.JSON(v)})
//	step = s.Run(ctx, step) // fills in step.Result or step.Err
//	err = step.Judge()      // is the result one that a real client would take?
package session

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
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/servers"
)

// Options shape a session. The zero value works, with nobody to ask.
type Options struct {
	client.Limits
	Revision mcp.Revision  // pins one
	LogLevel string        // the server's log messages go to OnLog from this level up
	Meta     rawjson.Value // added to each request's _meta

	Prompter   Prompter // nil where nobody can be asked
	AskMissing bool     // required arguments that are missing are asked for
	Presets    Presets  // answers that need no asking
	Roots      []Root
	Models     Models // for sampling; may be nil
	// AllowSampling lets the server use the model without approval.
	AllowSampling bool

	// NewTap, if set, makes the tap of one more session.
	NewTap func() wire.Tap
	// OnLog, if set, gets the server's log messages while no Watch does. It must not block.
	OnLog func(*jsonrpc.Message)
	// OnStep, if set, is told of each step once it has run.
	OnStep func(Step)
}

// Session connects when it is first needed, and again after a crash. Its methods may be called from any
// goroutine, and its fields must not be changed.
type Session struct {
	Server  *servers.Server
	Options Options
	Tap     wire.Tap

	stderr   stderrLog
	watcher  atomic.Pointer[func(*jsonrpc.Message)]
	logLevel atomic.Pointer[string] // replaces that of Options

	mu     sync.Mutex
	client *client.Client
	closed bool
}

// New returns a session. It contacts nobody yet.
func New(server *servers.Server, options Options) *Session {
	if options.Prompter == nil {
		options.Prompter = nobody{}
	}
	if timeout := server.Timeouts.Request; timeout > 0 {
		options.Timeout = timeout
	}
	if timeout := server.Timeouts.Start; timeout > 0 {
		options.StartTimeout = timeout
	}
	s := &Session{Server: server.ForRevision(options.Revision), Options: options}
	if options.NewTap != nil {
		s.Tap = options.NewTap()
	}
	if s.hasStderr() {
		s.Tap = wire.Join(s.Tap, s.stderr.note)
	}
	return s
}

func (s *Session) hasStderr() bool { return s.Server.Command != nil || s.Server.Kind == servers.Group }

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
		s.Tap.Warnf("%v; connecting again, so its state is lost", ended)
		s.dropLocked()
	}
	var err error
	s.client, err = s.Connect(ctx)
	return s.client, err
}

// Connect opens a connection of the caller's own.
func (s *Session) Connect(ctx context.Context) (*client.Client, error) {
	return client.Connect(ctx, s.Server.Dialer, s.ClientOptions())
}

// ClientOptions returns what Connect uses, for a caller that needs a connection which differs in some way.
func (s *Session) ClientOptions() client.Options {
	return client.Options{
		Limits:    s.Options.Limits,
		Label:     s.Server.Label,
		Revision:  s.Options.Revision,
		LogLevel:  s.LogLevel(),
		Meta:      s.Options.Meta,
		Tap:       s.Tap,
		Responder: responder{s.Options, s.Tap, s.Server},
		Notify:    s.notify,
	}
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

// Disconnect ends the connection. The next use opens a new one.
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

// withData adds a JSON-RPC error's data to what is shown of it.
func withData(err error) error {
	rpcErr, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || !rpcErr.Data.IsSet() {
		return err
	}
	explained := fault.KindOf(err).Errorf("%w", err).WithDetails("data: " + fault.Excerpt(rpcErr.Data.OneLine(), 2000))
	if rpcErr.Code == mcp.CodeMissingCapability && rpcErr.Data.Get("requiredCapabilities", "roots").Exists() {
		explained.Hint = "offer a folder with --root DIR"
	}
	return explained
}
