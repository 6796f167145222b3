package repl

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/servers"
	"mcpry/internal/term"
)

func (r *REPL) connect(ctx context.Context) error {
	r.console.Err.Status("connecting to %s ...", r.session.Server.Label)
	c, err := r.session.Client(ctx)
	if err != nil {
		return err
	}
	r.announce(c.Server())
	// A list that nobody asked for would put the answers of a script's recording out of step.
	if r.editor.Interactive() || !r.options.Recording && r.session.Server.Kind != servers.Stored {
		r.fetchLists(ctx)
	}
	return nil
}

func (r *REPL) announce(server mcp.Server) {
	label := r.session.Server.Label
	name := strings.TrimSpace(cmp.Or(server.Name(), label) + " " + server.Version())
	r.console.Err.Printf("Connected to %s (%s, revision %s)\n", term.Bold.Of(name), label, server.Revision)
}

// fetchLists gets what Tab offers, and what diff and --watch compare with. A slow list comes in the background,
// and one that fails is reported by the command that needs it.
func (r *REPL) fetchLists(ctx context.Context) {
	waiting, done := context.WithTimeout(ctx, time.Second)
	r.background.Go(func() {
		defer done()
		r.watcher.Begin(r.life)
	})
	<-waiting.Done()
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
			r.stop()
			return nil, r.connect(ctx)
		},
	}
}

// stop ends the connection, after all that uses it in the background.
func (r *REPL) stop() {
	cancelJobs(r.jobs.running())
	r.watching.pause()
	r.session.Disconnect()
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
