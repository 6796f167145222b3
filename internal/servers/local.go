package servers

import (
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/group"
	"mcpry/internal/mcp/recording"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/servers/warm"
)

func (o Options) warm(name string) (*Server, error) {
	err := o.refuseLaunchFlags("@"+name+" keeps the environment, folder and headers that it was started with",
		"to change them, run mcpry down and mcpry up")
	if err != nil {
		return nil, err
	}
	return &Server{Dialer: &warm.Dialer{Name: name, Relays: o.Group.Lazy}, Kind: Kept, Label: "@" + name}, nil
}

// refuseLaunchFlags is for a server that others use too. It only warns where the flags have other work.
func (o Options) refuseLaunchFlags(fact, remedy string) error {
	switch {
	case len(o.Env)+len(o.EnvFiles)+len(o.Headers) == 0 && o.Cwd == "" && !o.CleanEnv && o.Binding == "" && o.URL == "":
	case o.NotAlone:
		o.Tap.Warnf("%s; %s", fact, remedy)
	default:
		return fault.Usage.Errorf("%s, so nothing was run", fact).WithHint("%s", remedy)
	}
	return nil
}

// mentionWarm tells a user who may think that a saved name reaches the server that is up.
func (o Options) mentionWarm(word string, entry *hosts.Entry) {
	for _, w := range warm.List() {
		if !entry.Keep && (w.Name == entry.Name || w.Server == word) {
			o.Tap.Warnf("@%s is up, but %s is a separate connection; write @%[1]s to use that one", w.Name, word)
		}
	}
}

// ForRevision returns the server for a client that insists on a revision. A shared server has had its one
// handshake, so it is translated where that was for another.
func (s *Server) ForRevision(revision mcp.Revision) *Server {
	if s.Kind != Kept || revision == "" {
		return s
	}
	only := s.AsMember(s.Label)
	only.Cache = nil
	bridged := *s
	bridged.Dialer = group.Bridge{Server: only}
	return &bridged
}

func (o Options) stored(path string) (*Server, error) {
	dialer, err := recording.Load(o.path(path))
	if err != nil {
		return nil, err
	}
	return &Server{Dialer: dialer, Kind: Stored, Label: path}, nil
}
