package command

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/pflag"

	"mcpry/internal/cli/view"
	"mcpry/internal/diff"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/servers"
	"mcpry/internal/session"
	"mcpry/internal/watch"
)

// Diff returns the command that compares an older server with that of its session. The watcher stands in for the
// older one where none is named, so the shell, which always names one, needs none.
// The flags for reports are stored in reports.
func Diff(watcher *watch.Watcher, reports *Reports) *Command {
	d := &differ{watcher: watcher, reports: reports}
	return &Command{
		Name:    "diff",
		Args:    "[file or server]",
		Summary: "Find the changes that break a server's clients",
		Help: `A change breaks if it removes a tool, prompt, resource or capability, requires
a new argument, takes less input, promises less output, or cannot be classified.
Additions and new descriptions are only shown.`,
		MaxArgs: 1,
		Traits:  Traits{Foreground: true},
		Flags: func(flags *pflag.FlagSet, _ *Options) {
			flags.BoolVar(&d.strict, "strict", false, "fail on any change")
			flags.StringSliceVar(&d.accept, "accept", nil, "accept the breaks in the tools that match this `GLOB`")
			d.reports.Bind(flags)
		},
		Run: d.run,
	}
}

// differ holds the flags of one run at a time.
type differ struct {
	watcher *watch.Watcher
	strict  bool
	accept  []string
	reports *Reports
}

func (d *differ) run(ctx context.Context, env *Env, args []string, _ Options) (view.Result, error) {
	if err := d.reports.Prepare(); err != nil {
		return nil, err
	}
	before, after, err := d.read(ctx, env, args)
	if err != nil {
		return nil, d.reports.Abandon("diff", err)
	}
	result := view.Diff{Report: diff.Compare(before, after), Label: env.Server.Label, Strict: d.strict}
	for _, glob := range d.accept {
		if !result.Accept(func(tool string) bool { return env.Server.Matches(glob, tool) }) {
			env.Tap.Warnf("--accept %s matches no tool that has changed", glob)
		}
	}
	switch {
	case result.Breaking > 0:
		err = fault.ErrReported
	case slices.ContainsFunc(result.Changes, result.Fails):
		err = fault.Failed.Errorf("--strict allows no change")
	}
	return result, cmp.Or(d.reports.Write(result.ForCI()), err)
}

// read ends the older server before it starts the newer, since two versions of a server want the same port or lock.
func (d *differ) read(ctx context.Context, env *Env, args []string) (before, after session.Members, err error) {
	if len(args) == 0 {
		return d.readSinceStart(ctx, env)
	}
	options := env.Server.Options
	options.NotAlone = true
	server, err := options.Resolve(ctx, servers.Name{Word: args[0]})
	if err != nil {
		return before, after, err
	}
	older := session.New(server, env.Options)
	before, err = readWhole(ctx, older)
	if err != nil {
		return before, after, err
	}
	if env.InREPL {
		after, err = readLive(ctx, env)
		return before, after, err
	}
	after, err = readWhole(ctx, env.Session)
	if err != nil {
		return before, after, err
	}
	return before, after, session.CheckListed(older, env.Session)
}

func (d *differ) readSinceStart(ctx context.Context, env *Env) (before, after session.Members, err error) {
	after, err = readLive(ctx, env)
	if err != nil {
		return before, after, err
	}
	first, _ := d.watcher.Offered()
	if first.Listings == nil || first.Err() != nil {
		return before, after, fault.Failed.Errorf("the lists of %s were not read at the start", env.Server.Label).
			WithHint("name a snapshot to compare with, as in: diff api.json")
	}
	return first, after, nil
}

// readLive asks the server that is running, whose lists may depend on what it has been told.
func readLive(ctx context.Context, env *Env) (session.Members, error) {
	members, err := env.Members(ctx, mcp.Lists...)
	return members, cmp.Or(err, members.Err())
}

// readWhole fails if any list does, since that could hide any change.
func readWhole(ctx context.Context, s *session.Session) (session.Members, error) {
	members, err := s.WholeMembers(ctx, s.ClientOptions(), mcp.Lists...)
	if failure := members.Err(); err == nil && failure != nil {
		err = fault.KindOf(failure).Errorf("cannot compare %s, since its %w", s.Server.Label, failure)
	}
	return members, err
}
