package servers

import (
	"mcpry/internal/fault"
	"mcpry/internal/mcp/recording"
	"mcpry/internal/servers/warm"
)

// WarmServer is a server that `mcpry up` keeps running.
type WarmServer = warm.Server

// Warm lists them.
func Warm() []WarmServer { return warm.List() }

func (o Options) warm(name string) (*Server, error) {
	if len(o.Env)+len(o.EnvFiles)+len(o.Headers) > 0 || o.Cwd != "" || o.CleanEnv || o.Binding != "" {
		fact := "@" + name + " keeps the environment, folder and headers that it was started with"
		remedy := "to change them, run mcpry down and mcpry up"
		if !o.NotAlone {
			return nil, fault.Usage.Errorf("%s, so nothing was run", fact).WithHint("%s", remedy)
		}
		o.Tap.Warnf("%s; %s", fact, remedy)
	}
	return &Server{Dialer: &warm.Dialer{Name: name}, Kind: Kept, Label: "@" + name}, nil
}

func (o Options) stored(path string) (*Server, error) {
	dialer, err := recording.Load(o.path(path))
	if err != nil {
		return nil, err
	}
	return &Server{Dialer: dialer, Kind: Stored, Label: path}, nil
}
