package repl

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/servers"
	"mcpry/internal/sys/filewatch"
	"mcpry/internal/term"
)

func (r *REPL) connect(ctx context.Context) error {
	r.console.Err.Status("connecting to %s ...", r.session.Server.Label)
	c, err := r.session.Client(ctx)
	if err != nil {
		return err
	}
	server := c.Server()
	name := strings.TrimSpace(cmp.Or(server.Name(), c.Label()) + " " + server.Version())
	r.console.Err.Printf("Connected to %s (%s, revision %s)\n", term.Bold.Of(name), c.Label(), server.Revision)
	if r.editor.Interactive() {
		// For the first Tab. A command that needs the list reports its failure.
		r.background.Go(func() { _, _ = c.Known(r.life, mcp.Tools) })
	}
	return nil
}

func (r *REPL) reloadCommand() *command.Command {
	return &command.Command{
		Name: "reload", Summary: "Restart the server, or connect to it again",
		Help:   "Background jobs are cancelled. Start mcpry with --watch to reload whenever the source changes.",
		Traits: ofTheREPL,
		Run: func(ctx context.Context, _ *command.Env, _ []string, _ command.Options) (view.Result, error) {
			if server := r.session.Server; server.Kind == servers.Kept {
				r.console.Warnf("%s goes on running; to restart it, stop it first with mcpry down", server.Label)
			}
			return nil, r.reload(ctx)
		},
	}
}

func (r *REPL) reload(ctx context.Context) error {
	cancelJobs(r.jobs.running())
	r.watching.pause()
	r.session.Disconnect()
	return r.connect(ctx)
}

// watchSource reloads the server after each change to its code.
func (r *REPL) watchSource() error {
	trees := r.session.Server.SourceTrees()
	if len(trees) == 0 {
		return fault.Usage.Errorf("%s has no source files to watch", r.session.Server.Label).
			WithHint("--watch is for a script or a program that mcpry starts")
	}
	changes, err := filewatch.Changes(r.life, trees...)
	if err != nil {
		return err
	}
	r.background.Go(func() {
		supersede := func() {}
		for path := range changes {
			supersede() // the last change may have left a server that hangs as it starts
			ctx, cancel := context.WithCancel(r.life)
			supersede = cancel
			r.background.Go(func() { r.reloadAfter(ctx, path) })
		}
		supersede()
	})
	return nil
}

func (r *REPL) reloadAfter(ctx context.Context, changed string) {
	err := r.inTurn(ctx, func(ctx context.Context) error {
		defer r.resumeWatching(ctx)
		r.console.Err.Printf("%s changed; restarting\n", filepath.Base(changed))
		return r.reload(ctx)
	})
	if ctx.Err() == nil {
		r.report("", err)
	}
}

// noticeCrash reports the end of the connection while no command is there to do so.
func (r *REPL) noticeCrash() (stop func()) {
	idle, stop := context.WithCancel(r.life)
	r.background.Go(func() {
		c := r.session.Connected()
		if c == nil {
			return
		}
		select {
		case <-c.Done():
			if idle.Err() == nil && !errors.Is(c.Err(), transport.ErrClosed) {
				r.report("", fault.Unreachable.Errorf("%w", c.Err()).WithHint("the next command connects again"))
			}
		case <-idle.Done():
		}
	})
	return stop
}
