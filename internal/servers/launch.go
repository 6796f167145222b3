package servers

import (
	"cmp"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/transport"
)

// reach returns a command as a server: on stdio, or else at the address that Options.URL gives.
func (o Options) reach(command *transport.Command) (*Server, error) {
	if o.URL == "" {
		dialer := &transport.StdioGuess{Command: command, Patient: o.Timeouts.Start, IsDeclared: o.isDeclared}
		return &Server{Dialer: dialer, Kind: Process, Command: command, Label: command.Label}, nil
	}
	if !IsURL(o.URL) {
		return nil, fault.Usage.Errorf("--url must start with http:// or https://").
			WithHint("give the address that the server will listen on, as in http://localhost:8000/mcp")
	}
	server, err := o.remote(o.URL)
	if err != nil {
		return nil, err
	}
	server.launcher = &transport.Launcher{Command: command, Endpoint: server.Endpoint}
	server.Dialer, server.Command, server.Label = server.launcher, command, command.Label
	return server, nil
}

func errURLForOne() error {
	return fault.Usage.Errorf("--url is for a single server, since several cannot listen at one address").
		WithHint("name that one alone; or start it yourself, and give its URL as the server")
}

// Hold keeps the process of a server with Options.URL between connections, until release is called. Without a
// hold it ends with its last connection. For any other server, Hold does nothing.
func (s *Server) Hold() (release func()) {
	if s.launcher == nil {
		return func() {}
	}
	return s.launcher.Hold()
}

// Typed returns the words that name the server in another command, without credentials.
func (s *Server) Typed() []string {
	if s.launcher != nil {
		return []string{s.Name.Masked(), "--url", s.Endpoint.String()}
	}
	return []string{cmp.Or(s.Name.Masked(), s.Label)}
}
