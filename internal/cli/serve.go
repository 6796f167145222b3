package cli

import (
	"cmp"
	"context"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"mcpry/internal/demo"
	"mcpry/internal/fault"
	"mcpry/internal/mcp/group"
	"mcpry/internal/mcp/search"
	"mcpry/internal/mcp/server"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/servers"
	"mcpry/internal/session"
	"mcpry/internal/term"
)

// tokenVariable keeps the proxy's token out of the list of processes.
const tokenVariable = "MCPRY_TOKEN"

type serveOptions struct {
	address, token string
	search         bool
}

func (a *app) serveCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve <server> [<server> ...] [--http ADDR]",
		Short: "Offer a server, or several as one, to another client",
		Long: `Offer any server to another client, on stdio or over Streamable HTTP.

Use it to give a stdio-only host a remote server with your login, to put a stdio
server on HTTP, to see what a host says (--record), or to play a recording as a
mock. Messages pass unchanged, unless mcpry must translate between the client's
and the server's revisions of the protocol.

Several servers, or a saved group, are offered as one. Their lists come from a
cache, and each starts at its first call.`,
		Example:           examples(`serve demo --http 127.0.0.1:0`, `serve demo --hide 'get_*' --record trace.jsonl`),
		ValidArgsFunction: a.completeAnyServer,
		RunE: func(cmd *cobra.Command, args []string) error {
			names := serverNames(cmd, args)
			if len(names) == 0 {
				return usageError(cmd, "name a server, such as demo")
			}
			if o.address != "" && cmd.Flags().Changed("timeout") {
				return fault.Usage.Errorf("serve --http does not take --timeout").
					WithHint("leave it out: each client decides how long it waits")
			}
			// This is the demo's own process. Given any flag, we are a proxy that starts it.
			if len(names) == 1 && names[0].Word == servers.Demo && cmd.Flags().NFlag() == 0 {
				return demo.ServeStdio(cmd.Context())
			}
			return a.serve(cmd.Context(), names, o)
		},
	}
	cmd.Flags().StringVar(&o.address, "http", "", "listen on this `ADDR`, a port or host:port, in place of stdio")
	cmd.Flags().StringVar(&o.token, "token", "",
		"require this bearer `TOKEN`, as any address but loopback must; or set "+tokenVariable)
	cmd.Flags().BoolVar(&o.search, "search", false, "offer four tools to find and call the others, in place of all")
	return a.takesSome(takes(cmd, a.flags.groups.forRelay()...), "protocol")
}

func (a *app) serve(ctx context.Context, names []servers.Name, o serveOptions) error {
	if o.token != "" && o.address == "" {
		return fault.Usage.Errorf("--token protects only --http").WithHint("add --http ADDR")
	}
	s, err := a.openServed(ctx, names, o)
	if err != nil {
		return err
	}
	proxy := server.Proxy{Dialer: servedDialer(s, o), NewTap: a.proxyTap, Limits: s.Options.Limits}
	if o.search {
		proxy.Dialer = search.Server{Server: proxy.Dialer, Names: s.Server.SearchedNames()}
	}
	defer a.holdExit()()
	if o.address == "" {
		return proxy.Stdio(ctx, os.Stdin, os.Stdout)
	}
	listener, err := server.Listen(o.address, cmp.Or(o.token, os.Getenv(tokenVariable)))
	if err != nil {
		return err
	}
	a.console.Err.Printf("serving %s at %s\n", s.Server.Name.Masked(), listener.URL())
	return proxy.HTTP(ctx, listener, a.console.Report)
}

// hostPatience is how long a host's list waits for a member. Some hosts give up on a server after 10 s.
const hostPatience = 8 * time.Second

// openServed checks the globs of --only and --hide on a connection that it ends again, since two copies of a server
// may fight over a port or a lock.
func (a *app) openServed(ctx context.Context, names []servers.Name, o serveOptions) (*session.Session, error) {
	group := &a.flags.server.Group
	group.Lazy, group.ManyClients = true, o.address != ""
	group.Patience = min(group.Patience, hostPatience)
	group.Revision, a.flags.session.Revision = a.flags.session.Revision, ""
	served, err := a.serverOptions().ResolveAll(ctx, names...)
	if err != nil {
		return nil, err
	}
	a.onExit(served.Hold()) // connections come and go, and must all reach one process of --url
	s := a.newSession(served, a.flags.session)
	defer s.Disconnect()
	return s, session.CheckGlobs(ctx, s)
}

// servedDialer returns the server in a form that any client can use for as long as it likes.
func servedDialer(s *session.Session, o serveOptions) transport.Dialer {
	if s.Server.Kind == servers.Group {
		return s.Server.Dialer
	}
	only := s.Server.AsMember(s.Server.Label)
	only.Cache = nil
	// A process that ends has crashed, but a stream may just have been idle, and a kept server replaced.
	if s.Server.Kind == servers.Remote || s.Server.Kind == servers.Kept && !s.Server.IsUp() {
		only.Dialer = server.Redialer{Dialer: only.Dialer, StartTimeout: s.Options.StartTimeout}
	}
	bridge := group.Bridge{Server: only, ManyClients: s.Server.Options.Group.ManyClients}
	if o.search { // the client cannot know that the real tool must run as a task
		return bridge.Translating()
	}
	return bridge
}

// holdExit keeps an interrupted program from ending before release is called, since servers take a while to end.
func (a *app) holdExit() (release func()) {
	released := make(chan struct{})
	a.onExit(func() { <-released })
	return func() { close(released) }
}

// proxyTap also passes on what a server logs, since its host keeps our standard error.
func (a *app) proxyTap() wire.Tap {
	var recordingFailed sync.Once
	isLogged := a.flags.verbose || a.flags.trace
	return wire.Join(a.newTap(), func(e wire.Event) {
		if a.recorder != nil && a.recorder.Err() != nil {
			recordingFailed.Do(func() { a.console.Warnf("%v", a.recorder.Err()) })
		}
		switch {
		case isLogged:
		case e.Kind == wire.Stderr:
			a.console.Err.Paragraph("", term.Plain, e.Text)
		case e.Kind == wire.Stray:
			a.console.Warnf("kept text that is not MCP from the client: %q", fault.Excerpt(e.Text, 200))
		}
	})
}
