package repl

import (
	"context"
	"slices"
	"strings"

	"mcpry/internal/cli/command"
	"mcpry/internal/cli/view"
	"mcpry/internal/fault"
	"mcpry/internal/session"
)

// watching is a `watch` in force. It outlasts the connection that it began on.
type watching struct {
	uris    []string
	options command.Options

	stop  context.CancelFunc
	ended chan struct{}
	err   error // set before ended closes
}

func (r *REPL) watchCommand() *command.Command {
	c := *command.Watch
	c.Args = "[uri ... | off]"
	c.Summary = "Show list changes, resource updates and logs as they come"
	c.Help = `The prompt stays free, and each further watch adds its URIs, until watch off.
Log messages are asked for at the info level, unless log-level names another.`
	c.Offline = true // it connects by itself, once the earlier watch is paused
	c.Complete = func(ctx context.Context, s *session.Session, args []string, typed string) []command.Candidate {
		return append(command.CompleteChoice(off)(ctx, s, args, typed), command.Watch.Complete(ctx, s, args, typed)...)
	}
	c.Run = func(ctx context.Context, _ *command.Env, uris []string, o command.Options) (view.Result, error) {
		r.watching.pause()
		if len(uris) == 1 && strings.EqualFold(uris[0], off) {
			r.watching = nil
			r.console.Err.Printf("watch is off\n")
			return nil, nil
		}
		if r.watching != nil {
			uris = append(uris, r.watching.uris...)
		}
		slices.Sort(uris)
		w := &watching{uris: slices.Compact(uris), options: o}
		if err := r.startWatching(ctx, w); err != nil {
			return nil, err // and the earlier watch is resumed
		}
		r.watching = w
		subjects := append([]string{"lists", "logs"}, w.uris...)
		r.console.Err.Printf("watching %s until watch off\n", strings.Join(subjects, ", "))
		return nil, nil
	}
	return &c
}

// startWatching returns once notifications are on their way.
func (r *REPL) startWatching(ctx context.Context, w *watching) error {
	life, stop := context.WithCancel(r.life)
	ready := make(chan struct{})
	w.stop = stop
	w.ended = make(chan struct{})
	r.background.Go(func() {
		defer close(w.ended)
		defer stop()
		w.err = r.env.ShowNotifications(life, w.uris, w.options.Format, func() { close(ready) })
		select {
		case <-ready:
			if !w.resumable() {
				r.report("watch: ", w.err)
			}
		default:
		}
	})
	select {
	case <-ready:
		return nil
	case <-w.ended:
		return w.err
	case <-ctx.Done():
		w.pause()
		return ctx.Err()
	}
}

// resumable reports whether a watch that has ended was only paused, or lost its connection.
func (w *watching) resumable() bool {
	kind := fault.KindOf(w.err)
	return kind == fault.Interrupted || kind == fault.Unreachable
}

func (w *watching) pause() {
	if w != nil {
		w.stop()
		<-w.ended
	}
}

// resumeWatching carries the watch over to a new connection.
func (r *REPL) resumeWatching(ctx context.Context) {
	w := r.watching
	if w == nil || ctx.Err() != nil {
		return
	}
	select {
	case <-w.ended:
	default:
		return
	}
	if !w.resumable() {
		r.watching = nil
	} else if r.session.Connected() != nil {
		r.report("watch: ", r.startWatching(ctx, w))
	}
}

// watchAhead connects for a command that is about to, so that the watch misses nothing that it causes.
func (r *REPL) watchAhead(ctx context.Context, v *verb) (err error) {
	if r.watching != nil && r.session.Connected() == nil && !v.Offline {
		r.watching.pause()
		_, err = r.session.Client(ctx)
	}
	r.resumeWatching(ctx)
	return err
}
