package servers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/servers/warm"
)

// defaultIdle is how long a kept server outlasts its last session, unless its entry says otherwise.
const defaultIdle = 10 * time.Minute

// savedKept resolves an entry whose one process is shared. Its filter and its pin apply on our side of the keeper.
func (o Options) savedKept(entry *hosts.Entry, values *filler) (*Server, error) {
	err := o.refuseLaunchFlags(entry.Name+" is shared, and keeps the environment and folder that it was saved with",
		"to change them, save it again with mcpry servers add --force --keep")
	if err != nil {
		return nil, err
	}
	o.Env, o.EnvFiles, o.Cwd, o.CleanEnv, o.URL = nil, nil, "", false, ""
	server, err := o.keptCommand(values.ctx, entry, values.answers)
	if err != nil {
		return nil, err
	}
	o.Saved.catalog = nil
	// A session may last for days, and must not bring back a definition that has been replaced.
	current := func(ctx context.Context) (warm.Kept, error) {
		return o.readKept(ctx, entry, maps.Clone(values.answers))
	}
	server.Dialer = &warm.Dialer{Name: entry.Name, Kept: current, Relays: o.Group.Lazy}
	server.Kind = Kept
	return server, nil
}

// keptCommand resolves the process, in the same way from any folder. It adds to answers what the user types.
func (o Options) keptCommand(ctx context.Context, entry *hosts.Entry, answers map[string]string) (*Server, error) {
	shared := *entry
	shared.Folder, _ = os.UserHomeDir()
	values, err := o.newFiller(ctx, entry.Name, &shared)
	if err != nil {
		return nil, err
	}
	values.answers = answers
	server, err := o.savedCommand(&shared, values)
	if len(values.missing) > 0 {
		return nil, fault.Usage.Errorf("%v", err).WithHint("set it in the environment: a shared server takes no -e")
	}
	return server, err
}

// readKept reads an entry as it stands now.
func (o Options) readKept(ctx context.Context, was *hosts.Entry, answers map[string]string) (warm.Kept, error) {
	entry, err := o.FindSaved(was.FullName())
	if entry == nil || !entry.Keep {
		return warm.Kept{}, cmp.Or[error](err, fault.Unreachable.Errorf("%s is no longer saved with --keep", was.Name).
			WithHint("start this session again"))
	}
	server, err := o.keptCommand(ctx, entry, answers)
	if err != nil {
		return warm.Kept{}, err
	}
	idle := cmp.Or(entry.Timeouts.Idle, defaultIdle)
	definition := fmt.Sprintf("%q %s", server.keptDefinition(), idle)
	return warm.Kept{
		Name: entry.Name, Command: server.Command, Definition: fmt.Sprintf("%x", sha256.Sum256([]byte(definition))),
		Idle: idle, StartTimeout: cmp.Or(o.Timeouts.rest(entry.Timeouts).Start, o.Group.StartTimeout),
	}, nil
}

// keptDefinition is all that defines a shared process. It leaves out what is inherited, and where PATH has the
// program, since those differ between a shell and a desktop host, which would replace each other's process.
func (s *Server) keptDefinition() [][]string {
	return [][]string{s.words, s.givenVariables(), {s.Command.Dir}, s.sourceStamps()}
}

// IsUp reports whether this is an @name, whose keeper alone knows how it was started.
func (s *Server) IsUp() bool { return s.Kind == Kept && s.Command == nil }

// withKeep sets --keep and --idle in a definition.
func (o Options) withKeep(d hosts.Definition) (hosts.Definition, error) {
	d.Keep = d.Keep || o.Saved.Keep
	d.Timeouts.Idle = cmp.Or(o.Saved.Idle, d.Timeouts.Idle)
	switch {
	case !d.Keep && o.Saved.Idle > 0:
		return d, fault.Usage.Errorf("--idle is for a server that is kept").WithHint("add --keep")
	case d.Keep && d.Members != nil:
		return d, fault.Usage.Errorf("a group cannot be kept as a whole").WithHint("save its members with --keep")
	case d.Keep && d.URL != nil:
		return d, fault.Usage.Errorf("--keep is for a program, and a server at a URL starts none").
			WithHint("leave it out; mcpry up holds one connection open")
	case d.Keep && d.Cwd == nil: // it cannot run in the folder of each who uses it
		d.Cwd = hosts.Plain(o.absolute("."))
	}
	return d, nil
}
