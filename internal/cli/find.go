package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"mcpry/internal/cli/view"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/search"
	"mcpry/internal/servers"
	"mcpry/internal/session"
)

type findOptions struct {
	in      []string
	limit   int
	refresh bool
}

func (a *app) findCommand() *cobra.Command {
	o := findOptions{limit: 10}
	cmd := &cobra.Command{
		Use:   "find WORDS ... [--in <server>]",
		Short: "Search the tools of all your servers",
		Long: `Search the tools of every saved server that is enabled and approved, best first.

The lists come from a cache. A server starts only if its list is missing there
or a day old, and stops once it has answered.`,
		Example:           examples(`find add two numbers --in demo`, `find weather --in demo -n 3 --json`),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	a.presenting(cmd, func(ctx context.Context, args []string) (view.Result, error) {
		if cmd.ArgsLenAtDash() > 0 {
			return nil, usageError(cmd, `name a server with --in, as in --in "npx -y some-server"`)
		}
		query := strings.Join(args, " ")
		if err := search.CheckQuery(query); err != nil {
			return nil, err
		}
		if flag := a.flags.givenLoginFlag(); flag != "" && len(o.in) != 1 {
			return nil, fault.Usage.Errorf("--%s is for one server", flag).WithHint("name it with --in")
		}
		return a.find(ctx, query, o)
	})
	cmd.Flags().StringArrayVar(&o.in, "in", nil, "search this `SERVER` or group alone; repeat it for several")
	cmd.Flags().VarP(count(&o.limit), "limit", "n", "show at most `N` tools")
	cmd.Flags().BoolVar(&o.refresh, "refresh", false, "ask every server again, whatever the cache has")
	_ = cmd.RegisterFlagCompletionFunc("in", a.completeAnyServer)
	return a.takesSome(takes(cmd, a.flags.groups.forRelay()...), "protocol")
}

func (a *app) find(ctx context.Context, query string, o findOptions) (view.Result, error) {
	var names []servers.Name
	for _, word := range o.in {
		names = append(names, servers.Name{Word: word})
	}
	options := a.serverOptions()
	options.Group.Revision = a.flags.session.Revision
	searched, err := options.ResolveSearched(ctx, names, o.refresh)
	if err != nil {
		return nil, err
	}
	if len(searched) == 0 {
		return nil, fault.Usage.Errorf("no saved server is enabled and approved").
			WithHint("see mcpry servers, or name one with --in, such as --in demo")
	}
	entries, err := a.toolsOfAll(ctx, searched)
	if err != nil {
		return nil, err
	}
	return view.Found{Hits: search.NewIndex(entries).Search(query, o.limit), Searched: len(entries)}, nil
}

// searchedAtOnce keeps a long list from starting more servers than a laptop can hold.
const searchedAtOnce = 8

// toolsOfAll returns once the servers are gone again. It fails only if all of them do.
func (a *app) toolsOfAll(ctx context.Context, searched []*servers.Server) ([]search.Entry, error) {
	const quietTime = 200 * time.Millisecond // a full cache needs no progress
	options := session.Options{Limits: a.flags.session.Limits, NewTap: a.flags.session.NewTap}
	options.Revision = mcp.LatestStateful  // spoken only to our own group, and the cheaper of the two eras
	options.StartTimeout = options.MaxTime // each member has its own, which stops for a login
	sessions, lists := make([]*session.Session, len(searched)), make([][]search.Entry, len(searched))
	var done, failed atomic.Int64
	var isSlow atomic.Bool
	showProgress := func() {
		if isSlow.Load() {
			a.console.Err.Status("%d of %d servers have listed their tools", done.Load(), len(searched))
		}
	}
	defer time.AfterFunc(quietTime, func() {
		isSlow.Store(true)
		showProgress()
	}).Stop()
	var running errgroup.Group
	running.SetLimit(searchedAtOnce)
	for i, server := range searched {
		sessions[i] = a.newSession(server, options)
		running.Go(func() (err error) {
			defer sessions[i].Close()
			lists[i], err = toolsOf(ctx, sessions[i])
			if err != nil && ctx.Err() == nil {
				server.NoteFailure()
				failed.Add(1)
			}
			done.Add(1)
			showProgress()
			return err
		})
	}
	_ = running.Wait() // each failure has been named
	a.console.Err.ClearStatus()
	if ctx.Err() != nil || int(failed.Load()) == len(searched) {
		return nil, cmp.Or(ctx.Err(), error(fault.Unreachable.Errorf("no server has listed its tools")))
	}
	return slices.Concat(lists...), session.CheckListed(sessions...)
}

// toolsOf returns each tool under the names that the user can type.
func toolsOf(ctx context.Context, s *session.Session) ([]search.Entry, error) {
	members, err := s.Members(ctx, mcp.Tools)
	err = cmp.Or(err, members.Err())
	if err != nil && ctx.Err() == nil && fault.KindOf(err) != fault.Unreachable { // its group names one that is
		s.Tap.Warnf("%s is left out of the search: %v", s.Server.Label, err)
	}
	var entries []search.Entry
	words := map[*servers.Server]string{}
	for _, tool := range members.Items() {
		origin, ownName := s.Server.Origin(tool.ID)
		if words[origin] == "" {
			words[origin] = origin.Name.Masked()
		}
		entries = append(entries, search.Entry{Server: words[origin], Tool: mcp.Item{ID: ownName, JSON: tool.JSON}})
	}
	return entries, err
}
